"""Filling the specimen table, changing its columns, and exporting it."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QInputDialog

from homolog.errors import InputError
from homolog.project import Project
from homolog.project import specimen_table as table
from homolog_gui.panels.specimens.cutting import CuttingDialog
from homolog_gui.state.outputs import one_step, save
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.formats.specimens.reading import TableFilling

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


def _read(path: Path, project: Project) -> tuple["TableFilling", Project]:
    from homolog.formats.specimens.reading import read_specimen_table

    filling = read_specimen_table(path, project)
    return filling, table.with_cells(project, filling.cells)


class TableActions(QObject):
    filled = Signal()
    reported = Signal(str, object)  # what a file filled, and the notes on it
    column_added = Signal(object)  # its TableField

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._document = workspace, workspace.document

    def choose_file(self) -> None:
        filters = "Tables (*.csv *.tsv *.txt *.xlsx *.xlsm);;All files (*)"
        if path := self._workspace.ask_open_path("Fill the specimen table", filters):
            self.read_file(path)

    def read_file(self, path: Path) -> None:
        project = self._document.project
        work, done = partial(_read, path, project), partial(self._on_read, path, project)
        self._workspace.jobs.call(f"Reading {path.name}", work, lane="specimen table", on_finished=done)

    def _on_read(self, path: Path, before: Project, read: tuple["TableFilling", Project]) -> None:
        (filling, filled), text = read, f"Fill from {path.name}"
        if self._document.project is before:
            self._document.apply(text, filled)
            self.filled.emit()
        else:
            self._fill(text, filling.cells)
        self._document.notify(filling.summary)
        self.reported.emit(path.name, filling.notes)

    def cut_names(self, *, of_folders: bool) -> None:
        dialog = CuttingDialog(self._document.project, self._workspace.window, of_folders=of_folders)
        dialog.cut.connect(partial(self._fill, f"Fill from the {'folders' if of_folders else 'file names'}"))
        dialog.open()

    def _fill(self, text: str, cells: Iterable[table.TableCell]) -> None:
        present = self._document.project.instances
        if self._edit(text, table.with_cells, [cell for cell in cells if cell[0] in present]):
            self.filled.emit()

    def add_column(self) -> None:
        self._ask_title("Add a column", "", self._add)

    def _add(self, title: str) -> None:
        if self._edit("Add a column", table.add_column, title):
            self.column_added.emit(table.field_titled(self._document.project, title))

    def rename_column(self, old: str) -> None:
        self._ask_title(
            "Rename the column", old, partial(self._edit, f"Rename {old}", table.rename_column, old)
        )

    def remove_column(self, title: str) -> None:
        self._edit(f"Delete the column {title}", table.remove_column, title)
        self._document.notify(f"Deleted “{title}”. " + parts.native_keys("Ctrl+Z brings it back."))

    def _ask_title(self, heading: str, title: str, then: Callable[[str], object]) -> None:
        dialog = QInputDialog(self._workspace.window)
        dialog.setWindowTitle(heading)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLabelText("Its title, such as species, sex or site:")
        dialog.setTextValue(title)
        dialog.textValueSelected.connect(then)
        dialog.open()

    def _edit(self, text: str, edit: Callable[..., Project], *arguments: object) -> bool:
        try:
            self._document.apply(text, edit(self._document.project, *arguments))
        except InputError as error:
            self._document.report(error)
            return False
        return True

    def export(self) -> None:
        from homolog.formats.specimens.writing import write_specimen_table

        if path := self._workspace.ask_save_path("Export the table", "specimens.csv", "CSV table (*.csv)"):
            save(self._workspace, path, one_step(write_specimen_table, path, self._document.project))
