"""Two clicks on the ends of a known length. It also shows the chosen measurement."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from homolog.arrays import Floats
from homolog.project import Measure
from homolog.project.measures import length_text, measure_text
from homolog_gui.state.document import Document
from homolog_gui.widgets.canvas import Pane, Spot, Tool, markers
from homolog_gui.widgets.canvas.pane import GRAB_RADIUS

COLOUR = "#ffd84d"
TICK = 7  # screen pixels


class Ruler(Tool):
    prompt = "One end"

    def __init__(self, document: Document, changed: Callable[[], object]) -> None:
        self._document, self._changed = document, changed
        self.ends: list[Floats] = []
        self.measure: Measure | None = None
        self._pointed: Floats | None = None
        self._held: int | None = None

    @property
    def pixels(self) -> float | None:
        return math.dist(*self.ends) if len(self.ends) == 2 else None

    def _set_ends(self, ends: list[Floats]) -> None:
        self.ends, self.prompt = ends, ("One end", "The other end", "")[len(ends)]
        self._changed()

    def hover(self, spot: Spot) -> None:
        self._pointed = spot.point if spot.side == self._document.side else None

    def click(self, spot: Spot) -> None:
        going_on = len(self.ends) == 1 and spot.side == self._document.side
        self._document.select(None, spot.side)
        if going_on and math.dist(self.ends[0], spot.point) < 1:
            self._document.notify("The two points coincide. Click the other end of the length.")
        else:
            self._set_ends([*self.ends, spot.point] if going_on else [spot.point])

    def _end_at(self, spot: Spot) -> int | None:
        near = [math.dist(end, spot.point) * spot.pane.zoom <= GRAB_RADIUS for end in self.ends]
        return near.index(True) if any(near) and spot.side == self._document.side else None

    def holds(self, spot: Spot) -> bool:
        self._held = self._end_at(spot)
        return self._held is not None

    def drag(self, start: Spot, spot: Spot) -> None:
        self._set_ends([spot.point if index == self._held else end for index, end in enumerate(self.ends)])

    def cancel(self) -> None:
        self._set_ends([])

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        project, instance = self._document.project, self._document.instance
        if side != self._document.side or instance is None:
            return
        scale = project.scale(instance.image)
        if self.ends:
            ends = [*self.ends, self.ends[0] if self._pointed is None else self._pointed][:2]
            _draw_span(painter, pane, np.array(ends), length_text(math.dist(*ends), scale))
        elif self.measure and (text := measure_text(self.measure, instance, scale)):
            points = np.array([instance.labels[name][:2] for name in self.measure.landmarks])
            _draw_span(painter, pane, points, text)


def _draw_span(painter: QPainter, pane: Pane, points: Floats, text: str) -> None:
    """A length with a tick across each end, or the two arms of an angle."""
    screen = pane.to_screen(points)
    lines = [QLineF(*start, *end) for start, end in pairwise(screen)]
    if len(screen) == 2:
        x, y = (screen[1] - screen[0]).tolist()
        across = TICK * np.array([-y, x]) / math.hypot(x, y) if x or y else np.array([0, TICK])
        lines += [QLineF(*(end - across), *(end + across)) for end in screen]
    markers.draw_lines(painter, lines, markers.pen(COLOUR, 1.6))
    metrics = painter.fontMetrics()
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 12, metrics.height() + 4)
    box.moveCenter(
        QPointF(*(screen.mean(axis=0) if len(screen) == 2 else screen[1] + [0, 36])) - QPointF(0, 18)
    )
    markers.draw_caption(painter, box, text, markers.SHADOW)
