"""The project's distances and angles, with their values on this specimen."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from homolog.errors import InputError
from homolog.project import Measure, measures
from homolog_gui.state.document import Document
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.table import Column, SortableTable, TableRow


class MeasureDialog(QDialog):
    def __init__(self, document: Document, titles: tuple[str, ...], parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.setWindowTitle("Add a distance" if len(titles) == 2 else "Add an angle")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(340)
        names, form = {name: name for name in document.project.names}, QFormLayout()
        self.landmarks = [Choice(title, names) for title in titles]
        for index, (title, choice) in enumerate(zip(titles, self.landmarks, strict=True)):
            choice.setCurrentIndex(index)
            form.addRow(title, choice)
        self.name = QLineEdit(placeholderText="After its landmarks")
        form.addRow("Name", self.name)
        self.problem = parts.label("", "warning")
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(parts.column(form, self.problem, buttons, margin=16))

    def accept(self) -> None:
        try:
            chosen = [choice.value() for choice in self.landmarks]
            project = measures.add_measure(self._document.project, self.name.text(), chosen)
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self._document.apply("Add a measurement", project)
            super().accept()


class Measurements(QWidget):
    chosen = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._name: str | None = None
        self.table = SortableTable("Measurements", [Column("Measurement"), Column("Here", 92, "{:s}")])
        self.table.setMinimumHeight(80)
        self.table.chosen.connect(self._choose)
        self.distance = parts.button("Distance", partial(self._add, "From", "To"), icon="plus")
        self.angle = parts.button("Angle", partial(self._add, "From", "Corner", "To"), icon="plus")
        self.remove = parts.tool_button("delete-outline", "Delete this measurement", self._remove)
        tip = "A table of every distance, angle and curve's length, for all specimens"
        self.export = parts.button("Export measurements…", self._export, icon="table-arrow-right", tip=tip)
        buttons = parts.row(self.distance, self.angle, None, self.remove, spacing=4)
        self.setLayout(parts.column(self.table, buttons, self.export))

    @property
    def measure(self) -> Measure | None:
        return next((each for each in self._document.project.measures if each.name == self._name), None)

    def refresh(self) -> None:
        project, instance = self._document.project, self._document.instance
        scale = project.scale(instance.image) if instance else None
        rows = [
            TableRow(
                each.name, (each.name, measures.measure_text(each, instance, scale) if instance else None)
            )
            for each in project.measures
        ]
        self.table.set_rows(rows, "Distances and angles between landmarks appear here.")
        self.table.select(self._name, scroll=False)
        parts.disable_because(self.distance, None if project.names[1:] else "Add two landmarks first.")
        parts.disable_because(self.angle, None if project.names[2:] else "Add three landmarks first.")
        parts.disable_because(self.remove, None if self.measure else "Choose a measurement first.")
        nothing = not (project.measures or project.curves)
        parts.disable_because(self.export, "Add a distance, an angle or a curve first." if nothing else None)

    def _choose(self, name: str) -> None:
        self._name = name
        self.remove.setEnabled(True)
        self.chosen.emit()

    def _add(self, *titles: str) -> None:
        dialog = MeasureDialog(self._document, titles, self._workspace.window)
        dialog.accepted.connect(self._choose_newest)
        dialog.open()

    def _choose_newest(self) -> None:
        self._choose(self._document.project.measures[-1].name)
        self.refresh()

    def _remove(self) -> None:
        if measure := self.measure:
            self._document.apply(
                "Delete a measurement", measures.remove_measure(self._document.project, measure.name)
            )

    def _export(self) -> None:
        from homolog.reports.shapes import write_measurements

        if path := self._workspace.ask_save_path(
            "Export measurements", "measurements.csv", "CSV table (*.csv)"
        ):
            write = partial(write_measurements, path, self._document.project)
            done = partial(self._announce, path.name)
            self._workspace.jobs.call(f"Writing {path.name}", write, lasting=True, on_finished=done)

    def _announce(self, name: str, notes: tuple[str, ...]) -> None:
        (self._document.report if notes else self._document.notify)(" ".join([f"Saved {name}.", *notes]))
