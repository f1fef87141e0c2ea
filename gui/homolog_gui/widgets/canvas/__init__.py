"""One or two zoomable images with keypoints and the links between them."""

from homolog_gui.widgets.canvas.canvas import PairCanvas
from homolog_gui.widgets.canvas.layers import CanvasLayer, Spot, Tool
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import CanvasPicture
from homolog_gui.widgets.canvas.scene import DrawnLink, Ghost, Mark, Region

__all__ = [
    "CanvasLayer",
    "CanvasPicture",
    "DrawnLink",
    "Ghost",
    "Mark",
    "PairCanvas",
    "Pane",
    "Region",
    "Spot",
    "Tool",
]
