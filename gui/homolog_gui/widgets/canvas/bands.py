"""The band around a suggested curve, which is as wide on each side as its expected error there."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF, QTransform

from homolog.arrays import Floats
from homolog.geometry.curves import normals
from homolog.geometry.positions import as_positions
from homolog.project import Curve

OPACITY = 60


def draw_band(
    painter: QPainter, to_screen: QTransform, points: Floats, curve: Curve, closed: bool, colour: str
) -> None:
    """`points` are the curve's, as they are shown."""
    if len(curve.errors) != len(points):
        return
    line = as_positions(points)
    across, order = normals(line, closed) * curve.errors, np.arange(len(line) + closed) % len(line)
    outline = np.r_[(line + across)[order], (line - across)[order[::-1]]].tolist()
    ground = QColor(colour)
    ground.setAlpha(OPACITY)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    polygon = to_screen.map(QPolygonF([QPointF(each.real, each.imag) for each in outline]))
    painter.drawPolygon(polygon, Qt.FillRule.WindingFill)
    painter.setBrush(Qt.BrushStyle.NoBrush)
