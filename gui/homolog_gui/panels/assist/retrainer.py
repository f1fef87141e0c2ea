"""Keeps the model in step with the labels: says when it is behind, and trains when asked or by itself."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.errors import HomologError
from homolog.project import Instance, Project
from homolog.project.suggestions import open_suggestions
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.history import Change
from homolog_gui.state.jobs import Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.naming import is_doubtful

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer

PAUSE_MILLISECONDS = 1000
GROWTH = 1.5  # of the number of examples, after which an update is followed by a whole run


def _digest(project: Project) -> str:
    from homolog.training import labels_digest

    return labels_digest(project)


def _update(placer: "Placer", project: Project) -> Generator[float, None, "Placer"]:
    from homolog.tasks.placing import update_placer

    return (yield from update_placer(placer, list(map(_completed, project.instances.values()))))


def _completed(instance: Instance) -> Instance:
    """Only whole instances train, so beside a correction, sure suggestions stand in for the rest."""
    waiting = open_suggestions(instance)
    corrected = waiting and any(point.origin == "corrected" for point in instance.labels.values())
    if not corrected or any(map(is_doubtful, waiting.values())):
        return instance
    return replace(instance, labels={**waiting, **instance.labels}, suggestions={})


class Retrainer(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, queue: QuestionQueue) -> None:
        super().__init__(queue)
        self._document, self._jobs, self._queue = workspace.document, workspace.jobs, queue
        self._progress = workspace.progress
        self.is_behind = False  # the labels have changed since the model was trained
        self._automatic = False
        self._edited = False  # since training was last asked for
        self._images: list[str] = []  # on screen
        self._run_examples = 0  # how many the last whole run had
        self._is_run_due = False  # it waits for the suggestions that the user is waiting for
        self._then: Callable[[], object] | None = None
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._train_if_due)
        # One job of a run ends just before its next begins, so the lane is looked at a moment later.
        self._afterwards = QTimer(self, singleShot=True)
        self._afterwards.timeout.connect(self._on_jobs_settled)
        self._jobs.changed.connect(self._afterwards.start)
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.view_changed.connect(self._on_view_changed)
        self._document.model_changed.connect(self._on_model_changed)
        self._document.placer_changed.connect(self._on_placer_changed)
        self._on_model_changed()

    @property
    def is_training(self) -> bool:
        return bool(self._jobs.running(Lane.TRAINING) or self._jobs.running(Lane.UPDATING))

    def has_examples(self, count: int = 1) -> bool:
        """Whether that many instances have a landmark."""
        project = self._document.project
        names = set(project.names)
        labelled = (each for each in project.instances.values() if not names.isdisjoint(each.labels))
        return len(list(islice(labelled, count))) == count

    def unknown_names(self) -> list[str]:
        """The landmarks that the model cannot place, as they were added or renamed after it."""
        placer = self._queue.placer
        return [name for name in self._document.project.names if placer and name not in placer.names]

    def set_automatic(self, automatic: bool) -> None:
        self._automatic = automatic
        self._edited = self.is_behind or self._queue.placer is None

    def train(self, then: Callable[[], object] | None = None) -> None:
        """Train with the settings of the Train step, and call `then` once the model can place."""
        self._edited, self._then = False, then or self._then
        self._run_examples, self._is_run_due = self._examples, False
        if not (then and self._jobs.running(Lane.TRAINING) and self._queue.placer is None):
            self._document.request_training()
        self.changed.emit()

    def catch_up(self, then: Callable[[], object] | None = None) -> None:
        """Bring the placer up to the labels in the quickest way, and call `then`."""
        placer = self._queue.placer
        if placer and not (self._edited or self._jobs.running(Lane.UPDATING)):
            if then:
                then()
        elif placer is None or not placer.can_update or self.unknown_names():
            self.train(then)
        else:
            self._edited, self._then = False, then or self._then
            steps = _update(placer, self._document.project)
            self._jobs.start(
                "Training",
                steps,
                lane=Lane.UPDATING,
                owner=self,
                on_finished=self._adopt,
                on_failed=self._on_failed,
            )
            self.changed.emit()

    @property
    def _examples(self) -> int:
        return self._progress.states["labelled"] + self._progress.states["checked"]

    def _adopt(self, placer: "Placer") -> None:
        self._document.set_early_placer(placer)
        # A run under way began before these labels, and its placer will replace this one.
        self._is_run_due = (
            bool(self._jobs.running(Lane.TRAINING)) or self._examples >= GROWTH * self._run_examples
        )

    def _on_failed(self, error: Exception) -> None:
        if isinstance(error, HomologError):
            self.train()
        else:
            self._document.report(error)

    def _on_opened(self) -> None:
        self._then, self._edited = None, not self._document.project.runs
        self._run_examples, self._is_run_due = 0, False

    def _on_project_changed(self, change: Change) -> None:
        if change.labels_changed and not change.instances_listed:
            self._edited = True
            instance = self._document.instance
            # A half-labelled image would teach that the rest is hidden, so training waits until it is left.
            # On the first, the landmarks themselves may still be coming.
            if (
                instance
                and instance.labels.keys() >= set(self._document.project.names)
                and self.has_examples(2)
            ):
                self._pause.start()
        if change.labels_changed or "names" in change.parts:
            self.is_behind = True
            self.changed.emit()

    def _on_view_changed(self) -> None:
        """Another object in the same image must be labelled first, or it would be learned as background."""
        before, self._images = self._images, [key.image for key in self._document.view]
        if self._images != before:
            self._train_if_due()

    def _train_if_due(self) -> None:
        document = self._document
        wanted = self._progress.states["to do"] or self._progress.states["to check"]
        if self._automatic and self._edited and wanted and document.step == "Label" and self.has_examples():
            self.catch_up()

    def _on_model_changed(self) -> None:
        self.is_behind = False
        self._jobs.cancel("digest")
        if run := self._document.run:
            self._edited, self._run_examples = False, self._examples
            compare = partial(self._compare, run.labels_digest)
            self._jobs.call(
                "", partial(_digest, self._document.project), lane="digest", owner=self, on_finished=compare
            )
        self.changed.emit()

    def _on_placer_changed(self) -> None:
        if self._then and self._queue.placer:
            then, self._then = self._then, None
            then()
        self.changed.emit()

    def _compare(self, trained_on: str, present: str) -> None:
        self.is_behind |= trained_on != present
        self._edited = self.is_behind
        self.changed.emit()

    def _on_jobs_settled(self) -> None:
        if self._is_run_due and not (self._queue.is_busy or self._jobs.running(Lane.UPDATING)):
            self.train()
        if self._then and not self._jobs.running():
            self._then, model = None, self._document.model
            if model is not None and model.placer is None:
                self._document.notify(f"This model cannot place keypoints. {model.why_no_placer}")
        self.changed.emit()
