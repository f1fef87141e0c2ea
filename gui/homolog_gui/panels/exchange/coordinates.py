"""The controls that say what a table's numbers are: its columns, its unit and the direction of y."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from homolog.formats.common.options import Columns, MissingOption, Options
from homolog.formats.reading import Reading
from homolog.project.measures import METRES
from homolog_gui.panels.exchange.fields import Answers, number_in
from homolog_gui.widgets import parts

ROLES = {
    "image": "Image",
    "keypoint": "Keypoint",
    "x": "x",
    "y": "y",
    "instance": "Instance",
    "frame": "Frame",
}
WITHOUT = {"image": "Named like the file", "keypoint": "Numbered in order", "x": "Choose…", "y": "Choose…"}
PIXELS = "pixels"


class Coordinates(QWidget):
    """Each control appears once it could matter, and stays, so that a choice can be taken back."""

    changed = Signal()

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._is_assigned = False
        self.y_up = QCheckBox("y counts up from the bottom")
        self.y_up.setToolTip("As in TPS files, and in tables that were made from them.")
        self.ignore_orientation = QCheckBox("The tool ignored the photos' rotation")
        self.ignore_orientation.setToolTip(
            "Cameras store a photo sideways, with a tag that says how to turn it."
        )
        self.unit = _choice({"As detected": None, PIXELS: PIXELS} | {unit: unit for unit in METRES})
        self.pixel_size = answers.number_field("[0-9]{0,7}[.,]?[0-9]*", "length of one pixel")
        self.scale_unit = _choice({"Not known": None} | {unit: unit for unit in METRES})
        self.assign = QCheckBox("Choose the columns")
        self.columns = {role: _choice({}) for role in ROLES}
        self._size_title = parts.label(wrap=False)
        self._lay_out()
        for switch in (self.y_up, self.ignore_orientation):
            switch.toggled.connect(self.changed)
        self.unit.currentIndexChanged.connect(self._choose_unit)
        self.scale_unit.currentIndexChanged.connect(self.changed)
        self.assign.toggled.connect(self._show_columns)
        for choice in self.columns.values():
            choice.activated.connect(self._choose_column)

    def _lay_out(self) -> None:
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setHorizontalSpacing(10)
        self._form.addRow(self.y_up)
        self._form.addRow(self.ignore_orientation)
        self._form.addRow("Coordinates in", self.unit)
        self._form.addRow(self._size_title, self.pixel_size)
        self._form.addRow("Unit of the scale", self.scale_unit)
        self._form.addRow(self.assign)
        for role, choice in self.columns.items():
            self._form.addRow(ROLES[role], choice)
        for row in range(self._form.rowCount()):
            self._form.setRowVisible(row, False)
        self.hide()

    def offer(self, reading: Reading) -> None:
        if reading.convention is None:
            return
        if reading.convention.y == "unsaid":
            self._reveal(self.y_up)
        if reading.convention.units != PIXELS:
            self._reveal(self.unit)
        if "ignore_orientation" in reading.assumed:
            self._reveal(self.ignore_orientation)
        if any(not scale.unit for scale in reading.project.scales.values()):
            self._reveal(self.scale_unit)
        if reading.columns:
            self._offer_columns(reading.columns, "columns" in reading.assumed)

    def ask(self, question: MissingOption) -> None:
        if question.columns:
            self._offer_columns(question.columns, True)
        if question.unit:
            self._reveal(self.unit)
            self.unit.setCurrentText(question.unit)

    def completed(self, options: Options) -> Options:
        unit, size = self.unit.currentData(), number_in(self.pixel_size)
        options = replace(
            options,
            y_up=self.y_up.isChecked(),
            ignore_orientation=self.ignore_orientation.isChecked(),
            unit=self.scale_unit.currentData(),
            columns={role: each.currentIndex() for role, each in self.columns.items() if self._is_assigned},
        )
        if unit == PIXELS:
            return replace(options, pixel_size=1)
        return replace(options, pixel_size=size, unit=unit) if unit and size else options

    @property
    def lacks_pixel_size(self) -> bool:
        return self.unit.currentData() in METRES and not number_in(self.pixel_size)

    def _reveal(self, field: QWidget) -> None:
        self._form.setRowVisible(field, True)
        self.show()

    def _choose_unit(self) -> None:
        self._size_title.setText(f"{self.unit.currentText()} per pixel")
        self._form.setRowVisible(self.pixel_size, self.unit.currentData() in METRES)
        self.changed.emit()

    def _offer_columns(self, columns: Columns, is_doubtful: bool) -> None:
        self._reveal(self.assign)
        for role, choice in self.columns.items() if not self._is_assigned else ():
            choice.clear()
            choice.addItems([WITHOUT.get(role, "None"), *columns.titles])
            choice.setCurrentIndex(columns.roles.get(role, -1) + 1)
        if is_doubtful:
            self.assign.setChecked(True)

    def _show_columns(self, is_on: bool) -> None:
        for choice in self.columns.values():
            self._form.setRowVisible(choice, is_on)
        if self._is_assigned and not is_on:
            self._is_assigned = False
            self.changed.emit()

    def _choose_column(self) -> None:
        self._is_assigned = True
        self.changed.emit()


def _choice(items: dict[str, str | None]) -> QComboBox:
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for text, value in items.items():
        box.addItem(text, value)
    return box
