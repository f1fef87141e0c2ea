"""What a training run tells about itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from homolog.model import Model
from homolog.project import Curves, Tolerance
from homolog.project.tolerance import tolerance_text
from homolog.tasks.matching.records import MatchingReport, MatchingStep
from homolog.tasks.placing import Placer, PlacingStep
from homolog.training.choosing import UNTRIED, FeatureChoice
from homolog.training.images import Task
from homolog.training.placing_report import TOO_LITTLE, PlacingReport

STOPPED = "Its training was stopped early. Train again and let it finish."


@dataclass(frozen=True)
class Report:
    """What each task achieved, or why it was not learned."""

    matching: MatchingReport | None = None
    placing: PlacingReport | None = None  # None too where a run did not measure it
    why_no_matcher: str = STOPPED
    why_no_placer: str = STOPPED  # empty where there is one
    unit: str = "px"  # of placing's curves
    phases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by task: the phase of each step
    skipped: tuple[str, ...] = ()  # each image or pair that could not be used, and why
    notes: tuple[str, ...] = ()
    placing_notes: tuple[str, ...] = ()  # those of `notes` that are not about matching
    features: Mapping[str, FeatureChoice] = field(default_factory=dict)  # by task, where they were automatic
    tracing: str = ""  # how good the curves are, if any were learned
    within: str = tolerance_text(Tolerance())  # what its PCK counts as right
    lacks_own_labels: bool = False  # too few are a person's own to measure placing by
    has_copies: bool = False  # many images were accepted whole, which flatters the curves

    def verdict(self, task: Task) -> str:
        if task == "matching":
            return (
                self.matching.verdict if self.matching else f"Matching was not learned. {self.why_no_matcher}"
            )
        if self.placing:
            return self.placing.verdict
        if self.why_no_placer:
            return f"Placing was not learned. {self.why_no_placer}"
        if self.lacks_own_labels:
            return TOO_LITTLE
        return "This run did not measure how well it places. Train again for the figures."

    def features_text(self, task: Task) -> str:
        """Which features the task took, and why. Empty if the user chose them."""
        return self.features[task].text if task in self.features else ""

    @property
    def lacks_weights(self) -> bool:
        """Whether a download might give a better model."""
        return any(each.lacks_weights for each in self.features.values())

    def to_json(self) -> dict[str, Any]:
        """Matching's figures lie at the top level."""
        stored = self.matching.to_json() if self.matching else {"verdict": self.verdict("placing")}
        return stored | {
            "placing": self.placing and self.placing.to_json(),
            "why_no_matcher": "" if self.matching else self.why_no_matcher,
            "why_no_placer": self.why_no_placer,
            "unit": self.unit,
            "step_phases": {task: list(self.phases[task]) for task in sorted(self.phases)},
            "skipped": list(self.skipped),
            "tracing": self.tracing,
            "within": self.within,
            "lacks_own_labels": self.lacks_own_labels,
            "has_copies": self.has_copies,
            "notes": list(self.notes),
            "placing_notes": list(self.placing_notes),
            "features": {task: self.features[task]._asdict() for task in sorted(self.features)},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Report":
        return cls(
            MatchingReport.from_json(stored) if "train" in stored else None,
            PlacingReport.from_json(stored["placing"]) if stored.get("placing") else None,
            stored.get("why_no_matcher", ""),
            stored.get("why_no_placer", ""),
            stored.get("unit", "px"),
            {task: tuple(names) for task, names in stored.get("step_phases", {}).items()},
            tuple(stored.get("skipped", ())),
            tuple(stored.get("notes", ())),
            tuple(stored.get("placing_notes", ())),
            {task: FeatureChoice(**each) for task, each in stored.get("features", {}).items()},
            tracing=stored.get("tracing", ""),
            within=stored.get("within", cls.within),
            lacks_own_labels=stored.get("lacks_own_labels", False),
            has_copies=stored.get("has_copies", False),
        )


@dataclass(frozen=True, eq=False)
class Progress:
    """Everything so far, so a consumer may skip records. `model` is a new object when it has changed."""

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)  # those of `reports.charts`
    model: Model | None = None
    report: Report = field(default_factory=Report)
    placing_steps: Sequence[PlacingStep] = ()  # one for each x of the curves
    matching_steps: Sequence[MatchingStep] = ()
    done: bool = False
    placer_is_final: bool = False  # before that, each step has a rougher one, which Stop would keep
    matcher_is_final: bool = False
    is_improving: bool = False  # the model is whole, and the rest of the run can only better it

    @property
    def placer(self) -> Placer | None:
        return self.model.placer if self.model else None

    def is_as_far_as(self, other: Model) -> bool:
        """Whether the run has settled its features, and has learned from unlabelled images if `other` has."""
        lacks_guesses = bool(other.placer and other.placer.guesses) and not (
            self.placer and self.placer.guesses
        )
        return self.done or (
            self.is_improving and UNTRIED not in self.report.features.values() and not lacks_guesses
        )

    @property
    def has_learned(self) -> bool:
        """Whether the model is more than the untrained baseline, and so worth keeping."""
        return self.done or self.placer is not None or "train" in self.curves
