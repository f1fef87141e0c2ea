"""The model's keypoints on the image on screen, drawn beside the labels in Train and Inspect."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.errors import HomologError, ImageError
from homolog.model import Model
from homolog.project import Instance, InstanceKey, Project
from homolog.training.placing_errors import PlacingErrors
from homolog.training.unseen import Unseen, fingerprint, read_instance
from homolog.training.updating import update_note
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasLayer, markers
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.closeups import draw_miss

LANE = "placement"


class ShownPoints(NamedTuple):
    model: Model
    key: InstanceKey
    points: Floats  # (k, 2)
    caption: str


def _find(model: Model, project: Project, instance: Instance) -> Generator[Any, None, ShownPoints]:
    assert model.placer is not None
    unseen, mark = Unseen.in_model(model), fingerprint(instance.key)
    if mark in unseen.placements:
        when = " before the update," * bool(update_note(model))
        return ShownPoints(
            model, instance.key, unseen.placements[mark][0], f"placed{when} without seeing these labels"
        )
    evidence = yield from read_instance(model.placer, project, instance)
    caption = (
        "placed by a model that learned from this image" if mark in unseen.taught else "placed by the model"
    )
    return ShownPoints(model, instance.key, evidence.solve().points, caption)


class ShownPlacement(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self._canvas = workspace.document, workspace.jobs, workspace.canvas
        self._trainer = workspace.trainer
        self._shown, self.layer = workspace.shown_task, _Misses()
        self.found: ShownPoints | None = None
        self._hosts: list[QWidget] = []
        self._canvas.add_layer(self.layer)
        document = self._document
        document.project_changed.connect(self._on_project_changed)
        for signal in (
            document.view_changed,
            self._trainer.model_changed,
            document.step_changed,
            self._shown.changed,
        ):
            signal.connect(self._refresh)

    def show_with(self, host: QWidget) -> None:
        """Draw the keypoints whenever this part of the window is on screen."""
        self._hosts.append(host)
        host.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            QTimer.singleShot(0, self, self._refresh)
        return False

    def _on_project_changed(self, change: Change) -> None:
        if any(change.touches(key) for key in self._document.view):
            self._refresh()

    def _refresh(self) -> None:
        document = self._document
        model, instance = self._trainer.model, document.instance
        self._jobs.cancel(LANE)
        self.layer.show(None)
        is_shown = any(each.isVisible() for each in self._hosts) and self._shown.task == "placing"
        # An unfinished model is one of many on the way, and suggestions are the model's points already.
        is_settled = not self._trainer.current.is_unfinished
        if (
            is_shown
            and len(document.view) == 1
            and is_settled
            and model
            and model.placer
            and instance
            and (instance.labels or not instance.suggestions)
        ):
            if self.found and self.found.model is model and self.found.key == instance.key:
                self._show(self.found)
            else:
                steps = _find(model, document.project, instance)
                self._jobs.start("", steps, lane=LANE, on_finished=self._show, on_failed=self._on_failed)
        self._canvas.update()

    def _show(self, found: ShownPoints) -> None:
        assert found.model.placer is not None
        self.found = found
        errors = PlacingErrors.beside(
            self._document.project, [found.key], found.model.placer.names, found.points[None]
        )
        self.layer.show(found, errors if errors.keys else None)
        self._canvas.update()

    def _on_failed(self, error: Exception) -> None:
        if not isinstance(error, HomologError):
            self._document.report(error)
        elif not isinstance(error, ImageError):  # the canvas already says what is wrong with an image
            self._document.notify(str(error))


class _Misses(CanvasLayer):
    def __init__(self) -> None:
        self.found: ShownPoints | None = None
        self._errors: PlacingErrors | None = None

    def show(self, found: ShownPoints | None, errors: PlacingErrors | None = None) -> None:
        self.found, self._errors = found, errors

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        if self.found is None:
            return
        points, errors = self.found.points, self._errors
        truth = errors.truth[0] if errors else np.full_like(points, np.nan)
        far = errors.distances[0] > errors.reach[0] if errors else np.zeros(len(points), bool)
        for label, placed, is_far in zip(truth, points, far, strict=True):
            draw_miss(painter, pane, label, placed, is_far=is_far)
        text, metrics = f"     {self.found.caption}", painter.fontMetrics()
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 20, metrics.height() + 6)
        box.moveTopLeft(pane.rect.topLeft() + QPointF(8, 8))
        markers.draw_caption(painter, box, text)
        markers.draw_marker(painter, QPointF(box.left() + 13, box.center().y()), "suggestion", "white", 3)
