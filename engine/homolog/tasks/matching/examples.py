"""Labelled pairs as the learners see them, and what a learner offers."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.tasks.matching.scorers import Scorer, SearchedPair

_UNLINKED = 2.0  # in mean prices of mistaking a point for one of its three nearest


@dataclass(frozen=True, eq=False)
class Truth:
    """A pair's right links, and what the chosen loss charges for any other."""

    partner: Ints
    prices: Floats  # (n, m) loss of each link: 0 if right, and `unlinked` where the point has no partner
    unlinked: float = 1.0  # the loss of missing a partner, or of inventing one

    @classmethod
    def priced(cls, partner: Ints, table: Floats) -> "Truth":
        """`table` is the loss's prices among B's points.

        A missed or invented link costs two near misses, and 1 at most. Under a loss that finds those
        almost free, the full price would drown all else, and neighbours would not be told apart.
        """
        near = np.sort(table, axis=1)[:, 1:4]
        unlinked = min(_UNLINKED * float(near.mean()), 1.0) if near.any() else 1.0
        return cls(partner, np.where(partner[:, None] >= 0, table[partner], unlinked), unlinked)

    def __getitem__(self, rows: Ints) -> "Truth":
        return Truth(self.partner[rows], self.prices[rows], self.unlinked)

    @cached_property
    def unlinked_prices(self) -> Floats:
        """(n,) the loss of leaving each point alone."""
        return self.unlinked * (self.partner >= 0)

    @cached_property
    def near_miss(self) -> float:
        """The mean price of a point's cheapest mistake."""
        return float(np.sort(self.prices, axis=1)[:, :2].max(axis=1).mean())

    def distortion(self, answer: Ints) -> float:
        """The mean loss over A's points."""
        chosen = self.prices[np.arange(len(answer)), answer]
        return float(np.where(answer >= 0, chosen, self.unlinked_prices).sum()) / len(answer)


class StageExample(NamedTuple):
    """A pair in the middle of its search, under the pose that is nearest the true one."""

    features: Floats  # (F, n, m)
    truth: Truth


class PairExample(NamedTuple):
    """A pair whose search has ended."""

    candidates: SearchedPair
    truth: Truth


class ScorerStep(NamedTuple):
    scorer: Scorer
    objective: float
    regularisation: float


class Learner(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def measure(self) -> str:
        """What `held_out_loss` is, in words."""

    @property
    def options(self) -> Sequence[float]:
        """Values of the learner's one setting, for validation to choose among."""

    @property
    def stops_early(self) -> bool:
        """Whether validation also chooses the step; otherwise the last step is the best."""

    def fit_stage(self, examples: Sequence[StageExample], prior: Floats) -> Generator[None, None, Floats]:
        """The weights for one stage of the search. They and the untrained `prior` are in log odds."""

    def steps(
        self, examples: Sequence[PairExample], option: float
    ) -> Generator[ScorerStep | None, None, None]:
        """Learn the final score of links and poses, with None between the steps as a chance to stop."""

    def strength(self, examples: Sequence[PairExample], option: float, step: ScorerStep) -> float:
        """The λ that a step of a fit to fewer examples stands for in a fit to these."""

    def held_out_loss(self, example: PairExample, scorer: Scorer, answer: Ints) -> float:
        """What validation minimises."""
