"""One or two zoomable images with keypoints and the links between them."""

from homolog_gui.widgets.canvas.canvas import PairCanvas
from homolog_gui.widgets.canvas.picture import Picture
from homolog_gui.widgets.canvas.scene import Ghost, Link, Mark, Region

__all__ = ["Ghost", "Link", "Mark", "PairCanvas", "Picture", "Region"]
