"""Paints the canvas, layer by layer, on the screen or into a file."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath

from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.guide import draw_guide
from homolog_gui.widgets.canvas.layers import CanvasLayer
from homolog_gui.widgets.canvas.links import draw_legend
from homolog_gui.widgets.canvas.markers import WHITE, pen
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.stage import Stage
from homolog_gui.widgets.canvas.viewport import TITLE_HEIGHT

LOUPE_SIDE = 149  # odd, so that the cross hairs fall on whole pixels
LOUPE_POWER = 4
TAG = QColor(12, 14, 18, 215)
PROMPT = QColor(theme.LIGHT.accent)


def paint(painter: QPainter, canvas: Stage, pixel_ratio: float, *, exporting: bool = False) -> None:
    colours = theme.colours()
    painter.fillRect(canvas.rect(), QColor(colours.canvas))
    panes = canvas.shown_panes()
    for side, pane in enumerate(panes):
        pane.draw_picture(painter, canvas.tone, pixel_ratio)
        active = len(panes) == 2 and side == canvas.active_side and not exporting
        _draw_title(painter, pane, side, canvas.layers if canvas.overlay is None else [], active=active)
        if pane.picture is None:
            _draw_text(painter, pane.rect, pane.notice)
    if not panes:
        _draw_text(painter, QRectF(canvas.rect()), canvas.empty_text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = QFont(canvas.font())
    font.setPointSizeF(font.pointSizeF() * 0.9)
    painter.setFont(font)
    loaded = [(side, pane) for side, pane in enumerate(panes) if pane.picture is not None]
    if canvas.marks_shown and canvas.overlay is None:
        _draw_scene(painter, canvas, loaded, None if exporting else pixel_ratio)
    elif canvas.marks_shown and canvas.overlay is not None:
        _draw_layers(painter, canvas.overlay, None, canvas.layers)
    for side, pane in loaded if canvas.tool and not exporting and canvas.overlay is None else ():
        _draw_layers(painter, pane, side, [canvas.tool] if canvas.tool else [])
    if not exporting and (canvas.editable or canvas.tool) and canvas.overlay is None:
        for side, pane in loaded:
            _draw_aids(painter, canvas, side, pane, pixel_ratio)


def _draw_scene(
    painter: QPainter, canvas: Stage, panes: list[tuple[int, Pane]], pixel_ratio: float | None
) -> None:
    for side, pane in panes:
        painter.setClipRect(pane.rect)
        pane.draw_heat(painter)
        _draw_layers(painter, pane, side, canvas.layers)
        if pane.edges:
            markers.draw_edges(
                painter, dict(zip(pane.index, pane.polyline(pane.points).toList(), strict=True)), pane.edges
            )
        if pane.region is not None:
            _draw_region(painter, pane.screen_rect(pane.region))
    painter.setClipping(False)
    if layer := canvas.link_layer():
        layer.draw(painter, canvas.emphasised_links(), others=canvas.lines_shown)
    for side, pane in panes:
        painter.setClipRect(pane.rect)
        named = canvas.lines_shown and all(link.kind == "label" for link in canvas.links[:1])
        captions = canvas.captions_shown and named and not markers.is_huddled(pane)
        markers.draw_marks(painter, pane, captions=captions, pixel_ratio=pixel_ratio)
        _draw_emphasis(
            painter, canvas, side, pane, captioned=captions and len(pane.marks) <= markers.MAX_CAPTIONS
        )
    painter.setClipping(False)
    links = [link for link in canvas.links if link.b is None or link.confidence >= canvas.threshold]
    if panes and canvas.lines_shown:
        # Over one image there is room beside its name, where the legend covers no point.
        middle = QPointF(canvas.width() / 2, TITLE_HEIGHT / 2 if canvas.sides == 1 else canvas.height() - 21)
        marks = [mark for _, pane in panes for mark in pane.marks]
        draw_legend(painter, middle, [] if canvas.editable else links, marks)


def _draw_layers(painter: QPainter, pane: Pane, side: int | None, layers: list[CanvasLayer]) -> None:
    """The overlay has no `side`."""
    for layer in layers:
        painter.save()
        painter.setClipRect(pane.rect)
        if side is None:
            layer.paint_overlay(painter, pane)
        else:
            layer.paint(painter, pane, side)
        painter.restore()


def _draw_emphasis(painter: QPainter, canvas: Stage, side: int, pane: Pane, *, captioned: bool) -> None:
    selected = canvas.selection[1] if canvas.selection and canvas.selection[0] == side else None
    for name in canvas.emphasised_marks(side):
        if (position := pane.position(name)) is not None:
            at, caption = QPointF(*pane.to_screen(position)), pane.marks[pane.index[name]].caption
            markers.draw_ring(painter, at, 10, pen(WHITE, 2 if name == selected else 1))
            if caption and not captioned:
                _draw_tag(painter, pane, at + QPointF(5, -3), caption)
    for name, text in canvas.candidates.items() if side == 1 else ():
        if (position := pane.position(name)) is not None:
            at = QPointF(*pane.to_screen(position))
            markers.draw_ring(painter, at, 13, pen(WHITE, 1.2, Qt.PenStyle.DotLine))
            _draw_tag(painter, pane, at + QPointF(8, 24), text)


def _draw_tag(painter: QPainter, pane: Pane, at: QPointF, text: str, ground: QColor = TAG) -> None:
    if box := markers.caption_box(painter.fontMetrics(), at, text, pane.rect, []):
        markers.draw_caption(painter, box, text, ground)


def _draw_region(painter: QPainter, box: QRectF) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for each in (pen(markers.SHADOW, 3), pen(WHITE, 1.4, Qt.PenStyle.DashLine)):
        painter.setPen(each)
        painter.drawRect(box)


def _draw_title(painter: QPainter, pane: Pane, side: int, layers: list[CanvasLayer], *, active: bool) -> None:
    colours = theme.colours()
    strip = QRectF(pane.rect.left(), 0, pane.rect.width(), TITLE_HEIGHT)
    painter.fillRect(strip, QColor(colours.window))
    if active:
        painter.fillRect(strip.adjusted(0, TITLE_HEIGHT - 2, 0, 0), QColor(colours.accent))
    strip.adjust(10, 0, -10, 0)
    view = " · ".join([*pane.describe_turn(), f"{pane.zoom:.0%}"])
    room = strip.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(view) - 12, 0)
    for layer in layers if pane.picture is not None else ():
        room.adjust(0, 0, -layer.paint_title(painter, pane, side, room), 0)
    title = painter.fontMetrics().elidedText(pane.title, Qt.TextElideMode.ElideMiddle, int(room.width()))
    painter.setPen(QColor(colours.text))
    painter.drawText(strip, Qt.AlignmentFlag.AlignVCenter, title)
    if pane.picture is not None:
        painter.setPen(QColor(colours.muted))
        painter.drawText(strip, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, view)


def _draw_text(painter: QPainter, area: QRectF, text: str) -> None:
    painter.setPen(QColor(theme.colours().muted))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(area.adjusted(30, 0, -30, 0), flags, text)


def _draw_aids(painter: QPainter, canvas: Stage, side: int, pane: Pane, pixel_ratio: float) -> None:
    """What helps the hand: the name that a click would place, the guide and the loupe."""
    pointer = canvas.pointer
    if (
        canvas.ghost
        and canvas.ghost.side == side
        and (position := pane.position(canvas.ghost.name)) is not None
    ):
        _draw_tag(painter, pane, QPointF(*pane.to_screen(position)) + QPointF(6, 26), "Enter accepts", PROMPT)
    cursor = pointer.cursor
    pointing = cursor is not None and pane.shows_image_at(cursor)
    prompt = canvas.tool.prompt if canvas.tool else canvas.prompts[side]
    if cursor is not None and pointing and pointer.is_free() and prompt:
        _draw_tag(painter, pane, cursor + QPointF(8, 32), prompt, PROMPT)
    guided = canvas.guide_shown and canvas.sides == 1 and canvas.prompts[0] not in pane.index
    if guided and canvas.guide and not canvas.tool and cursor is not None:
        draw_guide(painter, canvas.guide, canvas.prompts[0], pane, cursor, pixel_ratio)
    target = pane.to_image(cursor) if cursor is not None and pointing else None
    if canvas.selection and (pointer.following_selection or (target is None and pointer.is_dragging())):
        target = pane.position(canvas.selection[1])
    if (
        canvas.loupe_shown
        and target is not None
        and min(pane.rect.width(), pane.rect.height()) > 1.5 * LOUPE_SIDE
    ):
        _draw_loupe(painter, canvas, pane, target, pixel_ratio)


def _draw_loupe(painter: QPainter, canvas: Stage, pane: Pane, target: np.ndarray, ratio: float) -> None:
    box = QRectF(pane.rect.right() - LOUPE_SIDE - 10, pane.rect.top() + 10, LOUPE_SIDE, LOUPE_SIDE)
    if box.adjusted(-40, -40, 40, 40).contains(QPointF(*pane.to_screen(target))):
        box.moveLeft(pane.rect.left() + 10)
    lens = Pane()
    lens.set_picture(pane.picture)
    lens.rect, lens.centre, lens.zoom = box, target, max(pane.zoom * LOUPE_POWER, 1.0)
    lens.orientation = pane.orientation
    outline = QPainterPath()
    outline.addRoundedRect(box, 10, 10)
    painter.setClipPath(outline)
    painter.fillRect(box, QColor(theme.colours().canvas))
    lens.draw_picture(painter, canvas.tone, ratio)
    screen = lens.to_screen(pane.points)
    for position in np.flatnonzero(lens.in_view(screen)).tolist() if canvas.marks_shown else ():
        markers.draw_ring(painter, QPointF(*screen[position]), 6, pen(pane.marks[position].colour, 1.2))
    arms = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))
    markers.draw_lines(
        painter, [QLineF(box.center() + a * 3, box.center() + a * 16) for a in arms], pen(WHITE)
    )
    footer = QRectF(box.left(), box.bottom() - 18, box.width(), 22)
    markers.draw_caption(painter, footer.adjusted(0, 0, 0, -4), f"{target[0]:.1f}, {target[1]:.1f}")
    painter.setClipping(False)
    painter.strokePath(outline, pen(WHITE, 2))
