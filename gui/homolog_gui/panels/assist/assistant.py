"""The commands of assistance, in the Model menu. The Label and Review steps have buttons for them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from homolog_gui.panels.assist.actions import Actions
from homolog_gui.panels.assist.checker import Checker
from homolog_gui.panels.assist.loss_map import LossMap
from homolog_gui.panels.assist.partner import Partner
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.panels.assist.tolerance import ToleranceDialog
from homolog_gui.state.history import Change
from homolog_gui.state.workflow import StepName
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.commands import Command

PARTNER_KEY = "assist/partner"
CONFIDENCES = (0.95, 0.9, 0.8, 0.5)
LABEL: tuple[StepName, ...] = ("Label",)
REVIEW: tuple[StepName, ...] = ("Label", "Review")


class Assistant(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document, self._settings = workspace, workspace.document, workspace.settings
        self._trainer = workspace.trainer
        self.queue = QuestionQueue(workspace, self)
        self.does, self.checker = Actions(workspace, self.queue), Checker(workspace)
        self._partner, self._loss_map = Partner(workspace, self.queue), LossMap(workspace, self.queue)
        self._steps: dict[QAction, tuple[StepName, ...]] = {}
        self._add_commands()
        self._add_options()
        document = self._document
        for signal in (
            document.step_changed,
            document.view_changed,
            self._trainer.placer_changed,
            workspace.progress.changed,
        ):
            signal.connect(self._refresh)
        document.project_changed.connect(self._on_project_changed)
        self.several.setChecked(self.queue.seeks_several)
        document.workflow_changed.connect(self._recall_automatic)
        self._recall_automatic()
        self._refresh()

    @property
    def commands(self) -> list[QAction]:
        return list(self._steps)

    def _add(
        self,
        text: str,
        slot: Callable[[], object],
        *keys: str,
        steps: tuple[StepName, ...] = LABEL,
        icon: str | None = None,
        checkable: bool = False,
    ) -> QAction:
        action = self._workspace.commands.add("Model", text, slot, *keys, icon=icon, checkable=checkable)
        self._steps[action] = steps
        return action

    def _add_commands(self) -> None:
        add, does = self._add, self.does
        self.suggest = add("Suggest keypoints here", does.suggest, "G")
        self.suggest_all = add(Command.SUGGEST_ALL, does.suggest_all, "Shift+G", steps=REVIEW)
        self.region = add("Suggest keypoints in a region", does.toggle_region, "R", icon="selection-drag")
        self.relearn = add(Command.RELEARN, does.relearn, steps=REVIEW)
        self.next_image = add("Go to the image that teaches most", does.batch.go_to_most_useful, "Shift+U")
        self.accept = add(
            "Accept the suggestions on screen", does.accept_shown, "Shift+Return", "Shift+Enter"
        )
        self.accept_above = QMenu("Accept all suggestions that are", self._workspace.window)
        for least in CONFIDENCES:
            self.accept_above.addAction(f"{least:.0%} sure or more", partial(does.accept_above, least))
        self._steps[self._workspace.commands.menus["Model"].addMenu(self.accept_above)] = REVIEW
        self.tolerance = add(Command.TOLERANCE, self._ask_tolerance, steps=(*REVIEW, "Train", "Inspect"))
        self.discard = add("Discard the suggestions on screen", does.discard)
        self.discard_all = add(
            "Discard all suggestions", partial(does.discard, everywhere=True), steps=REVIEW
        )
        self.check = add(Command.CHECK_LABELS, self._check, steps=REVIEW, icon="text-search")

    def _add_options(self) -> None:
        add = partial(self._add, checkable=True)
        self.loss_map = add(
            Command.LOSS_MAP, self._apply_loss_map, "M", steps=("Label", "Inspect"), icon="blur"
        )
        self.automatic = add("Retrain and suggest as I label", self._apply_automatic)
        self.several = add("Look for several objects in an image", self._apply_several, steps=REVIEW)
        self.partner = add("Suggest each click's partner", self._apply_partner)
        self.partner.setChecked(bool(self._settings.value(PARTNER_KEY, True, bool)))
        self._apply_partner()

    def _ask_tolerance(self) -> None:
        ToleranceDialog(self._document, self._workspace.window).open()

    def _check(self) -> None:
        self._document.go_to_step("Label")
        self.checker.start()

    def _apply_several(self) -> None:
        self.queue.several = self.several.isChecked()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed:
            self.several.setChecked(self.queue.seeks_several)

    def _apply_partner(self) -> None:
        self._settings.setValue(PARTNER_KEY, self.partner.isChecked())
        self._partner.set_enabled(self.partner.isChecked())

    @property
    def _automatic_key(self) -> str:
        return "assist/automatic" if self._document.workflow == "pairs" else "assist/automatic_placing"

    def _recall_automatic(self) -> None:
        self.automatic.setChecked(
            bool(self._settings.value(self._automatic_key, self._document.workflow != "pairs", bool))
        )
        self.does.set_automatic(self.automatic.isChecked())

    def _apply_automatic(self) -> None:
        self._settings.setValue(self._automatic_key, self.automatic.isChecked())
        self.does.set_automatic(self.automatic.isChecked())

    def _apply_loss_map(self) -> None:
        self.queue.said.emit("")
        self._loss_map.set_shown(self.loss_map.isChecked())

    def _refresh(self) -> None:
        document = self._document
        waiting = self._workspace.progress.states["to check"] > 0
        possible = {
            self.loss_map: self._trainer.placer is not None or self.loss_map.isChecked(),
            self.partner: len(document.view) == 2,
            **dict.fromkeys((self.accept_above.menuAction(), self.discard, self.discard_all), waiting),
        }
        for action, steps in self._steps.items():
            action.setEnabled(document.step in steps and bool(document.view) and possible.get(action, True))
