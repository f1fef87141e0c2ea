"""The scale of the images, and distances and angles between landmarks."""

from homolog_gui.panels.scale.bar import ScaleBar
from homolog_gui.panels.scale.panel import ScalePanel

__all__ = ["ScaleBar", "ScalePanel"]
