"""A read-only table that sorts, and whose cost depends on the rows on screen."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from natsort import natsort_keygen
from PySide6.QtCore import QAbstractTableModel, QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import tooltip
from homolog_gui.widgets.rows import ROOT, Index, Roles, paint_notice

Align = Qt.AlignmentFlag
ROW_HEIGHT = 23
ANSWERED = {
    Roles.DisplayRole,
    Roles.UserRole,
    Roles.ToolTipRole,
    Roles.ForegroundRole,
    Roles.TextAlignmentRole,
}

# A table that is being filled sorts the same names again ten times a second.
_natural = lru_cache(maxsize=50_000)(natsort_keygen())


class Column(NamedTuple):
    title: str
    width: int = 0  # 0 shares the room that is left
    pattern: str = "{}"
    bar: bool = False  # the values are percentages, and underlined to that share
    tip: str = ""


class TableRow(NamedTuple):
    key: Any  # hashable
    values: Sequence[Any]  # None leaves a cell empty
    warns: bool = False
    tip: str = ""  # in place of a text that was shortened


class _Model(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column], parent: QTableView) -> None:
        super().__init__(parent)
        self.columns, self.rows = columns, list[TableRow]()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        answers: dict[int, Any] = {
            Roles.DisplayRole: column.title,
            Roles.ToolTipRole: tooltip(column.tip),
            Roles.TextAlignmentRole: _alignment(column),
        }
        return answers.get(role)

    def data(self, index: Index, role: int = Roles.DisplayRole) -> Any:
        if role not in ANSWERED:  # Qt asks seven questions for each cell that it paints
            return None
        row, column = self.rows[index.row()], self.columns[index.column()]
        value = row.values[index.column()]
        if role == Roles.DisplayRole:
            return "" if value is None else column.pattern.format(value)
        if role == Roles.UserRole and column.bar:
            return value
        if role == Roles.ToolTipRole and isinstance(value, str):
            return tooltip(row.tip or value)
        if role == Roles.ForegroundRole and row.warns:
            return QColor(theme.colours().warning)
        return _alignment(column) if role == Roles.TextAlignmentRole else None


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return Align.AlignVCenter | (Align.AlignLeft if column.pattern == "{}" else Align.AlignRight)


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (percent := index.data(Roles.UserRole)) is not None:
            track = QRectF(option.rect).adjusted(4, option.rect.height() - 4, -4, -2)
            painter.fillRect(track, QColor(theme.colours().border))
            track.setWidth(track.width() * percent / 100)
            painter.fillRect(track, QColor(theme.colours().accent))


class SortableTable(QTableView):
    """Rows keep the order they were given in until a heading is clicked."""

    chosen = Signal(object)  # a row's key, by the user's click or arrow key
    hovered = Signal(object)  # a row's key, or None

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self._model, self._given, self._empty_text = _Model(columns, self), list[TableRow](), ""
        self.selected: Hashable = None
        self._is_selecting = False
        self.setModel(self._model)
        self.setItemDelegate(_Bars(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        for section, column in enumerate(columns):
            header.setSectionResizeMode(
                section, QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            )
            header.resizeSection(section, round(column.width * max(1, self.fontMetrics().height() / 17)))
        header.sortIndicatorChanged.connect(self._arrange)
        self.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.entered.connect(self._on_entered)

    @property
    def rows(self) -> Sequence[TableRow]:
        """In the order on screen."""
        return self._model.rows

    def set_rows(self, rows: Sequence[TableRow], empty_text: str = "") -> None:
        self._given, self._empty_text = list(rows), empty_text
        self._arrange()

    def rename_columns(self, columns: Sequence[Column]) -> None:
        self._model.columns = columns
        self.horizontalHeader().viewport().update()

    def select(self, key: Hashable, *, scroll: bool = True) -> None:
        """Mark a row without emitting `chosen`."""
        self.selected, self._is_selecting = key, True
        rows = () if key is None else self.rows
        position = next((place for place, row in enumerate(rows) if row.key == key), None)
        self.setAutoScroll(scroll)
        if position is None:
            self.selectionModel().clear()
        else:
            self.setCurrentIndex(self._model.index(position, 0))
        self.setAutoScroll(True)
        self._is_selecting = False

    def _arrange(self) -> None:
        header, rows = self.horizontalHeader(), self._given
        if (by := header.sortIndicatorSection()) >= 0:
            falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            filled = sorted(
                (row for row in rows if row.values[by] is not None),
                key=lambda row: _natural(value) if isinstance(value := row.values[by], str) else value,
                reverse=falling,
            )
            rows = filled + [row for row in rows if row.values[by] is None]
        self._model.beginResetModel()
        self._model.rows = rows
        self._model.endResetModel()
        self.select(self.selected, scroll=False)

    def _on_selection_changed(self) -> None:
        if not self._is_selecting and (indexes := self.selectedIndexes()):
            self.selected = self.rows[indexes[0].row()].key
            self.chosen.emit(self.selected)

    def _on_entered(self, index: Index) -> None:
        self.hovered.emit(self.rows[index.row()].key)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)
        super().leaveEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            paint_notice(self.viewport(), self._empty_text)
