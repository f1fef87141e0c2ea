"""What the mouse is doing on the canvas."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, Qt

from homolog_gui.widgets.canvas.layers import CanvasLayer, Spot
from homolog_gui.widgets.canvas.scene import Mark


@dataclass
class Press:
    start: Spot
    button: Qt.MouseButton
    last: QPointF
    mark: Mark | None
    layer: CanvasLayer | None  # the one that holds the spot, where no mark does
    moved: bool = False
    held: tuple[float, float] | None = None  # where the dragged mark is now

    @property
    def side(self) -> int:
        return self.start.side


@dataclass
class Pointer:
    cursor: QPointF | None = None
    press: Press | None = None
    hovered: tuple[int, str] | None = None
    on_layer: bool = False
    following_selection: bool = False  # the loupe leaves the cursor while the keys are in use

    def is_dragging(self) -> bool:
        return self.press is not None and self.press.held is not None

    def is_free(self) -> bool:
        """Whether a click now would place a point."""
        return self.press is None and self.hovered is None and not self.on_layer
