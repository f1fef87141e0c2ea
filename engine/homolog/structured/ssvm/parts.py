"""A latent problem over sets, trees or DAGs.

The supplement gives no feature map for them. This one follows its map for matchings, with one last
feature that depends on h. Each part p has features x_p and a position t_p in [0, 1], and

    Φ(x, y, h) = Σ_{p in y} (x_p, −(t_p − h)²)

where h is a hidden centre, one of CENTRES. The relaxed latent space is all of [0, 1].
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats, Ints
from homolog.errors import InputError
from homolog.structured.ssvm.problem import LatentProblem, Rival, Rivals
from homolog.structured.ssvm.structures import Structure

CENTRES = np.linspace(0.0, 1.0, 9)


class PartsProblem(LatentProblem):
    """One example: `features` (parts, ℓ − 1), `positions` (parts,), and the right output if it is known."""

    def __init__(
        self, structure: Structure, features: Floats, positions: Floats, right: Ints | None = None
    ) -> None:
        self.structure = structure
        self.features, self.positions = np.asarray(features, dtype=float), np.asarray(positions, dtype=float)
        self.right = np.asarray([] if right is None else right, dtype=int)
        if self.features.ndim != 2 or not self.features.shape[:1] == self.positions.shape == (
            structure.parts,
        ):
            raise InputError(
                f"{structure} needs a row of features and a position for {structure.parts} parts."
            )
        if right is not None and not len(set(self.right) & set(range(structure.parts))) == structure.size:
            raise InputError(f"An output of {structure} is {structure.size} different part numbers.")

    def joint_features(self, outputs: Ints, centres: Floats) -> Floats:
        """Φ of (k, size) outputs and (k,) values of h."""
        spread = np.sum((self.positions[outputs] - centres[:, None]) ** 2, axis=1)
        return np.column_stack([self.features[outputs].sum(axis=1), -spread])

    def predict(self, weights: Floats) -> Ints:
        """The best output, by exact inference."""
        return self.structure.outputs[np.argmax(self._score_all(weights)[0])].astype(int)

    def truth(self, weights: Floats) -> Floats:
        return self._best_truth(weights, CENTRES)

    def relaxed_truth(self, weights: Floats) -> Floats:
        # A parabola in h is highest at its vertex or at an end.
        return self._best_truth(weights, np.array([0.0, self.positions[self.right].mean(), 1.0]))

    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        features, distortions = self.contenders(weights)
        worst = np.argmax(features @ weights + multiplier * distortions)
        return Rival(features[worst], float(distortions[worst]))

    def contenders(self, weights: Floats) -> Rivals:
        scores, centres = self._score_all(weights)
        shared = self._sum_all(np.isin(np.arange(self.structure.parts), self.right).astype(np.uint8))
        best = [np.where(shared == k, scores, -np.inf).argmax() for k in np.flatnonzero(np.bincount(shared))]
        return self._rivals(self.structure.outputs[best], centres[best])

    def sample(self, weights: Floats, count: int, rng: np.random.Generator) -> Rivals:
        """Algorithm 1. A change replaces one part, or moves h to the next centre."""
        scores = self.features @ weights[:-1] - weights[-1] * (self.positions - CENTRES[:, None]) ** 2
        outputs, latents = self.structure.draw(count, rng), rng.integers(len(CENTRES), size=count)
        draws, least_gain = np.arange(count), 1e-12 * np.abs(scores).max()
        while True:
            gains = scores[latents][:, None, :] - scores[latents[:, None], outputs][:, :, None]
            gains = np.where(self.structure.replacements(outputs), gains, 0.0).reshape(count, -1)
            better = gains.max(axis=1) > least_gain
            slots, parts = np.divmod(gains.argmax(axis=1)[better], self.structure.parts)
            outputs[draws[better], slots] = parts
            options = (latents[:, None] + [0, -1, 1]).clip(0, len(CENTRES) - 1)
            moves = scores[options[:, :, None], outputs[:, None, :]].sum(axis=2).argmax(axis=1)
            latents = options[draws, moves]
            if not (better.any() or moves.any()):
                return self._rivals(outputs, CENTRES[latents])

    def _rivals(self, outputs: Ints, centres: Floats) -> Rivals:
        return Rivals(self.joint_features(outputs, centres), self.structure.distortion(self.right, outputs))

    def _best_truth(self, weights: Floats, centres: Floats) -> Floats:
        if not len(self.right):
            raise InputError("A training example needs its right output.")
        options = self.joint_features(np.tile(self.right, (len(centres), 1)), centres)
        # At zero weight every h ties. Taking the tightest keeps CCCP out of a poor local minimum.
        return options[np.argmax(options[:, -1] * (weights[-1] or 1.0))]

    def _sum_all(self, values: NDArray[Any]) -> NDArray[Any]:
        """The sum of its parts' values, for every output."""
        first, *others = self.structure.outputs.T
        total = values.take(first)
        for slot in others:
            total += values.take(slot)
        return total

    def _score_all(self, weights: Floats) -> tuple[Floats, Floats]:
        """Every output's score under its best h, and that h."""
        size, pull, last = self.structure.size, weights[-1], len(CENTRES) - 1
        middle = self._sum_all(self.positions / size)
        centres = np.rint(middle.clip(0, 1) * last) / last if pull >= 0 else (middle < 0.5).astype(float)
        scores = self._sum_all(self.features @ weights[:-1] - pull * self.positions**2)
        return scores + pull * size * centres * (2 * middle - centres), centres
