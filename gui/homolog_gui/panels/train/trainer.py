"""The life of a run: from the settings, through the background job, into the project."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from homolog.errors import HomologError
from homolog.images.cache import clear_memory_caches
from homolog.model import Model
from homolog.project import Project, Run
from homolog.reports.runs import settings_title
from homolog.settings import Settings
from homolog.training import Progress, Report, make_run, train_steps
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.jobs import Job, Lane
from homolog_gui.state.workspace import Workspace

RUNS_WITH_STEPS = 3


class Steps(NamedTuple):
    """A run's steps, which are kept only while the window is open, and the labels that they learned."""

    project: Project
    progress: Progress
    number: int  # tells one run from the next


class Trainer(QObject):
    changed = Signal()  # it began or ended, or `progress` moved on

    def __init__(self, workspace: Workspace, finder: FeatureFinder, parent: QObject) -> None:
        super().__init__(parent)
        self.progress: Progress | None = None  # None unless a run is under way
        self._document, self._jobs, self._finder = workspace.document, workspace.jobs, finder
        self._job: Job | None = None
        self._snapshot = Project()
        self._before: tuple[Model | None, Run | None] = (None, None)  # what Cancel goes back to
        self._live: Model | None = None  # the unfinished model that the canvas shows
        self._automatic, self._begun = False, 0
        self._last_automatic: str | None = None
        self._next: Settings | None = None
        self._finished: dict[str, Steps] = {}  # by run
        finder.changed.connect(self.changed)
        self._document.opened.connect(clear_memory_caches)
        self._document.opened.connect(self._finished.clear)

    @property
    def is_busy(self) -> bool:
        return self.progress is not None or self._finder.is_busy

    @property
    def is_stopping(self) -> bool:
        return self._job is not None and self._job.stopped

    @property
    def steps(self) -> Steps | None:
        """Of the run that is under way, or else of the active one."""
        if self.progress is not None:
            return Steps(self._snapshot, self.progress, self._begun)
        return self._finished.get(self._document.run.id) if self._document.run else None

    def start(self, settings: Settings, *, automatic: bool = False) -> None:
        """An automatic run waits for the one under way, and takes the place of the last automatic one."""
        if self.is_busy:
            if automatic and self._document.project is not self._snapshot:
                self._next = settings
            return
        self._automatic = automatic
        if settings.chosen_features().backbone:
            self._finder.require(partial(self._begin, settings), settings.features)
        else:
            self._begin(settings, None)

    def stop(self) -> None:
        """Keep the best model so far."""
        self._next = None
        if self._job:
            self._job.stop_now()
            self.changed.emit()

    def cancel(self) -> None:
        """Discard the run, and go back to the model from before it."""
        self._finder.cancel()
        self._jobs.cancel(Lane.TRAINING)

    def _begin(self, settings: Settings, features_folder: str | None) -> None:
        document = self._document
        self._snapshot, self._before = document.project, (document.model, document.run)
        self.progress, self._begun = Progress("Starting"), self._begun + 1
        settings = replace(settings, features_folder=features_folder)
        is_quick = self._automatic and settings.place and document.workflow != "pairs"
        self._job = self._jobs.start(
            "Training",
            train_steps(
                self._snapshot,
                settings,
                learning_curve=not self._automatic,
                placer_first=self._automatic,
                match=not is_quick,
            ),
            lane=Lane.TRAINING,
            on_progress=self._on_progress,
            on_finished=self._on_trained,
            on_failed=self._on_failed,
            on_cancelled=self._discard,
        )
        self.changed.emit()

    def _on_progress(self, progress: Progress) -> None:
        self.progress = progress
        # In the other steps the user is working with the last model, so only its placer is replaced early.
        if progress.model is not None and self._document.step == "Train":
            if self._document.model is not self._live:
                self._before = (self._document.model, self._document.run)
            self._live = progress.model
            self._document.set_model(progress.model)
        if progress.placer_is_final:
            self._document.set_early_placer(progress.placer)
        self.changed.emit()

    def _on_trained(self, progress: Progress | None) -> None:
        if progress is None or progress.model is None or not progress.has_learned:
            self._discard()
            self._document.notify("Stopped before anything was learned, so there is no new model.")
            return
        self.progress = progress
        placing = progress.report.placing if self._document.workflow != "pairs" else None
        title = f"{_next_number(self._document.project)}. {settings_title(progress.model.settings, placing)}"
        self._jobs.call(
            "Training",
            partial(make_run, self._snapshot, progress, title + " (stopped)" * (not progress.done)),
            lane=Lane.TRAINING,
            on_finished=partial(self._keep, progress.model),
            on_failed=self._on_failed,
            on_cancelled=self._discard,
        )

    def _keep(self, model: Model, run: Run) -> None:
        document, following = self._document, self._next
        if steps := self.steps:
            self._finished[run.id] = steps
        for old in list(self._finished)[:-RUNS_WITH_STEPS]:
            del self._finished[old]
        document.add_run(run, model)
        if self._automatic:
            runs = tuple(each for each in document.project.runs if each.id != self._last_automatic)
            document.amend(replace(document.project, runs=runs))
        self._last_automatic = run.id if self._automatic else None
        if document.step != "Train":
            report = Report.from_json(run.report)
            leads = report.placing and (document.workflow != "pairs" or not report.matching)
            if leads or report.matching:
                document.notify(report.verdict("placing" if leads else "matching"))
        self._end()
        if following:
            self.start(following, automatic=True)

    def _on_failed(self, error: Exception) -> None:
        self._discard()
        if self._automatic and isinstance(error, HomologError):
            self._document.notify(str(error))
        else:
            self._document.report(error)

    def _discard(self) -> None:
        model, run = self._before
        if self._live is not None and self._document.model is self._live:
            self._document.set_model(model, run if run in self._document.project.runs else None)
        self._end()

    def _end(self) -> None:
        self._document.set_early_placer(None)
        self.progress = self._job = self._live = self._next = None
        self._snapshot, self._before = Project(), (None, None)
        self.changed.emit()


def _next_number(project: Project) -> int:
    numbers = (run.title.partition(".")[0] for run in project.runs)
    return max((int(number) for number in numbers if number.isdecimal()), default=0) + 1
