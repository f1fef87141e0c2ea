"""How the overlay looks: its picture, and the links, residuals and folds on it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.geometry.warp import Warp, Window
from homolog.reports.overlay import Style, compose
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import CanvasPicture, markers
from homolog_gui.widgets.canvas.layers import CanvasLayer
from homolog_gui.widgets.canvas.pane import Pane

if TYPE_CHECKING:
    from homolog_gui.overlay.view import Overlay

SQUARE = 60  # screen pixels, to the nearest doubling
STRAY = QColor("#ff7a1a")
FOLD = QColor("#ff3355")
SHORTEST_LINE = 1  # screen pixels: a shorter residual lies under its marker
MOST_CAPTIONS = 12  # the largest residuals in view


class Composite(CanvasPicture):
    """The fixed picture with the moving one over it. Only what is on screen is ever warped."""

    def __init__(
        self, moving: CanvasPicture, fixed: CanvasPicture, lookup: Warp, style: Style, opacity: float
    ) -> None:
        vars(self).update(vars(fixed))
        self._moving, self._lookup, self._style, self._opacity = moving.pyramid, lookup, style, opacity

    def view(self, corner: Floats, zoom: float, size: tuple[int, int]) -> Pixels:
        window = Window(corner + 0.5 / zoom, 1 / zoom, size[::-1])
        square = 2.0 ** round(math.log2(SQUARE / zoom))
        fixed = self._beneath(corner, zoom, size)
        try:
            return compose(self._moving, fixed, self._lookup, window, self._style, self._opacity, square)
        except ImageError:  # a file that is read by region has gone
            return fixed

    def _beneath(self, corner: Floats, zoom: float, size: tuple[int, int]) -> Pixels:
        return super().view(corner, zoom, size)


class Resampled(Composite):
    """The moving picture alone, in the fixed one's frame."""

    def __init__(self, moving: CanvasPicture, fixed: CanvasPicture, lookup: Warp) -> None:
        super().__init__(moving, fixed, lookup, "blend", 1.0)

    def _beneath(self, corner: Floats, zoom: float, size: tuple[int, int]) -> Pixels:
        return np.zeros((size[1], size[0], 3), np.uint8)


class OverlayLayer(CanvasLayer):
    """While labelling, the overlay is drawn in the fixed image's pane, under points that stay editable."""

    def __init__(self, overlay: "Overlay") -> None:
        self._overlay, self._lens = overlay, Pane()

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        overlay, lens = self._overlay, self._lens
        if side != overlay.fixed_side or not overlay.is_inline:
            return
        overlay.follow_drag()
        if (picture := overlay.picture()) is None:
            return
        if lens.picture is not picture:
            lens.set_picture(picture)
        lens.rect, lens.centre, lens.zoom, lens.orientation = (
            pane.rect,
            pane.centre,
            pane.zoom,
            pane.orientation,
        )
        lens.draw_picture(painter, overlay.canvas.tone, overlay.canvas.devicePixelRatioF())
        self._draw_findings(painter, pane, alone=False)

    def paint_overlay(self, painter: QPainter, pane: Pane) -> None:
        self._draw_findings(painter, pane, alone=True)

    def _draw_findings(self, painter: QPainter, pane: Pane, alone: bool) -> None:
        overlay = self._overlay
        if (pair := overlay.pair) is None:
            return
        places, spacing = overlay.folds()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QBrush(FOLD, Qt.BrushStyle.DiagCrossPattern))
        side = spacing * pane.zoom
        painter.drawRects(
            [QRectF(x - side / 2, y - side / 2, side, side) for x, y in pane.to_screen(places).tolist()]
        )
        steps = np.zeros_like(pair.points_fixed) if pair.residuals is None else pair.residuals
        starts, ends = pane.to_screen(pair.points_fixed), pane.to_screen(pair.points_fixed + steps)
        rows, lengths = np.flatnonzero(pane.in_view(starts)), overlay.residuals()
        taken, captions = [QRectF(x - 4, y - 4, 8, 8) for x, y in starts[rows].tolist()], 0
        strays = np.array([overlay.is_stray(pair.names[row]) for row in rows.tolist()], bool)
        is_long = np.abs(ends - starts).max(axis=1)[rows] > SHORTEST_LINE
        for colour, chosen in ((markers.WHITE, rows[is_long & ~strays]), (STRAY, rows[is_long & strays])):
            if lines := [QLineF(*line) for line in np.c_[starts[chosen], ends[chosen]].tolist()]:
                markers.draw_lines(painter, lines, markers.pen(colour, 1.6))
        for row in sorted(
            (rows if alone else rows[strays]).tolist(), key=lambda row: -lengths.get(pair.names[row], 0)
        ):
            at, name = QPointF(*starts[row]), pair.names[row]
            is_stray, captioned = overlay.is_stray(name), name in lengths and overlay.canvas.captions_shown
            if is_stray:
                markers.draw_ring(painter, at, 9, markers.pen(STRAY, 1.8))
            if alone:
                markers.draw_stamp(painter, at, "label", theme.TIE_POINT_COLOUR, 3.2)
            if captioned and (is_stray or (alone and captions < MOST_CAPTIONS)):
                text = f"{lengths[name]:.1f} px"
                if box := markers.caption_box(
                    painter.fontMetrics(), at + QPointF(0, 0 if alone else 24), text, pane.rect, taken
                ):
                    taken.append(box)
                    captions += 1
                    markers.draw_caption(
                        painter, box, text, STRAY.darker(140) if is_stray else markers.CAPTION
                    )
