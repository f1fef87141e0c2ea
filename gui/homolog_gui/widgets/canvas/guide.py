"""A small picture of a labelled image, which shows where the next landmark belongs."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPainterPath

from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import Tone

WIDTH, HEIGHT = 200, 150
MARGIN = 10


def _clearest_corner(host: Pane, cursor: QPointF) -> QRectF:
    """Away from the cursor, and then over the fewest marks. The top right is the loupe's."""
    room = host.rect.adjusted(MARGIN, MARGIN, -MARGIN - WIDTH, -MARGIN - HEIGHT)
    marks = [QPointF(x, y) for x, y in host.to_screen(host.points[: markers.CROWDED]).tolist()]
    return min(
        (
            QRectF(corner, QSizeF(WIDTH, HEIGHT))
            for corner in (room.bottomLeft(), room.bottomRight(), room.topLeft())
        ),
        key=lambda box: (box.adjusted(-30, -30, 30, 30).contains(cursor), sum(map(box.contains, marks))),
    )


def draw_guide(painter: QPainter, guide: Pane, name: str, host: Pane, cursor: QPointF, ratio: float) -> None:
    position = guide.position(name)
    if position is None or host.rect.width() < 2 * WIDTH or host.rect.height() < 2.5 * HEIGHT:
        return
    box = _clearest_corner(host, cursor)
    low, high = guide.points.min(axis=0), guide.points.max(axis=0)
    span = np.clip(1.2 * (high - low), guide.size / 8, guide.size)
    guide.rect, guide.zoom = box, float(((WIDTH, HEIGHT) / span).min())
    reach = np.minimum(np.array([WIDTH, HEIGHT]) / guide.zoom, guide.size) / 2
    guide.centre = np.clip((low + high) / 2, reach - 0.5, guide.size - reach - 0.5)
    outline = QPainterPath()
    outline.addRoundedRect(box, 10, 10)
    painter.setClipPath(outline)
    painter.fillRect(box, markers.CAPTION)
    guide.draw_picture(painter, Tone(), ratio)
    colour, at = guide.marks[guide.index[name]].colour, QPointF(*guide.to_screen(position))
    markers.draw_marker(painter, at, "label", colour, 3.5)
    markers.draw_ring(painter, at, 10, markers.pen(colour, 2))
    painter.setClipping(False)
    painter.strokePath(outline, markers.pen(markers.WHITE, 2))
