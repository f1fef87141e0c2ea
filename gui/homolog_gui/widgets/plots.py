"""A line plot that can be fed while it is on screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.reports.axes import Axes, round_ticks
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.markers import pen
from homolog_gui.widgets.parts import ElidedLabel, column, label, row, tooltip

Align = Qt.AlignmentFlag
MOST_DOTS = 16  # longer curves are drawn as a bare line
SWATCH_WIDTH = 18


@dataclass(frozen=True)
class Line:
    name: str  # in the key; a line without one is left out of it
    points: Sequence[tuple[float, float]]
    colour: str
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    dots: bool = True

    def pen(self) -> QPen:
        return pen(self.colour, 2, self.style)


class Plot(QWidget):
    picked = Signal(int)  # a step, by the mouse or the arrow keys, once `set_steps` has offered some

    def __init__(self, title: str, x_label: str, *, tip: str = "") -> None:
        super().__init__()
        self.may_be_log = False  # for lengths, whose first values can dwarf the rest
        self.from_zero = False
        self.phases: Sequence[tuple[str, int, int]] = ()
        self.step: int | None = None
        self.lines: Sequence[Line] = ()
        self.axes: Axes | None = None  # while there is a point to draw
        self._steps, self._names_phases, self._x_label = 0, False, ""
        self._x_ticks: Sequence[tuple[float, str]] = ()
        self.title, self.note = ElidedLabel(role="heading"), label(role="muted", wrap=False)
        self._key, self._empty = _Key(), label(role="muted")  # the axes are drawn in the room of the latter
        self._empty.setAlignment(Align.AlignCenter)
        self._empty.setMinimumHeight(90)
        layout = column(self.title, line := row(self._key, self.note), self._empty, spacing=1)
        line.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumWidth(170)
        self.describe(title, x_label, tip)

    def describe(self, title: str, x_label: str, tip: str = "") -> None:
        self._x_label = x_label
        self.title.setText(title)
        self.setAccessibleName(title)
        self.setToolTip(tooltip(tip))

    def set_phases(self, phases: Sequence[tuple[str, int, int]], *, named: bool) -> None:
        """Shade every other phase, given as its name and its first and last step."""
        if (list(phases), named) != (self.phases, self._names_phases):
            self.phases, self._names_phases = list(phases), named
            self.update()

    def set_steps(self, count: int, step: int | None) -> None:
        """Let the user pick among `count` steps, and mark one."""
        if step != self.step:
            self.update()
        self._steps, self.step = count, step
        self.setCursor(Qt.CursorShape.PointingHandCursor if count else Qt.CursorShape.ArrowCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if count else Qt.FocusPolicy.NoFocus)

    def set_lines(self, lines: Sequence[Line], empty_text: str = "") -> None:
        if (lines := [line for line in lines if len(line.points)]) != self.lines:
            points = np.array([point for line in lines for point in line.points], float).reshape(-1, 2)
            points = points[np.isfinite(points).all(axis=1)]
            self.lines, self.axes = (
                lines,
                Axes.around(points, may_be_log=self.may_be_log, from_zero=self.from_zero)
                if len(points)
                else None,
            )
            self._key.set_lines([line for line in lines if line.name])
            self.update()
        self._empty.setText("" if self.axes else empty_text)

    def set_x_ticks(self, ticks: Sequence[tuple[float, str]]) -> None:
        self._x_ticks = ticks

    def screen_x(self, x: float) -> float:
        assert self.axes
        return float(self._to_screen(self.axes, np.array([x, 0]))[0])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._steps and self.axes:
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

    def _x_range(self, axes: Axes) -> tuple[float, float]:
        return (0, max(axes.high[0], self.phases[-1][2])) if self.phases else (axes.low[0], axes.high[0])

    def _area(self, axes: Axes) -> QRectF:
        metrics = self.fontMetrics()
        ticks = max((metrics.horizontalAdvance(text) for _, text in axes.y_ticks), default=0)
        return QRectF(self._empty.geometry()).adjusted(ticks + 8, 8, -12, -2 * metrics.height() - 4)

    def _to_screen(self, axes: Axes, points: Floats) -> Floats:
        """(..., 2) points that are on the axes' scale already."""
        (left, right), area = self._x_range(axes), self._area(axes)
        room = 0.5 if self.phases else 0.03 * (right - left)
        low, high = np.array([left - room, axes.low[1]]), np.array([right + room, axes.high[1]])
        return np.asarray(
            (area.left(), area.bottom()) + (points - low) / (high - low) * (area.width(), -area.height())
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if (axes := self.axes) is None:
            return
        curves = [self._to_screen(axes, axes.scaled(np.array(line.points, float))) for line in self.lines]
        curves, area = [each[np.isfinite(each).all(axis=1)] for each in curves], self._area(axes)
        with QPainter(self) as painter:
            self._paint_axes(painter, area, axes)
            self._paint_phases(painter, area, np.concatenate(curves))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for line, curve in zip(self.lines, curves, strict=True):
                spots = [QPointF(x, y) for x, y in curve.tolist()]
                painter.setPen(line.pen())
                painter.drawPolyline(QPolygonF(spots))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(line.colour))
                for spot in spots if line.dots and max(map(len, curves)) <= MOST_DOTS else ():
                    painter.drawEllipse(spot, 3, 3)

    def _paint_phases(self, painter: QPainter, area: QRectF, points: Floats) -> None:
        colours, font = theme.colours(), self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        painter.setFont(font)
        for index, (name, first, last) in enumerate(self.phases):
            left, right = self.screen_x(first - 0.5), self.screen_x(last + 0.5)
            band = area.intersected(QRectF(left, area.top(), right - left, area.height()))
            if index % 2:
                painter.fillRect(band, QColor(128, 138, 155, 26))
            if self._names_phases:
                _name_band(
                    painter, band, name, points[(left <= points[:, 0]) & (points[:, 0] <= right), 1].tolist()
                )
        if self.step is not None:
            painter.fillRect(
                QRectF(self.screen_x(self.step) - 1, area.top(), 2, area.height()), QColor(colours.accent)
            )

    def _paint_axes(self, painter: QPainter, area: QRectF, axes: Axes) -> None:
        colours, height = theme.colours(), self.fontMetrics().height()
        levels = (
            self._to_screen(axes, np.array([(0, value) for value, _ in axes.y_ticks]).reshape(-1, 2))[:, 1]
            .round()
            .tolist()
        )
        painter.setFont(self.font())
        painter.setPen(QColor(colours.border))
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        for y in levels:
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.setPen(QColor(colours.muted))
        for y, (_, text) in zip(levels, axes.y_ticks, strict=True):
            painter.drawText(QRectF(0, y - height / 2, area.left() - 5, height), Align.AlignRight, text)
        below = QRectF(area.left(), area.bottom() + 3, area.width(), height)
        for x, text in self._x_ticks or (
            round_ticks(*self._x_range(axes), 1) if self.phases else axes.x_ticks
        ):
            painter.drawText(
                below.translated(self.screen_x(x) - area.center().x(), 0), Align.AlignCenter, text
            )
        painter.drawText(below.translated(0, height), Align.AlignCenter, self._x_label)


def _name_band(painter: QPainter, band: QRectF, name: str, curves: list[float]) -> None:
    """Across the band where there is room, and else upwards; as far from the curves' heights as it can be."""
    metrics = painter.fontMetrics()
    is_upright = metrics.horizontalAdvance(name) + 6 > band.width()
    if is_upright and band.width() < 0.7 * metrics.height():
        return
    if is_upright and metrics.horizontalAdvance(name) > 0.7 * band.height():
        name = name.rpartition(": ")[2].capitalize()
        name = name if metrics.horizontalAdvance(name) < 0.8 * band.height() else name.split()[0]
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
                painter.setPen(line.pen())
                painter.drawLine(QPointF(left + 1, middle), QPointF(left + SWATCH_WIDTH - 5, middle))
                left += SWATCH_WIDTH
                text = metrics.elidedText(line.name, Qt.TextElideMode.ElideRight, int(self.width() - left))
                painter.setPen(QColor(theme.colours().muted))
                area = QRectF(left, 0, self.width(), self.height())
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
                left += metrics.horizontalAdvance(text) + 12
