"""Takes one run at a time from its settings, through the background job, to a record for the project.

A quick run has a record as soon as its model is whole. It then improves in the background, where nothing
waits for it, and each better model comes as a new record under the same id.
"""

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
    from homolog.model import Model
    from homolog.settings import Settings
    from homolog.training import Progress

RUNS_WITH_STEPS = 3
IMPROVING = "Improving the model"
_RECORDING = "recording a run"
MORE_URGENT = (Lane.ASSISTING, Lane.UPDATING, Lane.SUGGESTING, Lane.TRACKING)


class RunSteps(NamedTuple):
    """A run's steps, which are kept only while the window is open, and the labels that they learned."""

    project: Project
    progress: "Progress"
    number: int  # tells one run from the next


class Runner(QObject):
    """The trainer starts it, and decides what becomes of its models."""

    changed = Signal()  # `is_busy`, `is_improving` or `progress`
    began = Signal()
    progressed = Signal(object)  # the Progress, while somebody may be waiting for it
    recorded = Signal(object, object)  # a whole Model and its Run
    discarded = Signal()

    def __init__(self, document: Document, jobs: Jobs, finder: FeatureFinder) -> None:
        super().__init__(document)
        self.finder = finder
        self.progress: Progress | None = None  # None unless a run is under way
        self.snapshot = Project()  # what it learns from
        self.run_id = ""  # known from the start, since its early models already make suggestions
        self.is_quick = self.is_improving = False
        self._document, self._jobs = document, jobs
        self._job: Job | None = None
        self._begun = self._number = 0
        self._next: Settings | None = None
        self._rival: Model | None = None  # in use, and good enough to go on with until this run is as far
        self._recorded: Model | None = None
        self._finished: dict[str, RunSteps] = {}  # by run
        finder.changed.connect(self.changed)
        document.opened.connect(clear_memory_caches)
        document.opened.connect(self._finished.clear)

    @property
    def is_busy(self) -> bool:
        """Whether a model is on its way that is worth waiting for."""
        return (self.progress is not None and not self.is_improving) or self.finder.is_busy

    @property
    def is_stopping(self) -> bool:
        return self._job is not None and self._job.stopped

    def steps(self, otherwise: Run | None) -> RunSteps | None:
        """Of the run that is under way, or else of this one."""
        if self.progress is not None:
            return RunSteps(self.snapshot, self.progress, self._begun)
        return self._finished.get(otherwise.id) if otherwise else None

    def start(self, settings: "Settings", *, quick: bool, rival: "Model | None" = None) -> None:
        """A quick run waits for the one under way, unless that is only improving.

        With a `rival`, it is in the background from the start.
        """
        if self.is_busy:
            if quick and self.progress is not None:
                self._next = settings
            return
        self.cancel()
        self.is_quick, self._rival = quick, rival
        if settings.chosen_features().backbone:
            self.finder.require(partial(self._begin, settings), settings.features)
        else:
            self._begin(settings, settings.features_folder)

    def stop(self) -> None:
        """Keep the best model so far."""
        self._next = None
        if self._job:
            self._job.stop_now()
            self.changed.emit()

    def cancel(self) -> None:
        """Discard what has no record yet."""
        self.finder.cancel()
        self._jobs.cancel(Lane.TRAINING)

    def _begin(self, settings: "Settings", features_folder: str | None) -> None:
        from homolog.training import Progress, train_steps

        self.snapshot, self.progress = self._document.project, Progress("Starting")
        self._begun += 1
        self.run_id, self._number = uuid.uuid4().hex, _next_number(self.snapshot)
        self.is_improving = self._rival is not None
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
        if self._rival:
            self._go_to_background()
        self.changed.emit()

    def _go_to_background(self) -> None:
        if self._job and self._job.running:
            self.is_improving = True
            self._job.title, self._job.rests_for = IMPROVING, MORE_URGENT
            self._jobs.changed.emit()

    def _on_progress(self, progress: "Progress") -> None:
        self.progress = progress
        if not self.is_improving:
            self.progressed.emit(progress)
        is_due = self.is_quick and progress.is_improving and self._is_news(progress)
        if is_due and not self._jobs.running(_RECORDING):
            self._record(progress, "", lane=_RECORDING, on_finished=partial(self._on_improved, progress))
        self.changed.emit()

    def _is_news(self, progress: "Progress") -> bool:
        is_as_good = self._rival is None or progress.is_as_far_as(self._rival)
        return is_as_good and progress.model is not self._recorded

    def _record(self, progress: "Progress", job_title: str, **options: object) -> None:
        from homolog.reports.runs import task_title
        from homolog.training import make_run

        assert progress.model is not None
        is_pairs, is_whole = (
            self._document.workflow == "pairs",
            progress.done or (self.is_quick and progress.is_improving),
        )
        name = task_title(progress.model.settings, progress.report, "matching" if is_pairs else "placing")
        title = f"{self._number}. {name}" + " (stopped)" * (not is_whole)
        self._jobs.call(job_title, partial(make_run, self.snapshot, progress, title), **options)

    def _on_improved(self, progress: "Progress", run: Run) -> None:
        self._keep(progress, run)
        self._go_to_background()
        self.changed.emit()
        if following := self._next:
            self.start(following, quick=True)

    def _on_trained(self, progress: "Progress | None") -> None:
        self._jobs.cancel(_RECORDING)
        if self.is_improving and not (progress and self._is_news(progress)):
            self._end()
        elif progress is None or progress.model is None or not progress.has_learned:
            self._discard()
            self._document.notify("Stopped before anything was learned, so there is no new model.")
        else:
            self.progress = progress
            self._record(
                progress,
                IMPROVING if self.is_improving else "Training",
                lane=Lane.TRAINING,
                on_finished=partial(self._on_finished, progress),
                on_failed=self._on_failed,
                on_cancelled=self._discard,
            )

    def _on_finished(self, progress: "Progress", run: Run) -> None:
        following = self._next
        self._keep(progress, run)
        self._end()
        if following:
            self.start(following, quick=True)

    def _keep(self, progress: "Progress", run: Run) -> None:
        document, report = self._document, progress.report
        run, self._recorded = replace(run, id=self.run_id), progress.model
        self._finished[run.id] = RunSteps(self.snapshot, progress, self._begun)
        for old in list(self._finished)[:-RUNS_WITH_STEPS]:
            del self._finished[old]
        self.recorded.emit(progress.model, run)
        if document.step != "Train" and not self.is_improving:
            leads = report.placing and (document.workflow != "pairs" or not report.matching)
            if leads or report.matching:
                document.notify(report.verdict("placing" if leads else "matching"))

    def _on_failed(self, error: Exception) -> None:
        self._discard()
        if self.is_quick and isinstance(error, HomologError):
            self._document.notify(str(error))
        else:
            self._document.report(error)

    def _discard(self) -> None:
        self._jobs.cancel(_RECORDING)
        self.discarded.emit()
        self._end()

    def _end(self) -> None:
        self.progress = self._job = self._next = self._rival = self._recorded = None
        self.snapshot, self.is_improving = Project(), False
        self.changed.emit()


def _next_number(project: Project) -> int:
    numbers = (run.title.partition(".")[0] for run in project.runs)
    return max((int(number) for number in numbers if number.isdecimal()), default=0) + 1
