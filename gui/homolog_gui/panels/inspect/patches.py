"""A close look at one link: both its ends, and the points of B that came next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats, Pixels
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.picture import to_qimage
from homolog_gui.widgets.rows import draw_text, paint_notice

MOST_SAMPLES = 400  # along a patch's side
RUNNERS_UP = 3
GAP = 8


class Patch(NamedTuple):
    image: QImage
    placement: QTransform  # from the image's pixels to the square from (-1, -1) to (1, 1)
    name: str
    note: str


def cut_patch(pixels: Pixels, centre: Sequence[float], to_square: Floats, name: str, note: str) -> Patch:
    """`to_square` (2, 2) takes offsets from the centre, in pixels, to the square that is shown."""
    reach = 1.5 / np.sqrt(max(abs(np.linalg.det(to_square)), 1e-12))
    point, size = np.array(centre[:2]), np.array(pixels.shape[1::-1])
    low = np.clip(point - reach, 0, size - 1).astype(int)
    high = np.clip(point + reach + 2, low + 1, size).astype(int)
    stride = max(1, int(2 * reach / MOST_SAMPLES))
    image = to_qimage(pixels[low[1] : high[1] : stride, low[0] : high[0] : stride])
    shift = to_square @ (low - stride / 2 - point)
    return Patch(image, QTransform(*(stride * to_square).T.ravel(), *shift), name, note)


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
    painter.save()
    painter.fillRect(square, QColor(theme.colours().canvas))
    painter.setClipRect(square)
    painter.translate(centre)
    painter.scale(square.width() / 2, square.height() / 2)
    painter.setTransform(patch.placement, True)
    painter.drawImage(QPointF(), patch.image)
    painter.restore()
    for colour, width in (("#000000", 2.5), ("#ffffff", 1.2)):
        painter.setPen(QPen(QColor(colour), width))
        painter.drawEllipse(centre, 3.5, 3.5)
