"""How a keypoint looks. Each kind has its own shape, so that colour is never the only sign."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.scene import MarkKind

SHADOW = QColor(0, 0, 0, 165)
WHITE = QColor("white")
CAPTION = QColor(12, 14, 18, 150)
RADIUS = 4.5
CROWDED = 150  # past this many in view, marks become small stamps and lose their captions
MAX_CAPTIONS = 60
STAMP_SIDE = 12


def pen(colour: QColor | str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap)


def draw_ring(painter: QPainter, at: QPointF, radius: float, outline: QPen) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for each in (pen(SHADOW, outline.widthF() + 1.8), outline):
        painter.setPen(each)
        painter.drawEllipse(at, radius, radius)


def draw_lines(painter: QPainter, lines: list[QLineF], stroke: QPen, shadow: QColor = SHADOW) -> None:
    for each in (pen(shadow, stroke.widthF() + 1.6), stroke):
        painter.setPen(each)
        painter.drawLines(lines)


def draw_marker(painter: QPainter, at: QPointF, kind: MarkKind, colour: str, radius: float = RADIUS) -> None:
    if kind == "label":
        painter.setPen(pen(SHADOW, 1.3))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(at, radius, radius)
    elif kind == "occluded":
        draw_ring(painter, at, radius, pen(colour, 1.7))
    elif kind == "suggestion":
        reach = radius * 1.5
        corners = [at + QPointF(x * reach, y * reach) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for each in (pen(SHADOW, 3.4), pen(colour, 1.6)):
            painter.setPen(each)
            painter.drawPolygon(QPolygonF(corners))
    else:
        draw_ring(painter, at, radius * 2, pen(WHITE, 1.6, Qt.PenStyle.DotLine))
        draw_marker(painter, at, "label", colour, radius / 2)


@lru_cache(maxsize=512)
def _stamp(kind: MarkKind, colour: str, pixel_ratio: float) -> QImage:
    side = round(STAMP_SIDE * pixel_ratio)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(STAMP_SIDE / 2, STAMP_SIDE / 2), kind, colour, 2.6)
    return image


def draw_marks(painter: QPainter, pane: Pane, *, captions: bool, pixel_ratio: float | None) -> None:
    """Draw the marks in view. With no `pixel_ratio` they stay vectors, however many they are."""
    screen = pane.to_screen(pane.points)
    visible = np.flatnonzero(pane.in_view(screen))
    marks = [pane.marks[position] for position in visible.tolist()]
    if len(marks) > CROWDED and pixel_ratio:
        corners = np.rint(screen[visible] - STAMP_SIDE / 2).astype(int).tolist()
        for mark, (x, y) in zip(marks, corners, strict=True):
            painter.drawImage(x, y, _stamp(mark.kind, mark.colour, pixel_ratio))
        return
    centres = [QPointF(x, y) for x, y in screen[visible].tolist()]
    for mark, at in zip(marks, centres, strict=True):
        draw_marker(painter, at, mark.kind, mark.colour)
    if captions and len(marks) <= MAX_CAPTIONS:
        taken = [QRectF(at.x() - RADIUS, at.y() - RADIUS, 2 * RADIUS, 2 * RADIUS) for at in centres]
        for mark, at in zip(marks, centres, strict=True):
            if mark.caption and (box := caption_box(painter, at, mark.caption, pane.rect, taken)):
                taken.append(box)
                draw_caption(painter, box, mark.caption)


def caption_box(
    painter: QPainter, at: QPointF, text: str, bounds: QRectF, taken: list[QRectF]
) -> QRectF | None:
    """The first corner around a point where the text covers nothing."""
    metrics = painter.fontMetrics()
    width, height = min(metrics.horizontalAdvance(text), 220) + 8, metrics.height()
    for x, y in ((7, -5 - height), (7, 5), (-7 - width, -5 - height), (-7 - width, 5)):
        box = QRectF(at.x() + x, at.y() + y, width, height)
        if bounds.contains(box) and not any(map(box.intersects, taken)):
            return box
    return None


def draw_caption(painter: QPainter, box: QRectF, text: str, ground: QColor = CAPTION) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(WHITE)
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_context(painter: QPainter, pane: Pane) -> None:
    """The skeleton, and the other instances of the same image."""
    ends = [(pane.position(first), pane.position(second)) for first, second in pane.edges]
    lines = [
        QLineF(*pane.to_screen(a), *pane.to_screen(b)) for a, b in ends if a is not None and b is not None
    ]
    if lines:
        draw_lines(painter, lines, pen(QColor(255, 255, 255, 190), 1.2), QColor(0, 0, 0, 70))
    for x, y in pane.to_screen(np.reshape(pane.neighbours, (-1, 2))).tolist():
        draw_marker(painter, QPointF(x, y), "label", "#b4b9c2", 2.2)
