"""The table of compared learners and losses, best first."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from homolog.compare import Entry, Figure
from homolog.reports.runs import TITLES
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import tooltip

SPREAD = "± is the standard error: how much the figure might move with other images."
COLUMNS = {
    "Learner": "",
    "Loss": "",
    "Accuracy, %": f"Links that are right, on held-out pairs (F1). {SPREAD}",
    "Error, px": f"Mean distance from the chosen partner to the right one. {SPREAD}",
}


def _text(figure: Figure) -> str:
    if math.isnan(figure.value):
        return "no links"
    return f"{figure.value:.1f}" + ("" if math.isnan(figure.spread) else f" ± {figure.spread:.1f}")


class RankingTable(QTableWidget):
    """The winner is selected until the user selects another row."""

    def __init__(self) -> None:
        super().__init__(0, len(COLUMNS))
        self._ranking: tuple[Entry, ...] = ()
        self.setAccessibleName("Ranking")
        for column, (title, tip) in enumerate(COLUMNS.items()):
            heading = QTableWidgetItem(title)
            heading.setToolTip(tooltip(tip))
            self.setHorizontalHeaderItem(column, heading)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)

    def chosen(self) -> Entry | None:
        return self._ranking[max(self.currentRow(), 0)] if self._ranking else None

    def show_ranking(self, ranking: tuple[Entry, ...]) -> None:
        if ranking is self._ranking:
            return
        kept = self.chosen() if self.currentRow() > 0 else None
        self._ranking = ranking
        self.setRowCount(len(ranking))
        for row, entry in enumerate(ranking):
            names = TITLES[entry.settings.method], entry.settings.chosen_loss().title
            for column, text in enumerate((*names, _text(entry.accuracy), _text(entry.error))):
                self.setItem(row, column, self._cell(text, bold=row == 0))
        if ranking:
            self.selectRow(ranking.index(kept) if kept in ranking else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._ranking:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colours().muted)
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "The ranking appears here."
                )

    def _cell(self, text: str, *, bold: bool) -> QTableWidgetItem:
        cell, font = QTableWidgetItem(text), self.font()
        font.setBold(bold)
        cell.setFont(font)
        cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        return cell
