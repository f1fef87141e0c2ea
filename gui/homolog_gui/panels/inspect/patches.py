"""A close look at one link: both its ends, and the points of B that came next."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.picture import CanvasPicture, to_qimage
from homolog_gui.widgets.rows import draw_text, paint_notice

SAMPLES = 200  # along a patch's side
RUNNERS_UP = 3
GAP = 8


class Patch(NamedTuple):
    image: QImage
    name: str
    note: str


def cut_patch(
    picture: CanvasPicture, centre: Sequence[float], to_square: Floats, name: str, note: str
) -> Patch:
    """`to_square` (2, 2) takes offsets from the centre, in pixels, to the square from (-1, -1) to (1, 1)."""
    step = np.linalg.pinv(to_square) * 2 / SAMPLES
    matrix = np.column_stack([step, centre[:2] - step.sum(axis=1) * (SAMPLES - 1) / 2])
    level = max(math.floor(math.log2(max(np.abs(step).max(), 1))), 0)
    return Patch(
        to_qimage(picture.pyramid.warp(matrix, (SAMPLES, SAMPLES), level, outside=(0, 0, 0))), name, note
    )


class PatchView(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Both ends of the link, and the runners-up")
        self.ends: Sequence[Patch] = ()
        self.runners_up: Sequence[Patch] = ()
        self._notice = ""
        self.setMinimumSize(250, 130)

    def show_patches(self, ends: Sequence[Patch], runners_up: Sequence[Patch], notice: str = "") -> None:
        self.ends, self.runners_up, self._notice = ends, runners_up, notice
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.ends:
            paint_notice(self, self._notice)
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            line, share = self.fontMetrics().height(), 0.27 if self.runners_up else 0.48
            side = min(int(self.width() * share), self.height() - 3 * line - 8)
            for left, patch, heading in zip((0, side + GAP), self.ends, ("In A", "In B"), strict=False):
                draw_text(painter, QRect(left, 0, side, line), heading, theme.colours().text, bold=True)
                _draw_patch(painter, patch, QRect(left, line + 4, side, side))
                _draw_caption(painter, patch, QRect(left, line + side + 6, side, line))
            if self.runners_up:
                self._draw_runners_up(painter, 2 * (side + GAP) + 4, line)

    def _draw_runners_up(self, painter: QPainter, left: int, line: int) -> None:
        top, width = line + 4, self.width() - left
        side = min(42, (self.height() - top) // RUNNERS_UP - 4)
        draw_text(painter, QRect(left, 0, width, line), "Runners-up", theme.colours().text, bold=True)
        for index, patch in enumerate(self.runners_up):
            square = QRect(left, top + index * (side + 4), side, side)
            _draw_patch(painter, patch, square)
            caption = QRect(left + side + 5, square.center().y() - line, width - side - 5, line)
            _draw_caption(painter, patch, caption)


def _draw_caption(painter: QPainter, patch: Patch, line: QRect) -> None:
    draw_text(painter, line, patch.name, theme.colours().text)
    draw_text(painter, line.translated(0, line.height()), patch.note, theme.colours().muted)


def _draw_patch(painter: QPainter, patch: Patch, square: QRect) -> None:
    centre = QRectF(square).center()
    painter.drawImage(square, patch.image)
    for colour, width in (("#000000", 2.5), ("#ffffff", 1.2)):
        painter.setPen(QPen(QColor(colour), width))
        painter.drawEllipse(centre, 3.5, 3.5)
