"""The order of a run. Each task fits itself; this puts their results in one model."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from homolog.errors import ImageError, TrainingError
from homolog.images.video_changes import refuse_changed_videos
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward, yielding
from homolog.model import Model, untrained_model
from homolog.project import Curves, Instance, Project
from homolog.settings import Settings
from homolog.tasks.curves import learn_curves
from homolog.tasks.matching.records import MatchingStep
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.selection import unreadable_images
from homolog.tasks.placing import (
    Placing,
    PlacingProgress,
    PlacingStep,
    images_wanted,
    learn_from_unlabelled,
    learn_placing,
)
from homolog.tasks.placing.training_recipe import GuessingRecipe
from homolog.training.images import Task, leading_task, split_instances
from homolog.training.placing_errors import Figures
from homolog.training.placing_report import (
    final_curves,
    measured,
    placing_report,
    step_curves,
    unlabelled_curves,
)
from homolog.training.records import STOPPED, Progress, Report
from homolog.training.unlabelled import unlabelled_steps
from homolog.training.unseen import Placed, Unseen, errors_of, unseen_steps

_MOST_TESTED, _MOST_NAMED = 60, 20
_MATCHING_ONLY = "It was trained for matching only. Train it again with placing on."
_CURVES_ONLY = "It learned the curves alone, as there are no landmarks to learn."
_QUICK = "This quick run learned only to place. Press Train to learn matching too."


def train_steps(
    project: Project,
    settings: Settings,
    *,
    learning_curve: bool = True,
    placer_first: bool = False,
    match: bool = True,
    unlabelled: Sequence[str] = (),
) -> Iterator[Progress]:
    """Train, yielding often. Stopping is not asking for the next record; the last one has the best model.

    The task that the project is for comes first, and the order does not change the model. `placer_first`
    and `match=False` are for someone who waits for suggestions. A task without labels is left untrained;
    if that is every task, this raises TrainingError or ImageError. So does a video that has changed.
    Placing also learns from the project's images without labels, and from the files in `unlabelled`.
    """
    refuse_changed_videos(project)
    run = _Run(project, settings, learning_curve, unlabelled)
    stages = [run.match] * match + [run.place] * settings.place
    if placer_first or leading_task(project) == "placing":
        stages.reverse()
    for done, stage in enumerate(stages, 1):
        yield from stage(done / len(stages))
    yield run.finish()


class _Run:
    """Each stage takes the run's fraction done up to `end`, and adds its part to the model."""

    def __init__(
        self, project: Project, settings: Settings, learning_curve: bool, unlabelled: Sequence[str]
    ) -> None:
        self._unlabelled = unlabelled
        self._project, self._settings, self._learning_curve = project, settings, learning_curve
        self._model = Model(settings, untrained_model(mirror=settings.mirror).matcher)
        self._last = Progress(report=Report(why_no_placer=STOPPED if settings.place else _MATCHING_ONLY))
        self._obstacle: Exception | None = None  # to matching
        self._remarks: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}  # skipped and notes, by task
        self._unseen = Unseen.of(split_instances(project)[0], [])
        self._figures: list[Figures] = []  # of each of placing's steps

    def match(self, end: float) -> Iterator[Progress]:
        start, report = self._last.fraction, None
        try:
            for each in matching_steps(self._project, self._settings, learning_curve=self._learning_curve):
                self._draw(each.curves, matching_steps=each.steps)
                self._name_phases("matching", each.steps)
                if (
                    each.matcher
                    and each.report
                    and (each.report is not report or each.matcher is not self._model.matcher)
                ):
                    report = each.report
                    self._remarks["matching"] = report.skipped, report.notes
                    self._publish({"matcher": each.matcher}, matching=report)
                yield self._at(each.stage, start + (end - start) * each.fraction)
            self._last = replace(self._last, matcher_is_final=True)
        except (ImageError, TrainingError) as error:
            is_the_job = leading_task(self._project) == "matching"
            if report is not None or (is_the_job and isinstance(error, ImageError)):
                raise
            self._obstacle = error

    def place(self, end: float) -> Iterator[Progress]:
        project, start = self._project, self._last.fraction
        unreadable = yield from yielding(self._at("Reading the images", start), unreadable_images(project))
        taught, tested = (
            [each for each in part if each.image not in unreadable] for part in split_instances(project)
        )
        instances, last = [each for each in taught if each.labels], end
        has_more = self._unlabelled or {*project.files()} - {each.image for each in (*taught, *tested)}
        if has_more and GuessingRecipe().room(len(instances)):
            end -= 0.6 * (end - start)
        placed = end - 0.15 * (end - start)
        steps = learn_placing(instances, project.names, self._settings, learning_curve=self._learning_curve)
        placing = yield from forward(steps, partial(self._follow_placing, start, placed))
        self._follow_steps(placing.steps)
        self._remarks["placing"] = (*list(unreadable.values())[:_MOST_NAMED], *placing.skipped), placing.notes
        if placing.placer is None:
            self._last = replace(self._last, report=replace(self._last.report, why_no_placer=placing.reason))
        else:
            self._publish({"placer": placing.placer}, why_no_placer="")
            self._last = replace(self._last, placer_is_final=True)
            yield from yielding(
                self._at("Measuring the placer", placed), self._measure(placing, instances, tested)
            )
        tracing_steps = between(
            placed, end, learn_curves(taught, project.curves, self._settings, placing.placer)
        )
        tracing = yield from forward(tracing_steps, partial(self._at, "Learning the curves"))
        self._remarks["tracing"] = tracing.skipped, tracing.notes
        if tracing.tracer is not None:
            self._publish({"tracer": tracing.tracer}, why_no_placer="" if placing.placer else _CURVES_ONLY)
        yield self._at(self._last.stage, end)
        if wanted := images_wanted(placing):
            listing = unlabelled_steps(project, self._unlabelled, wanted)
            images = yield from yielding(self._at(self._last.stage, end), listing)
            yield from self._learn_on(placing, images, instances, tested, last)
        yield self._at(self._last.stage, last)

    def _learn_on(
        self,
        placing: Placing,
        images: Sequence[str],
        taught: Sequence[Instance],
        tested: Sequence[Instance],
        end: float,
    ) -> Iterator[Progress]:
        """From unlabelled images. Each round's placer comes with its own figures."""
        start, (skipped, notes), known = self._last.fraction, self._remarks["placing"], len(placing.skipped)
        for fraction, better in learn_from_unlabelled(placing, images, self._settings):
            at = self._at("Learning from the unlabelled images", start + (end - start) * fraction)
            if better is not placing:
                self._remarks["placing"] = (*skipped, *better.skipped[known:]), notes
                if better.placer is placing.placer:
                    self._publish({})
                else:
                    yield from yielding(at, self._measure(better, taught, tested))
                    self._follow_steps(better.steps)
                self._draw(unlabelled_curves(placing := better))
            yield self._last

    def finish(self) -> Progress:
        if self._last.model is None:
            failures = [reason for skipped, _ in self._remarks.values() for reason in skipped]
            if isinstance(self._obstacle, ImageError) or (self._obstacle and not failures):
                raise self._obstacle
            raise TrainingError(failures[0] if failures else self._last.report.why_no_placer)
        self._publish({}, why_no_matcher=str(self._obstacle or _QUICK))
        return replace(self._at("Done", 1.0), done=True)

    def _follow_placing(self, start: float, end: float, progress: PlacingProgress) -> Progress:
        self._follow_steps(progress.steps)
        if progress.placer is not None and progress.placer is not self._model.placer:
            self._publish({"placer": progress.placer}, why_no_placer="")
        return self._at(progress.stage, max(start + (end - start) * progress.fraction, self._last.fraction))

    def _follow_steps(self, steps: Sequence[PlacingStep]) -> None:
        for step in steps[len(self._figures) :]:
            errors = measured(self._project, step.held_out)
            self._figures.append(errors.figures())
            drawn = steps[: len(self._figures)]
            self._draw(
                step_curves(drawn, self._figures),
                placing_steps=drawn,
                report=replace(self._last.report, unit=errors.unit),
            )
            self._name_phases("placing", drawn)

    def _measure(
        self, placing: Placing, taught: Sequence[Instance], tested: Sequence[Instance]
    ) -> Generator[None, None, None]:
        """On the images kept back for testing, or else on the training images, held out in turn."""
        assert placing.placer is not None
        project, names, held_out = self._project, placing.placer.names, placing.held_out
        placed = (
            [Placed(*each) for each in zip(held_out.keys, held_out.points.round(3), strict=True)]
            if held_out
            else []
        )
        errors, tests = errors_of(project, names, placed), []
        for each in unseen_steps(placing.placer, Unseen(), project, evenly(tested, _MOST_TESTED)):
            yield
            if each is not None and each.points is not None:
                tests.append(each)
        if is_tested := bool((test_errors := errors_of(project, names, tests)).keys):
            errors, mean = test_errors, test_errors.figures().mean
            self._draw({"placing_test": ((0.0, mean), (len(placing.steps) - 1.0, mean))})
        # Placements that come with a warning are no stand-in for those on a new image.
        self._unseen = Unseen.of(taught, tests if placing.measured_on else [*placed, *tests])
        self._draw(final_curves(project, placing))
        report = None
        if errors.keys:
            report = placing_report(errors, placing, self._settings, self._last.curves, is_tested=is_tested)
        self._publish({"placer": placing.placer}, placing=report)

    def _at(self, stage: str, fraction: float) -> Progress:
        self._last = replace(self._last, stage=stage, fraction=fraction)
        return self._last

    def _draw(self, curves: Curves, **more: Any) -> None:
        """`Progress.curves` stays the same object until a curve changes."""
        if any(self._last.curves.get(name) is not points for name, points in curves.items() if points):
            more["curves"] = {**self._last.curves, **{name: each for name, each in curves.items() if each}}
        self._last = replace(self._last, **more)

    def _name_phases(self, task: Task, steps: Sequence[PlacingStep | MatchingStep]) -> None:
        report, names = self._last.report, tuple(step.phase for step in steps)
        if names != report.phases.get(task, ()):
            self._last = replace(self._last, report=replace(report, phases={**report.phases, task: names}))

    def _publish(self, parts: dict[str, Any], **figures: Any) -> None:
        of_matching = self._remarks.get("matching", ((), ()))[1]
        remarks = [self._remarks[task] for task in sorted(self._remarks)]
        skipped, notes = (tuple(dict.fromkeys(line for each in remarks for line in each[i])) for i in (0, 1))
        report = replace(
            self._last.report,
            **figures,
            skipped=skipped,
            notes=notes,
            placing_notes=tuple(note for note in notes if note not in of_matching),
        )
        stored = report.to_json() | {"unseen": self._unseen.to_json()}
        self._model = replace(self._model, **parts, why_no_placer=report.why_no_placer, report=stored)
        self._last = replace(self._last, model=self._model, report=report)
