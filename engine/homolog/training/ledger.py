"""What a run has so far. Its stages write here, and yield the latest record."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from homolog.model import Model, untrained_model
from homolog.project import Curves
from homolog.settings import Settings
from homolog.tasks.matching.records import MatchingStep
from homolog.tasks.placing import PlacingStep
from homolog.training.choosing import FeatureChoice
from homolog.training.images import Task
from homolog.training.records import Progress, Report
from homolog.training.unseen import Unseen


class Ledger:
    def __init__(self, settings: Settings, report: Report, unseen: Unseen) -> None:
        self.model = Model(settings, untrained_model(mirror=settings.mirror).matcher)
        self.last = Progress(report=report)
        self.remarks: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}  # skipped and notes, by task
        self.unseen = unseen

    def at(self, stage: str, fraction: float) -> Progress:
        self.note(stage=stage, fraction=max(fraction, self.last.fraction))
        return self.last

    def within(self, start: float, end: float, step: tuple[str, float]) -> Progress:
        """For a stage with the fraction of it that is done."""
        return self.at(step[0], start + (end - start) * step[1])

    def note(self, **facts: Any) -> None:
        self.last = replace(self.last, **facts)

    def report(self, **figures: Any) -> None:
        """They reach the model when it is next published."""
        self.note(report=replace(self.last.report, **figures))

    def choose(self, task: Task, choice: FeatureChoice) -> None:
        self.report(features={**self.last.report.features, task: choice})

    def draw(self, curves: Curves, *, erasing: Sequence[str] = ()) -> None:
        """`Progress.curves` stays the same object until a curve changes."""
        drawn = self.last.curves
        if erasing or any(drawn.get(name) is not points for name, points in curves.items() if points):
            kept = {name: each for name, each in drawn.items() if name not in erasing}
            self.note(curves=kept | {name: each for name, each in curves.items() if each})

    def name_phases(self, task: Task, steps: Sequence[PlacingStep | MatchingStep]) -> None:
        phases, names = self.last.report.phases, tuple(step.phase for step in steps)
        if names != phases.get(task, ()):
            self.report(phases={**phases, task: names})

    def publish(self, parts: dict[str, Any], **figures: Any) -> None:
        of_matching = self.remarks.get("matching", ((), ()))[1]
        remarks = [self.remarks[task] for task in sorted(self.remarks)]
        skipped, notes = (tuple(dict.fromkeys(line for each in remarks for line in each[i])) for i in (0, 1))
        of_placing = tuple(note for note in notes if note not in of_matching)
        self.report(**figures, skipped=skipped, notes=notes, placing_notes=of_placing)
        report = self.last.report
        stored = report.to_json() | {"unseen": self.unseen.to_json()}
        if parts or stored != self.model.report:
            self.model = replace(self.model, **parts, why_no_placer=report.why_no_placer, report=stored)
        self.note(model=self.model)
