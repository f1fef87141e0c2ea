"""The Export step's side panel."""

from PySide6.QtGui import QShowEvent

from homolog_gui.overlay import Overlay
from homolog_gui.panels.export.labels import LabelsSection
from homolog_gui.panels.export.links import LinksSection
from homolog_gui.panels.export.model import ModelSection
from homolog_gui.panels.export.pictures import PicturesSection
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import PANEL_MARGIN, column, holder
from homolog_gui.widgets.step_panel import StepPanel


class ExportPanel(StepPanel):
    def __init__(self, workspace: Workspace, overlay: Overlay) -> None:
        super().__init__()
        self.model = ModelSection(workspace)
        self.links = LinksSection(workspace)
        self.pictures = PicturesSection(workspace, overlay)
        self.labels = LabelsSection(workspace)
        self.sections = column(spacing=18)
        self._others = holder(self.sections)
        self._document = workspace.document
        self._trainer = workspace.trainer
        self._column = column(self.labels, self.links, None, margin=PANEL_MARGIN, spacing=18)
        self.setLayout(self._column)
        self._document.workflow_changed.connect(self._arrange)
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """What the work is done for comes first: the tracks, the labels, the aligned image or the model."""
        document, paired = self._document, self._document.workflow == "pairs"
        order = [self.model, self.links, self._others, self.pictures]
        if document.workflow == "video" and document.project.tracks:
            order = [self._others, self.labels, self.model, self.pictures]
        elif not paired:
            order = [self.labels, self._others, self.model, self.pictures]
        elif not (document.project.names or self._trainer.model):
            order = [self.pictures, self.links, self._others, self.model]
        for position, section in enumerate(order):
            self._column.removeWidget(section)
            self._column.insertWidget(position, section)
        self.labels.set_leading(order[0] is self.labels)
        self.labels.setVisible(not paired)
        self.links.setVisible(paired)
