"""The side panel of the specimen table: the chosen specimen, and the filter."""

from collections import Counter
from collections.abc import Sequence

from natsort import natsorted, ns
from PySide6.QtCore import QModelIndex, QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QShowEvent

from homolog.project.groups import group_column
from homolog.project.specimen_filter import EMPTY
from homolog.project.specimen_table import PROGRESS, TableField, cell_text, shared_ids, table_fields
from homolog_gui.panels.specimens.sheet import SpecimenSheet
from homolog_gui.state.specimen_view import SpecimenView
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.chip import DismissChip
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.rows import RowList, draw_text
from homolog_gui.widgets.step_panel import StepPanel

PICTURE_HEIGHT = 200


class _ValueList(RowList):
    """A column's values, each with a box and with how many specimens have it."""

    def __init__(self) -> None:
        super().__init__(23)
        self.counts: list[tuple[str, int]] = []
        self.ticked: frozenset[str] = frozenset()
        self._boxes = theme.icon("checkbox-blank-outline", "muted"), theme.icon("checkbox-marked", "accent")
        self.setSelectionMode(RowList.SelectionMode.SingleSelection)
        self.setAccessibleName("Values to show")

    def text(self, row: int) -> str:
        return self.counts[row][0] or EMPTY

    def draw_row(self, painter: QPainter, area: QRect, row: int) -> None:
        (value, count), colours = self.counts[row], theme.colours()
        self._boxes[value in self.ticked].paint(
            painter, QRect(area.left() + 6, area.center().y() - 8, 18, 18)
        )
        left = area.width() - painter.fontMetrics().horizontalAdvance(f"{count:,}") - 12
        ink = colours.text if value and count else colours.muted
        draw_text(painter, area.adjusted(30, 0, left - area.width() - 8, 0), self.text(row), ink)
        draw_text(painter, area.adjusted(left, 0, 0, 0), f"{count:,}", colours.muted)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class SpecimensPanel(StepPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._navigator = workspace.document, workspace.navigator
        self.centre = self.sheet = SpecimenSheet(workspace)
        self.picture = SpecimenView(workspace)
        self.picture.setFixedHeight(PICTURE_HEIGHT)
        self.summary, self.notes = parts.label("", "muted"), parts.label("", "warning")
        self._fields: list[TableField] = []
        self._chosen: TableField | None = None  # by the user
        self._file_notes: tuple[int, list[str]] = (-1, [])  # with the history's length when they were made
        self.field, self.values = Choice("Filter by", {}), _ValueList()
        self.field.setToolTip("Tick values to see only those specimens, here and in the filmstrip")
        self.chip = DismissChip(self._navigator.clear_filter, 250)
        by = parts.row(parts.label("Filter by", wrap=False), self.field)
        by.setStretch(1, 1)
        items = self.picture, self.summary, by, self.values, self.chip, self.notes
        layout = parts.column(*items, margin=parts.PANEL_MARGIN)
        layout.setStretch(items.index(self.values), 1)
        self.setLayout(layout)
        self.field.activated.connect(self._on_field_chosen)
        self.values.clicked.connect(self._toggle)
        self.picture.editing_requested.connect(self._edit)
        self.sheet.table_actions.reported.connect(self._on_reported)
        self._document.opened.connect(self._on_opened)
        for signal in (self._document.project_changed, self._navigator.filter_changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _on_opened(self) -> None:
        self._chosen, self._file_notes = None, (-1, [])

    def _edit(self) -> None:
        self._document.go_to_step("Label")

    def _on_reported(self, name: str, notes: Sequence[str]) -> None:
        self._file_notes = len(self._document.history.done), [f"From {name}:", *notes] if notes else []
        self._refresh()

    def _on_field_chosen(self, index: int) -> None:
        self._chosen = self._fields[index]
        self._refresh()

    def _toggle(self, index: QModelIndex) -> None:
        field, value = self._fields[self.field.currentIndex()], self.values.counts[index.row()][0]
        self._chosen = field
        self._navigator.set_filter(self._navigator.filter.wanting(field, self.values.ticked ^ {value}))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        project, wanted = self._document.project, self._navigator.filter
        self._fields = [each for each in table_fields(project) if each.kind not in ("image", "id")]
        usual = TableField("column", title) if (title := group_column(project)) else PROGRESS
        field = self._chosen if self._chosen in self._fields else usual
        titles = {str(place): each.title for place, each in enumerate(self._fields)}
        if list(titles.values()) != list(map(self.field.itemText, range(self.field.count()))):
            self.field.set_titles(titles)
        self.field.setCurrentIndex(self._fields.index(field))
        # Each value is counted among those that the other fields let through.
        others = wanted.wanting(field, frozenset())
        passing = [each for each in project.instances.values() if others.passes(project, each)]
        counts, ticked = (
            Counter(cell_text(project, each, field) for each in passing),
            wanted.wanted.get(field),
        )
        self._show_values(counts, ticked or frozenset())
        shown, total = sum(map(counts.__getitem__, ticked or counts)), len(project.instances)
        excluded = sum(each.specimen.excluded is not None for each in project.instances.values())
        facts = [f"{shown:,} of " * bool(wanted) + parts.count(total, "specimen")]
        self.summary.setText(", ".join(facts + [f"{excluded:,} excluded"] * bool(excluded)))
        self.chip.say(wanted.text)
        self._show_notes()

    def _show_values(self, counts: Counter[str], ticked: frozenset[str]) -> None:
        values, before = {*counts, *ticked}, [value for value, _ in self.values.counts]
        order = (
            before if values == set(before) else natsorted(values, lambda v: (not v, v), alg=ns.IGNORECASE)
        )
        self.values.counts, self.values.ticked = [(value, counts[value]) for value in order], ticked
        if order is not before:
            self.values.set_count(len(order))
        self.values.repaint_rows()

    def _show_notes(self) -> None:
        """Those on a file stay until the next edit."""
        when, notes = self._file_notes
        notes = list(notes) if when == len(self._document.history.done) else []
        if shared := shared_ids(self._document.project):
            notes.append(f"IDs that several specimens have: {len(shared):,}, such as {min(shared)}.")
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
