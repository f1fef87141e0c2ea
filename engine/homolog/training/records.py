"""What a training run tells about itself."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from homolog.model import Model
from homolog.project import Curves
from homolog.tasks.matching.records import MatchingReport
from homolog.tasks.placing import Placer

Result = TypeVar("Result")
Report = MatchingReport


@dataclass(frozen=True, eq=False)
class Progress:
    """Everything so far, so a consumer may skip records. `model` is a new object when it has changed.

    Curves against the step: "objective", and "train", "test" and "baseline" in %. Kernel ridge adds
    "lambda_path", held-out loss against log10 λ, and "learning", held-out % against labelled images.
    """

    stage: str = ""
    fraction: float = 0.0
    curves: Curves = field(default_factory=dict)
    model: Model | None = None
    report: Report | None = None
    placer: Placer | None = None  # as soon as it is learned, which may be before there is a model
    done: bool = False


class Recorder:
    """Keeps the latest record while the stages add to it."""

    def __init__(self) -> None:
        self.latest = Progress()

    def publish(self, model: Model, report: Report) -> None:
        model = replace(model, placer=self.latest.placer, report=report.to_json())
        self.latest = replace(self.latest, model=model, report=report)

    def during(
        self, stage: str, weight: float, steps: Generator[float | None, None, Result], usual_steps: int = 30
    ) -> Generator[Progress, None, Result]:
        """Run a stage that is `weight` of the run. It yields its fraction done, or None if it cannot tell."""
        start, count, share = self.latest.fraction, 0, 0.0
        while True:
            self.latest = replace(self.latest, stage=stage, fraction=min(start + weight * share, 1.0))
            yield self.latest
            try:
                told = next(steps)
            except StopIteration as stop:
                self.latest = replace(self.latest, fraction=min(start + weight, 1.0))
                return stop.value
            count += 1
            share = max(share, 1 - 0.2 ** (count / usual_steps) if told is None else min(told, 1.0))
