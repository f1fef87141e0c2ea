"""A model's links for one pair, and whether the labels agree with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from homolog.project import Instance
from homolog.reports.links import Link, PairLinks, predicted_links

if TYPE_CHECKING:
    from homolog.model import Matches, Model

PREDICTING_STEPS = ("Train", "Inspect", "Export")


@dataclass(frozen=True, eq=False)
class Prediction:
    """`matches` counts points in the order of the labels of `found`'s sides."""

    model: "Model"
    a: Instance
    b: Instance
    matches: "Matches"

    @cached_property
    def found(self) -> PairLinks:
        """Where `a` or `b` has no labels, its side here holds the points that the model found."""
        return predicted_links(self.a, self.b, self.matches)

    @property
    def links(self) -> tuple[Link, ...]:
        """One for each point of A."""
        return self.found.links
