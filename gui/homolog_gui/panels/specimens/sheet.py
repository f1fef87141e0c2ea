"""The table in the canvas's place, with its search and its menus."""

from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from natsort import natsort_keygen, ns
from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from homolog.project import InstanceKey, Project
from homolog.project.specimen_filter import searched_text
from homolog.project.specimen_table import IMAGE, TableField, cell_text, table_fields
from homolog_gui.panels.specimens.actions import TABLE_SUFFIXES, TableActions
from homolog_gui.panels.specimens.grid import SpecimenGrid
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme

_natural = natsort_keygen(alg=ns.IGNORECASE)


def _sorted(project: Project, keys: list[InstanceKey], field: TableField, falling: bool) -> list[InstanceKey]:
    """Numbers by value and text in natural order. Empty cells come last either way."""

    def rank(key: InstanceKey) -> tuple[float, Any]:
        try:
            return float(texts[key].partition(" ")[0] if field.kind == "scale" else texts[key]), ()
        except ValueError:
            return inf, _natural(texts[key])

    texts = {key: cell_text(project, project.instances[key], field) for key in keys}
    return sorted(filter(texts.get, keys), key=rank, reverse=falling) + [k for k in keys if not texts[k]]


class SpecimenSheet(QWidget):
    """Rows stay put while they are edited. They catch up when the filter, search or order changes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(acceptDrops=True)
        self._document, self._navigator = workspace.document, workspace.navigator
        self.grid, self.table_actions = SpecimenGrid(self._document), TableActions(workspace, self)
        self._sorted_by: TableField | None = None
        self.search = QLineEdit(placeholderText="Search the table", clearButtonEnabled=True)
        self.search.addAction(theme.icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.setMaximumWidth(260)
        actions = self.table_actions
        self.fill = parts.button("Fill    ", icon="table-arrow-left")
        self.fill.setMenu(menu := QMenu(self.fill))
        menu.addAction("From a CSV file or a workbook…", actions.choose_file)
        menu.addAction("From the folders…", partial(actions.cut_names, of_folders=True))
        menu.addAction("From the file names…", partial(actions.cut_names, of_folders=False))
        self.add = parts.button("Add a column…", actions.add_column, icon="table-column-plus-after")
        tip = "Every specimen and column, as CSV. Fill reads it back."
        self.export = parts.button("Export…", actions.export, icon="export-variant", tip=tip)
        bar = parts.row(self.fill, self.add, self.export, None, self.search)
        self.setLayout(parts.column(bar, self.grid, margin=8))
        self.setFocusProxy(self.grid)
        self._connect()

    def _connect(self) -> None:
        header = self.grid.horizontalHeader()
        for widget, show in ((self.grid, self._show_cell_menu), (header, self._show_column_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show)
        header.sortIndicatorChanged.connect(self._on_sorted)
        self.search.textChanged.connect(self._arrange)
        self.grid.selectionModel().currentRowChanged.connect(self._on_row_chosen)
        self.grid.doubleClicked.connect(self._on_double_clicked)
        self.table_actions.filled.connect(self.grid.fit_columns)
        self.table_actions.column_added.connect(self._go_to_column)
        self._navigator.filter_changed.connect(self._arrange)
        self._document.opened.connect(self.search.clear)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.view_changed.connect(self._follow_view)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._arrange()

    def _on_sorted(self, column: int) -> None:
        self.grid.finish_editing()
        self._sorted_by = self.grid.cells.fields[column] if column >= 0 else None
        self._arrange()

    def _arrange(self) -> None:
        if not self.isVisible():
            return
        project, header = self._document.project, self.grid.horizontalHeader()
        fields, search, wanted = table_fields(project), self.search.text().casefold(), self._navigator.filter
        keys = [
            key
            for key, each in project.instances.items()
            if wanted.passes(project, each)
            and (not search or search.strip() in f"{key.title} {searched_text(each)}".casefold())
        ]
        by = self._sorted_by if self._sorted_by in fields else None
        if by:
            keys = _sorted(project, keys, by, header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder)
        column = max(self.grid.currentIndex().column(), 0)
        self.grid.cells.count_ids()
        self.grid.cells.arrange(keys, fields)
        header.blockSignals(True)
        header.setSortIndicator(fields.index(by) if by else -1, header.sortIndicatorOrder())
        header.blockSignals(False)
        self.grid.fit_columns()
        self._follow_view(min(column, len(fields) - 1))

    def _on_project_changed(self, change: Change) -> None:
        if not self.isVisible():
            return
        if change.instances_listed or table_fields(self._document.project) != self.grid.cells.fields:
            self._arrange()
        else:
            self.grid.cells.count_ids()
            self.grid.viewport().update()

    def _follow_view(self, column: int | None = None) -> None:
        keys, current, view = self.grid.cells.keys, self.grid.currentIndex(), self._document.view
        if self.isVisible() and view and view[0] in keys and (row := keys.index(view[0])) != current.row():
            self.grid.select_cell(row, max(current.column(), 0) if column is None else column)

    def _on_row_chosen(self, index: QModelIndex) -> None:
        if index.isValid():
            self._document.go_to(self.grid.cells.keys[index.row()])

    def _on_double_clicked(self, index: QModelIndex) -> None:
        if self.grid.cells.fields[index.column()] == IMAGE:
            self._document.go_to_step("Label")

    def _go_to_column(self, field: TableField) -> None:
        if self.grid.cells.keys:
            self.grid.select_cell(max(self.grid.currentIndex().row(), 0), self.grid.cells.fields.index(field))
            self.grid.setFocus()

    def _pop_up(self, entries: dict[str, Callable[[], object]], at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, slot in entries.items():
            menu.addAction(text, slot)
        menu.popup(at)

    def _show_cell_menu(self, position: QPoint) -> None:
        if (grid := self.grid).selected_rows():
            entries: dict[str, Callable[[], object]] = {
                "Exclude or include": grid.toggle_exclusion,
                "Copy": grid.copy,
                "Paste": grid.paste,
                "Clear": grid.clear_cells,
                "Open in Label": partial(self._document.go_to_step, "Label"),
            }
            self._pop_up(entries, grid.viewport().mapToGlobal(position))

    def _show_column_menu(self, position: QPoint) -> None:
        header, actions = self.grid.horizontalHeader(), self.table_actions
        if (column := header.logicalIndexAt(position)) < 0:
            return
        field = self.grid.cells.fields[column]
        entries: dict[str, Callable[[], object]] = {
            "Select the column": partial(self.grid.selectColumn, column)
        }
        if field.kind == "column":
            entries["Rename…"] = partial(actions.rename_column, field.title)
            entries["Delete"] = partial(actions.remove_column, field.title)
        self._pop_up(entries, header.mapToGlobal(position))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Anything but one table is the window's to open."""
        urls = event.mimeData().urls()
        event.setAccepted(len(urls) == 1 and urls[0].toLocalFile().lower().endswith(TABLE_SUFFIXES))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.table_actions.read_file(Path(event.mimeData().urls()[0].toLocalFile()))
