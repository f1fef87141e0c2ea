"""The Label step."""

from homolog_gui.panels.label.filmstrip import Filmstrip
from homolog_gui.panels.label.labeller import Labeller
from homolog_gui.panels.label.panel import LabelPanel

__all__ = ["Filmstrip", "LabelPanel", "Labeller"]
