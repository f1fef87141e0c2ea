"""How a panel adds to the canvas: layers that draw, and tools that borrow the mouse."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from homolog.arrays import Floats
from homolog_gui.widgets.canvas.pane import Pane


@dataclass(frozen=True)
class Spot:
    """Where the mouse is. `x` and `y` are in the image's pixels, and kept inside the image."""

    side: int
    pane: Pane
    x: float
    y: float
    screen: QPointF
    modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier

    @property
    def point(self) -> Floats:
        return np.array([self.x, self.y])


class CanvasLayer:
    """Drawn over the image and under the keypoints, in saved views too. Override what is needed.

    The painter is in screen pixels and clipped to the pane, so that pens and text keep their size.
    `pane.to_screen` and `pane.polyline` take image positions there, however the view is turned.
    """

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        pass

    def paint_overlay(self, painter: QPainter, pane: Pane) -> None:
        """Called in place of `paint` while one overlay stands for the pair."""

    def paint_title(self, painter: QPainter, pane: Pane, side: int, room: QRectF) -> float:
        """Draw at the right end of `room`, in the strip above the image, and return the width taken."""
        return 0.0

    def holds(self, spot: Spot) -> bool:
        """Whether the mouse is on something of this layer. If so, the methods below get its next press."""
        return False

    def click(self, spot: Spot) -> None:
        pass

    def double_click(self, spot: Spot) -> None:
        """Follows the `click` of its first half."""

    def right_click(self, spot: Spot) -> None:
        pass

    def drag(self, start: Spot, spot: Spot) -> None:
        """On every move of a drag with the left button."""

    def drop(self, start: Spot, spot: Spot) -> None:
        pass

    def abandon(self) -> None:
        """A drag ended without its drop: Esc, or other images."""


class Tool(CanvasLayer):
    """A layer that gets every click, Enter and Esc, from `set_tool` until it is put down.

    A drag still pans, unless the tool `holds` the spot where it began.
    """

    prompt = ""  # shown beside the cursor

    def hover(self, spot: Spot) -> None:
        pass

    def key(self, key: int) -> bool:
        """Return True to take a `Qt.Key`, Delete and Backspace included, before any menu does."""
        return False

    def confirm(self) -> None:
        """Enter. The tool stays until it calls `set_tool(None)`."""

    def cancel(self) -> None:
        """The tool was taken away: by Esc, another tool, other images or another step."""
