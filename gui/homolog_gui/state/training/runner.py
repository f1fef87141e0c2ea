"""Takes one run at a time from its settings, through the background job, to a record for the project."""

import uuid
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from homolog.errors import HomologError
from homolog.images.cache import clear_memory_caches
from homolog.project import Project, Run
from homolog_gui.state.document import Document
from homolog_gui.state.features import FeatureFinder
from homolog_gui.state.jobs import Job, Jobs, Lane

if TYPE_CHECKING:
    from homolog.settings import Settings
    from homolog.training import Progress

RUNS_WITH_STEPS = 3


class RunSteps(NamedTuple):
    """A run's steps, which are kept only while the window is open, and the labels that they learned."""

    project: Project
    progress: "Progress"
    number: int  # tells one run from the next


class Runner(QObject):
    """The trainer starts it, and decides what becomes of its models."""

    changed = Signal()  # `is_busy` or `progress`
    began = Signal()
    progressed = Signal(object)  # the Progress
    finished = Signal(object, object)  # the Model and its Run
    discarded = Signal()

    def __init__(self, document: Document, jobs: Jobs, finder: FeatureFinder) -> None:
        super().__init__(document)
        self.finder = finder
        self.progress: Progress | None = None  # None unless a run is under way
        self.snapshot = Project()  # what it learns from
        self.run_id = ""  # known from the start, since its early models already make suggestions
        self.is_quick = False
        self._document, self._jobs = document, jobs
        self._job: Job | None = None
        self._begun = 0
        self._next: Settings | None = None
        self._finished: dict[str, RunSteps] = {}  # by run
        finder.changed.connect(self.changed)
        document.opened.connect(clear_memory_caches)
        document.opened.connect(self._finished.clear)

    @property
    def is_busy(self) -> bool:
        return self.progress is not None or self.finder.is_busy

    @property
    def is_stopping(self) -> bool:
        return self._job is not None and self._job.stopped

    def steps(self, otherwise: Run | None) -> RunSteps | None:
        """Of the run that is under way, or else of this one."""
        if self.progress is not None:
            return RunSteps(self.snapshot, self.progress, self._begun)
        return self._finished.get(otherwise.id) if otherwise else None

    def start(self, settings: "Settings", *, quick: bool) -> None:
        """A quick run waits for the one under way."""
        if self.is_busy:
            if quick and self.progress is not None:
                self._next = settings
            return
        self.is_quick = quick
        if settings.chosen_features().backbone:
            self.finder.require(partial(self._begin, settings), settings.features)
        else:
            self._begin(settings, self.finder.folder if settings.chooses_features else None)

    def stop(self) -> None:
        """Keep the best model so far."""
        self._next = None
        if self._job:
            self._job.stop_now()
            self.changed.emit()

    def cancel(self) -> None:
        """Discard the run."""
        self.finder.cancel()
        self._jobs.cancel(Lane.TRAINING)

    def _begin(self, settings: "Settings", features_folder: str | None) -> None:
        from homolog.training import Progress, train_steps

        self.snapshot, self.progress = self._document.project, Progress("Starting")
        self._begun += 1
        self.run_id = uuid.uuid4().hex
        self.began.emit()
        only_places = self.is_quick and settings.place and self._document.workflow != "pairs"
        self._job = self._jobs.start(
            "Training",
            train_steps(
                self.snapshot,
                replace(settings, features_folder=features_folder),
                learning_curve=not self.is_quick,
                placer_first=self.is_quick,
                match=not only_places,
            ),
            lane=Lane.TRAINING,
            on_progress=self._on_progress,
            on_finished=self._on_trained,
            on_failed=self._on_failed,
            on_cancelled=self._discard,
        )
        self.changed.emit()

    def _on_progress(self, progress: "Progress") -> None:
        self.progress = progress
        self.progressed.emit(progress)
        self.changed.emit()

    def _on_trained(self, progress: "Progress | None") -> None:
        from homolog.reports.runs import task_title
        from homolog.training import make_run

        if progress is None or progress.model is None or not progress.has_learned:
            self._discard()
            self._document.notify("Stopped before anything was learned, so there is no new model.")
            return
        self.progress = progress
        name = task_title(
            progress.model.settings,
            progress.report,
            "matching" if self._document.workflow == "pairs" else "placing",
        )
        title = f"{_next_number(self._document.project)}. {name}"
        self._jobs.call(
            "Training",
            partial(make_run, self.snapshot, progress, title + " (stopped)" * (not progress.done)),
            lane=Lane.TRAINING,
            on_finished=partial(self._keep, progress),
            on_failed=self._on_failed,
            on_cancelled=self._discard,
        )

    def _keep(self, progress: "Progress", run: Run) -> None:
        document, following, report = self._document, self._next, progress.report
        run = replace(run, id=self.run_id)
        self._finished[run.id] = RunSteps(self.snapshot, progress, self._begun)
        for old in list(self._finished)[:-RUNS_WITH_STEPS]:
            del self._finished[old]
        self.finished.emit(progress.model, run)
        if document.step != "Train":
            leads = report.placing and (document.workflow != "pairs" or not report.matching)
            if leads or report.matching:
                document.notify(report.verdict("placing" if leads else "matching"))
        self._end()
        if following:
            self.start(following, quick=True)

    def _on_failed(self, error: Exception) -> None:
        self._discard()
        if self.is_quick and isinstance(error, HomologError):
            self._document.notify(str(error))
        else:
            self._document.report(error)

    def _discard(self) -> None:
        self.discarded.emit()
        self._end()

    def _end(self) -> None:
        self.progress = self._job = self._next = None
        self.snapshot = Project()
        self.changed.emit()


def _next_number(project: Project) -> int:
    numbers = (run.title.partition(".")[0] for run in project.runs)
    return max((int(number) for number in numbers if number.isdecimal()), default=0) + 1
