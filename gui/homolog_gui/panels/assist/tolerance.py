"""Asks what "right" means."""

from statistics import median

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QWidget

from homolog.learning.folds import evenly
from homolog.project import Project, Tolerance
from homolog.project.measures import length_text
from homolog.project.study import set_tolerance
from homolog.project.tolerance import LEAST_SHARE, MOST_SHARE, SHARE, tolerance_in_force
from homolog_gui.state.document import Document
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice

PURPOSE = (
    "Confidence is the chance that a point is this near to where you would put it. "
    "So this decides which suggestions are doubtful, what Accept all takes, and PCK."
)
_MOST_SAMPLED = 50
_PIXELS = 0.1, 10_000.0


def _usual_length(project: Project) -> float | None:
    """Of an object, in pixels."""
    shown = [each for each in project.instances.values() if len(each.labels) > 1]
    lengths = [float(np.ptp(each.points(), axis=0).max()) for each in evenly(shown, _MOST_SAMPLED)]
    return (median(lengths) or None) if lengths else None


class ToleranceDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("What counts as right")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document, project = document, document.project
        self._scale = next(iter(project.scales.values()), None)
        # One of each unit, in pixels, on a usual object.
        self._pixels: dict[str, float | None] = {SHARE: (n := _usual_length(project)) and n / 100, "px": 1.0}
        for unit in sorted({each.unit for each in project.scales.values()} - {"px"}):
            self._pixels[unit] = median(1 / e.per_pixel for e in project.scales.values() if e.unit == unit)
        amount, self._unit = tolerance_in_force(project)
        titles = {unit: unit or "units" for unit in (*self._pixels, self._unit)}
        self.unit = Choice("Unit", titles | {SHARE: "% of the object's length", "px": "pixels"})
        self.unit.setMinimumContentsLength(20)
        self.unit.set_value(self._unit)
        self.amount, self.example = QDoubleSpinBox(), parts.label(role="muted")
        self.amount.setAccessibleName("Tolerance")
        self.amount.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.amount.setMinimumWidth(90)
        self._show_amount(amount * (100 if self._unit == SHARE else 1))
        self.ok = parts.button("Use this", self._apply, primary=True)
        self.ok.setDefault(True)
        items = (
            parts.row(parts.label("A point is right within", wrap=False), self.amount, self.unit),
            self.example,
            parts.label(PURPOSE),
            parts.row(None, parts.button("Cancel", self.reject), self.ok),
        )
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        self.amount.valueChanged.connect(self._show_example)
        self.unit.currentIndexChanged.connect(self._convert)
        self.amount.selectAll()

    def _show_amount(self, amount: float) -> None:
        pixels = self._pixels.get(self._unit) or 1.0
        is_share = self._unit == SHARE
        low, high = (100 * LEAST_SHARE, 100 * MOST_SHARE) if is_share else (e / pixels for e in _PIXELS)
        self.amount.setDecimals(max(1 - int(np.floor(np.log10(min(low, amount)))), 1))
        self.amount.setRange(min(low, amount), max(high, amount))
        self.amount.setValue(amount)
        self._show_example()

    def _convert(self) -> None:
        """Another unit keeps the length, where that is known."""
        before, self._unit = self._pixels.get(self._unit), self.unit.value()
        after = self._pixels.get(self._unit)
        amount = float(f"{self.amount.value() * (before / after if before and after else 1):.2g}")
        self._show_amount(
            float(np.clip(amount, 100 * LEAST_SHARE, 100 * MOST_SHARE)) if self._unit == SHARE else amount
        )

    def _show_example(self) -> None:
        pixels, percent = self._pixels.get(self._unit), self._pixels[SHARE]
        self.example.setVisible(bool(pixels and percent))
        if pixels and percent:
            pixels *= self.amount.value()
            lengths = dict.fromkeys((length_text(pixels, None), length_text(pixels, self._scale)))
            self.example.setText(
                f"On a typical object here: {', '.join(lengths)}, or {pixels / percent:.2g}% of its length."
            )

    def _apply(self) -> None:
        self.amount.interpretText()
        amount = round(self.amount.value() / (100 if self._unit == SHARE else 1), 12)
        project = set_tolerance(self._document.project, Tolerance(amount, self._unit))
        self._document.apply("Change the tolerance", project)
        self.accept()
