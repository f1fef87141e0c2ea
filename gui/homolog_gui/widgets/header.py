"""The bar of steps across the top, and rows of exclusive buttons in general."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QButtonGroup, QFrame, QLabel, QMenu, QPushButton, QWidget

from homolog_gui.widgets import parts, theme

STEP_TIPS = {
    "Images": "Add, find and remove images",
    "Pairs": "Add images and choose which to compare",
    "Label": "Place keypoints, or accept the model's",
    "Review": "Check one landmark on all specimens at a glance",
    "Train": "Choose a learner and a loss, and watch it learn",
    "Inspect": "See where the model is right and wrong",
    "Export": "Take out the labels, the model and pictures",
}
WORKFLOWS = {
    "specimens": ("Specimens", "view-grid-outline", "the same landmarks on many images"),
    "video": ("Video", "filmstrip", "animals followed through the frames"),
    "pairs": (
        "Image pairs",
        "arrow-split-vertical",
        "points matched between two images, or a series aligned",
    ),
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


class HeaderBar(QFrame):
    workflow_chosen = Signal(str)

    def __init__(self, *tools: QWidget) -> None:
        super().__init__()
        self.setObjectName("header")
        self.title = parts.ElidedLabel("", "heading")
        self.steps = Segments([""] * len(STEP_TIPS), "step")
        self.switch = parts.button("", tip="The kind of work that the window is arranged for")
        self.switch.setProperty("role", "switch")
        self.switch.setMenu(menu := QMenu(self.switch))
        self.workflows = {
            workflow: menu.addAction(
                theme.icon(icon), f"{title}: {purpose}", partial(self.workflow_chosen.emit, workflow)
            )
            for workflow, (title, icon, purpose) in WORKFLOWS.items()
        }
        self.train = parts.button(
            "Train", icon="play", primary=True, tip=parts.native_keys("Train a model on the labels (Ctrl+T)")
        )
        left = parts.row(logo(24), self.title, self.switch, spacing=9)
        left.setStretch(1, 1)
        row = parts.row(left, self.steps, parts.row(None, *tools, self.train, spacing=4), spacing=14)
        row.setStretch(0, 3)
        row.setStretch(2, 2)
        row.setContentsMargins(14, 5, 12, 7)
        self.setLayout(row)

    def show_steps(self, workflow: str, steps: Sequence[str], current: str) -> None:
        title, icon, _ = WORKFLOWS[workflow]
        self.switch.setText(f" {title}")
        self.switch.setIcon(theme.icon(icon, "muted"))
        for number, (button, step) in enumerate(zip_longest(self.steps.buttons, steps), 1):
            button.setVisible(step is not None)
            button.setText(f"{number}  {step}" if step else "")
            button.setToolTip(STEP_TIPS.get(step, ""))
        self.steps.set_current(steps.index(current))
        # The Train step has the button itself, and placing trains as it goes.
        self.train.setVisible(workflow == "pairs" and current != "Train")
