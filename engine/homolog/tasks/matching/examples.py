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
        return np.take_along_axis(self.prices[None], self.candidates.shortlist, axis=2)

    def held_out_loss(self, scorer: Scorer, answer: Ints) -> float:
        """The distortion. Kernel ridge adds its squared error, to tell λ apart where all is right."""
        if isinstance(scorer, RidgeScorer):
            misfit = np.mean((scorer.expected_loss(self.candidates) - self.shortlist_prices()) ** 2)
            return self.distortion(answer) + float(misfit)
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
