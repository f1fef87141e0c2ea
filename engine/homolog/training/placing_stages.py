"""Placing's part of a run. Each stage takes the run's fraction done up to `end`."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial

from homolog.features import PRETRAINED
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward, yielding
from homolog.project import Instance, Project
from homolog.settings import Settings
from homolog.tasks.curves import Tracing, learn_curves
from homolog.tasks.matching.selection import unreadable_images
from homolog.tasks.placing import (
    HeldOut,
    Placer,
    Placing,
    PlacingProgress,
    PlacingStep,
    images_wanted,
    learn_from_unlabelled,
    learn_placing,
)
from homolog.tasks.placing.training_recipe import GuessingRecipe
from homolog.training.choosing import UNTRIED, FeatureChoice, FeatureChooser
from homolog.training.copies import has_many_copies, held_out_without_copies
from homolog.training.curve_errors import CurveErrors, Traced
from homolog.training.images import split_instances
from homolog.training.ledger import Ledger
from homolog.training.placing_errors import Figures
from homolog.training.placing_report import (
    final_curves,
    measured,
    placing_report,
    step_curves,
    unlabelled_curves,
)
from homolog.training.records import Progress
from homolog.training.unlabelled import unlabelled_steps
from homolog.training.unseen import Placed, Unseen, errors_of, fingerprint, unseen_steps

_MOST_TESTED, _MOST_NAMED = 60, 20
_CURVES_ONLY = "It learned the curves alone, as there are no landmarks to learn."


class PlacingStages:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        ledger: Ledger,
        chooser: FeatureChooser,
        learning_curve: bool,
        unlabelled: Sequence[str],
    ) -> None:
        self._project, self._settings, self._learning_curve = project, settings, learning_curve
        self._ledger, self._chooser, self._unlabelled = ledger, chooser, unlabelled
        self._taught, self._tested = split_instances(project)
        self._unreadable: tuple[str, ...] = ()
        self._placing, self._tracing = Placing(), Tracing()
        self._without_copies: dict[str, HeldOut | None] = {}  # by features
        self._tracing_placer: Placer | None = None  # whose landmarks the curves were measured from
        self._figures: list[Figures | None] = []  # of each of its steps
        has_more = unlabelled or {*project.files()} - {each.image for each in (*self._taught, *self._tested)}
        self._guessing_work = 1.5 * bool(has_more and GuessingRecipe().room(len(self._instances)))
        self._choosing_work = 1.5 * settings.chooses_features

    @property
    def further_work(self) -> float:
        """The usual time of `improve`, in that of `learn`."""
        return self._choosing_work + self._guessing_work

    @property
    def _instances(self) -> list[Instance]:
        return [each for each in self._taught if each.labels]

    def learn(self, end: float) -> Iterator[Progress]:
        """From the labels alone: the landmarks, and then the curves."""
        project, ledger, start = self._project, self._ledger, self._ledger.last.fraction
        unreadable = yield from yielding(ledger.at("Reading the images", start), unreadable_images(project))
        self._unreadable = tuple(unreadable.values())[:_MOST_NAMED]
        self._taught, self._tested = (
            [each for each in part if each.image not in unreadable] for part in (self._taught, self._tested)
        )
        placed = end - 0.15 * (end - start)
        steps = learn_placing(
            self._instances, project.names, self._settings, learning_curve=self._learning_curve
        )
        placing = yield from forward(steps, partial(self._follow_placing, start, placed))
        self._follow_steps(placing.steps)
        if placing.placer is None:
            ledger.report(why_no_placer=placing.reason)
        else:
            self._remark(placing)
            self._publish_early(placing.placer)
            ledger.note(placer_is_final=True)
        yield from yielding(ledger.at("Measuring the placer", placed), self._keep(placing))
        curves = learn_curves(self._taught, project.curves, self._settings, placing.placer, placing.held_out)
        tracing = yield from forward(between(placed, end, curves), partial(ledger.at, "Learning the curves"))
        ledger.remarks["tracing"] = tracing.skipped, tracing.notes
        if tracing.tracer is not None:
            if tracing.tracer.guide and self._settings.chooses_features:
                ledger.choose("placing", UNTRIED)
            ledger.report(why_no_placer="" if placing.placer else _CURVES_ONLY)
            self._keep_curves(tracing)
        yield ledger.at(ledger.last.stage, end)

    def improve(self, end: float) -> Iterator[Progress]:
        """With other features, and then from unlabelled images. Each placer comes with its own figures."""
        ledger, start, settings = self._ledger, self._ledger.last.fraction, self._settings
        if settings.chooses_features:
            yield from self._choose(start + (end - start) * self._choosing_work / self.further_work)
        if (wanted := images_wanted(self._placing)) and self._placing.placer:
            listing = unlabelled_steps(self._project, self._unlabelled, wanted)
            images = yield from yielding(ledger.last, listing)
            yield from self._learn_on(
                images, settings.using(self._placing.placer.localiser.features.name), end
            )
        if self._tracing.tracer and self._placing.placer is not self._tracing_placer:
            measuring, at = self._tracing.validated(self._placing.held_out), ledger.last.fraction
            self._keep_curves((yield from yielding(ledger.at("Measuring the curves", at), measuring)))
        yield ledger.at(ledger.last.stage, end)

    def _keep_curves(self, tracing: Tracing) -> None:
        ledger, self._tracing, self._tracing_placer = self._ledger, tracing, self._placing.placer
        assert tracing.tracer is not None
        held_out = tracing.held_out.items()
        kept = {mark: list(curves.values()) for key, curves in held_out if (mark := fingerprint(key))}
        ledger.unseen = replace(ledger.unseen, curves=kept)
        errors = CurveErrors.of(self._project, tracing.tracer, (Traced(*each) for each in held_out))
        ledger.publish({"tracer": tracing.tracer}, tracing=errors.verdict())

    def _choose(self, end: float) -> Iterator[Progress]:
        ledger, first, tracer = self._ledger, self._placing, self._ledger.model.tracer
        start, guided = ledger.last.fraction, tracer if tracer and tracer.guide else None
        placed = start if first.placer is None else (start + end) / 2 if guided else end
        if first.placer is not None:
            steps = self._chooser.for_placing(first, self._instances, self._unlabelled)
            kept, choice = yield from forward(steps, partial(ledger.within, start, placed))
            if kept is first:
                ledger.choose("placing", choice)
                ledger.publish({})
                return
            kept = replace(kept, steps=(*first.steps, kept.steps[-1]._replace(phase=PRETRAINED.title)))
            yield from yielding(ledger.last, self._keep(kept, choice))
        if guided:
            tracing_steps = self._chooser.for_curves(self._tracing, self._taught, self._placing)
            tracing, choice = yield from forward(tracing_steps, partial(ledger.within, placed, end))
            if first.placer is None:
                ledger.choose("placing", choice)
            if tracing is self._tracing:
                ledger.publish({})
            else:
                self._keep_curves(tracing)

    def _learn_on(self, images: Sequence[str], settings: Settings, end: float) -> Iterator[Progress]:
        ledger, start = self._ledger, self._ledger.last.fraction
        for fraction, better in learn_from_unlabelled(self._placing, images, settings):
            at = ledger.within(start, end, ("Learning from the unlabelled images", fraction))
            if better is not self._placing:
                yield from yielding(at, self._keep(better))
                ledger.draw(unlabelled_curves(better))
            yield ledger.last

    def _follow_placing(self, start: float, end: float, progress: PlacingProgress) -> Progress:
        self._follow_steps(progress.steps)
        if progress.placer is not None and progress.placer is not self._ledger.model.placer:
            self._publish_early(progress.placer)
        return self._ledger.within(start, end, (progress.stage, progress.fraction))

    def _publish_early(self, placer: Placer) -> None:
        """Before it has been measured."""
        if self._settings.chooses_features:
            self._ledger.choose("placing", UNTRIED)
        self._ledger.publish({"placer": placer}, why_no_placer="")

    def _follow_steps(self, steps: Sequence[PlacingStep]) -> None:
        ledger = self._ledger
        for step in steps[len(self._figures) :]:
            errors = measured(self._project, step.held_out)
            self._figures.append(errors.figures() if errors.keys else None)
            drawn = steps[: len(self._figures)]
            ledger.draw(step_curves(drawn, self._figures))
            ledger.note(placing_steps=drawn)
            ledger.report(unit=errors.unit, lacks_own_labels=not errors.is_settled)
            ledger.name_phases("placing", drawn)

    def _remark(self, placing: Placing) -> None:
        self._ledger.remarks["placing"] = (*self._unreadable, *placing.skipped), placing.notes

    def _keep(self, placing: Placing, choice: FeatureChoice | None = None) -> Generator[None, None, None]:
        """Publish it, measured on the images kept back for testing, or else on those held out in turn."""
        ledger, project, before, self._placing = self._ledger, self._project, self._placing, placing
        self._remark(placing)
        if placing.placer is None:
            return
        if placing.placer is before.placer:
            ledger.publish({})
            return
        names, held_out = placing.placer.names, placing.held_out
        if has_copies := has_many_copies(placing):
            if (features := placing.placer.localiser.features.name) not in self._without_copies:
                steps = held_out_without_copies(self._instances, names, self._settings.using(features))
                self._without_copies[features] = yield from steps
            held_out = self._without_copies[features]
        ledger.report(has_copies=has_copies)
        placed = (
            [Placed(*each) for each in zip(held_out.keys, held_out.points.round(3), strict=True)]
            if held_out
            else []
        )
        errors, tests = errors_of(project, names, placed), []
        for each in unseen_steps(placing.placer, Unseen(), project, evenly(self._tested, _MOST_TESTED)):
            yield
            if each is not None and each.points is not None:
                tests.append(each)
        if is_tested := bool((test_errors := errors_of(project, names, tests)).keys):
            errors, mean = test_errors, test_errors.figures().mean
            ledger.draw({"placing_test": ((0.0, mean), (len(placing.steps) - 1.0, mean))})
        # Placements that come with a warning are no stand-in for those on a new image.
        unseen = Unseen.of(self._taught, tests if placing.measured_on else [*placed, *tests])
        ledger.unseen = replace(unseen, curves=ledger.unseen.curves)
        self._follow_steps(placing.steps)
        ledger.draw(final_curves(project, placing))
        if choice:
            ledger.choose("placing", choice)
        report = None
        if errors.keys:
            curves, labelled = ledger.last.curves, len({each.image for each in self._instances})
            report = placing_report(
                errors, placing, self._settings, curves, is_tested=is_tested, labelled=labelled
            )
        ledger.publish({"placer": placing.placer}, placing=report, lacks_own_labels=not errors.is_settled)
