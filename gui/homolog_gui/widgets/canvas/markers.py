"""How a keypoint looks. Each kind has its own shape, so that colour is never the only sign."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QImage, QPainter, QPen, QPolygonF

from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.scene import SUGGESTED, Mark, MarkKind

SHADOW = QColor(0, 0, 0, 165)
WHITE = QColor("white")
CAPTION = QColor(12, 14, 18, 150)
DOUBT, DOUBT_GROUND = QColor("#ff8a1f"), QColor(184, 74, 0, 230)
RADIUS = 4.5
CROWDED = 150  # past this many in view, marks become small stamps and lose their captions
MAX_CAPTIONS = 60
STAMP_SIDE, STAMP_RADIUS = 16, 2.6
ELBOW_ROOM = 22  # screen pixels for each mark, each way; with less they would hide their object


def pen(colour: QColor | str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap)


OUTLINE = pen(SHADOW, 1.3)


@lru_cache(maxsize=512)
def _brush(colour: str) -> QBrush:
    return QBrush(QColor(colour))


def draw_ring(painter: QPainter, at: QPointF, radius: float, outline: QPen) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for each in (pen(SHADOW, outline.widthF() + 1.8), outline):
        painter.setPen(each)
        painter.drawEllipse(at, radius, radius)


def draw_lines(painter: QPainter, lines: list[QLineF], stroke: QPen, shadow: QColor = SHADOW) -> None:
    for each in (pen(shadow, stroke.widthF() + 1.6), stroke):
        painter.setPen(each)
        painter.drawLines(lines)


def _diamond(at: QPointF, reach: float) -> QPolygonF:
    return QPolygonF([at + QPointF(x * reach, y * reach) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))])


def draw_marker(painter: QPainter, at: QPointF, kind: MarkKind, colour: str, radius: float = RADIUS) -> None:
    if kind == "label":
        painter.setPen(OUTLINE)
        painter.setBrush(_brush(colour))
        painter.drawEllipse(at, radius, radius)
    elif kind == "occluded":
        draw_ring(painter, at, radius, pen(colour, 1.7))
    elif kind == "accepted":
        painter.setPen(OUTLINE)
        painter.setBrush(_brush(colour))
        painter.drawPolygon(_diamond(at, radius * 1.35))
    elif kind in SUGGESTED:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for each in (pen(SHADOW, 3.2), pen(colour, 1.6)):
            painter.setPen(each)
            painter.drawPolygon(_diamond(at, radius * 1.5))
        if kind == "doubtful":
            draw_ring(painter, at, radius * 2.4, pen(DOUBT, 1.6, Qt.PenStyle.DashLine))
    else:
        draw_ring(painter, at, radius * 2, pen(WHITE, 1.6, Qt.PenStyle.DotLine))
        draw_marker(painter, at, "label", colour, radius / 2)


def clear_image(width: float, height: float, pixel_ratio: float) -> QImage:
    """To draw on once and copy often. The size is in screen pixels."""
    image = QImage(
        round(width * pixel_ratio), round(height * pixel_ratio), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(0)
    return image


@lru_cache(maxsize=512)
def _stamp(kind: MarkKind, colour: str, pixel_ratio: float, radius: float = STAMP_RADIUS) -> QImage:
    image = clear_image(STAMP_SIDE, STAMP_SIDE, pixel_ratio)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(STAMP_SIDE / 2, STAMP_SIDE / 2), kind, colour, radius)
    return image


def draw_stamp(
    painter: QPainter, at: QPointF, kind: MarkKind, colour: str, radius: float = STAMP_RADIUS
) -> None:
    """A small marker, many times quicker to draw, at the nearest pixel."""
    corner = (at - QPointF(STAMP_SIDE, STAMP_SIDE) / 2).toPoint()
    painter.drawImage(corner, _stamp(kind, colour, painter.device().devicePixelRatioF(), radius))


def is_huddled(pane: Pane) -> bool:
    """Whether the object is so small on screen that its marks must be small too, and do without captions."""
    count = len(pane.marks)
    return count > 4 and bool(np.ptp(pane.points, axis=0).max() * pane.zoom < ELBOW_ROOM * count**0.5)


def draw_marks(painter: QPainter, pane: Pane, *, captions: bool, pixel_ratio: float | None) -> None:
    """Draw the marks in view. With no `pixel_ratio` they stay vectors, however many they are."""
    screen = pane.to_screen(pane.points)
    visible = np.flatnonzero(pane.in_view(screen))
    marks = [pane.marks[position] for position in visible.tolist()]
    if (len(marks) > CROWDED or is_huddled(pane)) and pixel_ratio:
        corners = np.rint(screen[visible] - STAMP_SIDE / 2).astype(int).tolist()
        for mark, (x, y) in zip(marks, corners, strict=True):
            painter.drawImage(x, y, _stamp(mark.kind, mark.colour, pixel_ratio))
        return
    centres = [QPointF(x, y) for x, y in screen[visible].tolist()]
    for mark, at in zip(marks, centres, strict=True):
        draw_marker(painter, at, mark.kind, mark.colour)
    if not captions or len(marks) > MAX_CAPTIONS:
        return
    font = QFont(painter.font())
    bars = list(map(pane.screen_rect, pane.picture.printed_bars)) if pane.picture and marks else []
    state = marks, centres, QRectF(pane.rect), font, bars
    if pane.captions[0] != state:  # the mouse moves, and the other pane changes, far more often
        pane.captions = state, caption_boxes(painter.fontMetrics(), marks, centres, pane.rect, bars)
    for box, mark in pane.captions[1]:
        if pixel_ratio:
            image = _caption_image(mark.caption, mark.kind, box.width(), box.height(), font, pixel_ratio)
            painter.drawImage(box.topLeft().toPoint(), image)
        else:
            draw_caption(painter, box, mark.caption, _ground(mark.kind))


def _ground(kind: MarkKind) -> QColor:
    return DOUBT_GROUND if kind == "doubtful" else CAPTION


@lru_cache(maxsize=512)
def _caption_image(
    text: str, kind: MarkKind, width: float, height: float, font: QFont, pixel_ratio: float
) -> QImage:
    image = clear_image(width, height, pixel_ratio)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font)
        draw_caption(painter, QRectF(0, 0, width, height), text, _ground(kind))
    return image


def caption_boxes(
    metrics: QFontMetrics,
    marks: Sequence[Mark],
    centres: Sequence[QPointF],
    bounds: QRectF,
    bars: Sequence[QRectF] = (),
) -> list[tuple[QRectF, Mark]]:
    """Captions cover no marker and no other caption. Where room is short, the doubtful get it first.

    They keep off the photograph's `bars` too, unless that leaves no place.
    """
    reaches = [RADIUS * (2.6 if mark.kind == "doubtful" else 1.6) for mark in marks]
    taken = [QRectF(at.x() - r, at.y() - r, 2 * r, 2 * r) for at, r in zip(centres, reaches, strict=True)]
    placed = []
    strokes = [_stroke_of(bar) for bar in bars]
    avoided = (bars, strokes, ()) if bars else ((),)
    for mark, at, reach in sorted(zip(marks, centres, reaches, strict=True), key=lambda each: -each[2]):
        boxes = (caption_box(metrics, at, mark.caption, bounds, [*taken, *off], reach) for off in avoided)
        if mark.caption and (box := next(filter(None, boxes), None)):
            taken.append(box.adjusted(-2, -1, 2, 1))
            placed.append((box, mark))
    return placed


def _stroke_of(bar: QRectF) -> QRectF:
    """Without the room for its lettering."""
    room = 0.4 * min(bar.width(), bar.height())
    return bar.adjusted(room, room, -room, -room)


def caption_box(
    metrics: QFontMetrics, at: QPointF, text: str, bounds: QRectF, taken: list[QRectF], reach: float = 7
) -> QRectF | None:
    """The first place around a point, `reach` pixels off, where the text covers nothing."""
    width, height = min(metrics.horizontalAdvance(text), 220) + 8, metrics.height()
    right, left, above, below = reach, -reach - width, -reach - height, reach
    corners = ((right, above + 2), (right, below - 2), (left, above + 2), (left, below - 2))
    sides = ((right, -height / 2), (left, -height / 2), (-width / 2, above), (-width / 2, below))
    for x, y in (*corners, *sides):
        box = QRectF(at.x() + x, at.y() + y, width, height)
        if bounds.contains(box) and not any(map(box.adjusted(0.1, 0.1, -0.1, -0.1).intersects, taken)):
            return box
    return None


def draw_caption(painter: QPainter, box: QRectF, text: str, ground: QColor = CAPTION) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(WHITE)
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_edges(painter: QPainter, spots: Mapping[str, QPointF], edges: Sequence[tuple[str, str]]) -> None:
    """The skeleton, between those of its points that are on screen."""
    if lines := [QLineF(spots[a], spots[b]) for a, b in edges if a in spots and b in spots]:
        draw_lines(painter, lines, pen(QColor(255, 255, 255, 190), 1.2), QColor(0, 0, 0, 70))
