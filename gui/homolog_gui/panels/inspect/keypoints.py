"""Accuracy by keypoint, and the confusion matrix with the cases behind each cell."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from homolog.project import InstanceKey, Pair
from homolog.reports.links import pair_title
from homolog.reports.scores import Tally
from homolog_gui.state.document import Document
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import ElidedLabel, column, count, row, tooltip
from homolog_gui.widgets.rows import ROOT, Index, Roles, paint_notice
from homolog_gui.widgets.table import Column, SortableTable, TableRow

Cell = tuple[str, str | None]
NOTHING_YET = "No labelled pair has been matched yet."
LEAST_CELL = 13


def _sentence(cell: Cell) -> str:
    name, partner = cell
    return (
        f"{name}, linked rightly"
        if partner == name
        else f"{name} → {'nothing' if partner is None else partner}"
    )


class _Confusion(QAbstractTableModel):
    """A row for each keypoint of A; a column for each partner in B, and a last one for none."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.tally, self.names = Tally(), list[str]()

    def cell(self, index: Index) -> Cell:
        return self.names[index.row()], self.names[index.column()] if index.column() < len(
            self.names
        ) else None

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.names) + 1 if self.names else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> Any:
        name = self.names[section] if section < len(self.names) else None
        if role == Roles.ToolTipRole:
            return tooltip(name or "Linked to nothing")
        if role != Roles.DisplayRole:
            return None
        if name is None:
            return "–"
        number = str(section + 1)  # the columns are too narrow for names
        return (
            f"{name[:24]}  {number} " if orientation == Qt.Orientation.Vertical and name != number else number
        )

    def data(self, index: Index, role: int = Roles.DisplayRole) -> Any:
        if role not in (Roles.DisplayRole, Roles.ToolTipRole, Roles.BackgroundRole):
            return None
        cell = self.cell(index)
        cases = len(self.tally.cases.get(cell, ()))
        if role == Roles.ToolTipRole:
            return tooltip(f"{_sentence(cell)}: {count(cases, 'case')}")
        if role == Roles.DisplayRole or not cases:
            return str(cases) if cases else None
        colour = QColor(theme.VERDICT_COLOURS["right" if cell[0] == cell[1] else "wrong"])
        colour.setAlphaF(0.2 + 0.45 * (cases / self.tally.attempts[cell[0]]) ** 0.5)
        return colour


class _Cells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area: QRect = option.rect
        if colour := index.data(Roles.BackgroundRole):
            painter.fillRect(area, colour)
            painter.setPen(QColor(theme.colours().text))
            painter.setFont(option.font)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, index.data())
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QColor(theme.colours().text))
            painter.drawRect(area.adjusted(0, 0, -1, -1))


class ConfusionMatrix(QTableView):
    def __init__(self) -> None:
        super().__init__(cornerButtonEnabled=False)
        self.setAccessibleName("Confusion matrix")
        self.setTabKeyNavigation(False)
        self.counts = _Confusion(self)
        self.setModel(self.counts)
        self.setItemDelegate(_Cells(self))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setStyleSheet(
            "QTableView, QHeaderView { font-size: 10px }QHeaderView::section { padding: 0 2px; border: none }"
        )
        self.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for header, least in ((self.verticalHeader(), LEAST_CELL), (self.horizontalHeader(), 22)):
            header.setMinimumSectionSize(least)
            header.setHighlightSections(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.counts.names:
            paint_notice(self.viewport(), NOTHING_YET)


class KeypointsTab(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._titles: Mapping[InstanceKey, str] = {}
        self._cells: list[Cell] = []  # whose cases are listed
        self.accuracy = SortableTable(
            "Accuracy by keypoint",
            (Column("Keypoint, worst first"), Column("Right", 70, "{:.0f}%", bar=True)),
        )
        self.matrix = ConfusionMatrix()
        self.cases, self._heading = SortableTable("Cases", (Column("Pair"),)), ElidedLabel("Cases", "heading")
        self.cases.horizontalHeader().hide()
        layout = row(
            self.accuracy, self.matrix, column(self._heading, self.cases, spacing=4), margin=8, spacing=10
        )
        for index, share in enumerate((25, 50, 25)):
            layout.setStretch(index, share)
        self.setLayout(layout)
        self.matrix.selectionModel().selectionChanged.connect(self._on_cell_chosen)
        self.accuracy.chosen.connect(self._on_keypoint_chosen)
        self.cases.chosen.connect(self._open)

    def show_tally(self, tally: Tally, titles: Mapping[InstanceKey, str]) -> None:
        self._titles = titles
        names, counts = tally.names(self._document.project.names), self.matrix.counts
        if names == counts.names:
            counts.tally = tally
            self.matrix.viewport().update()
        else:
            counts.beginResetModel()
            counts.tally, counts.names = tally, names
            counts.endResetModel()
        ranked = sorted((name for name in names if tally.attempts[name]), key=tally.keypoint_accuracy)
        self.accuracy.set_rows(
            [TableRow(name, (name, tally.keypoint_accuracy(name))) for name in ranked], NOTHING_YET
        )
        self._list_cases()

    def _on_cell_chosen(self) -> None:
        if indexes := self.matrix.selectedIndexes():
            cell = self.matrix.counts.cell(indexes[0])
            self.accuracy.select(None)
            self._choose([cell], _sentence(cell))

    def _on_keypoint_chosen(self, name: str) -> None:
        self.matrix.clearSelection()
        position = self.matrix.counts.names.index(name)
        self.matrix.scrollTo(
            self.matrix.counts.index(position, position), QTableView.ScrollHint.PositionAtCenter
        )
        mistakes = [cell for cell in self.matrix.counts.tally.cases if cell[0] == name != cell[1]]
        self._choose(mistakes, f"{name}: mistakes")

    def _choose(self, cells: list[Cell], heading: str) -> None:
        self._cells = cells
        self._heading.setText(heading)
        self._list_cases()
        if self.cases.rows:
            self.cases.select(self.cases.rows[0].key)
            self.cases.chosen.emit(self.cases.rows[0].key)

    def _list_cases(self) -> None:
        cases = self.matrix.counts.tally.cases
        rows = [
            TableRow(
                (pair, cell[0]), (f"{self._titles[pair.a]} → {self._titles[pair.b]}",), tip=pair_title(pair)
            )
            for cell in self._cells
            for pair in cases.get(cell, ())
        ]
        hint = "Rows are A's keypoints, and columns what they were linked to. Click a cell to open its cases."
        self.cases.set_rows(rows, hint if self._heading.text() == "Cases" else "None.")

    def _open(self, case: tuple[Pair, str]) -> None:
        self._document.go_to(*case)
