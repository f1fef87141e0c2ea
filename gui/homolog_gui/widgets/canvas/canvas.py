"""The canvas widget. It draws what it is given and reports what the user does; it changes no data."""

import os

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import painting, tiles
from homolog_gui.widgets.canvas.gestures import Gestures
from homolog_gui.widgets.canvas.stage import Stage


class PairCanvas(Stage):
    """Joins the stage to its painting and its gestures."""

    tiles_missed = Signal(object)  # of a slide on disk, for `state.pictures.TileLoader`

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Images")
        self.setMinimumSize(240, 160)
        self.gestures = Gestures(self)
        theme.changed.connect(self.update)

    def export_view(self, path: str | os.PathLike[str]) -> None:
        """Write what is on screen as .png or .svg."""
        from homolog_gui.widgets.canvas.export import export_view

        export_view(self, path)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter, tiles.without_waiting() as missed:
            painting.paint(painter, self, self.devicePixelRatioF())
        if missed:
            self.tiles_missed.emit(missed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_double_click(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.gestures.on_wheel(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.gestures.on_leave()

    def hideEvent(self, event: QEvent) -> None:
        self.gestures.on_leave()
        self.pointed.emit("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.gestures.on_key(event))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom(1 + event.value(), event.position())
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self.gestures.offer_to_tool(event))
            return True
        return super().event(event)
