"""A list whose cost depends on the rows on screen, not on how many there are."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from homolog_gui.widgets import parts, theme

Index: TypeAlias = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
Roles = Qt.ItemDataRole
FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


def draw_text(painter: QPainter, area: QRect, text: str, colour: str, *, bold: bool = False) -> None:
    font = QFont(painter.font())
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


def paint_notice(widget: QWidget, text: str) -> None:
    """Say in the middle of an empty view why it is empty."""
    with QPainter(widget) as painter:
        painter.setPen(QColor(theme.colours().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(widget.rect().adjusted(16, 0, -16, 0), flags, text)


@contextmanager
def _reported() -> Iterator[None]:
    """An exception that crosses two nested overrides of Qt's methods would crash the program."""
    try:
        yield
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


class _RowModel(QAbstractListModel):
    def __init__(self, view: "RowList") -> None:
        super().__init__(view)
        self._view = view
        self.count = 0

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def data(self, index: Index, role: int = Roles.DisplayRole) -> Any:
        with _reported():
            if role in (Roles.DisplayRole, Roles.EditRole):
                return self._view.text(index.row())
            if role == Roles.ToolTipRole:
                return parts.tooltip(self._view.tip(index.row()))
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return FLAGS

    def setData(self, index: Index, value: Any, role: int = Roles.EditRole) -> bool:
        with _reported():
            if self._view.on_edited:
                self._view.on_edited(index.row(), value)
        return True


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "RowList") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        with _reported():
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if option.state & QStyle.StateFlag.State_Selected:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.colours().accent_soft))
                painter.drawRoundedRect(option.rect.adjusted(2, 1, -2, -1), 5, 5)
            self._view.draw_row(painter, option.rect, index.row())
        painter.restore()


class RowList(QTableView):
    """Subclasses say what a row reads and how it looks."""

    def __init__(self, row_height: int) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.empty_text = ""
        self.on_edited: Callable[[int, str], None] | None = None
        self._rows = _RowModel(self)
        self._looks: Sequence[object] = ()
        self.setModel(self._rows)
        self.setItemDelegate(_Delegate(self))
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()

    def text(self, row: int) -> str:
        raise NotImplementedError

    def tip(self, row: int) -> str:
        return self.text(row)

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        self._rows.beginResetModel()
        self._rows.count = count
        self._rows.endResetModel()

    def index(self, row: int) -> QModelIndex:
        return self._rows.index(row)

    def selected_rows(self) -> list[int]:
        """In the order in which they were selected."""
        spans = self.selectionModel().selection().toList()
        return list(dict.fromkeys(row for span in spans for row in range(span.top(), span.bottom() + 1)))

    def repaint_rows(self) -> None:
        self.viewport().update()

    def repaint_changed(self, looks: Sequence[object]) -> None:
        """Repaint the rows whose look differs from last time. A look is all that a row is drawn from."""
        before, self._looks = self._looks, looks
        if len(before) != len(looks):
            self.repaint_rows()
        for row, (old, new) in enumerate(zip(before, looks, strict=False)):
            if old != new:
                self.viewport().update(self.visualRect(self.index(row)))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._rows.count:
            paint_notice(self.viewport(), self.empty_text)
