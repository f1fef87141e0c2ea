"""The scale bar above each image that has a scale, where it covers nothing."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import CanvasLayer, Pane

LONGEST = 130  # screen pixels
GAP = 6


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most this."""
    power = 10.0 ** math.floor(math.log10(most))
    return power * next((factor for factor in (5, 2) if factor * power <= most), 1)


class ScaleBar(CanvasLayer):
    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        workspace.canvas.add_layer(self)
        self._document.project_changed.connect(workspace.canvas.update)

    def paint_title(self, painter: QPainter, pane: Pane, side: int, room: QRectF) -> float:
        view = self._document.view
        if side >= len(view) or (scale := self._document.project.scale(view[side].image)) is None:
            return 0.0
        length = round_length(min(LONGEST, pane.rect.width() / 8) / pane.zoom * scale.per_pixel)
        width, text = length / scale.per_pixel * pane.zoom, f"{length:g} {scale.unit or 'units'}"
        colour = QColor(theme.colours().text)
        painter.fillRect(QRectF(room.right() - width, room.center().y() - 1, width, 3), colour)
        painter.setPen(colour)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
        painter.drawText(room.adjusted(0, 0, -width - GAP, 0), flags, text)
        return width + painter.fontMetrics().horizontalAdvance(text) + 3 * GAP
