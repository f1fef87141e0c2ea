"""One or two zoomable images with keypoints and the links between them."""

from homolog_gui.widgets.canvas.canvas import PairCanvas
from homolog_gui.widgets.canvas.layers import Layer, Spot, Tool
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import Picture
from homolog_gui.widgets.canvas.scene import Ghost, Link, Mark, Region

__all__ = ["Ghost", "Layer", "Link", "Mark", "PairCanvas", "Pane", "Picture", "Region", "Spot", "Tool"]
