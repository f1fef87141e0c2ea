"""Exporting the labels."""

from functools import partial

from PySide6.QtWidgets import QWidget

from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command

NOT_YET_LABELS = "Suggestions become labels only when you accept them."


class LabelsSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._progress = workspace.document, workspace.progress
        export, tip = (
            workspace.commands[Command.EXPORT_LABELS],
            "CSV, TPS, COCO, DeepLabCut and other formats",
        )
        self.export = parts.button(
            "Export labels…", export.trigger, icon="table-arrow-right", primary=True, tip=tip
        )
        self.summary, self.warning = parts.label("", "muted"), parts.label(NOT_YET_LABELS, "warning")
        self.review = parts.button("Review them", partial(self._document.go_to_step, "Review"))
        waiting = parts.row(self.warning, self.review)
        waiting.setStretch(0, 1)
        self.setLayout(parts.column(parts.label("Labels", "heading"), self.summary, self.export, waiting))
        self._progress.changed.connect(self._refresh)
        self._refresh()

    def set_leading(self, leading: bool) -> None:
        parts.set_primary(self.export, leading, "table-arrow-right")

    def _refresh(self) -> None:
        waiting = self._progress.states["to check"]
        self.summary.setText(self._progress.sentence())
        for widget in (self.warning, self.review):
            widget.setVisible(waiting > 0 and self._document.workflow != "pairs")
