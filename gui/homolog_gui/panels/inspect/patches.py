"""A close look at one link: both its ends, and the points of B that came next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats, Pixels
from homolog_gui import theme
from homolog_gui.widgets.canvas.picture import to_qimage
from homolog_gui.widgets.rows import draw_text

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
        colours, line = theme.colours(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if not self.ends:
                painter.setPen(QColor(colours.muted))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._notice
                )
                return
            top, share = line + 4, 0.27 if self.runners_up else 0.48
            side = min(int(self.width() * share), self.height() - top - 2 * line - 4)
            for index, (patch, heading) in enumerate(zip(self.ends, ("In A", "In B"), strict=False)):
                left = index * (side + GAP)
                draw_text(painter, QRect(left, 0, side, line), heading, colours.text, bold=True)
                _draw_patch(painter, patch, QRect(left, top, side, side))
                _draw_caption(painter, patch, QRect(left, top + side + 2, side, line))
            left = 2 * (side + GAP) + 4
            small = min(42, (self.height() - top) // RUNNERS_UP - 4)
            for index, patch in enumerate(self.runners_up):
                if index == 0:
                    draw_text(
                        painter,
                        QRect(left, 0, self.width() - left, line),
                        "Runners-up",
                        colours.text,
                        bold=True,
                    )
                square = QRect(left, top + index * (small + 4), small, small)
                _draw_patch(painter, patch, square)
                _draw_caption(
                    painter,
                    patch,
                    QRect(
                        left + small + 5, square.center().y() - line, self.width() - left - small - 5, line
                    ),
                )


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
