"""What a run that learns to match tells about itself."""

from collections.abc import Generator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from homolog.learning.progress import between, forward
from homolog.project import Curves
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.paper import PaperMatcher

Result = TypeVar("Result")


@dataclass(frozen=True)
class MatchingReport:
    """Accuracies are F1 of the links, in %."""

    train: float
    test: float | None  # None where there was no pair to spare
    baseline: float  # of the untrained model, on the same pairs as `test`, or else as `train`
    better: bool  # whether the model beats the baseline by more than chance would
    verdict: str
    judged_on: str  # which pairs `test` and `baseline` were measured on, as a sentence
    bound: str = ""  # the SSVM's PAC-Bayes bound, as a sentence
    skipped: tuple[str, ...] = ()  # each image or pair that could not be used, and why
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"skipped": list(self.skipped), "notes": list(self.notes)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MatchingReport":
        known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
        known.update({name: tuple(stored.get(name, ())) for name in ("skipped", "notes")})
        return cls(**known)


@dataclass(frozen=True, eq=False)
class MatchingProgress:
    """Everything so far, so a consumer may skip records. `matcher` is a new object when it has changed.

    Curves against the step: "objective", and "train", "test" and "baseline" in %. Kernel ridge adds
    "lambda_path", held-out loss against log10 λ, and "learning", held-out % against labelled images.
    """

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)
    matcher: Matcher | PaperMatcher | None = None
    report: MatchingReport | None = None


class Recorder:
    """Keeps the latest record while the stages add to it."""

    def __init__(self) -> None:
        self.latest = MatchingProgress()

    def plot(self, curve: str, x: float, y: float) -> None:
        self.draw(curve, [*self.latest.curves.get(curve, ()), (x, y)])

    def draw(self, curve: str, points: list[tuple[float, float]]) -> None:
        drawn = tuple((float(x), float(y)) for x, y in points)
        self.latest = replace(self.latest, curves={**self.latest.curves, curve: drawn})

    def publish(self, matcher: Matcher | PaperMatcher, report: MatchingReport) -> None:
        self.latest = replace(self.latest, matcher=matcher, report=report)

    def plot_step(self, step: int, objective: float, report: MatchingReport) -> None:
        self.plot("objective", step, objective)
        self.plot("train", step, report.train)
        if report.test is not None:
            self.plot("test", step, report.test)
        self.draw("baseline", [(0, report.baseline), (step, report.baseline)])

    def during(
        self, stage: str, end: float, steps: Generator[float | None, None, Result], usual_steps: int = 30
    ) -> Generator[MatchingProgress, None, Result]:
        """Run a stage that takes the run's fraction done up to `end`."""

        def record(fraction: float) -> MatchingProgress:
            self.latest = replace(self.latest, stage=stage, fraction=fraction)
            return self.latest

        yield record(self.latest.fraction)
        result = yield from forward(between(self.latest.fraction, end, steps, usual_steps), record)
        record(end)
        return result
