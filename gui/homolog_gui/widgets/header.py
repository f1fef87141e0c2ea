"""The bar of steps across the top, and rows of exclusive buttons in general."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QPushButton, QWidget

from homolog_gui.widgets import parts, theme

STEP_TIPS = {
    "Pairs": "Add images and choose which to compare",
    "Label": "Place keypoints, or accept the model's",
    "Train": "Choose a learner and a loss, and watch it learn",
    "Inspect": "See where the model is right and wrong",
    "Export": "Take out the model, the labels and pictures",
}


def logo(side: int) -> QLabel:
    label = QLabel()
    label.setPixmap(QIcon(str(theme.assets() / "icons" / "homolog.svg")).pixmap(side, side))
    return label


class Segments(QWidget):
    """A row of buttons of which one is down."""

    chosen = Signal(int)

    def __init__(self, texts: Sequence[str], role: str = "segment") -> None:
        super().__init__()
        self.buttons = [QPushButton(text) for text in texts]
        group = QButtonGroup(self)
        for index, button in enumerate(self.buttons):
            button.setCheckable(True)
            button.setProperty("role", role)
            group.addButton(button, index)
        group.idClicked.connect(self.chosen)
        self.setLayout(parts.row(*self.buttons, spacing=3))
        self.set_current(0)

    def set_current(self, index: int) -> None:
        self.buttons[index].setChecked(True)


class Header(QFrame):
    def __init__(self, *tools: QWidget) -> None:
        super().__init__()
        self.setObjectName("header")
        self.title = parts.ElidedLabel("", "heading")
        self.steps = Segments([f"{number}  {name}" for number, name in enumerate(STEP_TIPS, 1)], "step")
        for button, tip in zip(self.steps.buttons, STEP_TIPS.values(), strict=True):
            button.setToolTip(tip)
        self.train = parts.button(
            "Train", icon="play", primary=True, tip="Train a model on the labels (Ctrl+T)"
        )
        left = parts.row(logo(24), self.title, spacing=9)
        left.setStretch(1, 1)
        row = parts.row(left, self.steps, parts.row(None, *tools, self.train, spacing=4))
        row.setStretch(0, 1)
        row.setStretch(2, 1)
        row.setContentsMargins(14, 5, 12, 7)
        self.setLayout(row)
