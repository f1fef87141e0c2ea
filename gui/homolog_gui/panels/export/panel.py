"""The Export step's side panel."""

from PySide6.QtWidgets import QWidget

from homolog_gui.panels.export.labels import LabelsSection
from homolog_gui.panels.export.links import LinksSection
from homolog_gui.panels.export.model import ModelSection
from homolog_gui.panels.export.pictures import PicturesSection
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.parts import PANEL_MARGIN, column


class ExportPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.model = ModelSection(workspace)
        self.links = LinksSection(workspace)
        self.pictures = PicturesSection(workspace)
        self.labels = LabelsSection(workspace)
        self.sections = column(spacing=18)
        self._document = workspace.document
        self._column = column(
            self.labels, self.links, self.sections, self.pictures, None, margin=PANEL_MARGIN, spacing=18
        )
        self.setLayout(self._column)
        self._document.workflow_changed.connect(self._arrange)
        self._arrange()

    def _arrange(self) -> None:
        """What the work is done for comes first: a model from pairs, and otherwise labels."""
        paired = self._document.workflow == "pairs"
        self._column.removeWidget(self.model)
        self._column.insertWidget(0 if paired else self._column.indexOf(self.pictures), self.model)
        self.labels.setVisible(not paired)
        self.links.setVisible(paired)
