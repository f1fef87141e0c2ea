"""Keeps suggested curves in step with the landmarks that they are traced from."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.project import Curve, Instance, InstanceKey, Project, suggestions
from homolog.project.anchors import bent_curves
from homolog.project.standing import due_curves, was_finished
from homolog.tasks.suggesting.tracing import TracedCurves, landmarks_of, trace_all_steps
from homolog_gui.state.history import Change
from homolog_gui.state.jobs import Job
from homolog_gui.state.training.consent import with_consent_to_retrain
from homolog_gui.state.workspace import Workspace

if TYPE_CHECKING:
    from homolog.tasks.curves import Tracer

PAUSE_MILLISECONDS = 120  # a drag moves the suggestions many times a second
BATCH = 8  # the specimen on screen waits for no more than these


def _drawings(project: Project) -> set[tuple[InstanceKey, str, Curve]]:
    """What a new model could learn from: an accepted curve teaches nothing that the last did not know."""
    return {
        (key, name, curve)
        for key, instance in project.instances.items()
        for name, curve in instance.curves.items()
        if curve.origin != "accepted"
    }


def _is_bare(instance: Instance) -> bool:
    """Whether its suggestions still lack their curves. A landmark that was added late brings none."""
    return bool(instance.suggestions) and not (instance.suggested_curves or was_finished(instance))


class CurveSuggester(QObject):
    """Wherever landmarks are suggested, curves are too. `suggest` asks for them elsewhere."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._workspace, self._trainer = workspace, workspace.trainer
        self._tracer: Tracer | None = None
        self._tracer_run = ""  # an unfinished model still has the tracer of the run before
        self._learned_from: set[tuple[InstanceKey, str, Curve]] = set()
        self._waiting: dict[
            InstanceKey, bool
        ] = {}  # whether to add curves that are neither suggested nor due
        self._running: dict[InstanceKey, bool] = {}
        self._job: Job | None = None
        self._after_training: list[InstanceKey] = []
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._work)
        self._jobs.changed.connect(self._pause.start)
        self._trainer.changed.connect(self._pause.start)
        self._document.opened.connect(self.stop)
        self._document.view_changed.connect(self._trace_due)
        self._trainer.model_changed.connect(self._on_model_changed)
        self._document.project_changed.connect(self._on_project_changed)
        workspace.curves_to_trace = lambda: self.left
        self._on_model_changed()

    @property
    def is_learning(self) -> bool:
        return bool(self._after_training)

    @property
    def left(self) -> int:
        return len(self._waiting.keys() | self._running.keys())

    def suggest(self, keys: Iterable[InstanceKey]) -> None:
        """Trace what these specimens lack; after training, if curves were drawn since the model was."""
        if self._tracer and _drawings(self._document.project) <= self._learned_from:
            self._queue(keys, adding=True)
        else:
            with_consent_to_retrain(self._workspace, partial(self._learn_first, list(keys)))
        self.changed.emit()

    def _learn_first(self, keys: list[InstanceKey]) -> None:
        self._after_training = keys
        self._trainer.train_quickly()
        self._pause.start()
        self.changed.emit()

    def stop(self) -> None:
        self._waiting, self._running, self._after_training = {}, {}, []
        if self._job:
            self._job.cancel()
        self.changed.emit()

    def _on_model_changed(self) -> None:
        model, project = self._trainer.model, self._document.project
        if (tracer := model.tracer if model else None) is self._tracer:
            return
        begun = (key for each in (self._waiting, self._running) for key, adding in each.items() if adding)
        wanted, had_one = [*self._after_training, *begun], self._tracer is not None
        self.stop()
        if tracer is None and self._trainer.current.is_unfinished:  # curves are learned last
            self._after_training = wanted
        self._tracer, self._learned_from = tracer, _drawings(self._trainer.current.trained_on or project)
        self._tracer_run = self._trainer.current.run_id
        bare = (key for key, each in project.instances.items() if _is_bare(each))
        self._queue([*wanted, *bare], adding=True)
        if had_one:
            self._queue(filter(self._has_traced, project.instances), adding=False)
        self._trace_due()

    def _has_traced(self, key: InstanceKey) -> bool:
        """Whether a run's curves wait to be checked there."""
        curves = self._document.project.instances[key].suggested_curves.values()
        return any(each.run and not each.is_bent for each in curves)

    def _trace_due(self) -> None:
        """A curve that was added late is suggested on each specimen as it is shown."""
        document = self._document
        if self._tracer and self._trainer.follows_labels and document.step == "Label":
            known, instances = set(self._tracer.names), document.project.instances
            self._queue((key for key in document.view if due_curves(instances[key]) & known), adding=False)

    def _on_project_changed(self, change: Change) -> None:
        for old, new in change.edited.values():
            if old.labels is not new.labels and (bent := sorted(bent_curves(new).keys() & old.curves.keys())):
                self._document.notify(f"That bent “{bent[0]}”, so it is to be checked again.")
        for key, (old, new) in change.edited.items() if self._tracer else ():
            if not old.suggestions and _is_bare(new):
                self._queue([key], adding=True)
            elif old.suggestions and not new.suggestions and old.labels is new.labels:
                self._waiting.pop(key, None)  # the suggestions were discarded
                self._running.pop(key, None)
            elif old.suggested_curves and new.suggested_curves and landmarks_of(old) != landmarks_of(new):
                self._queue([key], adding=False)

    def _queue(self, keys: Iterable[InstanceKey], *, adding: bool) -> None:
        instances, names = self._document.project.instances, self._tracer.names if self._tracer else ()
        for key in keys:
            if key in instances and any(name not in instances[key].curves for name in names):
                self._waiting[key] = adding or self._waiting.get(key, False)
        self._pause.start()

    def _work(self) -> None:
        document = self._document
        if self._after_training and not self._trainer.is_learning:
            self._after_training = []
            document.notify("No curves were learned. The Train step says why.")
            self.changed.emit()
        if (self._job and self._job.running) or not (self._tracer and (self._waiting or self._running)):
            return
        keys = [key for key in document.view if key in self._waiting] or list(self._waiting)[:BATCH]
        self._running = {key: self._waiting.pop(key) for key in keys}
        if instances := [
            document.project.instances[key] for key in keys if key in document.project.instances
        ]:
            steps = trace_all_steps(self._tracer, self._trainer.placer, instances)
            store = partial(self._store, self._trainer.current.run_id)
            self._job = self._jobs.start(
                "Tracing curves", steps, on_items=store, on_cancelled=self.stop, owner=self
            )
        self.changed.emit()

    def _store(self, placer_run: str, items: list[TracedCurves | None]) -> None:
        project = self._document.project
        for asked, placed, curves in filter(None, items):
            adding, instance = self._running.pop(asked.key, None), project.instances.get(asked.key)
            if adding is None or instance is None:
                continue
            if landmarks_of(asked) != landmarks_of(instance):
                self._queue([asked.key], adding=adding)
            elif placed:
                project = suggestions.suggest(project, {asked.key: placed}, placer_run)
            wanted = project.curves if adding else {*instance.suggested_curves, *instance.unlooked_curves}
            project = suggestions.suggest_curves(
                project, {asked.key: {n: c for n, c in curves.items() if n in wanted}}, self._tracer_run
            )
        self._document.amend(project)
        self.changed.emit()
