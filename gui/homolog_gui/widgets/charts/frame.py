"""The look and the layout of every chart, on the screen and in a file."""

import os
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from homolog.arrays import Floats
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.export import save_drawing
from homolog_gui.widgets.charts.axis import ChartAxis, Ticks, plain_ticks
from homolog_gui.widgets.charts.key import KeyEntry, draw_key
from homolog_gui.widgets.charts.layer import ChartLayer
from homolog_gui.widgets.charts.turns import settle_in_turn
from homolog_gui.widgets.parts import tooltip

TITLE_HEIGHT = 20
SMALL_FONT = 0.92
FILE_MARGIN = 12


class ChartFrame(pg.GraphicsView):
    """A subclass gives its `extent`, fills the layers in `draw`, and calls `refresh` when its data changes.

    The layers `data` and `marks` count in the data's units, and `page` in pixels.
    """

    file_size = QSize(640, 400)
    has_axes, has_upright_grid = True, False

    def __init__(self, title: str, *, to_scale: bool = False, y_down: bool = False) -> None:
        """With `to_scale`, a unit is as long across as it is up."""
        super().__init__(background=None)
        self.title, self.x_label, self.explanation = title, "", ""
        self.note = ""  # beside the title, on the screen only
        self.notice = ""  # in place of a chart without data
        self.colours, self.is_for_file = theme.colours(), False
        self.area = QRectF()  # within the axes, in pixels
        self.whole: Floats | None = None  # the last `extent`
        self.zoom: Floats | None = None  # the part that the user chose instead
        self.box = pg.ViewBox(lockAspect=to_scale, invertY=y_down, enableMenu=False, enableMouse=False)
        self._sheet = pg.ViewBox(invertY=True, enableMenu=False, enableMouse=False)
        self.x_axis, self.y_axis = ChartAxis("bottom", self.box), ChartAxis("left", self.box)
        for item in (self.box, self._sheet, self.x_axis, self.y_axis):
            self.addItem(item)
        self.data, self.marks = ChartLayer(self.box, 0), ChartLayer(self.box, 1)
        self.page = ChartLayer(self._sheet, 0)
        self._is_stale = True
        self.setAccessibleName(title)
        self.setInteractive(False)
        self.setAcceptDrops(False)  # a dropped file is the window's
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        theme.changed.connect(self.refresh)

    # What a subclass says

    def extent(self) -> ArrayLike | None:
        """The lowest x and y and then the highest, as (2, 2); None without data."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def mark(self) -> None:
        """Fill `marks` with what changes more often than the data, such as the selection."""

    def key_entries(self) -> list[KeyEntry]:
        return []

    def x_ticks(self, low: float, high: float) -> Ticks:
        return plain_ticks(low, high)

    def y_ticks(self, low: float, high: float) -> Ticks:
        return plain_ticks(low, high)

    def inset(self, room: QRectF, wanted: Floats) -> QRectF:
        """The part of `room` that is left for the data in the range `wanted`."""
        if not self.has_axes:
            return room
        metrics = self.small_metrics()
        widest = max((metrics.horizontalAdvance(text) for _, text in self.y_ticks(*wanted[:, 1])), default=0)
        return room.adjusted(widest + 8, 7, -10, -metrics.height() * (1 + bool(self.x_label)) - 4)

    def title_room(self) -> int:
        """The pixels at the right of the title that something else takes."""
        return 0

    # Drawing

    def refresh(self) -> None:
        """Many changes in one turn of the event loop are drawn once, and a hidden chart not at all."""
        self._is_stale = True
        if self.isVisible():
            settle_in_turn(self)

    def settle(self) -> None:
        """Bring the items up to date now, and let them be painted."""
        self.arrange()
        self.viewport().setUpdatesEnabled(True)

    def arrange(self) -> None:
        if self._is_stale:
            self._is_stale, self.colours = False, theme.colours()
            self._lay_out(QRectF(self.rect()), 0)

    def refresh_marks(self) -> None:
        if not self._is_stale:
            with self.marks.redrawing(self.small_font(), self._pixel_ratio()):
                if self.whole is not None:
                    self.mark()

    def small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPointSizeF(SMALL_FONT * font.pointSizeF())
        return font

    def small_metrics(self) -> QFontMetrics:
        return QFontMetrics(self.small_font())

    def visible_range(self) -> Floats:
        """Like `extent`."""
        return np.array(self.box.viewRange(), float).T

    def to_screen(self, points: ArrayLike) -> Floats:
        """From (..., 2) in the data's units to pixels."""
        self.arrange()
        scale, shift = self._mapping()
        return np.asarray(np.asarray(points, float) * scale + shift)

    def to_data(self, position: QPointF) -> Floats:
        self.arrange()
        scale, shift = self._mapping()
        return np.asarray((np.array([position.x(), position.y()]) - shift) / scale)

    def save(self, path: str | os.PathLike[str]) -> None:
        """What is in view, as .png or .svg. It is on white and of one size, whatever the window's are."""
        save_drawing(path, self.file_size, self.logicalDpiY(), self._paint_file)

    def _paint_file(self, painter: QPainter) -> None:
        sheet = QRectF(0, 0, self.file_size.width(), self.file_size.height())
        self._is_stale, self.is_for_file, self.colours = False, True, theme.LIGHT
        try:
            self._lay_out(sheet, FILE_MARGIN)
            self._set_export_mode(True)
            painter.fillRect(sheet, QColor(self.colours.surface))
            self.scene().prepareForPaint()
            self.scene().render(painter, sheet, sheet)
        finally:
            self._set_export_mode(False)
            self.is_for_file = False
            self.refresh()

    def _set_export_mode(self, is_on: bool) -> None:
        """Dots are then shapes, and no longer copies of a small picture."""
        for item in (*self.box.allChildren(), *self._sheet.allChildren()):
            if isinstance(item, pg.ScatterPlotItem):
                item.setExportMode(is_on, {"antialias": True})

    def _pixel_ratio(self) -> float:
        return 1.0 if self.is_for_file else float(self.devicePixelRatioF())

    def _mapping(self) -> tuple[Floats, Floats]:
        (low, high), area, is_down = self.visible_range(), self.area, self.box.yInverted()
        scale = np.array([area.width(), area.height() * (1 if is_down else -1)]) / (high - low)
        return scale, np.array([area.left(), area.top() if is_down else area.bottom()]) - low * scale

    def _lay_out(self, sheet: QRectF, margin: int) -> None:
        self._sheet.setGeometry(sheet)
        self._sheet.setRange(sheet, padding=0)
        extent = self.extent()
        self.whole = None if extent is None else np.array(extent, float)
        if self.zoom is not None and (
            self.whole is None or (self.zoom[0] > self.whole[1]).any() or (self.zoom[1] < self.whole[0]).any()
        ):
            self.zoom = None  # it would show nothing
        look = self.small_font(), self._pixel_ratio()
        with self.page.redrawing(*look), self.data.redrawing(*look):
            room = self._draw_heading(sheet.adjusted(margin, margin, -margin, -margin))
            for axis in (self.x_axis, self.y_axis):
                axis.setVisible(self.has_axes and self.whole is not None)
            if self.whole is None:
                self._draw_notice(room)
            else:
                self._place_axes(room, self.whole if self.zoom is None else self.zoom)
                self.draw()
        self.refresh_marks()

    def _draw_heading(self, room: QRectF) -> QRectF:
        """Returns the room below it."""
        if self.title:
            font, middle = QFont(self.font()), room.top() + TITLE_HEIGHT / 2
            font.setWeight(QFont.Weight.DemiBold)
            right = room.right() - self.title_room()
            if self.note and not self.is_for_file:
                right = (
                    self.page.text(self.note, (right - 4, middle), self.colours.muted, (1, 0.5)).left() - 6
                )
            width = int(right - room.left())
            title = QFontMetrics(font).elidedText(self.title, Qt.TextElideMode.ElideMiddle, width)
            tip = tooltip(self.explanation)
            self.page.text(title, (room.left(), middle), self.colours.text, font=font, tip=tip)
            room = room.adjusted(0, TITLE_HEIGHT, 0, 0)
        key_room = room if self.title else room.adjusted(8, 2, -self.title_room(), 0)
        height = draw_key(self.page, self.key_entries(), key_room, self.small_metrics(), self.colours.muted)
        return room.adjusted(0, height, 0, 0)

    def _draw_notice(self, room: QRectF) -> None:
        self.area, metrics, lines = QRectF(), self.fontMetrics(), [""]
        for word in self.notice.split():
            if lines[-1] and metrics.horizontalAdvance(f"{lines[-1]} {word}") > room.width() - 20:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".strip()
        for number, line in enumerate(lines):
            at = room.center().x(), room.center().y() + (number - len(lines) / 2) * metrics.height()
            self.page.text(line, at, self.colours.muted, (0.5, 0), font=self.font())

    def _place_axes(self, room: QRectF, wanted: Floats) -> None:
        inset = self.inset(room, wanted).toRect()
        area = self.area = QRectF(inset.x(), inset.y(), max(inset.width(), 1), max(inset.height(), 1))
        self.box.setGeometry(area)
        self.box.setRange(QRectF(QPointF(*wanted[0]), QPointF(*wanted[1])), padding=0)
        if not self.has_axes:
            return
        (across, up), line = self.visible_range().T.tolist(), self.small_metrics().height()
        look = self.small_font(), self.colours.muted, self.colours.border
        below = QRectF(area.left(), area.bottom(), area.width(), line + 4)
        beside = QRectF(0, area.top(), area.left(), area.height())
        self.x_axis.show_ticks(
            self._spaced(self.x_ticks(*across), across), below, *look, self.has_upright_grid
        )
        self.y_axis.show_ticks(self.y_ticks(*up), beside, *look, True)
        if self.x_label:
            self.page.text(self.x_label, (area.center().x(), below.bottom()), self.colours.muted, (0.5, 0))

    def _spaced(self, ticks: Ticks, across: Sequence[float]) -> Ticks:
        """Every other one, if their texts would touch."""
        if len(ticks) < 3:
            return ticks
        gap = (ticks[1][0] - ticks[0][0]) / (across[1] - across[0]) * self.area.width()
        widest = max(self.small_metrics().horizontalAdvance(text) for _, text in ticks)
        return ticks if widest + 6 < gap else ticks[::2]

    # Qt

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def close(self) -> bool:
        return bool(QWidget.close(self))  # pyqtgraph's would destroy the items, which a later event may use

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_stale:
            settle_in_turn(self)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:  # pyqtgraph calls this itself while it is being built
            self.refresh()
