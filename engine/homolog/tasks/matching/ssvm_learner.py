"""Matching as a problem for the latent SSVM. The latent h is one of the poses that the search left."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.structured.ssvm import (
    Bound,
    LatentProblem,
    Rival,
    Rivals,
    all_matchings,
    fit_ssvm,
    measure_bound,
    sample_matchings,
)
from homolog.tasks.matching.examples import Example, Step
from homolog.tasks.matching.scorers import LinearScorer, decode
from homolog.tasks.matching.search import ROTATIONS, link_scores

_MARGIN_IN_LOG_ODDS = 3.0  # converts the guide's weights to the SSVM's, in which a wrong link costs 1


class MatchingProblem(LatentProblem):
    """Φ is the sum of the links' features, then the rotation's log odds, over the number of A's points."""

    def __init__(self, example: Example) -> None:
        self._example = example
        self._features, self._odds = example.candidates.search.features, example.candidates.search.pose_odds
        self._truths = np.array([self.joint(example.partner, pose) for pose in range(len(self._odds))])
        self._extra_loss = example.prices - (example.partner >= 0)[:, None]

    def joint(self, partner: Ints, pose: int) -> Floats:
        links = self._features[pose][:, partner >= 0, partner[partner >= 0]].sum(axis=1, dtype=float)
        return np.append(links, self._odds[pose]) / len(partner)

    def truth(self, weights: Floats) -> Floats:
        return np.asarray(self._truths[np.argmax(self._truths @ weights)])

    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        scores = link_scores(self._features, weights[:-1]) + multiplier * self._extra_loss
        partner, pose = decode(scores, weights[-1] * self._odds)
        return Rival(self.joint(partner, pose), self._example.distortion(partner))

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
        return Rivals(
            np.array(features), np.array([self._example.distortion(partner) for partner in partners])
        )


@dataclass(frozen=True, eq=False)
class SsvmLearner:
    untrained: Floats  # link weights, in log odds
    objective: str
    seed: int
    options: Sequence[float] = (0.3, 0.08, 1.5)  # nλ
    stops_early: bool = False

    def steps(self, examples: Sequence[Example], option: float) -> Generator[Step | None, None, None]:
        # The prior's margin is set against the usual price of a near miss, which differs by loss.
        near_miss = np.mean([np.sort(each.prices, axis=1)[:, :2].max(axis=1).mean() for each in examples])
        scale = max(float(near_miss), 0.02)
        fitting = fit_ssvm(
            [MatchingProblem(example) for example in examples],
            np.append(self.untrained, 1.0) * scale / _MARGIN_IN_LOG_ODDS,
            objective=self.objective,
            regularisation=option / len(examples) / scale,
            steps=15,
            seed=self.seed,
        )
        for count, step in enumerate(fitting):
            if step is not None:
                yield Step(LinearScorer(step.weights), step.objective)
            elif count % 10 == 0:
                yield None


def bound(examples: Sequence[Example], scorer: LinearScorer) -> Generator[None, None, Bound]:
    points = max(max(example.prices.shape) for example in examples)
    log_outputs = math.lgamma(points + 1) + points * math.log(2) + math.log(2 * ROTATIONS)
    return measure_bound([MatchingProblem(example) for example in examples], scorer.weights, log_outputs)
