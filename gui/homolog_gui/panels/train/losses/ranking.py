"""The compared learners and losses, best first, beside a plot of each one's figure and spread."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from homolog.compare import Comparison
from homolog.reports.axes import round_ticks
from homolog.reports.charts import BLUE, ORANGE
from homolog.reports.runs import TITLES
from homolog.training.images import Task
from homolog_gui.widgets import theme
from homolog_gui.widgets.table import ROW_HEIGHT, Column, SortableTable, TableRow
from homolog_gui.widgets.tiles import PCK_TIP

SPREAD = "± is the standard error: how much the figure might move with other images."
COLOURS = {"ssvm": BLUE, "krr": ORANGE}
PLOT, INSET = 4, 16  # the plot's column, and the room at its sides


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


class Ranking(SortableTable):
    def __init__(self, task: Task) -> None:
        super().__init__("Ranking", _columns(Comparison(task)))
        self._state = Comparison(task)
        self.set_rows([], "The ranking appears here.")

    def show_ranking(self, state: Comparison) -> None:
        before, self._state = self._state, state
        if state.ranking is not before.ranking:
            self.rename_columns(_columns(state))
            rows = []
            for entry in state.ranking:
                names = TITLES[entry.settings.method], entry.settings.chosen_loss().title
                rows.append(TableRow(entry, (*names, entry.accuracy, entry.error, None)))
            self.set_rows(rows, "The ranking appears here.")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        figures = [row.values[2 + _plots_error(self._state)] for row in self.rows]
        spans = np.array(
            [
                (each.value - np.nan_to_num(each.spread), each.value, each.value + np.nan_to_num(each.spread))
                for each in figures
            ]
        )
        if not figures or not np.isfinite(spans).all():
            return
        low, high = spans.min(), max(spans.max(), spans.min() + 1e-3 * abs(spans.min()) + 1e-9)
        left, width = self.columnViewportPosition(PLOT) + INSET, self.columnWidth(PLOT) - 2 * INSET
        bottom = min(
            self.rowViewportPosition(len(figures) - 1) + ROW_HEIGHT, self.viewport().height() - ROW_HEIGHT + 4
        )
        colours = theme.colours()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for value, text in round_ticks(low, high, (high - low) / 4):
                x = left + width * (value - low) / (high - low)
                painter.setPen(QColor(colours.border))
                painter.drawLine(QLineF(x, 0, x, bottom))
                painter.setPen(QColor(colours.muted))
                painter.drawText(
                    QRectF(x - 30, bottom, 60, ROW_HEIGHT - 4), Qt.AlignmentFlag.AlignCenter, text
                )
            for index, (start, middle, end) in enumerate(left + width * (spans - low) / (high - low)):
                colour = QColor(COLOURS[self.rows[index].key.settings.method])
                y = self.rowViewportPosition(index) + ROW_HEIGHT / 2
                painter.setPen(QPen(colour, 2))
                painter.setBrush(colour)
                painter.drawLine(QLineF(start, y, end, y))
                painter.drawEllipse(QPointF(middle, y), 3.5, 3.5)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # the axis stays where it is
