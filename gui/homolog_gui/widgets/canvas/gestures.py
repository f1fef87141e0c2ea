"""Turns the mouse and the keys into the canvas's signals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from homolog.arrays import Floats
from homolog_gui.widgets.canvas.pane import vector
from homolog_gui.widgets.canvas.scene import Mark

if TYPE_CHECKING:
    from homolog_gui.widgets.canvas.canvas import PairCanvas

DRAG_MARK = 3  # pixels of travel that turn a click into a drag
DRAG_VIEW = 6  # more, so that a click by an unsteady hand still places its point
PAN_STEP = 60
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
SHIFT = Qt.KeyboardModifier.ShiftModifier
FINE = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


@dataclass
class Press:
    side: int
    button: Qt.MouseButton
    start: QPointF
    last: QPointF
    mark: Mark | None
    moved: bool = False
    held: tuple[float, float] | None = None  # where the dragged mark is now


class Gestures:
    def __init__(self, canvas: "PairCanvas") -> None:
        self._canvas = canvas
        self.press: Press | None = None
        self.cursor: QPointF | None = None
        self.hovered: tuple[int, str] | None = None
        self.following_selection = False  # the loupe leaves the cursor while the keys are in use
        self.choosing_region = False

    def is_dragging(self) -> bool:
        return self.press is not None and self.press.held is not None

    def is_free(self) -> bool:
        """Whether a click now would place a point."""
        return self.press is None and self.hovered is None and not self.choosing_region

    def cancel(self) -> bool:
        """Give up the gesture in progress, if there is one."""
        press, choosing = self.press, self.choosing_region
        self.press, self.choosing_region = None, False
        if press and choosing:
            self._canvas.set_region(press.side, None)
        self._canvas.refresh_marks()
        if press and press.held:
            self._canvas.drag_abandoned.emit()
        return choosing or press is not None

    def on_press(self, event: QMouseEvent) -> None:
        at = event.position()
        if (side := self._canvas.side_at(at)) is not None and self.press is None:
            self.press = Press(side, event.button(), at, at, self._mark_at(side, at))

    def on_move(self, event: QMouseEvent) -> None:
        at = self.cursor = event.position()
        self.following_selection = False
        press = self.press
        if press is None:
            self._hover(at)
        elif press.moved or (at - press.start).manhattanLength() >= (DRAG_MARK if press.mark else DRAG_VIEW):
            self._drag(press, at)
            press.moved, press.last = True, at
        self._canvas.update()

    def on_release(self, event: QMouseEvent) -> None:
        canvas, press = self._canvas, self.press
        if press is None or event.button() != press.button:
            return
        self.press = None
        if self.choosing_region and press.button == Qt.MouseButton.LeftButton:
            self.choosing_region = not press.moved
            if press.moved:
                canvas.region_chosen.emit(press.side, canvas.panes[press.side].region)
        elif press.mark and press.held:
            canvas.mark_dropped.emit(press.side, press.mark.name, *press.held)
            canvas.refresh_marks()
        elif not press.moved and canvas.overlay is None:
            self._click(press, event)
        self._hover(event.position())

    def on_double_click(self, event: QMouseEvent) -> None:
        side = self._canvas.side_at(event.position())
        if side is not None and not self._canvas.editable and self._canvas.overlay is None:
            mark = self._mark_at(side, event.position())
            self._canvas.editing_requested.emit(side, mark.name if mark else "")
        else:
            self.on_press(event)

    def on_wheel(self, event: QWheelEvent) -> None:
        if (side := self._canvas.side_at(event.position())) is None:
            return
        # Only a touchpad reports phases. Its two-finger scroll pans, and its pinch zooms.
        if event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.modifiers():
            self._canvas.pan(side, vector(QPointF(event.pixelDelta())))
        else:
            self._canvas.zoom(2 ** (event.angleDelta().y() / 360), event.position())

    def on_leave(self) -> None:
        self.cursor = self.hovered = None
        self._canvas.hover_link(None)

    def on_key(self, event: QKeyEvent) -> bool:
        canvas, key = self._canvas, event.key()
        if key == Qt.Key.Key_Escape:
            if not self.cancel():
                canvas.dismissed.emit()
        elif key in ARROWS and canvas.shown_panes():
            self._arrow(np.array(ARROWS[key], dtype=float), event.modifiers())
        elif key == Qt.Key.Key_Space and canvas.editable and canvas.shown_panes():
            side = self._canvas.side_at(self.cursor) if self.cursor else None
            at = self.cursor if self.cursor and side is not None else canvas.active_pane().rect.center()
            self._place(canvas.active_side if side is None else side, at, bool(event.modifiers() & SHIFT))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and canvas.editable:
            canvas.accepted.emit()
        else:
            return False
        return True

    def _arrow(self, direction: Floats, modifiers: Qt.KeyboardModifier) -> None:
        canvas = self._canvas
        side, name = canvas.selection or (0, "")
        position = canvas.panes[side].position(name) if canvas.editable and canvas.selection else None
        if position is None:
            canvas.pan(canvas.active_side, -PAN_STEP * direction)
        elif canvas.panes[side].picture is not None:
            step = 10 if modifiers & SHIFT else 0.1 if modifiers & FINE else 1
            self.following_selection = True
            canvas.mark_nudged.emit(side, name, *canvas.panes[side].clamp(position + step * direction))

    def _mark_at(self, side: int, at: QPointF) -> Mark | None:
        return self._canvas.shown_panes()[side].mark_at(at) if self._canvas.marks_shown else None

    def _hover(self, at: QPointF) -> None:
        canvas = self._canvas
        side = canvas.side_at(at)
        mark = None if side is None else self._mark_at(side, at)
        self.hovered = (side, mark.name) if mark and side is not None else None
        layer = None if mark or canvas.editable else canvas.link_layer()
        link = canvas.link_of(*self.hovered) if self.hovered else layer.link_at(at) if layer else None
        canvas.hover_link(link.a if link else None)
        shapes = Qt.CursorShape
        if self.choosing_region or (canvas.editable and not mark and side is not None):
            canvas.setCursor(shapes.CrossCursor)
        elif mark or link:
            canvas.setCursor(shapes.SizeAllCursor if canvas.editable else shapes.PointingHandCursor)
        else:
            canvas.unsetCursor()
        inside = side is not None and canvas.shown_panes()[side].picture is not None
        position = canvas.shown_panes()[side].to_image(at) if side is not None and inside else None
        canvas.pointed.emit("" if position is None else f"x {position[0]:.1f}   y {position[1]:.1f}")

    def _drag(self, press: Press, at: QPointF) -> None:
        canvas, left = self._canvas, press.button == Qt.MouseButton.LeftButton
        pane = canvas.shown_panes()[press.side]
        if left and self.choosing_region:
            corners = np.sort([pane.clamp(pane.to_image(press.start)), pane.clamp(pane.to_image(at))], axis=0)
            canvas.set_region(press.side, tuple(corners.ravel().tolist()))
        elif left and press.mark and canvas.editable:
            if not press.moved:
                canvas.mark_grabbed.emit(press.side, press.mark.name)
            # The mark keeps its offset from the cursor, so that grabbing it does not move it.
            press.held = pane.clamp(np.array(press.mark[1:3]) + vector(at - press.start) / pane.zoom)
            canvas.refresh_held()
            if press.mark.kind == "suggestion":
                canvas.suggestion_dragged.emit(press.side, press.mark.name, *press.held)
        else:
            canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
            canvas.pan(press.side, vector(at - press.last))

    def _click(self, press: Press, event: QMouseEvent) -> None:
        canvas = self._canvas
        if press.button == Qt.MouseButton.RightButton and press.mark:
            canvas.menu_requested.emit(press.side, press.mark.name, event.globalPosition().toPoint())
        elif press.button != Qt.MouseButton.LeftButton:
            return
        elif press.mark and press.mark.kind != "ghost" and not (canvas.editable and event.modifiers() & FINE):
            canvas.mark_clicked.emit(press.side, press.mark.name)
        elif canvas.editable:
            self._place(press.side, press.start, bool(event.modifiers() & SHIFT))
        elif (layer := canvas.link_layer()) and (link := layer.link_at(press.start)):
            canvas.mark_clicked.emit(0, link.a)
        else:
            canvas.dismissed.emit()

    def _place(self, side: int, at: QPointF, occluded: bool) -> None:
        pane = self._canvas.panes[side]
        if pane.picture is not None and pane.image_rect().contains(at):
            self._canvas.image_clicked.emit(side, *pane.clamp(pane.to_image(at)), occluded)
        else:
            self._canvas.dismissed.emit()
