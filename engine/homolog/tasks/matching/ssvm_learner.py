"""Matching as a problem for the latent SSVM. The latent h is one of the poses that the search left."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.structured.ssvm import (
    Bound,
    LatentProblem,
    Rival,
    Rivals,
    SsvmStep,
    all_matchings,
    fit_ssvm,
    measure_bound,
    sample_matchings,
)
from homolog.tasks.matching.examples import PairExample, ScorerStep, StageExample, Truth
from homolog.tasks.matching.scorers import LinearScorer, Scorer, decode
from homolog.tasks.matching.search import link_scores

_MARGIN_IN_LOG_ODDS = 3.0  # what the untrained weights should put between a right link and a near miss
_SHARPNESS = 2.0  # of the soft assignment between stages
_LEAST_UNIT = 0.1  # with smaller weights, the margin that far misses ask for would swamp the untrained ones


class MatchingProblem(LatentProblem):
    """Φ is the sum of the links' features, then the rotation's log odds, over the number of A's points.

    `features` is (H, F, n, m) and `pose_odds` (H,), for H poses.
    """

    def __init__(self, features: Floats, pose_odds: Floats, truth: Truth) -> None:
        self._features, self._odds, self._right = features, pose_odds, truth
        self._truths = np.array([self.joint(truth.partner, pose) for pose in range(len(pose_odds))])
        self._extra_loss = truth.prices - truth.unlinked_prices[:, None]

    def joint(self, partner: Ints, pose: int) -> Floats:
        links = self._features[pose][:, partner >= 0, partner[partner >= 0]].sum(axis=1, dtype=float)
        return np.append(links, self._odds[pose]) / len(partner)

    def truth(self, weights: Floats) -> Floats:
        return np.asarray(self._truths[np.argmax(self._truths @ weights)])

    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        scores = link_scores(self._features, weights[:-1]) + multiplier * self._extra_loss
        partner, pose = decode(scores, weights[-1] * self._odds)
        return Rival(self.joint(partner, pose), self._right.distortion(partner))

    def sample(self, weights: Floats, count: int, rng: np.random.Generator) -> Rivals:
        return self._rivals(
            *sample_matchings(link_scores(self._features, weights[:-1]), count, rng, partial=True)
        )

    def contenders(self, weights: Floats) -> Rivals | None:
        poses, _, n, m = self._features.shape
        partners = all_matchings(n, m, partial=True) if n * m <= 9 else None
        if partners is None:
            return None
        return self._rivals(np.tile(partners, (poses, 1)), np.repeat(np.arange(poses), len(partners)))

    def _rivals(self, partners: Ints, poses: Ints) -> Rivals:
        features = [self.joint(partner, pose) for partner, pose in zip(partners, poses, strict=True)]
        return Rivals(np.array(features), np.array([self._right.distortion(partner) for partner in partners]))


@dataclass(frozen=True, eq=False)
class SsvmLearner:
    untrained: Floats  # the last stage's link weights, in log odds
    objective: str
    seed: int
    regularisation: float | None = None  # the user's λ
    title: str = "Latent SSVM"
    measure: str = "Held-out loss"
    stops_early: bool = False

    @property
    def options(self) -> Sequence[float]:
        """nλ, for a loss under which a near miss costs 1. The first also serves the search's stages."""
        return (0.3,) if self.regularisation else (0.3, 0.08, 1.5)

    def fit_stage(self, examples: Sequence[StageExample], prior: Floats) -> Generator[None, None, Floats]:
        problems = [MatchingProblem(features[None], np.zeros(1), truth) for features, truth in examples]
        unit = _near_miss(truth for _, truth in examples)
        for step in self._fit(problems, prior, unit, self.options[0]):
            yield
            if step is not None:
                weights = step.weights[:-1]
        return weights * _SHARPNESS * _MARGIN_IN_LOG_ODDS / unit

    def steps(
        self, examples: Sequence[PairExample], option: float
    ) -> Generator[ScorerStep | None, None, None]:
        unit = _near_miss(truth for _, truth in examples)
        strength = self._strength(len(examples), unit, option)
        for step in self._fit(_problems(examples), self.untrained, unit, option):
            yield None if step is None else ScorerStep(LinearScorer(step.weights), step.objective, strength)

    def strength(self, examples: Sequence[PairExample], option: float, step: ScorerStep) -> float:
        return self._strength(len(examples), _near_miss(truth for _, truth in examples), option)

    def held_out_loss(self, example: PairExample, scorer: Scorer, answer: Ints) -> float:
        return example.truth.distortion(answer)

    def _strength(self, examples: int, unit: float, option: float) -> float:
        return self.regularisation or option / examples / unit

    def _fit(
        self, problems: Sequence[MatchingProblem], prior: Floats, unit: float, option: float
    ) -> Iterator[SsvmStep | None]:
        fitting = fit_ssvm(
            problems,
            np.append(prior, 1.0) * unit / _MARGIN_IN_LOG_ODDS,
            objective=self.objective,
            regularisation=self._strength(len(problems), unit, option),
            steps=15,
            seed=self.seed,
        )
        return (step for count, step in enumerate(fitting) if step or count % 20 == 0)


def _near_miss(truths: Iterable[Truth]) -> float:
    """The usual price of the cheapest mistake. It differs by loss, and sets the scale of the weights."""
    return max(float(np.mean([each.near_miss for each in truths])), _LEAST_UNIT)


def _problems(examples: Sequence[PairExample]) -> list[MatchingProblem]:
    return [MatchingProblem(each.search.features, each.search.pose_odds, truth) for each, truth in examples]


def bound(examples: Sequence[PairExample], scorer: LinearScorer) -> Generator[None, None, Bound]:
    points = max(max(example.truth.prices.shape) for example in examples)
    poses = 2 * examples[0].candidates.search.recipe.search.rotations
    log_outputs = math.lgamma(points + 1) + points * math.log(2) + math.log(poses)
    return measure_bound(_problems(examples), scorer.weights, log_outputs)
