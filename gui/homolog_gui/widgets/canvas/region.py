"""Dragging a box on the image."""

from collections.abc import Callable

import numpy as np

from homolog_gui.widgets.canvas import PairCanvas, Region, Spot, Tool


def _box(start: Spot, end: Spot) -> Region:
    x0, y0, x1, y1 = np.sort([start.point, end.point], axis=0).ravel().tolist()
    return x0, y0, x1, y1


class RegionTool(Tool):
    prompt = "Drag a box"

    def __init__(self, canvas: PairCanvas, then: Callable[[int, Region], object]) -> None:
        self._canvas, self._then = canvas, then
        self._side = 0

    def holds(self, spot: Spot) -> bool:
        return True

    def drag(self, start: Spot, spot: Spot) -> None:
        self._side = start.side
        self._canvas.set_region(start.side, _box(start, spot))

    def drop(self, start: Spot, spot: Spot) -> None:
        self._canvas.set_tool(None)
        self._then(start.side, _box(start, spot))

    def abandon(self) -> None:
        self._canvas.set_region(self._side, None)
