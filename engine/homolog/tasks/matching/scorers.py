"""What the two learners produce: a score for each link under each pose, and the decoding of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats, Ints
from homolog.structured.ridge import RidgeModel
from homolog.tasks.matching.agreement import Agreement
from homolog.tasks.matching.evidence import GEOMETRY
from homolog.tasks.matching.search import Search, link_scores


def decode(scores: Floats, pose_scores: Floats | float = 0.0) -> tuple[Ints, int]:
    """The best partial one-to-one matching of (H, n, m) scores, and its pose. No link scores nothing."""
    gains = np.maximum(scores, 0)
    solved = [linear_sum_assignment(each, maximize=True) for each in gains]
    pose = 0
    if len(solved) > 1:
        totals = np.array([each[links].sum() for each, links in zip(gains, solved, strict=True)])
        pose = int((totals + pose_scores).argmax())
    rows, columns = solved[pose]
    partner = np.full(scores.shape[1], -1)
    partner[rows] = np.where(gains[pose, rows, columns] > 0, columns, -1)
    return partner, pose


@dataclass(frozen=True, eq=False)
class SearchedPair:
    """A finished search: the poses that remain, and the evidence for every link under each."""

    search: Search
    guide_weights: Floats  # of its last stage

    @cached_property
    def beliefs(self) -> Floats:
        return self.search.beliefs()

    def agreement(self, scorer: "Scorer") -> Agreement:
        partner, pose = scorer.decode(self)
        return Agreement.of(self.search, pose, partner)

    @cached_property
    def shortlist(self) -> Ints:
        """(H, n, shortlist) each point's likeliest partners; only these get a kernel's attention."""
        count = min(self.search.recipe.search.shortlist, self.beliefs.shape[2])
        return np.sort(np.argpartition(-self.search.belief, count - 1, axis=2)[..., :count], axis=2)

    @cached_property
    def summary(self) -> Floats:
        """(H, n, shortlist, D) kernel ridge's input: a few numbers for each link, the belief in it first."""
        search, belief = self.search, self.search.belief
        points = search.problem.cloud.points
        apart = np.minimum(np.abs(points[:, None] - points) / 2, 2)
        mass = belief.sum(axis=2, keepdims=True)
        geometric = np.isin(search.names, GEOMETRY)
        parts = [link_scores(search.features, self.guide_weights * part) for part in (geometric, ~geometric)]
        columns = [
            belief * search.pose_weights()[:, None, None],
            np.ones(1),
            belief,
            np.log(belief + 1e-4) / 10,
            mass,
            belief.sum(axis=1, keepdims=True),
            belief @ apart / (mass + 1e-9),
            belief @ apart**2 / (mass + 1e-9) / 2,
            *(np.tanh(part / 10) / 2 for part in parts),
        ]
        return np.stack(
            [
                np.take_along_axis(np.broadcast_to(each, belief.shape), self.shortlist, axis=2)
                for each in columns
            ],
            axis=-1,
        )


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """The SSVM's weights: one for each link feature, and a last one for how usual the rotation is.

    The first feature is constant, so its weight is the learned cost of leaving two points unmatched.
    """

    weights: Floats

    def decode(self, candidates: SearchedPair) -> tuple[Ints, int]:
        search = candidates.search
        return decode(link_scores(search.features, self.weights[:-1]), self.weights[-1] * search.pose_odds)

    def linear_weights(self, candidates: SearchedPair) -> Floats:
        return self.weights


@dataclass(frozen=True, eq=False)
class RidgeScorer:
    """Kernel ridge from a link to its loss, as a correction to what the search believes.

    Far from all examples the correction fades, so a few labels cannot make it worse than the search.
    """

    ridge: RidgeModel
    usual_loss: float  # of a wrong link
    unmatched_loss: float  # a link is made only if its expected loss is less

    def expected_loss(self, candidates: SearchedPair) -> Floats:
        """Of each link on the shortlist."""
        summary = candidates.summary
        correction = self.ridge.predict(summary.reshape(-1, summary.shape[-1])).reshape(summary.shape[:-1])
        return np.asarray(self.usual_loss * (1 - summary[..., 0]) + correction)

    def decode(self, candidates: SearchedPair) -> tuple[Ints, int]:
        scores = np.zeros(candidates.beliefs.shape)
        gains = self.unmatched_loss - self.expected_loss(candidates)
        np.put_along_axis(scores, candidates.shortlist, gains, axis=2)
        return decode(scores)

    def linear_weights(self, candidates: SearchedPair) -> Floats:
        return np.append(candidates.guide_weights, 1.0)


Scorer = LinearScorer | RidgeScorer
