"""The compared learners and losses, best first, beside a plot of each one's figure and spread."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QResizeEvent

from homolog.arrays import Floats
from homolog.compare import Comparison, Entry
from homolog.reports.charts import BLUE, ORANGE
from homolog.reports.runs import TITLES
from homolog.training.images import Task
from homolog_gui.widgets.charts import ChartRows, ChartView, Readout, joined
from homolog_gui.widgets.charts.axis import Ticks
from homolog_gui.widgets.table import Column, SortableTable, TableRow
from homolog_gui.widgets.tiles import PCK_TIP

SPREAD = "± is the standard error: how much the figure might move with other images."
COLOURS = {"ssvm": BLUE, "krr": ORANGE}
PLOT, INSET = 4, 14  # the plot's column, and the room at its sides
AXIS_HEIGHT = 20


def _columns(state: Comparison) -> tuple[Column, ...]:
    figures = {"Links right, %": "F1 of the links.", "Error, px": "From the chosen partner to the right one."}
    if state.task == "placing":
        figures = {"PCK, %": f"{PCK_TIP}.", f"Median error, {state.unit}": "From each keypoint to its label."}
    by_error = _plots_error(state)
    plotted = f"{list(figures)[by_error].partition(',')[0]}: {'lower' if by_error else 'higher'} is better"
    numbers = (Column(title, 122, "{!s}", tip=f"{tip} {SPREAD}") for title, tip in figures.items())
    plot = Column(plotted, tip="Each bar is ± one standard error")
    return Column("Learner", 100), Column("Loss", 118), *numbers, plot


def _plots_error(state: Comparison) -> bool:
    """On easy images every PCK is the same, and only the error tells the choices apart."""
    return state.task == "placing" and len({each.accuracy.value for each in state.ranking}) == 1


class RankingChart(ChartView):
    """A bar for each row of the table that it lies on. Down, it counts in rows."""

    picked = Signal(int)

    has_upright_grid, zooms = True, (True, False)

    def __init__(self) -> None:
        super().__init__("", y_down=True)
        self.setAccessibleName("Ranking of the losses")
        self._entries: Sequence[Entry] = ()
        self._spans: Floats = np.zeros((0, 3))  # each figure, between the ends of its bar
        self._measure, self._rows_in_view = "", (0.0, 1.0)

    def show_entries(self, entries: Sequence[Entry], by_error: bool, measure: str) -> None:
        figures = [entry.error if by_error else entry.accuracy for entry in entries]
        spans = [each.value + np.nan_to_num(each.spread) * np.array([-1, 0, 1]) for each in figures]
        if measure != self._measure:
            self.zoom = None
        self._entries, self._spans, self._measure = entries, np.array(spans).reshape(-1, 3), measure
        self.refresh()

    def show_rows(self, first: float, last: float) -> None:
        self._rows_in_view = first, last
        self.refresh()

    def extent(self) -> ArrayLike | None:
        if not len(known := self._spans[np.isfinite(self._spans)]):
            return None
        low, high = known.min(), known.max()
        room = 0.06 * (high - low) or 1e-3 * abs(low) or 1e-3
        first, last = (0, len(self._entries)) if self.is_for_file else self._rows_in_view
        return [(low - room, first), (high + room, last)]

    def y_ticks(self, low: float, high: float) -> Ticks:
        """In a file, where there is no table to name the rows."""
        return [(row + 0.5, _name(entry)) for row, entry in enumerate(self._entries) if self.is_for_file]

    def inset(self, room: QRectF, wanted: Floats) -> QRectF:
        if self.is_for_file:
            return super().inset(room.adjusted(0, 0, 0, -AXIS_HEIGHT), wanted)
        return room.adjusted(INSET, 0, -INSET - 6, -AXIS_HEIGHT)

    def draw(self) -> None:
        for method, colour in COLOURS.items():
            rows = [row for row, entry in enumerate(self._entries) if entry.settings.method == method]
            bars = [[(x, row + 0.5) for x in self._spans[row]] for row in rows]
            self.data.curve(joined(bars), colour, 2)
            self.data.dots([bar[1] for bar in bars], colour, 9)
        if self.is_for_file:
            below = self.area.center().x(), self.area.bottom() + AXIS_HEIGHT
            self.page.text(f"{self._measure}, ± one standard error", below, self.colours.muted, (0.5, 0))

    def rows(self) -> ChartRows:
        return [
            ("learner", "loss", self._measure, "standard error"),
            *(
                (*_names(entry), value, end - value or None)
                for entry, (_, value, end) in zip(self._entries, self._spans.tolist(), strict=True)
            ),
        ]

    def read(self, position: QPointF) -> Readout | None:
        if not 0 <= (row := int(self.to_data(position)[1])) < len(self._entries):
            return None
        start, value, end = self._spans[row]
        return Readout(f"{value:.4g}, from {start:.4g} to {end:.4g}", (value, row + 0.5), row)

    def click(self, position: QPointF) -> None:
        if found := self.read(position):
            self.picked.emit(found.key)


def _names(entry: Entry) -> tuple[str, str]:
    return TITLES[entry.settings.method], entry.settings.chosen_loss().title


def _name(entry: Entry) -> str:
    return ", ".join(_names(entry))


class Ranking(SortableTable):
    def __init__(self, task: Task) -> None:
        super().__init__("Ranking", _columns(Comparison(task)))
        self._state, self.chart = Comparison(task), RankingChart()
        self.chart.setParent(self)
        self.setStyleSheet(f"Ranking {{ padding-bottom: {AXIS_HEIGHT}px }}")  # the axis covers no row
        self.chart.picked.connect(self.selectRow)
        self.model().modelReset.connect(self._show_chart)
        self.horizontalHeader().sectionResized.connect(self._place_chart)
        self.set_rows([], "The ranking appears here.")

    def show_ranking(self, state: Comparison) -> None:
        before, self._state = self._state, state
        if state.ranking is not before.ranking:
            self.rename_columns(_columns(state))
            rows = [
                TableRow(each, (*_names(each), each.accuracy, each.error, None)) for each in state.ranking
            ]
            self.set_rows(rows, "The ranking appears here.")

    def _show_chart(self) -> None:
        by_error = _plots_error(self._state)
        measure = _columns(self._state)[2 + by_error].title
        self.chart.show_entries([row.key for row in self.rows], by_error, measure)
        self.chart.setVisible(bool(self.rows))
        self._place_chart()

    def _place_chart(self) -> None:
        if self.rows:
            room, row, top = self.viewport().geometry(), self.rowHeight(0), self.rowViewportPosition(0)
            height = max(min(top + row * len(self.rows), room.height()), 1)
            left = room.left() + self.columnViewportPosition(PLOT)
            self.chart.setGeometry(left, room.top(), self.columnWidth(PLOT), height + AXIS_HEIGHT)
            self.chart.show_rows(-top / row, (height - top) / row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_chart()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_chart()
