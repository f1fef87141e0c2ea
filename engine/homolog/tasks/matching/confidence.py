"""How sure each answer is, from Gaussian-perturbed weights and the soft assignment, calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from homolog.arrays import Bools, Floats, Ints
from homolog.learning.calibration import chance, fit_logistic
from homolog.tasks.matching.scorers import LinearScorer, Scorer, SearchedPair

_DRAWS = 16

# A weight for each signal, then the log odds of a mistake that no signal foresees, such as a wrong label.
_UNCALIBRATED = np.array([0.15, 0.9, 0.1, 0.8, -6.0])
_STIFFNESS = np.array([50.0, 50.0, 12.0, 12.0, 5.0])


@dataclass(frozen=True, eq=False)
class Confidence:
    noise: Floats  # (_DRAWS, weights) standard normal, kept so that every process gives the same answer
    calibration: Floats

    @classmethod
    def uncalibrated(cls, weights: int, seed: int) -> "Confidence":
        half = np.random.default_rng(seed).standard_normal((_DRAWS // 2, weights))
        return cls(np.stack([half, -half], axis=1).reshape(_DRAWS, weights), _UNCALIBRATED)

    def __call__(self, candidates: SearchedPair, scorer: Scorer, partner: Ints) -> Floats:
        return chance(self.signals(candidates, scorer, partner), self.calibration)

    def signals(self, candidates: SearchedPair, scorer: Scorer, partner: Ints) -> Floats:
        """(n, 4): log odds by perturbation and by the soft assignment, and whether it is a link or none."""
        weights, recipe = scorer.linear_weights(candidates), candidates.search.recipe.doubt
        noise = self.noise[: max(recipe.shaken_links // candidates.beliefs.size, 2)]
        drawn = weights + recipe.shake * np.sqrt(np.mean(weights[1:-1] ** 2)) * noise
        agreed = np.sum([LinearScorer(each).decode(candidates)[0] == partner for each in drawn], axis=0)
        share = (agreed + 0.5) / (len(noise) + 1)
        belief = candidates.beliefs.sum(axis=0)
        soft = np.where(partner >= 0, belief[np.arange(len(partner)), partner], 1 - belief.sum(axis=1))
        return np.column_stack([logit(share), logit(np.clip(soft, 0.005, 0.995)), partner >= 0, partner < 0])

    def calibrated(self, signals: Sequence[Floats], right: Sequence[Bools]) -> "Confidence":
        """Fitted to held-out answers, and held to the uncalibrated values where those are few."""
        fitted = fit_logistic(np.concatenate(signals), np.concatenate(right), _UNCALIBRATED, _STIFFNESS)
        return Confidence(self.noise, fitted)
