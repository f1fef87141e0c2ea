"""The PAC-Bayes bound of Bello and Honorio (Theorem 1) for trained weights."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.structured.ssvm.objectives import stack
from homolog.structured.ssvm.problem import LatentProblem

MULTIPLIERS = (2.0, 8.0)


@dataclass(frozen=True)
class Bound:
    """With probability 1 − δ, Gaussian-perturbed weights have an expected distortion of at most `value`."""

    empirical: float
    complexity: float
    examples: int
    delta: float

    @property
    def value(self) -> float:
        return self.empirical + self.complexity

    @property
    def vacuous(self) -> bool:
        return self.value >= 1

    @property
    def sentence(self) -> str:
        if self.vacuous:
            return (
                f"The PAC-Bayes bound is {self.value:.3g}, which is vacuous: no error exceeds 1, so it "
                "promises nothing. That is usual with few examples. Judge by the held-out accuracy."
            )
        return (
            f"With {1 - self.delta:.0%} confidence, the expected error of the perturbed model is at most "
            f"{self.value:.3g} (PAC-Bayes bound, taking the {self.examples} examples as independent)."
        )


def pac_bayes_bound(
    weights: Floats,
    *,
    empirical: float,
    examples: int,
    feature_norm: float,
    log_outputs: float,
    delta: float = 0.05,
) -> Bound:
    """empirical + ‖w‖²/n + √((4‖w‖²γ² log(rn/‖w‖²) + log(2n/δ)) / 2(n − 1)).

    `empirical` is the mean of max d·1[m ≤ 1], `feature_norm` is γ ≥ ‖Φ‖, and `log_outputs` is log r,
    where r ≥ the number of (y, h) of any example.
    """
    squared = float(np.sum(np.square(weights)))
    spread = max(0.0, log_outputs + math.log(examples / squared)) if squared else 0.0
    divergence = 4 * squared * feature_norm**2 * spread
    # The theorem needs two examples; with one, this term alone exceeds 1, as it should.
    deviation = math.sqrt((divergence + math.log(2 * examples / delta)) / max(2 * (examples - 1), 1))
    return Bound(empirical, squared / examples + deviation, examples, delta)


def measure_bound(
    problems: Sequence[LatentProblem], weights: Floats, log_outputs: float, delta: float = 0.05
) -> Generator[None, None, Bound]:
    """The bound for these training examples. γ is estimated, as the largest ‖Φ‖ among the outputs met."""
    distortions, norm = [], 0.0
    for problem in problems:
        truth = problem.truth(weights)
        listed = problem.contenders(weights)
        rivals = listed or stack([problem.most_violating(weights, value) for value in MULTIPLIERS])
        room = 1 + (rivals.features - truth) @ weights
        if listed:
            distortions.append(rivals.distortions[room >= 0].max(initial=0.0))
        else:
            # Any output with m ≤ 1 has μd ≤ μd + 1 − m, which the oracle maximises.
            distortions.append(np.clip(np.min(rivals.distortions + room / MULTIPLIERS), 0.0, 1.0))
        norm = max(norm, float(np.linalg.norm(np.vstack([truth, rivals.features]), axis=1).max()))
        yield
    return pac_bayes_bound(
        weights,
        empirical=float(np.mean(distortions)),
        examples=len(problems),
        feature_norm=norm,
        log_outputs=log_outputs,
        delta=delta,
    )
