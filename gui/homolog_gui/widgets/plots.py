"""A line plot that can be fed while it is on screen."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from homolog.reports.axes import Axes, round_ticks
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import ElidedLabel, column, label, row, tooltip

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

    picked = Signal(int)  # a step, by the mouse or the arrow keys, once `set_steps` has offered some

    _last_turn = 0.0

    def __init__(self, title: str, x_label: str, *, tip: str = "") -> None:
        super().__init__()
        self.may_be_log = False  # for lengths, whose first values can dwarf the rest
        self.phases: Sequence[tuple[str, int, int]] = ()
        self.step: int | None = None
        self._steps, self._names_phases, self._is_stale = 0, False, False
        self.lines: Sequence[Line] = ()
        self.view: Any = None
        self.y_ticks: Sequence[tuple[float, str]] = ()
        self._x_label, self._curves = "", list[Any]()
        self._x_ticks: Sequence[tuple[float, str]] = ()
        self.title, self.note, self._key = (
            ElidedLabel(role="heading"),
            label(role="muted", wrap=False),
            _Key(),
        )
        self._empty = label(role="muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self.title, line := row(self._key, self.note), spacing=1)
        line.setStretch(0, 1)
        self._layout.addWidget(self._empty, 1)
        self.setLayout(self._layout)
        self.setMinimumWidth(170)
        self.describe(title, x_label, tip)
        self._drawn: Sequence[Line] = ()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        theme.changed.connect(self._restyle)

    def describe(self, title: str, x_label: str, tip: str = "") -> None:
        self.title.setText(title)
        self.setAccessibleName(title)
        self.setToolTip(tooltip(tip))
        if x_label != self._x_label:
            self._x_label = x_label
            self._restyle()

    def set_phases(self, phases: Sequence[tuple[str, int, int]], *, named: bool) -> None:
        """Shade every other phase, given as its name and its first and last step."""
        if list(phases) != list(self.phases):
            self._is_stale = True  # they set the range of the x axis
        self.phases, self._names_phases = phases, named
        self._schedule()

    def set_steps(self, count: int, step: int | None) -> None:
        """Let the user pick among `count` steps, and mark one."""
        self._steps, self.step = count, step
        self.setCursor(Qt.CursorShape.PointingHandCursor if count else Qt.CursorShape.ArrowCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if count else Qt.FocusPolicy.NoFocus)
        self.update()

    def set_lines(self, lines: Sequence[Line], empty_text: str = "") -> None:
        self._empty.setText(empty_text)
        self.lines = [line for line in lines if len(line.points)]
        self._key.set_lines([line for line in self.lines if line.name])
        self._schedule()

    def set_x_ticks(self, ticks: Sequence[tuple[float, str]]) -> None:
        self._x_ticks = ticks

    @property
    def is_drawn(self) -> bool:
        return list(self._drawn) == list(self.lines) and not self._is_stale

    def showEvent(self, event: QShowEvent) -> None:
        self._schedule()

    def screen_x(self, x: float) -> float:
        box = self.view.getViewBox()
        return float(self.view.x() + box.mapViewToScene(QPointF(x, 0)).x())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._steps and self._drawn:
            first, second = self.screen_x(0), self.screen_x(1)
            self._pick(round((event.position().x() - first) / (second - first)))

    mouseMoveEvent = mousePressEvent

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._steps and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = self._steps - 1 if self.step is None else self.step
            self._pick(step + (1 if event.key() == Qt.Key.Key_Right else -1))
        else:
            event.ignore()

    def _pick(self, step: int) -> None:
        if (step := min(max(step, 0), self._steps - 1)) != self.step:
            self.picked.emit(step)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The phases and the picked step lie behind the view, which is transparent."""
        if not self._drawn:
            return
        area, colours = (
            self.view.getViewBox().sceneBoundingRect().translated(self.view.pos()),
            theme.colours(),
        )
        with QPainter(self) as painter:
            font = painter.font()
            font.setPointSizeF(0.85 * font.pointSizeF())
            painter.setFont(font)
            for index, (name, first, last) in enumerate(self.phases):
                left, right = self.screen_x(first - 0.5), self.screen_x(last + 0.5)
                band = area.intersected(QRectF(left, area.top(), right - left, area.height()))
                if index % 2:
                    painter.fillRect(band, QColor(colours.hover))
                if self._names_phases:
                    _name_band(painter, band, name, self._heights(first, last))
            if self.step is not None:
                x = self.screen_x(self.step)
                painter.fillRect(QRectF(x - 1, area.top(), 2, area.height()), QColor(colours.accent))

    def _heights(self, first: int, last: int) -> list[float]:
        """Where on screen the curves pass through these steps."""
        box, drawn = self.view.getViewBox(), self._curves[: len(self._drawn)]
        points = (
            point
            for curve in drawn
            if curve.xData is not None
            for point in zip(curve.xData, curve.yData, strict=True)
        )
        return [
            self.view.y() + box.mapViewToScene(QPointF(x, y)).y() for x, y in points if first <= x <= last
        ]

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
        self.view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.view.setStyleSheet("background: transparent")
        item = self.view.getPlotItem()
        # pyqtgraph leaves this unused menu without a parent, so it would outlive the window.
        item.ctrlMenu.setParent(self, Qt.WindowType.Popup)
        item.setMouseEnabled(False, False)
        item.hideButtons()
        item.showGrid(y=True, alpha=0.5)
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
        self._drawn, self._is_stale = self.lines, False
        self._empty.setVisible(not self.lines)
        self.view.setVisible(bool(self.lines))
        # Items are reused and never removed: tearing them down is where pyqtgraph can crash.
        while len(self._curves) < len(self.lines):
            # The symbol cache would keep a sprite for every brush that it is ever given.
            self._curves.append(self.view.plot(antialias=True, symbolPen=None, symbolSize=6, useCache=False))
        for index, curve in enumerate(self._curves):
            curve.setVisible(index < len(self.lines))
        points = np.array([point for line in self.lines for point in line.points], float).reshape(-1, 2)
        points = points[np.isfinite(points).all(axis=1)]
        if not len(points):
            return
        axes = Axes.around(points, may_be_log=self.may_be_log)
        for curve, line in zip(self._curves, self.lines, strict=False):
            symbol = "o" if line.dots and len(line.points) <= MOST_DOTS else None
            pen, brush = line.pen(self.devicePixelRatioF()), QColor(line.colour)
            curve.setData(
                axes.scaled(np.array(line.points, float)), pen=pen, symbol=symbol, symbolBrush=brush
            )
        room = 0.5 if self.phases else 0.03 * (axes.high[0] - axes.low[0])
        left, right = (
            (0, max(axes.high[0], self.phases[-1][2])) if self.phases else (axes.low[0], axes.high[0])
        )
        self.view.setXRange(left - room, right + room, padding=0)
        self.view.setYRange(axes.low[1], axes.high[1], padding=0)
        self.view.getAxis("bottom").setTicks(
            [list(self._x_ticks) or (round_ticks(left, right, 1) if self.phases else axes.x_ticks)]
        )
        self.y_ticks = axes.y_ticks
        widths = (self.fontMetrics().horizontalAdvance(text) for _, text in self.y_ticks)
        self.view.getAxis("left").setWidth(max(widths, default=0) + 10)
        self.view.getAxis("left").setTicks([self.y_ticks])
        self.update()


def _name_band(painter: QPainter, band: QRectF, name: str, curves: list[float]) -> None:
    """Across the band where there is room, and else upwards; as far from the curves' heights as it can be."""
    metrics = painter.fontMetrics()
    is_upright = metrics.horizontalAdvance(name) + 6 > band.width()
    if is_upright and band.width() < 0.7 * metrics.height():
        return
    if is_upright and metrics.horizontalAdvance(name) > 0.7 * band.height():
        name = metrics.elidedText(
            name.rpartition(": ")[2].capitalize(), Qt.TextElideMode.ElideRight, int(band.height())
        )
    half = (metrics.horizontalAdvance(name) if is_upright else metrics.height()) / 2 + 2
    places = np.linspace(band.top() + half, band.bottom() - half, 15)
    painter.save()
    painter.setPen(QColor(theme.colours().muted))
    painter.translate(
        band.center().x(), max(places, key=lambda y: min((abs(y - each) for each in curves), default=0))
    )
    painter.rotate(-90 * is_upright)
    painter.drawText(QRectF(-200, -20, 400, 40), Qt.AlignmentFlag.AlignCenter, name)
    painter.restore()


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
