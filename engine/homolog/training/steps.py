"""The order of a run. Each task fits itself; this puts their results in one model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from homolog.errors import ImageError, TrainingError
from homolog.learning.progress import between, forward, yielding
from homolog.model import Model, untrained_model
from homolog.project import Instance, Project
from homolog.settings import Settings
from homolog.tasks.curves import learn_curves
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.selection import unreadable_images
from homolog.tasks.placing import learn_placing
from homolog.training.images import leading_task, split_instances
from homolog.training.records import Progress

_QUICK = "This quick run learned only to place. Press Train to learn matching too."


def train_steps(
    project: Project,
    settings: Settings,
    *,
    learning_curve: bool = True,
    placer_first: bool = False,
    match: bool = True,
) -> Iterator[Progress]:
    """Train, yielding often. Stopping is not asking for the next record; the last one has the best model.

    The task that the project is for comes first, and the order does not change the model. `placer_first`
    and `match=False` are for someone who waits for suggestions. A task without labels is left untrained;
    if that is every task, this raises TrainingError or ImageError.
    """
    run = _Run(project, settings, learning_curve)
    stages = [run.match] * match + [run.place] * settings.place
    if placer_first or leading_task(project) == "placing":
        stages.reverse()
    for done, stage in enumerate(stages, 1):
        yield from stage(done / len(stages))
    yield run.finish()


class _Run:
    """Each stage takes the run's fraction done up to `end`, and adds its part to the model."""

    def __init__(self, project: Project, settings: Settings, learning_curve: bool) -> None:
        self._project, self._settings, self._learning_curve = project, settings, learning_curve
        self._model = Model(settings, untrained_model().matcher)
        if not settings.place:
            reason = "It was trained for matching only. Train it again with placing on."
            self._model = replace(self._model, why_no_placer=reason)
        self._last = Progress()
        self._obstacle: Exception | None = None  # to matching
        self._remarks: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def match(self, end: float) -> Iterator[Progress]:
        start, report = self._last.fraction, None
        try:
            for each in matching_steps(self._project, self._settings, learning_curve=self._learning_curve):
                if each.matcher and each.report and each.report is not report:
                    report = each.report
                    self._remarks["matching"] = report.skipped, report.notes
                    self._publish({"matcher": each.matcher}, matching=report)
                self._last = replace(self._last, curves={**self._last.curves, **each.curves})
                yield self._at(each.stage, start + (end - start) * each.fraction)
        except (ImageError, TrainingError) as error:
            is_the_job = leading_task(self._project) == "matching"
            if report is not None or (is_the_job and isinstance(error, ImageError)):
                raise
            self._obstacle = error

    def place(self, end: float) -> Iterator[Progress]:
        start, stage = self._last.fraction, "Learning to place keypoints"
        unreadable = yield from yielding(self._at(stage, start), unreadable_images(self._project))
        taught, _ = split_instances(self._project)
        taught = [each for each in taught if each.image not in unreadable]
        instances = [each for each in taught if each.labels]
        placed = start + (0.8 if self._project.curves else 1) * (end - start)
        steps = learn_placing(instances, self._project.names, self._settings)
        placing = yield from forward(
            steps, lambda each: self._at(stage, start + (placed - start) * each.fraction)
        )
        self._remarks["placing"] = placing.skipped, placing.notes
        if placing.placer is None:
            self._model = replace(self._model, why_no_placer=placing.reason)
        else:
            self._publish({"placer": placing.placer, "why_no_placer": ""})
        yield from self._trace(taught, end)

    def _trace(self, taught: Sequence[Instance], end: float) -> Iterator[Progress]:
        steps = learn_curves(taught, self._project.curves, self._settings, self._model.placer)
        fractions = between(self._last.fraction, end, steps)
        tracing = yield from forward(fractions, lambda fraction: self._at("Learning the curves", fraction))
        self._remarks["tracing"] = tracing.skipped, tracing.notes
        if tracing.tracer is not None:
            self._publish({"tracer": tracing.tracer})
        yield self._at(self._last.stage, end)

    def finish(self) -> Progress:
        if self._last.model is None:
            failures = [
                reason for task in ("placing", "tracing") for reason in self._remarks.get(task, [()])[0]
            ]
            if self._obstacle is None or (failures and not isinstance(self._obstacle, ImageError)):
                raise TrainingError(failures[0] if failures else self._model.why_no_placer)
            raise self._obstacle
        if self._last.report.matching is None:
            self._publish({}, why_no_matcher=str(self._obstacle or _QUICK))
        else:
            self._publish({})
        return replace(self._at("Done", 1.0), done=True)

    def _at(self, stage: str, fraction: float) -> Progress:
        self._last = replace(self._last, stage=stage, fraction=fraction)
        return self._last

    def _publish(self, parts: dict[str, Any], **figures: Any) -> None:
        remarks = [self._remarks[task] for task in sorted(self._remarks)]
        skipped, notes = (tuple(dict.fromkeys(line for each in remarks for line in each[i])) for i in (0, 1))
        report = replace(self._last.report, **figures, skipped=skipped, notes=notes)
        self._model = replace(self._model, **parts, report=report.to_json())
        self._last = replace(self._last, model=self._model, report=report)
