"""Matching's part of a run. Each stage takes the run's fraction done up to `end`."""

from collections.abc import Iterator
from functools import partial

from homolog.errors import ImageError, TrainingError
from homolog.learning.progress import forward
from homolog.project import Project
from homolog.settings import Settings
from homolog.tasks.matching.records import MatchingProgress
from homolog.tasks.matching.run import matching_steps
from homolog.training.choosing import UNTRIED, FeatureChooser
from homolog.training.images import leading_task
from homolog.training.ledger import Ledger
from homolog.training.records import Progress


class MatchingStages:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        ledger: Ledger,
        chooser: FeatureChooser,
        learning_curve: bool,
    ) -> None:
        self._project, self._settings, self._learning_curve = project, settings, learning_curve
        self._ledger, self._chooser = ledger, chooser
        self._learned = MatchingProgress()
        self.obstacle: Exception | None = None

    @property
    def further_work(self) -> float:
        """The usual time of `improve`, in that of `learn`."""
        return 1.5 * self._settings.chooses_features

    def learn(self, end: float) -> Iterator[Progress]:
        ledger, start = self._ledger, self._ledger.last.fraction
        try:
            for each in matching_steps(self._project, self._settings, learning_curve=self._learning_curve):
                if each.report and not self._learned.report and self._settings.chooses_features:
                    ledger.choose("matching", UNTRIED)
                self._follow(each)
                yield ledger.within(start, end, (each.stage, each.fraction))
            ledger.note(matcher_is_final=True)
        except (ImageError, TrainingError) as error:
            is_the_job = leading_task(self._project) == "matching"
            if self._learned.report is not None or (is_the_job and isinstance(error, ImageError)):
                raise
            self.obstacle = error

    def improve(self, end: float) -> Iterator[Progress]:
        """If other features are kept, their run's curves take the place of the first's."""
        ledger, first = self._ledger, self._learned
        if self._settings.chooses_features and first.report is not None:
            steps = self._chooser.for_matching(first)
            kept, choice = yield from forward(steps, partial(ledger.within, ledger.last.fraction, end))
            ledger.choose("matching", choice)
            if kept is not first:
                ledger.draw({}, erasing=list(first.curves))
                self._follow(kept)
            ledger.publish({})
            yield ledger.at(ledger.last.stage, end)

    def _follow(self, progress: MatchingProgress) -> None:
        ledger, before, report = self._ledger, self._learned, progress.report
        self._learned = progress
        ledger.draw(progress.curves)
        ledger.note(matching_steps=progress.steps)
        ledger.name_phases("matching", progress.steps)
        if (
            progress.matcher
            and report
            and (report is not before.report or progress.matcher is not before.matcher)
        ):
            ledger.remarks["matching"] = report.skipped, report.notes
            ledger.publish({"matcher": progress.matcher}, matching=report)
