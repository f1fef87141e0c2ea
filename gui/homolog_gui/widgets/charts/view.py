"""What a user can do with every chart: zoom, pan, reset, read values and save."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from homolog.arrays import Floats
from homolog_gui.widgets.charts.controls import ChartControls
from homolog_gui.widgets.charts.frame import ChartFrame

ChartRows = Iterable[Sequence[object]]
Button = Qt.MouseButton
ZOOM_PER_NOTCH, NOTCH = 1.25, 120
MOST_ZOOM = 2000


class Readout(NamedTuple):
    """What the pointer is at."""

    text: str
    points: ArrayLike = ()  # in the data's units; they are ringed
    key: Any = None  # what a click there would choose


class ChartView(ChartFrame):
    """A subclass also gives its `rows`, and says what is under the pointer in `read`."""

    save_requested = Signal(object, str)  # the chart, and a file's suffix

    zooms = (True, True)  # across, and up

    def __init__(self, title: str, *, to_scale: bool = False, y_down: bool = False) -> None:
        super().__init__(title, to_scale=to_scale, y_down=y_down)
        self.readout: Readout | None = None
        self.is_log: bool | None = None  # None where a logarithmic axis does not suit
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None  # where a button went down, and then how far a pan has come
        self._is_dragging = False
        self.controls = ChartControls(self)

    # What a subclass says

    def rows(self) -> ChartRows:
        """All the data, the header first. A job goes through them, so they must not read the chart later."""
        raise NotImplementedError

    def read(self, position: QPointF) -> Readout | None:
        raise NotImplementedError

    def click(self, position: QPointF) -> None:
        """The left button was pressed and released there."""

    def double_click(self, position: QPointF) -> None:
        self.reset_zoom()

    def scrubs(self) -> bool:
        """Whether a drag over the whole chart clicks all along its way. A zoomed one always pans."""
        return False

    def end_scrub(self) -> None:
        pass

    def set_log(self, is_log: bool) -> None:
        raise NotImplementedError

    def mark(self) -> None:
        if self.readout and not self.is_for_file:
            self.marks.rings(self.readout.points, self.colours.text, 10, 1.5)

    # For subclasses and the menu

    def nearest(self, points: Floats, position: QPointF, radius: float) -> int | None:
        """The index of the nearest of the (n, 2) points, if it is within so many pixels."""
        x, y = self.to_screen(points).T
        gaps = np.nan_to_num((x - position.x()) ** 2 + (y - position.y()) ** 2, nan=np.inf)
        return int(gaps.argmin()) if gaps.size and gaps.min() <= radius**2 else None

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        centre = self.to_data(self.area.center() if around is None else around)
        if self.whole is None:
            return
        seen = self.visible_range()
        share = (np.ptp(seen, axis=0) / np.ptp(self.whole, axis=0))[list(self.zooms)].min()
        if factor < 1 and share / factor > 0.999:
            self.reset_zoom()
        else:
            self._look_at(centre + (seen - centre) / np.where(self.zooms, min(factor, share * MOST_ZOOM), 1))

    def reset_zoom(self) -> None:
        self.zoom = None
        self.refresh()

    def title_room(self) -> int:
        return 0 if self.is_for_file else self.controls.width()

    def arrange(self) -> None:
        if self._is_stale:
            if self.zoom is not None and not all(self.zooms) and (extent := self.extent()) is not None:
                self.zoom = np.where(self.zooms, self.zoom, extent)
            super().arrange()
            self.controls.arrange()
            self._read_at(self._pointer)

    def _look_at(self, corners: Floats) -> None:
        assert self.whole is not None
        centre = corners.mean(axis=0)
        self.zoom = corners + np.clip(centre, *self.whole) - centre  # so that the data cannot be lost
        self.refresh()

    def _read_at(self, position: QPointF | None) -> None:
        self._pointer, before = position, self.readout
        is_inside = position is not None and self.whole is not None and self.area.contains(position)
        self.readout = self.read(position) if position is not None and is_inside else None
        self.controls.show_readout(self.readout.text if self.readout else "", position or QPointF())
        if (before and (before.text, before.key)) != (self.readout and (self.readout.text, self.readout.key)):
            self.refresh_marks()
        can_click = self.readout is not None and self.readout.key is not None
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if can_click else Qt.CursorShape.ArrowCursor
        )

    def is_in_scrolling_panel(self) -> bool:
        widget = self.parentWidget()
        while widget and not (
            isinstance(widget, QAbstractScrollArea) and widget.verticalScrollBar().maximum()
        ):
            widget = None if widget.isWindow() else widget.parentWidget()
        return widget is not None

    # Qt

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_meant = event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self.is_in_scrolling_panel()
        event.setAccepted(bool(is_meant and event.angleDelta().y()))
        if event.isAccepted():
            self.zoom_by(ZOOM_PER_NOTCH ** (event.angleDelta().y() / NOTCH), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.settle()
        if event.button() in (Button.LeftButton, Button.MiddleButton) and self.whole is not None:
            self._pressed, self._is_dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.settle()
        position, start = event.position(), self._pressed
        if start is None or self.whole is None or not event.buttons():
            self._read_at(position)
        elif self._is_dragging or (position - start).manhattanLength() >= QApplication.startDragDistance():
            self._is_dragging, self._pressed = True, position
            if self.zoom is None and self.scrubs() and event.buttons() & Button.LeftButton:
                self.click(position)
                self._read_at(position)
            else:
                self._read_at(None)
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
                shift = (self.to_data(start) - self.to_data(position)) * self.zooms
                self._look_at(self.visible_range() + shift)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed = self._pressed, None
        if start is not None and self.whole is not None and event.button() == Button.LeftButton:
            if not self._is_dragging and self.area.adjusted(-10, -10, 10, 20).contains(start):
                self.click(start)
            self.end_scrub()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Button.LeftButton and self.whole is not None:
            self.double_click(event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._read_at(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.whole is not None:
            self.controls.menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()
