"""The scale bar in the corner of each image that has a scale."""

import math

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasLayer, Pane
from homolog_gui.widgets.canvas.markers import CAPTION, WHITE, pen

LONGEST = 130  # screen pixels
MARGIN, PADDING = 10, 8


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most this."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * next((factor for factor in (5, 2) if factor * power <= most), 1)


class ScaleBar(CanvasLayer):
    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        workspace.canvas.add_layer(self)
        self._document.project_changed.connect(workspace.canvas.update)

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        view = self._document.view
        if side >= len(view) or (scale := self._document.project.scale(view[side].image)) is None:
            return
        length = round_length(LONGEST / pane.zoom * scale.per_pixel)
        width, text = length / scale.per_pixel * pane.zoom, f"{length:g} {scale.unit or 'units'}"
        metrics, shown = painter.fontMetrics(), pane.image_rect().intersected(pane.rect)
        box = QRectF(0, 0, max(width, metrics.horizontalAdvance(text)) + 2 * PADDING, metrics.height() + 13)
        box.moveBottomLeft(shown.adjusted(MARGIN, 0, 0, -MARGIN).bottomLeft())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(CAPTION)
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(pen(WHITE, 3))
        middle, y = box.center().x(), box.bottom() - 6.5
        painter.drawLine(QLineF(middle - width / 2, y, middle + width / 2, y))
        painter.drawText(box.adjusted(0, 2, 0, 0), Qt.AlignmentFlag.AlignHCenter, text)
