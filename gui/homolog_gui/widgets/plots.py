"""A line plot that can be fed while it is on screen."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from homolog.reports.runs import axis_limits, round_ticks, value_ticks
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import ElidedLabel, column, label, tooltip

MOST_DOTS = 16  # longer curves are drawn as a bare line
SWATCH_WIDTH = 18
TURN_SECONDS = 0.04


@dataclass(frozen=True)
class Line:
    name: str  # in the key; a line without one is left out of it
    points: Sequence[tuple[float, float]]
    colour: str
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    dots: bool = True

    def pen(self, pixel_ratio: float) -> QPen:
        pen = QPen(QColor(self.colour), 2 * pixel_ratio, self.style)
        pen.setCosmetic(True)
        return pen


class Plot(QWidget):
    """Building and drawing axes is slow, so plots do it only on screen, and take turns."""

    _last_turn = 0.0

    def __init__(self, title: str, x_label: str, *, tip: str = "") -> None:
        super().__init__(accessibleName=title)
        self.lines: Sequence[Line] = ()
        self.view: Any = None
        self.y_ticks: Sequence[tuple[float, str]] = ()
        self._x_label, self._curves = x_label, list[Any]()
        self._x_ticks: Sequence[tuple[float, str]] = ()
        self._title, self._key = ElidedLabel(title, "heading"), _Key()
        self._empty = label(role="muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self._title, self._key, spacing=1)
        self._layout.addWidget(self._empty, 1)
        self.setLayout(self._layout)
        self.setMinimumWidth(170)
        self.setToolTip(tooltip(tip))
        self._drawn: Sequence[Line] = ()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        theme.changed.connect(self._restyle)

    def set_lines(self, lines: Sequence[Line], empty_text: str = "") -> None:
        self._empty.setText(empty_text)
        self.lines = [line for line in lines if len(line.points)]
        self._key.set_lines([line for line in self.lines if line.name])
        self._schedule()

    def set_x_ticks(self, ticks: Sequence[tuple[float, str]]) -> None:
        self._x_ticks = ticks

    @property
    def is_drawn(self) -> bool:
        return list(self._drawn) == list(self.lines)

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def _schedule(self) -> None:
        if self.isVisible() and not self.is_drawn and not self._timer.isActive():
            now = time.monotonic()
            Plot._last_turn = max(now, Plot._last_turn + TURN_SECONDS)
            self._timer.start(round(1000 * (Plot._last_turn - now)))

    def _build(self) -> None:
        import pyqtgraph

        self.view = pyqtgraph.PlotWidget(self, background=None, enableMenu=False)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.setMinimumHeight(90)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setStyleSheet("background: transparent")
        item = self.view.getPlotItem()
        # pyqtgraph leaves this unused menu without a parent, so it would outlive the window.
        item.ctrlMenu.setParent(self, Qt.WindowType.Popup)
        item.setMouseEnabled(False, False)
        item.hideButtons()
        item.showGrid(y=True, alpha=0.5)
        item.getAxis("left").setWidth(38)
        item.layout.setContentsMargins(0, 6, 12, 0)
        for side in ("left", "bottom"):
            item.getAxis(side).setStyle(maxTickLevel=0, tickLength=0, hideOverlappingLabels=False)
            item.getAxis(side).enableAutoSIPrefix(False)
        self._layout.addWidget(self.view, 1)
        self.view.hide()
        self._restyle()

    def _restyle(self) -> None:
        if self.view is not None:
            colours = theme.colours()
            for side in ("left", "bottom"):
                self.view.getAxis(side).setPen(colours.border)
                self.view.getAxis(side).setTextPen(colours.muted)
            self.view.getAxis("bottom").setLabel(self._x_label, color=colours.muted)

    def _redraw(self) -> None:
        if self.view is None:
            self._build()
            self._schedule()
            return
        self._drawn = self.lines
        self._empty.setVisible(not self.lines)
        self.view.setVisible(bool(self.lines))
        # Items are reused and never removed: tearing them down is where pyqtgraph can crash.
        while len(self._curves) < len(self.lines):
            # The symbol cache would keep a sprite for every brush that it is ever given.
            self._curves.append(self.view.plot(antialias=True, symbolPen=None, symbolSize=6, useCache=False))
        for index, curve in enumerate(self._curves):
            curve.setVisible(index < len(self.lines))
        for curve, line in zip(self._curves, self.lines, strict=False):
            symbol = "o" if line.dots and len(line.points) <= MOST_DOTS else None
            points = np.array(line.points, float)
            curve.setData(
                points, pen=line.pen(self.devicePixelRatioF()), symbol=symbol, symbolBrush=QColor(line.colour)
            )
        self._frame()

    def _frame(self) -> None:
        points = np.array([point for line in self.lines for point in line.points], float).reshape(-1, 2)
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return
        (left, low), (right, high) = axis_limits(points)
        self.view.setXRange(left, right, padding=0.03)
        self.view.setYRange(low, high, padding=0)
        self.view.getAxis("bottom").setTicks([list(self._x_ticks) or round_ticks(left, right, least_step=1)])
        self.y_ticks = value_ticks(points)
        self.view.getAxis("left").setTicks([self.y_ticks])


class _Key(QWidget):
    """The lines' names in a row."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Sequence[Line] = ()
        self.setFixedHeight(self.fontMetrics().height() + 2)

    def set_lines(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, middle, left = self.fontMetrics(), self.height() / 2, 0.0
        with QPainter(self) as painter:
            for line in self._lines:
                painter.setPen(line.pen(self.devicePixelRatioF()))
                painter.drawLine(QPointF(left + 1, middle), QPointF(left + SWATCH_WIDTH - 5, middle))
                left += SWATCH_WIDTH
                text = metrics.elidedText(line.name, Qt.TextElideMode.ElideRight, int(self.width() - left))
                painter.setPen(QColor(theme.colours().muted))
                area = QRectF(left, 0, self.width(), self.height())
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
                left += metrics.horizontalAdvance(text) + 12
