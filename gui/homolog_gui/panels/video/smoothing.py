"""The controls of how tracks are smoothed. Their values are the project's."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QSizePolicy, QSpinBox, QWidget

from homolog.project import Smoothing
from homolog.project.study import WIDEST_WINDOW
from homolog_gui.state.document import Document
from homolog_gui.widgets import parts

LONGEST_GAP = 9999
TIPS = {
    "Cut-off": "A point with less confidence than this is left out",
    "Fill gaps": "A gap of up to so many frames is filled with a straight line, and marked",
    "Smooth over": "An odd number of frames. Wider is calmer, and flattens quick movements.",
}


def set_smoothing(document: Document, **fields: Any) -> None:
    document.apply("Change the smoothing", replace(document.project, **fields), merge="smoothing")


class SmoothingForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.cut_off = QDoubleSpinBox(maximum=1, singleStep=0.05)
        self.gap = QSpinBox(maximum=LONGEST_GAP, suffix=" frames")
        self.width_ = QSpinBox(minimum=1, maximum=WIDEST_WINDOW, singleStep=2, suffix=" frames")
        boxes: list[QSpinBox | QDoubleSpinBox] = [self.cut_off, self.gap, self.width_]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        for column, (title, box) in enumerate(zip(TIPS, boxes, strict=True)):
            box.setSpecialValueText("None")
            box.setAccessibleName(title)
            box.setToolTip(parts.tooltip(TIPS[title]))
            box.setKeyboardTracking(False)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.valueChanged.connect(self._apply)
            grid.addWidget(parts.label(title, "muted", wrap=False), 0, column)
            grid.addWidget(box, 1, column)
            grid.setColumnStretch(column, 4 if column else 3)
        document.project_changed.connect(self._refresh)
        self._refresh()

    def _apply(self) -> None:
        smoothing = Smoothing(self.cut_off.value(), self.gap.value(), self.width_.value() | 1)
        set_smoothing(self._document, smoothing=smoothing)

    def _refresh(self) -> None:
        smoothing = self._document.project.smoothing
        with QSignalBlocker(self.cut_off), QSignalBlocker(self.gap), QSignalBlocker(self.width_):
            if smoothing != Smoothing(self.cut_off.value(), self.gap.value(), self.width_.value()):
                self.cut_off.setValue(smoothing.cut_off)
                self.gap.setValue(smoothing.longest_gap)
                self.width_.setValue(smoothing.window)


class SmoothingSwitch(QCheckBox):
    def __init__(self, document: Document) -> None:
        super().__init__("Export smoothed tracks")
        self._document = document
        self.setToolTip(parts.tooltip("Labels never move, and the project keeps the raw predictions"))
        self.clicked.connect(self._apply)
        document.project_changed.connect(self._refresh)
        self._refresh()

    def _apply(self) -> None:
        set_smoothing(self._document, smooths_exports=self.isChecked())

    def _refresh(self) -> None:
        self.setChecked(self._document.project.smooths_exports)
