"""A model's links for one pair, and whether the labels agree with them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from homolog.project import Instance

if TYPE_CHECKING:
    from homolog.model import Matches, Model

Verdict = Literal["right", "wrong", "unmatched", "predicted"]
PREDICTING_STEPS = ("Train", "Inspect", "Export")


@dataclass(frozen=True, eq=False)
class Prediction:
    """`matches` counts points in the order of each instance's labels."""

    model: "Model"
    a: Instance
    b: Instance
    matches: "Matches"

    def partners(self) -> dict[str, str | None]:
        """For each name in A, the name of its predicted partner in B."""
        names = list(self.b.labels)
        found = zip(self.a.labels, self.matches.partner, strict=True)
        return {name: names[index] if index >= 0 else None for name, index in found}

    def verdicts(self) -> dict[str, Verdict]:
        """For each name in A. A link is only "predicted" where the pair has no labelled link to judge by."""
        judged = not self.a.labels.keys().isdisjoint(self.b.labels)
        verdicts: dict[str, Verdict] = {}
        for name, partner in self.partners().items():
            if partner is None:
                verdicts[name] = "unmatched"
            elif judged:
                verdicts[name] = "right" if partner == name else "wrong"
            else:
                verdicts[name] = "predicted"
        return verdicts
