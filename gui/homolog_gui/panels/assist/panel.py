"""Assistance in the Label step: one next action, with the rest in a menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu

from homolog_gui.panels.assist.advice import Advice, Offer, advise
from homolog_gui.panels.assist.assistant import Assistant
from homolog_gui.panels.assist.improving import ImprovingRow
from homolog_gui.state.last_batch import LastBatchLabel
from homolog_gui.state.training.consent import with_consent_to_retrain
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.steady import Steady


class AssistPanel(QFrame):
    def __init__(self, workspace: Workspace, assistant: Assistant) -> None:
        super().__init__()
        self.setProperty("role", "callout")
        self._workspace, self._document = workspace, workspace.document
        self.assistant = assistant
        self._line = ""  # about what was just done; it stands in for the advice
        self._offers: list[Offer | None] = [None, None]
        self._steady = Steady(self)
        self.first = parts.button("", partial(self._take, 0), primary=True)
        self.second = parts.button("", partial(self._take, 1))
        parts.set_role(self.second, "link")
        self.status = parts.label("", "muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setFixedHeight(2 * self.status.fontMetrics().lineSpacing() + 2)
        self.options = parts.tool_button("dots-horizontal", "All that assistance can do")
        self.options.setMenu(QMenu(self))
        self.options.menu().addActions(assistant.commands)
        for action in (assistant.accept, assistant.check, assistant.loss_map):
            self.options.menu().insertSeparator(action)
        self.options.setPopupMode(self.options.ToolButtonPopupMode.InstantPopup)
        heading = parts.label("Assistance", "heading", wrap=False)
        top = parts.row(heading, None, parts.action_button(assistant.loss_map), self.options, spacing=2)
        self.improving = ImprovingRow(workspace)
        self.fared = LastBatchLabel(workspace.progress.last_batch)
        self._faring = parts.holder(parts.column(self.fared))
        # What comes and goes is at the top, so that it moves no button.
        rows = (top, self.improving, self._faring, self.status, self.first, self.second)
        self.setLayout(parts.column(*rows, margin=9, spacing=4))
        assistant.queue.said.connect(self._say)
        document, does = self._document, assistant.does
        for signal in (
            *(does.batch.changed, does.renewer.changed, self._steady.released),
            *(workspace.trainer.changed, workspace.download_offer.changed),
            *(document.project_changed, document.view_changed, document.step_changed),
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _take(self, which: int) -> None:
        """Afterwards the keys go to the canvas again."""
        self._workspace.canvas.setFocus()
        if offer := self._offers[which]:
            offer.act()

    def _say(self, line: str) -> None:
        self._line = line
        self._refresh()

    def _refresh(self) -> None:
        if self._document.step != "Label":
            return
        # A small screen has no room for both.
        self._faring.setVisible(self.improving.isHidden() and bool(self.fared.text()))
        warning = self._warning()
        is_waiting = self.assistant.does.batch.is_running or self.assistant.does.renewer.awaited is not None
        advice = warning or advise(self._workspace, self.assistant)
        line = advice.line if warning or is_waiting else self._line or advice.line
        self.status.setText(line)
        self.status.setToolTip(parts.tooltip(line))
        parts.set_role(self.status, "warning" if warning else "muted")
        self._show_offers(self._arranged([advice.first, advice.second]))

    def _arranged(self, offers: list[Offer | None]) -> list[Offer | None]:
        """The button under the pointer keeps its offer, and the other takes the best of the rest."""
        for slot, (button, shown) in enumerate(zip((self.first, self.second), self._offers, strict=True)):
            if shown and self._steady.pins(button):
                same = next((each for each in offers if each and each.meaning == shown.meaning), None)
                other = next((each for each in offers if each and each is not same), None)
                return [other, same] if slot else [same, other]
        return offers

    def _show_offers(self, offers: list[Offer | None]) -> None:
        for slot, (button, offer) in enumerate(zip((self.first, self.second), offers, strict=True)):
            if not self._steady.allows(button, offer and offer.meaning):
                continue
            self._offers[slot] = offer
            button.setVisible(offer is not None)
            if offer:
                button.setText(offer.text)
                button.setToolTip(parts.native_keys(offer.keys))
        for button in (self.first, self.second):  # neither moves when the other comes or goes
            policy = button.sizePolicy()
            policy.setRetainSizeWhenHidden(any(self._offers))
            button.setSizePolicy(policy)

    def _warning(self) -> Advice | None:
        trainer = self._workspace.trainer
        # What a run on the present labels has not learned, another will not.
        mendable = (trainer.is_behind or trainer.run is None) and not trainer.is_learning
        if not (
            mendable and (unknown := [*filter(self._workspace.progress.labels.get, trainer.unknown_names())])
        ):
            return None
        more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        return Advice(
            f"The model does not know “{unknown[0]}”{more}.",
            Offer("Retrain", partial(with_consent_to_retrain, self._workspace, trainer.train_quickly)),
        )
