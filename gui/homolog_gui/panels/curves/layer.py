"""The curves on the canvas, in every step."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from homolog.arrays import Floats
from homolog.geometry.curves import curve_length, points_along
from homolog.project import InstanceKey
from homolog.project.curves import drawn_curves
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasLayer, Pane
from homolog_gui.widgets.canvas.bands import draw_band
from homolog_gui.widgets.canvas.markers import SHADOW, pen
from homolog_gui.widgets.naming import landmark_colours

SOFT_SHADOW = QColor(0, 0, 0, 110)
ARROW = 6  # screen pixels


def draw_line(
    painter: QPainter, pane: Pane, points: Floats, colour: str, width: float = 1.6, *, dashed: bool = False
) -> None:
    line, style = pane.polyline(points), Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    for each in (pen(SOFT_SHADOW, width + 1.6), pen(colour, width, style)):
        painter.setPen(each)
        painter.drawPolyline(line)


def draw_direction(painter: QPainter, pane: Pane, points: Floats, colour: str) -> None:
    """An arrowhead near the start: semilandmarks correspond only if a curve runs the same way everywhere."""
    screen = pane.to_screen(points)
    if (length := curve_length(screen)) > 5 * ARROW:
        tail, tip = points_along(screen, min(length / 2, 45) + np.array([-ARROW, ARROW]))
        side = 0.42 * np.array([tail[1] - tip[1], tip[0] - tail[0]])
        painter.setPen(pen(SHADOW))
        painter.setBrush(QColor(colour))
        painter.drawPolygon(QPolygonF([QPointF(*each) for each in (tip, tail + side, tail - side)]))


class CurveLayer(CanvasLayer):
    """It takes no clicks, because landmarks often lie on curves."""

    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        self.in_hand: tuple[InstanceKey, str] | None = None  # the tool draws this one itself
        workspace.canvas.add_layer(self)
        self._document.project_changed.connect(workspace.canvas.update)

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        project, view = self._document.project, self._document.view
        if side >= len(view):
            return
        instance = project.instances[view[side]]
        for name, points in drawn_curves(project, instance, suggested=True).items():
            closed, colour = project.curves[name].closed, landmark_colours(project)[name]
            if name not in instance.curves:
                draw_band(painter, pane.transform(), points, instance.suggested_curves[name], closed, colour)
            if self.in_hand != (instance.key, name):
                line = np.concatenate([points, points[: int(closed)]])
                draw_line(painter, pane, line, colour, dashed=name not in instance.curves)
