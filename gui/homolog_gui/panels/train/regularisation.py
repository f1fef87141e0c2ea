"""Setting λ by hand."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from homolog_gui.widgets.parts import label, row

TICKS_PER_DECADE, LEAST_POWER, MOST_POWER = 4, -6, 2


class LambdaField(QWidget):
    """A slider over the powers of ten. A value from elsewhere is kept exactly until the slider moves."""

    def __init__(self) -> None:
        super().__init__()
        self._value = 0.01
        self.slider, self._text = QSlider(Qt.Orientation.Horizontal), label(wrap=False)
        self.slider.setAccessibleName("λ")
        self.slider.setRange(TICKS_PER_DECADE * LEAST_POWER, TICKS_PER_DECADE * MOST_POWER)
        self.slider.setPageStep(TICKS_PER_DECADE)
        self._text.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00056 "))
        self.setLayout(row(self.slider, self._text))
        self.slider.valueChanged.connect(self._on_slid)
        self.set_value(self._value)

    def value(self) -> float:
        return self._value

    def set_value(self, value: float) -> None:
        self._value = value
        self._text.setText(f"{value:.2g}")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(TICKS_PER_DECADE * math.log10(value)))

    def _on_slid(self, tick: int) -> None:
        self.set_value(float(f"{10 ** (tick / TICKS_PER_DECADE):.2g}"))
