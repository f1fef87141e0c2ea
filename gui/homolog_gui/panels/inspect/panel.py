"""The Inspect step's side panel."""

from functools import partial

from PySide6.QtWidgets import QWidget

from homolog_gui.overlay import Overlay
from homolog_gui.panels.inspect.matching import MatchingView
from homolog_gui.panels.inspect.placing import PlacingView
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.shown_placement import ShownPlacement
from homolog_gui.state.shown_task import TaskSwitch
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import PANEL_MARGIN, button, column, holder, label
from homolog_gui.widgets.step_panel import StepPanel

PROMISES = {
    "placing": "A trained model shows here how far it lands from your labels, by landmark and by image.",
    "matching": "A trained model shows here its own links, and the pairs that it finds hard.",
}


class InspectPanel(StepPanel):
    def __init__(self, workspace: Workspace, placement: ShownPlacement, overlay: Overlay) -> None:
        super().__init__()
        self._document, self._shown = workspace.document, workspace.shown_task
        self._trainer = workspace.trainer
        self.switch = TaskSwitch(self._shown, self._document, self._trainer)
        self.placing, self.matching = PlacingView(workspace, placement), MatchingView(workspace, overlay)
        for view in (self.placing, self.matching):  # until the window gives them their place
            view.bottom.setParent(self)
            view.bottom.hide()
        self.promise = label(role="muted")
        self.train_button = button("Train a model", self._train, icon="play", primary=True)
        self._invitation = holder(column(self.promise, self.train_button, None))
        self._onward = button(
            "Next: Export", partial(self._document.go_to_step, "Export"), icon="arrow-right"
        )
        self._layout = column(
            self.switch, self.placing, self.matching, self._invitation, self._onward, margin=PANEL_MARGIN
        )
        self._layout.setStretchFactor(self.placing, 1)
        self._layout.setStretchFactor(self._invitation, 1)
        self.setLayout(self._layout)
        offer_chart_saving(workspace, self)
        self.switch.refresh()
        for signal in (self._shown.changed, self._trainer.model_changed, self._document.view_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        model, task = self._trainer.model, self._shown.task
        is_ready = model is not None and (task == "matching" or model.placer is not None)
        self.placing.setVisible(is_ready and task == "placing")
        self.matching.setVisible(task == "matching")
        self._layout.setStretchFactor(self.matching, int(is_ready))
        self._invitation.setVisible(not is_ready)
        self.promise.setText(
            PROMISES[task] if model is None else f"This model places no landmarks. {model.why_no_placer}"
        )
        bottom: QWidget | None = None
        if task == "placing" and is_ready:
            bottom = self.placing.bottom
        elif task == "matching" and (is_ready or self._document.pair):
            bottom = self.matching.bottom
        self.offer(bottom=bottom)

    def _train(self) -> None:
        self._document.go_to_step("Train")
        self._trainer.train()
