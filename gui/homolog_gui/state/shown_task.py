"""Whether Train and Inspect show placing or matching."""

from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from homolog_gui.state.document import Document
from homolog_gui.state.navigation import Navigator
from homolog_gui.state.training.trainer import Trainer
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.parts import tooltip

if TYPE_CHECKING:
    from homolog.model import Model

Task = Literal["placing", "matching"]
TIPS: dict[Task, str] = {
    "placing": "Finding the named landmarks on a bare image",
    "matching": "Linking the points of one image to those of another",
}


class ShownTask(QObject):
    """It follows the project's workflow until the user switches, and puts one image or a pair on screen."""

    changed = Signal()
    step_model_changed = Signal()

    def __init__(self, document: Document, navigator: Navigator, trainer: Trainer) -> None:
        super().__init__(document)
        self._document, self._navigator = document, navigator
        self._trainer = trainer
        self.task: Task = self._leading()
        self.step_model: Model | None = (
            None  # an earlier step's, whose links Train shows for the active one's
        )
        self._took_pair_apart = False
        self._document.opened.connect(self._follow)
        self._document.workflow_changed.connect(self._follow)
        self._document.step_changed.connect(self._on_step_changed)

    @property
    def has_choice(self) -> bool:
        """Pairs of tie points have no landmarks to place."""
        names = self._document.project.names
        return bool(names or self._trainer.placer or "placing" in (self.task, self._leading()))

    def set_task(self, task: Task) -> None:
        if task != self.task:
            self.task = task
            self._suit_view()
            self.changed.emit()

    def show_step_model(self, model: "Model | None") -> None:
        if model is not self.step_model:
            self.step_model = model
            self.step_model_changed.emit()

    def _leading(self) -> Task:
        return "matching" if self._document.workflow == "pairs" else "placing"

    def _follow(self) -> None:
        self.task, self._took_pair_apart = self._leading(), False
        self.changed.emit()

    def _on_step_changed(self) -> None:
        if self._document.step in ("Train", "Inspect"):
            self._suit_view()
        elif self._took_pair_apart:
            self._took_pair_apart = False
            if len(self._document.view) == 1 and self._document.project.pairs:
                self._navigator.switch_sides()

    def _suit_view(self) -> None:
        document = self._document
        if self.task == "placing" and len(document.view) == 2:
            self._took_pair_apart = document.workflow == "pairs"
            self._navigator.switch_sides()
        elif self.task == "matching" and len(document.view) == 1:
            labelled = sum(bool(each.labels) for each in document.project.instances.values())
            if document.project.pairs or labelled > 1:
                self._navigator.switch_sides()


class TaskSwitch(Segments):
    def __init__(self, shown: ShownTask, document: Document, trainer: Trainer) -> None:
        super().__init__([task.capitalize() for task in TIPS])
        self._shown = shown
        for button, tip in zip(self.buttons, TIPS.values(), strict=True):
            button.setToolTip(tooltip(tip))
        self.chosen.connect(self._on_chosen)
        for signal in (shown.changed, document.project_changed, trainer.placer_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        """Call it once the switch has a parent, or it would show as a window of its own."""
        self.set_current(list(TIPS).index(self._shown.task))
        self.setVisible(self._shown.has_choice)

    def _on_chosen(self, index: int) -> None:
        self._shown.set_task(list(TIPS)[index])
