"""Kernel ridge from a cell's descriptor to its closeness to each keypoint.

Closeness is one minus the Gaussian loss of putting the keypoint in that cell, so the maps that a detector gives
are maps of expected loss.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.vision.dense import Field, Positions

CHUNK = 2048
GAMMA = 1.0
RIDGE = 0.03
NEAR = 0.35
MID = 0.3
POS = 0.6


class Example(NamedTuple):
    field: Field
    usable: Bools  # cells that lie in the image, and not on another labelled object
    targets: Positions  # of the keypoints, as column + i row; NaN where hidden
    fold: int


class Budget(NamedTuple):
    width: float  # of the Gaussian loss, in cells
    samples: int
    centres: int


@dataclass(frozen=True)
class Detector:
    centres: Floats  # descriptors, scaled so that the kernel is exp(-|a - b|²)
    scale: float
    weights: Floats  # (centres, keypoints)

    def kernel(self, descriptors: Floats) -> Floats:
        scaled = descriptors * np.float32(self.scale)
        values = scaled @ (2 * self.centres).T
        values -= np.einsum("ij,ij->i", scaled, scaled)[:, None]
        values -= np.einsum("ij,ij->i", self.centres, self.centres)
        return np.exp(values, out=values)

    def maps(self, field: Field, usable: Bools) -> Floats:
        """(keypoints, rows, columns) closeness; zero in cells that are not usable."""
        maps = np.zeros((self.weights.shape[1], len(usable)), np.float32)
        wanted = np.flatnonzero(usable)
        for start in range(0, len(wanted), CHUNK):
            cells = wanted[start : start + CHUNK]
            maps[:, cells] = (self.kernel(field.describe(cells)) @ self.weights).T
        return maps.reshape(-1, field.grid.rows, field.grid.columns)


def fit_detector(
    examples: Sequence[Example], budget: Budget, rng: np.random.Generator, validate: bool = False
) -> Generator[None, None, tuple[Detector, list[Detector]]]:
    """The detector, and if asked one for each fold that has not seen that fold."""
    parts = []
    for example in examples:
        parts.append(_sample(example, budget.width, budget.samples // len(examples), rng))
        yield
    descriptors, closeness = (np.concatenate(part) for part in zip(*parts, strict=True))
    folds = np.repeat([example.fold for example in examples], [len(part[0]) for part in parts])
    chosen = _choose_centres(closeness, budget.centres, rng)
    centres = descriptors[chosen]
    scale = float(np.sqrt(GAMMA / max(2 * centres.var(axis=0).sum(), 1e-6)))
    basis = Detector(centres * np.float32(scale), scale, np.zeros(0))
    grams = np.zeros((folds.max() + 1, len(centres), len(centres)))
    sums = np.zeros((len(grams), len(centres), closeness.shape[1]))
    for fold in range(len(grams)):
        rows = np.flatnonzero(folds == fold)
        for start in range(0, len(rows), CHUNK):
            values = basis.kernel(descriptors[rows[start : start + CHUNK]])
            grams[fold] += values.T @ values
            sums[fold] += values.T @ closeness[rows[start : start + CHUNK]]
            yield
    gram = grams.sum(axis=0) + RIDGE * basis.kernel(centres) + 2e-3 * np.eye(len(centres))
    held_out = []
    for fold in range(len(grams) if validate else 0):
        kept = folds[chosen] != fold
        weights = np.linalg.solve((gram - grams[fold])[kept][:, kept], (sums.sum(axis=0) - sums[fold])[kept])
        held_out.append(Detector(basis.centres[kept], scale, weights.astype(np.float32)))
        yield
    return Detector(
        basis.centres, scale, np.linalg.solve(gram, sums.sum(axis=0)).astype(np.float32)
    ), held_out


def _sample(example: Example, width: float, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Descriptors and closeness of some cells: those at keypoints, many around them, and a few of the rest."""
    cells = np.flatnonzero(example.usable)
    rows, columns = np.divmod(cells, example.field.grid.columns)
    targets = np.nan_to_num(example.targets, nan=-1e4).astype(np.complex64)
    squares = np.abs((columns + 1j * rows).astype(np.complex64)[:, None] - targets) ** 2 / np.float32(
        2 * width**2
    )
    nearest = squares.min(axis=1, initial=1e4).astype(float)
    at, around = np.exp(-nearest), np.exp(-nearest / 12)
    chances = (
        NEAR * at / (at.sum() + 1e-9)
        + MID * around / (around.sum() + 1e-9)
        + (1 - NEAR - MID) / max(len(cells), 1)
    )
    picked = _draw(chances, count, rng)
    return example.field.describe(cells[picked]), np.exp(-np.minimum(squares[picked], 30))


def _choose_centres(closeness: Floats, count: int, rng: np.random.Generator) -> Ints:
    peak = closeness.max(axis=1) ** 3
    return _draw(POS * peak / (peak.sum() + 1e-9) + (1 - POS) / len(peak), count, rng)


def _draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Weighted sampling without replacement."""
    return np.sort(np.argsort(rng.exponential(size=len(chances)) / chances)[:count])
