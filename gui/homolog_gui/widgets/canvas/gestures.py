"""Turns the mouse and the keys into the canvas's signals."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from homolog.arrays import Floats
from homolog_gui.widgets.canvas.layers import CanvasLayer, Spot
from homolog_gui.widgets.canvas.pane import vector
from homolog_gui.widgets.canvas.pointer import Press
from homolog_gui.widgets.canvas.scene import SUGGESTED, Mark
from homolog_gui.widgets.canvas.stage import Stage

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
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
LEFT = Qt.MouseButton.LeftButton


def nudge_step(modifiers: Qt.KeyboardModifier) -> float:
    """In the image's pixels."""
    return 10 if modifiers & SHIFT else 0.1 if modifiers & FINE else 1


class Gestures:
    def __init__(self, canvas: Stage) -> None:
        self._canvas, self._pointer = canvas, canvas.pointer
        self._tool_took_key = False

    def on_press(self, event: QMouseEvent) -> None:
        at = event.position()
        if (side := self._canvas.side_at(at)) is not None and self._pointer.press is None:
            spot, mark = self._spot(side, event), self._mark_at(side, at)
            self._pointer.press = Press(
                spot, event.button(), at, mark, None if mark else self._layer_at(spot)
            )

    def on_move(self, event: QMouseEvent) -> None:
        at = self._pointer.cursor = event.position()
        self._pointer.following_selection = False
        press = self._pointer.press
        if press is None:
            self._hover(event)
        elif press.moved or (at - press.start.screen).manhattanLength() >= (
            DRAG_MARK if press.mark or press.layer else DRAG_VIEW
        ):
            self._drag(press, self._spot(press.side, event))
            press.moved, press.last = True, at
        self._canvas.update()

    def on_release(self, event: QMouseEvent) -> None:
        canvas, press = self._canvas, self._pointer.press
        if press is None or event.button() != press.button:
            return
        self._pointer.press = None
        if press.mark and press.held:
            canvas.mark_dropped.emit(press.side, press.mark.name, *press.held)
            canvas.refresh_marks()
        elif press.moved and press.layer and press.button == LEFT:
            press.layer.drop(press.start, self._spot(press.side, event))
        elif not press.moved and canvas.overlay is None:
            self._click(press, event)
        self._hover(event)

    def on_double_click(self, event: QMouseEvent) -> None:
        canvas = self._canvas
        if (side := canvas.side_at(event.position())) is None or canvas.overlay is not None:
            self.on_press(event)
            return
        spot, mark = self._spot(side, event), self._mark_at(side, event.position())
        if not mark and (layer := canvas.tool or self._layer_at(spot)):
            layer.double_click(spot)
            canvas.update()
        elif canvas.editable:
            self.on_press(event)
        else:
            canvas.editing_requested.emit(side, mark.name if mark else "")

    def on_wheel(self, event: QWheelEvent) -> None:
        if (side := self._canvas.side_at(event.position())) is None:
            return
        # Only a touchpad reports phases. Its two-finger scroll pans, and its pinch zooms.
        if event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.modifiers():
            self._canvas.pan(side, vector(QPointF(event.pixelDelta())))
        else:
            self._canvas.zoom(2 ** (event.angleDelta().y() / 360), event.position())

    def on_leave(self) -> None:
        self._pointer.cursor = self._pointer.hovered = None
        self._canvas.hover_link(None)

    def offer_to_tool(self, event: QKeyEvent) -> bool:
        """Qt asks this before it looks a key up in the menus, and then sends the key itself."""
        tool = self._canvas.tool
        self._tool_took_key = tool is not None and tool.key(event.key())
        self._canvas.update()
        return self._tool_took_key

    def on_key(self, event: QKeyEvent) -> bool:
        canvas, key, cursor = self._canvas, event.key(), self._pointer.cursor
        if self._tool_took_key:
            self._tool_took_key = False
        elif key == Qt.Key.Key_Escape:
            if not (canvas.cancel_gesture() or canvas.cancel_tool()):
                canvas.dismissed.emit()
        elif key in ENTER and canvas.tool:
            canvas.tool.confirm()
        elif key in ARROWS and canvas.shown_panes():
            self._arrow(np.array(ARROWS[key], dtype=float), event.modifiers())
        elif key == Qt.Key.Key_Space and canvas.editable and canvas.shown_panes() and not canvas.tool:
            side = canvas.side_at(cursor) if cursor else None
            at = cursor if cursor and side is not None else canvas.active_pane().rect.center()
            self._place(canvas.active_side if side is None else side, at, bool(event.modifiers() & SHIFT))
        elif key in ENTER and canvas.editable:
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
            step = nudge_step(modifiers)
            self._pointer.following_selection = True
            direction = direction @ canvas.panes[side].orientation
            canvas.mark_nudged.emit(side, name, *canvas.panes[side].clamp(position + step * direction))

    def _mark_at(self, side: int, at: QPointF) -> Mark | None:
        canvas = self._canvas
        return canvas.shown_panes()[side].mark_at(at) if canvas.marks_shown and not canvas.tool else None

    def _spot(self, side: int, event: QMouseEvent) -> Spot:
        pane, at = self._canvas.shown_panes()[side], event.position()
        return Spot(side, pane, *pane.clamp(pane.to_image(at)), at, event.modifiers())

    def _layer_at(self, spot: Spot) -> CanvasLayer | None:
        canvas = self._canvas
        if canvas.overlay or spot.pane.picture is None:
            return None
        layers = [canvas.tool] if canvas.tool else canvas.layers[::-1] if canvas.marks_shown else []
        return next((layer for layer in layers if layer.holds(spot)), None)

    def _hover(self, event: QMouseEvent) -> None:
        canvas, pointer, at = self._canvas, self._pointer, event.position()
        side = canvas.side_at(at)
        mark = None if side is None else self._mark_at(side, at)
        spot = None if side is None else self._spot(side, event)
        pointer.hovered = (side, mark.name) if mark and side is not None else None
        pointer.on_layer = bool(spot and not mark and not canvas.tool and self._layer_at(spot))
        if canvas.tool and spot:
            canvas.tool.hover(spot)
        layer = None if mark or canvas.editable else canvas.link_layer()
        link = canvas.link_of(*pointer.hovered) if pointer.hovered else layer.link_at(at) if layer else None
        canvas.hover_link(link.a if link else None)
        shapes = Qt.CursorShape
        if canvas.tool or (canvas.editable and not (mark or pointer.on_layer) and side is not None):
            canvas.setCursor(shapes.CrossCursor)
        elif mark or link or pointer.on_layer:
            canvas.setCursor(shapes.SizeAllCursor if canvas.editable else shapes.PointingHandCursor)
        else:
            canvas.unsetCursor()
        inside = side is not None and canvas.shown_panes()[side].picture is not None
        position = canvas.shown_panes()[side].to_image(at) if side is not None and inside else None
        canvas.pointed.emit("" if position is None else f"x {position[0]:.1f}   y {position[1]:.1f}")

    def _drag(self, press: Press, spot: Spot) -> None:
        canvas, left, pane, at = self._canvas, press.button == LEFT, spot.pane, spot.screen
        if left and press.layer:
            press.layer.drag(press.start, spot)
        elif left and press.mark and canvas.editable:
            if not press.moved:
                canvas.mark_grabbed.emit(press.side, press.mark.name)
            # The mark keeps its offset from the cursor, so that grabbing it does not move it.
            press.held = pane.clamp(
                np.array(press.mark[1:3]) + pane.to_image_shift(vector(at - press.start.screen))
            )
            canvas.refresh_held()
            if press.mark.kind in SUGGESTED:
                canvas.suggestion_dragged.emit(press.side, press.mark.name, *press.held)
        else:
            canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
            canvas.pan(press.side, vector(at - press.last))

    def _click(self, press: Press, event: QMouseEvent) -> None:
        canvas = self._canvas
        if (taker := canvas.tool or press.layer) and press.start.pane.picture is not None:
            if press.button == LEFT:
                taker.click(press.start)
            elif press.button == Qt.MouseButton.RightButton:
                taker.right_click(press.start)
        elif press.button == Qt.MouseButton.RightButton and press.mark:
            canvas.menu_requested.emit(press.side, press.mark.name, event.globalPosition().toPoint())
        elif press.button != LEFT:
            return
        elif press.mark and press.mark.kind != "ghost" and not (canvas.editable and event.modifiers() & FINE):
            canvas.mark_clicked.emit(press.side, press.mark.name)
        elif canvas.editable:
            self._place(press.side, press.start.screen, bool(event.modifiers() & SHIFT))
        elif (layer := canvas.link_layer()) and (link := layer.link_at(press.start.screen)):
            canvas.mark_clicked.emit(0, link.a)
        else:
            canvas.dismissed.emit()

    def _place(self, side: int, at: QPointF, occluded: bool) -> None:
        pane = self._canvas.panes[side]
        if pane.picture is not None and pane.shows_image_at(at):
            self._canvas.image_clicked.emit(side, *pane.clamp(pane.to_image(at)), occluded)
        else:
            self._canvas.dismissed.emit()
