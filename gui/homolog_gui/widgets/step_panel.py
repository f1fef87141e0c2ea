"""What a step's side panel offers to the window around it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QWidget


class StepPanel(QWidget):
    layout_changed = Signal()  # `centre` or `bottom`

    def __init__(self) -> None:
        super().__init__()
        self.centre: QWidget | None = None  # takes the canvas's place
        self.bottom: QWidget | None = None  # goes under the canvas
        self.sections: QBoxLayout | None = None  # room for other packages' sections

    def offer(self, *, centre: QWidget | None = None, bottom: QWidget | None = None) -> None:
        if (centre, bottom) != (self.centre, self.bottom):
            self.centre, self.bottom = centre, bottom
            self.layout_changed.emit()
