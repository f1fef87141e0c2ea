"""How labelled points look when their object stands upright, and Gaussian kernels on that."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from homolog.arrays import Floats, Ints, State
from homolog.features import polar
from homolog.stored import stored_array
from homolog.tasks.matching.cloud import Cloud

ASPECTS = np.eye(4)[[0, 0, 0, 1, 1, 1, 2, 2, 3, 3]].T
"""Which descriptor groups make each aspect: edges, contrast, colour and the other points."""
_SHARPNESS = 0.5  # of each kernel, against its aspect's variance


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Half-precision values, so that the model file is small and still gives the same answers."""

    descriptors: polar.Polar
    tokens: Floats  # (N, width), or (N, 0) without the network
    sharpness: Floats  # of each aspect's kernel; the tokens are a last aspect

    @classmethod
    def of(cls, examples: Sequence[tuple[Cloud, Ints, float]]) -> "Exemplars":
        """Each example is a cloud, which of its points to take, and the angle at which it stands."""
        descriptors = np.concatenate(
            [polar.turned(cloud.polar[:, kept], angle) for cloud, kept, angle in examples], axis=1
        )
        variance = ASPECTS @ descriptors.var(axis=1).sum(axis=(1, 2))
        tokens: Floats = np.zeros((descriptors.shape[1], 0))
        if examples[0][0].tokens is not None:
            tokens = np.concatenate(
                [cloud.turned_tokens(np.array([angle]))[0, kept] for cloud, kept, angle in examples]
            )
            variance = np.append(variance, tokens.var(axis=0).sum())
        exact = cls(descriptors, tokens, _SHARPNESS / (variance + 1e-3))
        return cls.from_state(exact.state(), tokens.shape[1])

    def kernels(self, cloud: Cloud, angles: Floats) -> Floats:
        """(aspects + 1, angles · points, N): by each aspect, then by all, with each angle taken out."""
        return self._kernels(
            cloud.polar, angles, None if cloud.tokens is None else cloud.turned_tokens(angles)
        )

    def gram(self) -> Floats:
        return self._kernels(self.descriptors, np.zeros(1), self.tokens[None] if self.tokens.size else None)

    def _kernels(self, descriptors: polar.Polar, angles: Floats, tokens: Floats | None) -> Floats:
        mixes = np.zeros((len(self.sharpness) + 1, len(polar.GROUPS)))
        mixes[: len(ASPECTS)] = -ASPECTS * self.sharpness[: len(ASPECTS), None]
        mixes[-1] = mixes[:-1].mean(axis=0)
        logs = polar.distances(descriptors, self.descriptors, angles, mixes)
        if tokens is not None:
            logs[-2] = 2 * self.sharpness[-1] * (tokens @ self.tokens.T - 1)
            logs[-1] += logs[-2] / len(self.sharpness)
        rows = logs.reshape(-1, logs.shape[-1])
        kernels = np.asarray(cv2.exp(rows, rows), np.float32)  # several times faster than NumPy's
        return kernels.reshape(len(logs), -1, logs.shape[-1])

    def state(self) -> State:
        halves = np.ascontiguousarray(self.descriptors).view(np.float32).astype(np.float16)
        return {"descriptors": halves, "tokens": self.tokens.astype(np.float16), "sharpness": self.sharpness}

    @classmethod
    def from_state(cls, state: State, width: int) -> "Exemplars":
        """`width` is that of a token, or 0."""
        halves = stored_array(
            state, "descriptors", len(polar.GROUPS), None, polar.CHANNELS, 2 * polar.HARMONICS
        )
        return cls(
            np.ascontiguousarray(halves, np.float32).view(np.complex64),
            stored_array(state, "tokens", halves.shape[1], width, empty=True).astype(np.float32),
            stored_array(state, "sharpness", len(ASPECTS) + (width > 0), least=0),
        )
