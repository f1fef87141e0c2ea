"""The specimen table for Qt. A cell is looked up in the project when it is painted, so none is copied."""

from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from homolog.errors import InputError
from homolog.project import Instance, InstanceKey
from homolog.project import specimen_table as table
from homolog.project.specimen_table import TableCell, TableField
from homolog_gui.state.document import Document
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.rows import FLAGS, ROOT, Index, Roles

Flag = Qt.ItemFlag
TIPS = {
    "id": "Its name in TPS and MorphoJ files. Without one, the image's name is used.",
    "column": "Right-click to rename or delete it.",
    "scale": "Such as 0.02 mm/px or 50 px/mm. To measure it on a ruler, see Label → Scale.",
    "progress": "Labelled: you clicked every point. Checked: a model helped.",
    "excluded": "Left out of training, shapes and exports. Its labels are kept.",
    "reason": "Why it is excluded. Exports name it.",
}
_ANSWERED = {Roles.DisplayRole, Roles.EditRole, Roles.CheckStateRole, Roles.ForegroundRole, Roles.ToolTipRole}
_READ_ONLY = Flag.ItemIsEnabled | Flag.ItemIsSelectable
_FLAGS = {"image": _READ_ONLY, "progress": _READ_ONLY, "excluded": _READ_ONLY | Flag.ItemIsUserCheckable}


class SpecimenModel(QAbstractTableModel):
    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.keys: Sequence[InstanceKey] = ()
        self.fields: Sequence[TableField] = ()
        self.shared_ids: set[str] = set()

    def arrange(self, keys: Sequence[InstanceKey], fields: Sequence[TableField]) -> None:
        self.beginResetModel()
        self.keys, self.fields = keys, fields
        self.endResetModel()

    def count_ids(self) -> None:
        self.shared_ids = table.shared_ids(self._document.project)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Roles.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        if role == Roles.ToolTipRole:
            return parts.tooltip(TIPS.get(self.fields[section].kind, ""))
        return self.fields[section].title if role == Roles.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS.get(self.fields[index.column()].kind, FLAGS) if index.isValid() else Flag.NoItemFlags

    def text(self, row: int, column: int) -> str:
        project = self._document.project
        return table.cell_text(project, project.instances[self.keys[row]], self.fields[column])

    def data(self, index: Index, role: int = Roles.DisplayRole) -> Any:
        # Another panel may hear first that a specimen has gone, and have this one painted.
        if role not in _ANSWERED or not (
            each := self._document.project.instances.get(self.keys[index.row()])
        ):
            return None
        field = self.fields[index.column()]
        if field == table.EXCLUDED:
            state = Qt.CheckState.Unchecked if each.specimen.excluded is None else Qt.CheckState.Checked
            return state if role == Roles.CheckStateRole else None
        if role == Roles.CheckStateRole:
            return None
        if role == Roles.ForegroundRole:
            return self._ink(each, field)
        text = self.text(index.row(), index.column())
        if role == Roles.ToolTipRole:
            shared = "\nAnother specimen has this ID too." * (field == table.ID and text in self.shared_ids)
            return parts.tooltip(each.image if field == table.IMAGE else text + shared)
        return text

    def _ink(self, instance: Instance, field: TableField) -> QColor | None:
        if field == table.ID and table.specimen_id(instance) in self.shared_ids:
            return QColor(theme.colours().warning)
        if instance.specimen.excluded is not None and field != table.REASON:
            return QColor(theme.colours().disabled)
        return QColor(theme.colours().muted) if field == table.PROGRESS else None

    def setData(self, index: Index, value: Any, role: int = Roles.EditRole) -> bool:
        if role == Roles.CheckStateRole:
            self.exclude([index.row()], Qt.CheckState(value) == Qt.CheckState.Checked)
        else:
            field = self.fields[index.column()]
            self.write(f"Edit {field.title}", [(self.keys[index.row()], field, str(value))])
        return True

    def exclude(self, rows: Sequence[int], is_excluded: bool) -> None:
        cells = ((self.keys[row], table.EXCLUDED, table.YES if is_excluded else table.NO) for row in rows)
        self.write(f"{'Exclude' if is_excluded else 'Include'} {parts.count(len(rows), 'specimen')}", cells)

    def write(self, text: str, cells: Iterable[TableCell]) -> None:
        """As one undo step, called `text`. If one cell is refused, none is written."""
        project = self._document.project
        try:
            self._document.apply(
                text, table.with_cells(project, (c for c in cells if c[0] in project.instances))
            )
        except InputError as error:
            self._document.report(error)
