"""The table itself, with a spreadsheet's keys."""

import csv
import io
from collections.abc import Iterator

from PySide6.QtCore import QAbstractItemModel, QEvent, QItemSelectionModel, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from homolog.formats.spreadsheet import csv_line, plain_cell, unguarded
from homolog.project.specimen_table import EXCLUDED, REASON, YES, TableField
from homolog_gui.panels.specimens.model import SpecimenModel
from homolog_gui.state.document import Document
from homolog_gui.widgets import parts
from homolog_gui.widgets.rows import Index, paint_notice

Keys = QKeySequence.StandardKey
ROW_HEIGHT = 25
MEASURED_ROWS, LEAST_WIDTH, MOST_WIDTH = 60, 64, 240
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier


class _CellEditor(QStyledItemDelegate):
    def __init__(self, grid: "SpecimenGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        editor.setStyleSheet("padding: 0 2px; border-radius: 0")
        return editor

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        """What was typed goes into all the selected cells of its column."""
        if isinstance(editor, QLineEdit) and editor.isModified():
            editor.setModified(False)
            self._grid.fill_column(index, editor.text())


class SpecimenGrid(QTableView):
    def __init__(self, document: Document) -> None:
        super().__init__(wordWrap=False)
        self.setAccessibleName("Specimen table")
        self._document = document
        self.cells = SpecimenModel(document, self)
        self._widths: dict[TableField, int] = {}  # as the user dragged them
        self._is_fitting = False
        self.setModel(self.cells)
        self.setItemDelegate(_CellEditor(self))
        triggers = QTableView.EditTrigger
        self.setEditTriggers(triggers.DoubleClicked | triggers.EditKeyPressed | triggers.AnyKeyPressed)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sectionPressed.disconnect()  # a heading sorts, and does not select its column
        header.sectionResized.connect(self._on_resized)

    def fit_columns(self) -> None:
        metrics, cells, self._is_fitting = self.fontMetrics(), self.cells, True
        rows = range(0, len(cells.keys), len(cells.keys) // MEASURED_ROWS + 1)
        for column, field in enumerate(cells.fields):
            widths = (metrics.horizontalAdvance(cells.text(row, column)) + 12 for row in rows)
            widest = max([*widths, metrics.horizontalAdvance(field.title) + 26, LEAST_WIDTH])
            self.setColumnWidth(column, self._widths.get(field) or min(widest, MOST_WIDTH))
        self._is_fitting = False

    def _on_resized(self, column: int, _: int, width: int) -> None:
        if (
            not self._is_fitting
            and self.horizontalHeader().underMouse()
            and self.cells.fields[column] != REASON
        ):
            self._widths[self.cells.fields[column]] = width

    def finish_editing(self) -> None:
        """Before the rows move, which would drop what is being typed."""
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)

    def selected(self) -> Iterator[tuple[int, int]]:
        """The row and column of each selected cell."""
        for span in self.selectionModel().selection().toList():
            columns = range(span.left(), span.right() + 1)
            yield from ((row, column) for row in range(span.top(), span.bottom() + 1) for column in columns)

    def selected_rows(self) -> list[int]:
        return sorted({row for row, _ in self.selected()})

    def fill_column(self, index: Index, text: str) -> None:
        rows = [row for row, column in self.selected() if column == index.column()]
        field, keys = self.cells.fields[index.column()], self.cells.keys
        rows = rows if index.row() in rows else [index.row()]
        self.cells.write(f"Edit {field.title}", [(keys[row], field, text) for row in rows])

    def clear_cells(self) -> None:
        keys, fields = self.cells.keys, self.cells.fields
        self.cells.write("Clear cells", [(keys[row], fields[column], "") for row, column in self.selected()])

    def copy(self) -> None:
        chosen = set(self.selected())
        rows, columns = (sorted({cell[axis] for cell in chosen}) for axis in (0, 1))
        texts = ([self.cells.text(r, c) if (r, c) in chosen else "" for c in columns] for r in rows)
        lines = (csv_line(map(plain_cell, row), separator="\t") for row in texts)
        QGuiApplication.clipboard().setText("".join(lines))

    def paste(self) -> None:
        """One value fills the selection. A block goes in from its top left, in the order on screen."""
        text, chosen = QGuiApplication.clipboard().text(), list(self.selected())
        try:
            block = [row or [""] for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t")]
        except csv.Error:
            self._document.report("The clipboard holds no table. Copy cells from a spreadsheet.")
            return
        if not block or not chosen:
            return
        keys, fields = self.cells.keys, self.cells.fields
        top, left = (min(cell[axis] for cell in chosen) for axis in (0, 1))
        if top + len(block) > len(keys) or left + max(map(len, block)) > len(fields):
            self._document.report(
                f"The {parts.count(len(block), 'row')} on the clipboard would run past the table's edge. "
                "Paste higher up, or use Fill, which matches rows to specimens by name."
            )
            return
        placed = {(top + r, left + c): cell for r, row in enumerate(block) for c, cell in enumerate(row)}
        placed = dict.fromkeys(chosen, block[0][0]) if len(placed) == 1 else placed
        self.cells.write("Paste", [(keys[r], fields[c], unguarded(cell)) for (r, c), cell in placed.items()])

    def toggle_exclusion(self) -> None:
        rows, column = self.selected_rows(), self.cells.fields.index(EXCLUDED)
        self.cells.exclude(rows, any(self.cells.text(row, column) != YES for row in rows))

    def event(self, event: QEvent) -> bool:
        """Letters are typed into the cell, where elsewhere they are the window's commands."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_typed = bool(event.text()) and not event.modifiers() & _COMMAND_KEYS
            if is_typed or any(map(event.matches, (Keys.Copy, Keys.Paste, Keys.SelectAll))):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if self.state() == QTableView.State.EditingState:  # the editor passes Enter on
            event.accept()
        elif event.matches(Keys.Copy):
            self.copy()
        elif event.matches(Keys.Paste):
            self.paste()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_cells()
        elif (
            event.key() == Qt.Key.Key_Space
            and index.isValid()
            and self.cells.fields[index.column()] == EXCLUDED
        ):
            self.toggle_exclusion()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and index.isValid():
            self._step_down()
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        """Enter moves down, as in a spreadsheet."""
        super().closeEditor(editor, hint)
        if hint == QStyledItemDelegate.EndEditHint.SubmitModelCache and len(self.selected_rows()) == 1:
            self._step_down()

    def _step_down(self) -> None:
        index = self.currentIndex()
        self.select_cell(min(index.row() + 1, len(self.cells.keys) - 1), index.column())

    def select_cell(self, row: int, column: int) -> None:
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self.cells.index(row, column), flags)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.cells.keys:
            paint_notice(self.viewport(), "No specimen fits this search and filter.")
