"""The three objectives of Bello and Honorio, as one example's slack and the rival that causes it.

With the margin m = max_h w·Φ(x, y, h) − w·Φ(x, y′, h′), the slack is the largest, over (y′, h′), of

    margin    d − m
    slack     d · max(0, 1 − m)
    sampled   the same over sampled outputs, with m taken over the relaxed latent space
"""

import math
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.structured.ssvm.problem import LatentProblem, Rival, Rivals

OBJECTIVES = ("margin", "slack", "sampled")
MULTIPLIER_TRIES = 5


def sample_count(examples: int, beta: float = 2 / 3) -> int:
    """Theorem 3's n′ from its β term alone, ⌈½ log n / log(1/β)⌉. The default β is that of permutations."""
    return max(1, math.ceil(0.5 * math.log(max(examples, 1)) / math.log(1 / beta)))


@dataclass(frozen=True)
class Objective:
    name: str
    samples: int
    rng: np.random.Generator

    def __post_init__(self) -> None:
        if self.name not in OBJECTIVES:
            raise InputError(f"There is no objective {self.name!r}. Choose one of: {', '.join(OBJECTIVES)}.")

    def worst(self, problem: LatentProblem, weights: Floats) -> tuple[Floats, Rival]:
        """The right output's features, and the rival with the largest slack."""
        if self.name == "margin":
            return problem.truth(weights), problem.most_violating(weights, 1.0)
        if self.name == "sampled":
            truth = problem.relaxed_truth(weights)
            return truth, _worst_of(problem.sample(weights, self.samples, self.rng), truth, weights)
        truth = problem.truth(weights)
        rivals = problem.contenders(weights) or _search_multiplier(problem, truth, weights)
        return truth, _worst_of(rivals, truth, weights)

    def slopes(self, truths: Floats, rivals: Rivals) -> Floats:
        """The rows a for which each rival's slack is max(0, d − a·w)."""
        differences = truths - rivals.features
        return differences if self.name == "margin" else differences * rivals.distortions[..., None]

    def slacks(self, truths: Floats, rivals: Rivals, weights: Floats) -> Floats:
        return np.maximum(0.0, rivals.distortions - self.slopes(truths, rivals) @ weights)


def stack(rivals: list[Rival]) -> Rivals:
    return Rivals(*(np.array(column, dtype=float) for column in zip(*rivals, strict=True)))


def _worst_of(rivals: Rivals, truth: Floats, weights: Floats) -> Rival:
    worst = np.argmax(rivals.distortions * (1 + rivals.features @ weights - truth @ weights))
    return Rival(rivals.features[worst], float(rivals.distortions[worst]))


def _search_multiplier(problem: LatentProblem, truth: Floats, weights: Floats) -> Rivals:
    """Rivals that come near to maximising d·g, with g = 1 − m, from the margin oracle alone.

    The oracle with multiplier μ gives a corner of the convex hull of all points (d, g), and the product
    peaks where g = μd. So μ is bracketed and bisected along the hull (as Choi et al. do). An output
    inside the hull is never found, which is why this is a search and not an exact maximum.
    """
    found: dict[tuple[float, float], Rival] = {}
    mild = harsh = None
    multiplier = 1.0
    for _ in range(MULTIPLIER_TRIES):
        rival = problem.most_violating(weights, multiplier)
        d, g = point = rival.distortion, 1 + float((rival.features - truth) @ weights)
        if point in found and d > 0:
            break
        found[point] = rival
        if g > multiplier * d:
            mild = point
        else:
            harsh = point
        if mild and harsh:
            if harsh[0] <= mild[0] or (point == mild and d == 0 and len(found) > 1):
                break
            multiplier = max(0.0, (mild[1] - harsh[1]) / (harsh[0] - mild[0]))
        elif d == 0:
            multiplier *= 3
        else:
            multiplier = g / d if g > 0 else (1 - g) / d
    return stack(list(found.values()))
