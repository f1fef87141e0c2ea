"""Judging a model's links against the labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.model import Matches, Model
from homolog.project import Pair, Project
from homolog.tasks.matching.measures import f1, link_counts, link_errors, true_partners

__all__ = ["PairResult", "evaluate_steps", "f1"]


@dataclass(frozen=True, eq=False)
class PairResult:
    """Arrays run over A's points, in the order of its labels."""

    pair: Pair
    matches: Matches
    truth: Ints  # each point's labelled partner, or -1
    error: Floats  # pixels from the chosen partner to the labelled one; NaN where either is missing

    @property
    def right(self) -> Bools:
        return np.asarray((self.matches.partner == self.truth) & (self.truth >= 0))

    @property
    def counts(self) -> Ints:
        return link_counts(self.matches.partner, self.truth)


def evaluate_steps(model: Model, project: Project, pairs: Iterable[Pair]) -> Iterator[PairResult]:
    """Match each pair. One that is still to do has no true partners."""
    for pair in pairs:
        a, b = project.instances[pair.a], project.instances[pair.b]
        points_b = b.points()
        matches = model.match(a.image, a.points(), b.image, points_b)
        truth = true_partners(a.labels, b.labels)
        yield PairResult(pair, matches, truth, link_errors(matches.partner, truth, points_b))
