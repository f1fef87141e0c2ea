"""The controls for assistance, under the list of landmarks."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QSpinBox, QWidget

from homolog.project.suggestions import open_suggestions
from homolog_gui.panels.assist.actions import Actions
from homolog_gui.panels.assist.checker import Checker
from homolog_gui.panels.assist.loss_map import LossMap
from homolog_gui.panels.assist.partner import Partner
from homolog_gui.panels.assist.questions import QuestionQueue
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

PARTNER_KEY, AUTOMATIC_KEY = "assist/partner", "assist/automatic"


class AssistPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._document = workspace, workspace.document
        self._queue = queue = QuestionQueue(workspace, self)
        self._does, self.checker = Actions(workspace, queue), Checker(workspace)
        self._partner, self._loss_map = Partner(workspace, queue), LossMap(workspace, queue)
        self._line = ""
        self._commands: list[QAction] = []
        self._build_controls()
        self._build_options()
        self._arrange()
        queue.said.connect(self._say)
        document = self._document
        for signal in (
            self._does.batch.changed,
            self._does.retrainer.changed,
            document.project_changed,
            document.step_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _command(self, text: str, slot: Callable[[], object], *keys: str, checkable: bool = False) -> QAction:
        self._commands.append(self._workspace.commands.add("Model", text, slot, *keys, checkable=checkable))
        return self._commands[-1]

    def _button(
        self, text: str, command: str, slot: Callable[[], object], *keys: str, primary: bool = False
    ) -> QPushButton:
        """A button and its entry in the menu. Afterwards the keys go to the canvas again."""
        action = self._command(command, slot, *keys)
        button = parts.button(text, action.trigger, primary=primary, tip=action.toolTip())
        button.clicked.connect(self._focus_canvas)
        return button

    def _focus_canvas(self) -> None:
        self._workspace.canvas.setFocus()

    def _build_controls(self) -> None:
        does = self._does
        self._workspace.commands.separate("Model")
        self.suggest = self._button("Suggest", "Suggest keypoints here", does.suggest, "G", primary=True)
        self.suggest_all = self._button(
            "Suggest all", "Suggest keypoints on all unlabelled images", does.suggest_all, "Shift+G"
        )
        self.region = self._button("In a region", "Suggest keypoints in a region", does.toggle_region, "R")
        self.accept = self._button(
            "Accept", "Accept the suggestions on screen", does.accept_shown, "Shift+Return", "Shift+Enter"
        )
        self.accept_above = self._button(
            "Accept all ≥", "Accept all confident suggestions, on every image", self._accept_above
        )
        self.confidence = QSpinBox(minimum=0, maximum=100, singleStep=5, value=80, suffix="%")
        self.confidence.setAccessibleName("Least confidence")
        self.confidence.setToolTip("The least confidence that “Accept all” takes")
        self.next_image = self._button(
            "Next to label",
            "Next image to label: the one that teaches most",
            does.batch.go_to_most_useful,
            "Shift+U",
        )
        self.check = self._button("Check my labels", "Check my labels", self.checker.start)
        self.retrain = parts.button(
            "Retrain", does.retrainer.train, tip="Train on the labels as they are now"
        )
        self.retrain.clicked.connect(self._focus_canvas)
        self.status = parts.label("", "muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setFixedHeight(2 * self.status.fontMetrics().lineSpacing() + 2)

    def _build_options(self) -> None:
        settings, first = self._workspace.settings, len(self._commands)
        self.partner = self._command("Suggest each click's partner", self._on_partner_toggled, checkable=True)
        self.automatic = self._command(
            "Retrain and suggest as I label", self._on_automatic_toggled, checkable=True
        )
        self.loss_map = self._command(Command.LOSS_MAP, self._on_loss_map_toggled, "M", checkable=True)
        self.discard = self._command("Discard the suggestions on screen", self._does.discard)
        self.discard_all = self._command(
            "Discard all suggestions", partial(self._does.discard, everywhere=True)
        )
        menu = QMenu(self)
        menu.addActions(self._commands[first:])
        menu.insertSeparator(self.discard)
        self.options = parts.tool_button("dots-horizontal", "Automatic retraining, the loss map and more")
        self.options.setMenu(menu)
        self.options.setPopupMode(self.options.ToolButtonPopupMode.InstantPopup)
        self.partner.setChecked(bool(settings.value(PARTNER_KEY, True, bool)))
        self.automatic.setChecked(bool(settings.value(AUTOMATIC_KEY, False, bool)))
        self._on_partner_toggled()
        self._on_automatic_toggled()

    def _arrange(self) -> None:
        status = parts.row(self.status, self.retrain)
        status.setStretch(0, 1)
        rows = (
            parts.row(self.suggest, self.suggest_all, self.region),
            parts.row(self.accept, self.accept_above, self.confidence),
            parts.row(self.next_image, self.check, self.options),
        )
        self.setLayout(parts.column(parts.label("Assistance", "heading"), *rows, status, spacing=6))

    def _accept_above(self) -> None:
        self._does.accept_above(self.confidence.value() / 100)

    def _on_partner_toggled(self) -> None:
        self._workspace.settings.setValue(PARTNER_KEY, self.partner.isChecked())
        self._partner.set_enabled(self.partner.isChecked())

    def _on_automatic_toggled(self) -> None:
        self._workspace.settings.setValue(AUTOMATIC_KEY, self.automatic.isChecked())
        self._does.set_automatic(self.automatic.isChecked())

    def _on_loss_map_toggled(self) -> None:
        self._say("")
        self._loss_map.set_shown(self.loss_map.isChecked())

    def _say(self, line: str) -> None:
        self._line = line
        self._refresh()

    def _refresh(self) -> None:
        document, does = self._document, self._does
        labelling = document.step == "Label" and bool(document.view)
        for action in self._commands:
            action.setEnabled(labelling)
        self.loss_map.setEnabled(labelling and (self._queue.placer is not None or self.loss_map.isChecked()))
        if document.step != "Label":
            return
        instances = document.project.instances
        no_images = None if document.view else "Add images in the Pairs step."
        here = any(open_suggestions(instances[key]) for key in document.view)
        anywhere = here or any(map(attrgetter("suggestions"), instances.values()))
        no_model = does.why_not_suggest(everywhere=True)
        for button, reason in (
            (self.suggest, does.why_not_suggest()),
            (self.suggest_all, no_model),
            (self.region, no_model),
            (self.accept, None if here else "There are no suggestions on screen."),
            (self.accept_above, None if anywhere else "There are no suggestions yet."),
            (self.next_image, no_images),
            (self.check, no_images),
        ):
            parts.disable_because(button, reason)
        self.suggest_all.setText("Stop" if does.batch.is_running else "Suggest all")
        self.region.setText("No region" if self._queue.regions else "In a region")
        text, warns = self._status()
        self.status.setText(text)
        self.status.setToolTip(parts.tooltip(text))
        parts.set_role(self.status, "warning" if warns else "muted")
        retrainer = does.retrainer
        behind = self._queue.placer is not None and (retrainer.is_behind or warns)
        self.retrain.setVisible(behind and not retrainer.is_training and (warns or not self._line))

    def _status(self) -> tuple[str, bool]:
        """The line under the buttons, and whether it is a warning."""
        batch, retrainer = self._does.batch, self._does.retrainer
        if batch.is_running:
            return f"Suggested {batch.done:,} of {batch.total:,}. You can go on working.", False
        if retrainer.is_training:
            return "Learning from your labels. You can go on working.", False
        # A run on the present labels can lack only names that no image has, which retraining cannot mend.
        if (retrainer.is_behind or self._document.run is None) and (unknown := retrainer.unknown_names()):
            more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
            return f"The model does not know “{unknown[0]}”{more}.", True
        if self._line:
            return self._line, False
        if self._queue.placer is not None:
            return (
                "Labels have changed since training." if retrainer.is_behind else "The model is up to date.",
                False,
            )
        if retrainer.has_examples():
            return "Suggest learns from your labels, then places the keypoints.", False
        if not self._document.project.names and len(self._document.view) == 2:
            return "Click a point, and its partner is suggested.", False
        return "Label about five images, and Homolog suggests the rest.", False
