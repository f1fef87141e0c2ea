"""The Export step's side panel."""

from PySide6.QtWidgets import QWidget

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
        self.sections = column(spacing=18)
        items = (self.model, self.links, self.sections, self.pictures)
        self.setLayout(column(*items, None, margin=PANEL_MARGIN, spacing=18))
