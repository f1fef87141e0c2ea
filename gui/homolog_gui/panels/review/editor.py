"""Turns the mouse and the keys on the sheet into edits."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QMenu

from homolog.project import Keypoint, edits, suggestions
from homolog.tasks.review import subjects
from homolog_gui.panels.review.board import TileBoard
from homolog_gui.panels.review.on_screen import point_at
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas.gestures import ARROWS, DRAG_MARK, nudge_step

GRAB_RADIUS = 10
Key = Qt.Key


class Editor(TileBoard):
    zoom_requested = Signal(int)  # in steps

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._pressed: QPointF | None = None
        self.keys_taken: dict[int, Callable[[], object]] = {
            Key.Key_Escape: self._give_up,
            Key.Key_Delete: self._remove,
            Key.Key_Backspace: self._remove,
            Key.Key_O: self._toggle_occluded,
        }
        self.setAccessibleName("Review sheet")
        self.viewport().setMouseTracking(True)

    # Edits of the selected tile

    def _point(self) -> Keypoint | None:
        if self.selected is None or self.subject.kind != "landmark":
            return None
        return subjects.points_of(self.instance(self.selected)).get(self.subject.name)

    def _put(self, verb: str, point: Keypoint, merge: object = None) -> None:
        if self.selected is not None:
            key, name = self.keys[self.selected], self.subject.name
            project = edits.set_label(self._document.project, key, name, point)
            self._document.apply(f"{verb} {name} on {key.title}", project, merge=merge)

    def _move_to(self, screen: QPointF, merge: object = None) -> None:
        if self.selected is not None:
            (frame,), old = self.frames([self.selected]), self._point()
            x, y = point_at(frame, self.box(self.selected), screen)
            if size := self._document.project.size(frame.image):
                x, y = min(x, size[0] - 0.5), min(y, size[1] - 0.5)
            point = Keypoint(max(x, -0.5), max(y, -0.5), old.visible if old else True)
            self._put("Move" if old else "Place", point, merge)

    def _nudge(self, direction: tuple[int, int], step: float) -> None:
        if self.selected is not None:
            (frame,), middle = self.frames([self.selected]), self.box(self.selected).center()
            shift = QPointF(*direction) * step / abs(frame.step)
            self._move_to(middle + shift, merge=("nudge", self.keys[self.selected], self.subject))

    def _toggle_occluded(self) -> None:
        if point := self._point():
            self._put("Hide" if point.visible else "Show", Keypoint(point.x, point.y, not point.visible))

    def _remove(self) -> None:
        if self.selected is None:
            return
        document, key, name = self._document, self.keys[self.selected], self.subject.name
        if self._point() or (
            self.subject.kind == "landmark" and self.instance(self.selected).is_undecided(name)
        ):
            document.apply(
                f"Delete {name} on {key.title}", edits.remove_keypoint(document.project, key, name)
            )
        elif self.subject.kind == "specimen":
            document.apply(
                f"Discard the suggestions on {key.title}", suggestions.discard(document.project, [key])
            )

    def _accept_one(self) -> None:
        if self.selected is not None:
            key = self.keys[self.selected]
            self._document.apply(
                f"Accept on {key.title}", subjects.accept(self._document.project, [key], self.subject)[0]
            )

    def _open(self) -> None:
        if self.selected is not None:
            self._document.go_to(self.keys[self.selected], self.subject.name or None)
            self._document.go_to_step("Label")
            if self.subject.kind == "curve":
                self._document.show_tab("Curves")

    def _give_up(self) -> None:
        if self.held is None:
            self.selected = None
        self.held = self._pressed = None
        self.viewport().update()

    # Qt

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.selected = self.index_at(event.position())
        draggable = self.subject.kind == "landmark" and event.button() == Qt.MouseButton.LeftButton
        self._pressed = event.position() if draggable and self.selected is not None else None
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, start = event.position(), self._pressed
        if start is None or self.selected is None:
            hovered, self.hovered = self.hovered, self.index_at(at)
            aiming = self.hovered is not None and self.subject.kind == "landmark"
            self.viewport().setCursor(Qt.CursorShape.CrossCursor if aiming else Qt.CursorShape.ArrowCursor)
            if hovered == self.hovered:
                return
        elif self.held is not None or (at - start).manhattanLength() >= DRAG_MARK:
            # A point that is grabbed keeps its offset from the cursor. From elsewhere it comes to the cursor.
            offset = self.box(self.selected).center() - start
            self.held = at + offset if offset.manhattanLength() <= GRAB_RADIUS else at
            self.viewport().setCursor(Qt.CursorShape.BlankCursor)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, self.held, self._pressed = self.held, None, None
        if held is not None:
            self._move_to(held)
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.selected = self.index_at(event.position())
        self._open()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = None
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_requested.emit(round(event.angleDelta().y() / 120))
        elif self.held is None:
            super().wheelEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selected is None:
            return
        menu, waiting = QMenu(self), subjects.open_parts(self.instance(self.selected), self.subject)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Open the image\tDouble-click", self._open)
        if waiting:
            menu.addAction("Accept this one", self._accept_one)
        if self._point():
            menu.addAction("Occluded or visible\tO", self._toggle_occluded)
            menu.addAction("Delete the point\tDel", self._remove)
        elif waiting and self.subject.kind == "specimen":
            menu.addAction("Discard its suggestions\tDel", self._remove)
        menu.popup(event.globalPos())

    def _meaning(self, event: QKeyEvent) -> Callable[[], object] | None:
        if event.key() in ARROWS and self._point():
            return partial(self._nudge, ARROWS[event.key()], nudge_step(event.modifiers()))
        return (
            None
            if event.modifiers() & Qt.KeyboardModifier.ControlModifier
            else self.keys_taken.get(event.key())
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (act := self._meaning(event)) is None:
            super().keyPressEvent(event)
        elif not (event.isAutoRepeat() and event.key() in (Key.Key_Return, Key.Key_Enter)):
            act()  # a key that is held down must not accept pages unseen

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and self._meaning(event)
        ):
            event.accept()  # here these keys are the sheet's, not the canvas's
            return True
        return super().event(event)
