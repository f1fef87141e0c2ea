"""A line plot that can be fed while it is on screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent

from homolog.arrays import Floats
from homolog.reports.axes import Axes
from homolog_gui.widgets.charts.axis import Ticks, plain_ticks, power_ticks
from homolog_gui.widgets.charts.key import KeyEntry
from homolog_gui.widgets.charts.view import ChartRows, ChartView, Readout

MOST_DOTS = 16  # with more points in view, a curve is a bare line
SAMPLES = 60  # along each curve, to keep a phase's name clear of it
BAND_COLOUR, BAND_ALPHA = "#808a9b", 26


@dataclass(frozen=True)
class Line:
    name: str  # in the key; a line without one is left out of it
    points: Sequence[tuple[float, float]]
    colour: str
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    dots: bool = True

    def known_points(self) -> Floats:
        points = np.array(self.points, float).reshape(-1, 2)
        return np.asarray(points[np.isfinite(points).all(axis=1)])

    @property
    def is_marker(self) -> bool:
        """An upright line points at one x, and its heights mean nothing."""
        return len(self.points) == 2 and self.points[0][0] == self.points[1][0]


class Plot(ChartView):
    picked = Signal(int)  # a step, by the mouse or the arrow keys, once `set_steps` has offered some

    def __init__(self, title: str, x_label: str, *, tip: str = "") -> None:
        super().__init__(title)
        self.may_be_log = False  # for lengths, whose first values can dwarf the rest
        self.from_zero = False
        self.phases: Sequence[tuple[str, int, int]] = ()
        self.step: int | None = None
        self.lines: Sequence[Line] = ()
        self._points: Floats = np.zeros((0, 2))  # of all the lines
        self._steps, self._names_phases = 0, False
        self._wants_log: bool | None = None  # until the user has chosen
        self._x_ticks: Ticks = []
        self.setMinimumSize(170, 125)
        self.describe(title, x_label, tip)

    def describe(self, title: str, x_label: str, tip: str = "") -> None:
        if title != self.title:
            self.zoom = self._wants_log = None
        if (title, x_label, tip) != (self.title, self.x_label, self.explanation):
            self.title, self.x_label, self.explanation = title, x_label, tip
            self.setAccessibleName(title)
            self.setAccessibleDescription(tip)
            self.refresh()

    def set_note(self, note: str) -> None:
        if note != self.note:
            self.note = note
            self.refresh()

    def set_phases(self, phases: Sequence[tuple[str, int, int]], *, named: bool) -> None:
        """Shade every other phase, given as its name and its first and last step."""
        if (list(phases), named) != (self.phases, self._names_phases):
            self.phases, self._names_phases = list(phases), named
            self.refresh()

    def set_steps(self, count: int, step: int | None) -> None:
        """Let the user pick among `count` steps, and mark one."""
        before, self._steps, self.step = self.step, count, step
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if count else Qt.FocusPolicy.NoFocus)
        if step != before:
            self.refresh_marks()

    def set_lines(self, lines: Sequence[Line], empty_text: str = "") -> None:
        lines = [line for line in lines if len(line.points)]
        if lines != self.lines or (not len(self._points) and empty_text != self.notice):
            self.lines, self.notice = lines, empty_text
            self._points = np.concatenate([np.zeros((0, 2)), *(line.known_points() for line in lines)])
            self._choose_scale()
            self.refresh()

    def set_x_ticks(self, ticks: Ticks) -> None:
        self._x_ticks = ticks

    def set_log(self, is_log: bool) -> None:
        self._wants_log = is_log
        self._choose_scale()
        self.refresh()

    def _choose_scale(self) -> None:
        was_log = bool(self.is_log)
        if not len(self._points) or self._points[:, 1].min() <= 0:
            self.is_log = None
        elif self._wants_log is not None:
            self.is_log = self._wants_log
        elif self.zoom is None:
            self.is_log = Axes.around(self._points, may_be_log=self.may_be_log).is_log
        else:
            self.is_log = was_log  # new data does not change the scale under a zoom
        if bool(self.is_log) != was_log:
            self.zoom = None

    def _scaled(self, points: Floats) -> Floats:
        return np.column_stack([points[:, 0], np.log10(points[:, 1])]) if self.is_log else points

    # Drawing

    def _x_range(self) -> tuple[float, float]:
        left, right = self._points[:, 0].min(), self._points[:, 0].max()
        left, right = (0, max(right, self.phases[-1][2])) if self.phases else (left, right)
        return left, max(right, left + 1)

    def extent(self) -> Floats | None:
        if not len(self._points):
            return None
        axes = Axes.around(self._scaled(self._points), from_zero=self.from_zero and not self.is_log)
        left, right = self._x_range()
        room = 0.5 if self.phases else 0.04 * (right - left)
        return np.array([(left - room, axes.low[1]), (right + room, axes.high[1])])

    def key_entries(self) -> list[KeyEntry]:
        return [KeyEntry(line.name, line.colour, line.style) for line in self.lines if line.name]

    def x_ticks(self, low: float, high: float) -> Ticks:
        if len(given := [tick for tick in self._x_ticks if low <= tick[0] <= high]) > 2:
            return given
        if self.zoom is None:
            low, high = self._x_range()  # the room at the sides would make the ticks coarser
        return plain_ticks(low, high, float(bool(self.phases) or (self._points[:, 0] % 1 == 0).all()))

    def y_ticks(self, low: float, high: float) -> Ticks:
        if self.is_log:
            return power_ticks(low, high)
        # The room around a curve is not marked 100.5%, or with a negative loss.
        heights = self._points[:, 1]
        floor, ceiling = (0 if heights.min() >= 0 else low), (100 if heights.max() <= 100 else high)
        return [tick for tick in plain_ticks(low, high) if floor <= tick[0] <= ceiling]

    def draw(self) -> None:
        (left, low), (right, high) = self.visible_range()
        bands = [(first - 0.5, low, last + 0.5, high) for _, first, last in self.phases[1::2]]
        self.data.boxes(bands, BAND_COLOUR, BAND_ALPHA)
        curves = [self._scaled(line.known_points()) for line in self.lines]
        in_view = max(((left <= curve[:, 0]) & (curve[:, 0] <= right)).sum() for curve in curves)
        for line, curve in zip(self.lines, curves, strict=True):
            self.data.curve(curve, line.colour, 2, line.style)
            if line.dots and in_view <= MOST_DOTS:
                self.data.dots(curve, line.colour, 6)
        along = [
            np.linspace(curve[:-1], curve[1:], 1 + SAMPLES // max(len(curve), 1)).reshape(-1, 2)
            for curve in curves
        ]
        spots = self.to_screen(np.concatenate([*curves, *along]))
        for name, first, last in self.phases if self._names_phases else ():
            start, end = self.to_screen([(first - 0.5, 0), (last + 0.5, 0)])[:, 0].tolist()
            band = self.area.intersected(QRectF(start, self.area.top(), end - start, self.area.height()))
            self._name_band(band, name, spots[(start <= spots[:, 0]) & (spots[:, 0] <= end), 1])

    def _name_band(self, band: QRectF, name: str, heights: Floats) -> None:
        """Across the band where there is room, and else upwards; as far from the curves as it can be."""
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        metrics = QFontMetrics(font)
        is_upright = metrics.horizontalAdvance(name) + 6 > band.width()
        if is_upright and band.width() < 0.7 * metrics.height():
            return
        if is_upright and metrics.horizontalAdvance(name) > 0.7 * band.height():
            name = name.rpartition(": ")[2].capitalize()
            name = name if metrics.horizontalAdvance(name) < 0.8 * band.height() else name.split()[0]
        half = (metrics.horizontalAdvance(name) if is_upright else metrics.height()) / 2 + 2
        places = np.linspace(band.top() + half, band.bottom() - half, 15)
        y = places[np.abs(places[:, None] - heights).min(axis=1, initial=np.inf).argmax()]
        self.page.text(
            name, (band.center().x(), y), self.colours.muted, (0.5, 0.5), font=font, upright=is_upright
        )

    def mark(self) -> None:
        if self.step is not None and not self.is_for_file:
            self.marks.curve([(self.step, y) for y in self.visible_range()[:, 1]], self.colours.accent, 2)
        super().mark()

    # Values

    def _series(self) -> list[tuple[str, dict[float, float]]]:
        curves = (line for line in self.lines if not line.is_marker)
        return [(line.name or self.title, dict(line.known_points().tolist())) for line in curves]

    def _phase_at(self, x: float) -> str:
        return next((name for name, first, last in self.phases if first <= x <= last), "")

    def rows(self) -> ChartRows:
        series, has_phases = self._series(), bool(self.phases)
        names = [name if name == self.title else f"{self.title}: {name}" for name, _ in series]
        return [
            [self.x_label, *["phase"] * has_phases, *names],
            *(
                [x, *[self._phase_at(x)] * has_phases, *(values.get(x) for _, values in series)]
                for x in sorted({x for _, values in series for x in values})
            ),
        ]

    def read(self, position: QPointF) -> Readout | None:
        series, pointed = self._series(), self.to_data(position)[0]
        if not (places := {x for _, values in series for x in values}):
            return None
        x = min(places, key=lambda each: abs(each - pointed))
        found = [(name, values[x]) for name, values in series if x in values]
        heading = ", ".join(filter(None, (f"{self.x_label} {x:z.4g}", self._phase_at(x))))
        return Readout(
            "\n".join([heading, *(f"{name}: {y:z.4g}" for name, y in found)]),
            self._scaled(np.array([(x, y) for _, y in found])),
            x if self._steps else None,
        )

    # Steps

    def scrubs(self) -> bool:
        return bool(self._steps)

    def click(self, position: QPointF) -> None:
        if self._steps:
            self._pick(round(self.to_data(position)[0]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._steps and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = self._steps - 1 if self.step is None else self.step
            self._pick(step + (1 if event.key() == Qt.Key.Key_Right else -1))
        else:
            event.ignore()

    def _pick(self, step: int) -> None:
        if (step := min(max(step, 0), self._steps - 1)) != self.step:
            self.picked.emit(step)
