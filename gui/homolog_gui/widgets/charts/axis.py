"""A chart's axis, with the round ticks that the report's charts have."""

import math

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QPainter

from homolog.reports.axes import log_ticks, round_ticks

Ticks = list[tuple[float, str]]
OVERHANG = 30  # pixels: a tick at the axis's very end keeps its text


def plain_ticks(low: float, high: float, least_step: float = 0.0) -> Ticks:
    """With every digit that tells them apart, however far the chart is zoomed."""
    return [(value, f"{value:z,.10g}") for value, _ in round_ticks(low, high, least_step)]


def power_ticks(low: float, high: float) -> Ticks:
    """For an axis that counts in powers of ten."""
    if len(ticks := log_ticks(low, high)) > 1:
        return ticks[:: math.ceil(len(ticks) / 6)]
    return [(math.log10(value), text) for value, text in plain_ticks(10**low, 10**high)]


class ChartAxis(pg.AxisItem):
    def __init__(self, side: str, box: pg.ViewBox) -> None:
        super().__init__(side, linkView=box, maxTickLength=0)
        self.ticks: Ticks = []
        self._look: object = None
        self.setStyle(autoExpandTextSpace=False)
        self.setZValue(box.zValue() - 1)

    def show_ticks(self, ticks: Ticks, place: QRectF, font: QFont, ink: str, line: str, grid: bool) -> None:
        if (look := (font, ink, line, grid, place)) != self._look:
            self._look = look
            self.setTickFont(font)
            self.setTextPen(ink)
            self.setPen(line)
            self.setStyle(tickAlpha=255 if grid else 0)
            self.setGrid(255 if grid else False)
            if self.orientation == "left":
                self.setWidth(place.width())
            else:
                self.setHeight(place.height())
            self.setGeometry(place)
        if ticks != self.ticks or self._tickLevels is None:
            self.ticks = ticks
            self.setTicks([ticks])

    def paint(self, painter: QPainter, option: object, widget: object) -> None:
        if widget is None:  # an SVG would keep the other axis's clipping, and lose this one's lines
            painter.setClipRect(self.boundingRect())
        super().paint(painter, option, widget)

    def boundingRect(self) -> QRectF:
        return QRectF(super().boundingRect()).adjusted(-OVERHANG, -OVERHANG, OVERHANG, OVERHANG)
