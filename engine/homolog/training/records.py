"""What a training run tells about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from homolog.model import Model
from homolog.project import Curves
from homolog.tasks.matching.records import MatchingReport
from homolog.tasks.placing import Placer

STOPPED = "Its training was stopped early. Train again and let it finish."


@dataclass(frozen=True)
class Report:
    """What each task achieved, or why it was not learned."""

    matching: MatchingReport | None = None
    why_no_matcher: str = STOPPED
    skipped: tuple[str, ...] = ()  # each image or pair that could not be used, and why
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return self.matching.verdict if self.matching else "Learned to place the landmarks."

    def to_json(self) -> dict[str, Any]:
        """Matching's figures lie at the top level, as they do in version 1."""
        stored = self.matching.to_json() if self.matching else {"why_no_matcher": self.why_no_matcher}
        return stored | {"verdict": self.verdict, "skipped": list(self.skipped), "notes": list(self.notes)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Report":
        return cls(
            MatchingReport.from_json(stored) if "train" in stored else None,
            stored.get("why_no_matcher", STOPPED),
            tuple(stored.get("skipped", ())),
            tuple(stored.get("notes", ())),
        )


@dataclass(frozen=True, eq=False)
class Progress:
    """Everything so far, so a consumer may skip records. `model` is a new object when it has changed."""

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)  # those of `reports.charts`
    model: Model | None = None
    report: Report = field(default_factory=Report)
    done: bool = False

    @property
    def placer(self) -> Placer | None:
        return self.model.placer if self.model else None

    @property
    def has_learned(self) -> bool:
        """Whether the model is more than the untrained baseline, and so worth keeping."""
        return self.done or self.placer is not None or "train" in self.curves
