"""When a task's figures are worked out: while they are on screen, and again if the labels change."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from homolog.model import Model
from homolog_gui.state.history import Change
from homolog_gui.state.shown_task import Task
from homolog_gui.state.workspace import Workspace


class MeasuringBoard(QObject):
    """Subclasses say what is measured, and keep the figures."""

    changed = Signal()

    task: Task
    lane: str

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._jobs, self._shown = workspace.document, workspace.jobs, workspace.shown_task
        self._trainer = workspace.trainer
        self._preferred = "test"
        self._model: Model | None = None
        self._known: dict[Any, Any] = {}  # that model's answers so far
        self._document.project_changed.connect(self._on_project_changed)
        for signal in (self._trainer.model_changed, self._document.step_changed, self._shown.changed):
            signal.connect(self.refresh)

    def set_scope(self, scope: str) -> None:
        self._preferred = scope
        self.refresh()

    def refresh(self) -> None:
        self._jobs.cancel(self.lane)
        if (model := self._trainer.model) is not self._model:
            self._model, self._known = model, {}
            self._clear()
        if model and self._document.step == "Inspect" and self._shown.task == self.task:
            self._measure(model)

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            self._clear()  # or a row could lead to an image that is gone
        if change.labels_changed or not change.parts.keys().isdisjoint(("pairs", "scales", "tolerance")):
            self.refresh()

    def _measure(self, model: Model) -> None:
        raise NotImplementedError

    def _clear(self) -> None:
        raise NotImplementedError
