"""A labelled pair as the learners see it."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.tasks.matching.scorers import Candidates, RidgeScorer, Scorer


@dataclass(frozen=True, eq=False)
class Example:
    candidates: Candidates
    partner: Ints
    prices: Floats  # (n, m) loss of each link: 0 if right, and 1 where the point has no partner

    @classmethod
    def priced(cls, candidates: Candidates, partner: Ints, table: Floats) -> "Example":
        """`table` is the loss's prices among B's points."""
        return cls(candidates, partner, np.where(partner[:, None] >= 0, table[partner], 1.0))

    def distortion(self, answer: Ints) -> float:
        """The mean loss over A's points. Missing a partner costs 1."""
        return float(
            np.mean(np.where(answer >= 0, self.prices[np.arange(len(answer)), answer], self.partner >= 0))
        )

    def shortlist_prices(self) -> Floats:
        """Kernel ridge's targets.

        Under a loss that finds near misses almost free, a full price for linking a point that has no
        partner would drown all else in the regression. So it costs a few usual mistakes at most.
        """
        prices = np.take_along_axis(self.prices[None], self.candidates.shortlist, axis=2)
        mistakes = prices[:, self.partner >= 0][prices[:, self.partner >= 0] > 0]
        if len(mistakes):
            prices[:, self.partner < 0] = min(4 * mistakes.mean(), 1.0)
        return prices

    def held_out_loss(self, scorer: Scorer, answer: Ints) -> float:
        """The distortion. Kernel ridge adds two tie-breakers.

        Its squared error tells λ apart where all is right, and a little of the share of wrong answers does
        so where the loss finds near misses almost free.
        """
        if isinstance(scorer, RidgeScorer):
            misfit = np.mean((scorer.expected_loss(self.candidates) - self.shortlist_prices()) ** 2)
            return self.distortion(answer) + float(misfit + 0.1 * np.mean(answer != self.partner))
        return self.distortion(answer)


class Step(NamedTuple):
    scorer: Scorer
    objective: float


class Learner(Protocol):
    @property
    def options(self) -> Sequence[float]:
        """Values of the learner's one setting, for validation to choose among."""

    @property
    def stops_early(self) -> bool:
        """Whether validation also chooses the step; otherwise the last step is the best."""

    def steps(self, examples: Sequence[Example], option: float) -> Generator[Step | None, None, None]:
        """Learn, with None between the steps as a chance to stop."""
