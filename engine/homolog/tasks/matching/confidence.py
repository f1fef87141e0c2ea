"""How sure each answer is: its share of the answers under Gaussian-perturbed weights, calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from homolog.arrays import Bools, Floats, Ints
from homolog.tasks.matching.scorers import Candidates, LinearScorer, Scorer

DRAWS = 16
_SPREAD = 0.5  # of each weight, against the weights' root mean square
_LINK_BUDGET = 4_000_000  # a very large pair gets fewer draws
_UNCALIBRATED = np.array([0.3, 0.6, 0.0, 0.0, 0.0])


@dataclass(frozen=True, eq=False)
class Confidence:
    noise: Floats  # (DRAWS, weights) standard normal, kept so that every process gives the same answer
    calibration: Floats  # logistic weights on `signals`

    @classmethod
    def uncalibrated(cls, weights: int, seed: int) -> "Confidence":
        half = np.random.default_rng(seed).standard_normal((DRAWS // 2, weights))
        return cls(np.stack([half, -half], axis=1).reshape(DRAWS, weights), _UNCALIBRATED)

    def __call__(self, candidates: Candidates, scorer: Scorer, partner: Ints) -> Floats:
        return np.asarray(expit(self.signals(candidates, scorer, partner) @ self.calibration))

    def signals(self, candidates: Candidates, scorer: Scorer, partner: Ints) -> Floats:
        """(n, 5): log odds by perturbation, by the soft assignment and of the whole pair, and two offsets."""
        weights = scorer.linear_weights(candidates)
        noise = self.noise[: max(_LINK_BUDGET // candidates.beliefs.size, 2)]
        drawn = weights + _SPREAD * np.sqrt(np.mean(weights[1:-1] ** 2)) * noise
        agreed = np.sum([LinearScorer(each).decode(candidates)[0] == partner for each in drawn], axis=0)
        share = (agreed + 0.5) / (len(noise) + 1)
        belief = candidates.beliefs.sum(axis=0)
        soft = np.where(partner >= 0, belief[np.arange(len(partner)), partner], 1 - belief.sum(axis=1))
        soft = np.clip(soft, 0.005, 0.995)
        whole = np.full(len(partner), logit(soft.mean()))
        return np.column_stack([logit(share), logit(soft), whole, partner >= 0, partner < 0])

    def calibrated(self, signals: Sequence[Floats], right: Sequence[Bools]) -> "Confidence":
        """Logistic regression on held-out answers, held to the uncalibrated weights where they are few."""
        inputs, outcomes, weights = np.concatenate(signals), np.concatenate(right), _UNCALIBRATED.copy()
        stiffness = np.array([10.0, 10.0, 10.0, 2.0, 2.0])
        for _ in range(30):
            chance = expit(inputs @ weights)
            gradient = inputs.T @ (chance - outcomes) + stiffness * (weights - _UNCALIBRATED)
            step = np.linalg.solve(
                (inputs.T * (chance * (1 - chance))) @ inputs + np.diag(stiffness), gradient
            )
            weights -= step / max(1.0, 2 * np.abs(step).max())  # full Newton steps can overshoot
        return Confidence(self.noise, weights)
