"""The plot of principal components with its deformation grids, and the Procrustes scatter."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from homolog.arrays import Floats
from homolog.reports.axes import round_ticks
from homolog.tasks.shapes import ShapeAnalysis
from homolog.tasks.shapes.grids import deformation_grid
from homolog_gui.panels.shapes.figure import CROWDED, FigureFrame, ShapesFigure, draw_dots, polygon
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.markers import pen

Align = Qt.AlignmentFlag
GRID_SHARE = 0.24  # of the plot's shorter side
TICKS_WIDTH = 44
MOST_SCATTERED = 9_000  # dots; more would only paint over each other


def axis_title(analysis: ShapeAnalysis, component: int) -> str:
    return f"PC{component + 1} ({analysis.explained[component]:.1%})"


class ComponentPlot(ShapesFigure):
    """Both axes have one scale, so that distances between dots are distances between shapes."""

    def __init__(self) -> None:
        super().__init__("Principal components")
        self.axes = (0, 1)
        self.magnification = 1

    def draw(
        self, painter: QPainter, area: QRectF, analysis: ShapeAnalysis, colours: theme.Colours
    ) -> Floats:
        painter.setPen(QColor(colours.muted))
        if not len(analysis.explained):
            painter.drawText(area, Align.AlignCenter, "All specimens have the same shape.")
            return np.zeros((0, 1, 2))
        area.setTop(area.top() + self.colouring.draw_key(painter, area, colours.text))
        side, line = GRID_SHARE * min(area.width(), area.height()), painter.fontMetrics().height()
        plot = area.adjusted(side + TICKS_WIDTH, 2, 0, -side - 2 * line - 6)
        shown = [axis for axis in self.axes if axis < len(analysis.explained)]
        scores = np.pad(analysis.scores[:, shown], [(0, 0), (0, 2 - len(shown))]) * [1, -1]
        frame = FigureFrame.fitting(scores, plot.adjusted(18, 18, -18, -18))
        self._draw_axes(painter, plot, frame, colours)
        painter.setPen(QColor(colours.text))
        below, beside = (
            QRectF(plot.left(), plot.bottom() + line + 6, plot.width(), side + line),
            QRectF(area.left(), plot.top(), side, plot.height()),
        )
        ends = [
            (below.topLeft(), QPointF(below.right() - side, below.top())),
            (QPointF(beside.left(), beside.bottom() - side - line), beside.topLeft()),
        ]
        for component, strip, corners in zip(shown, (below, beside), ends, strict=False):
            painter.setPen(QColor(colours.text))
            painter.drawText(strip, Align.AlignCenter, axis_title(analysis, component))
            self._draw_ends(
                painter, analysis, component, [QRectF(at.x(), at.y(), side, side) for at in corners], colours
            )
        dots = frame(scores)[:, None]
        self.draw_specimens(
            painter, dots, True, 4 if len(dots) < 300 else 2.5 if len(dots) < CROWDED else 1.3, 205
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(pen(colours.warning, 1.3))
        for x, y in dots[analysis.outliers, 0].tolist():
            painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
        return dots

    @staticmethod
    def _draw_axes(painter: QPainter, plot: QRectF, frame: FigureFrame, colours: theme.Colours) -> None:
        line, (x0, y0), zoom = painter.fontMetrics().height(), frame.shift.tolist(), frame.zoom
        if plot.width() < 1 or plot.height() < 1:
            return
        for value, text in round_ticks((plot.left() - x0) / zoom, (plot.right() - x0) / zoom):
            x = round(x0 + zoom * value) + 0.5
            painter.setPen(pen(colours.hover if value else colours.disabled))
            painter.drawLine(QLineF(x, plot.top(), x, plot.bottom()))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(x - 40, plot.bottom() + 2, 80, line), Align.AlignCenter, text)
        for value, text in round_ticks((y0 - plot.bottom()) / zoom, (y0 - plot.top()) / zoom):
            y = round(y0 - zoom * value) + 0.5
            painter.setPen(pen(colours.hover if value else colours.disabled))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(plot.left() - 84, y - line / 2, 80, line), Align.AlignRight, text)
        painter.setPen(pen(colours.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(QRectF(plot.toRect()).translated(0.5, 0.5))

    def _draw_ends(
        self,
        painter: QPainter,
        analysis: ShapeAnalysis,
        component: int,
        boxes: list[QRectF],
        colours: theme.Colours,
    ) -> None:
        """The shapes at the lowest and the highest score, at one size."""
        scores = analysis.scores[:, component].min(), analysis.scores[:, component].max()
        shapes = [analysis.shape_at(component, self.magnification * score) for score in scores]
        grids = [deformation_grid(analysis.mean, shape) for shape in shapes]
        extent = np.concatenate([line for grid in grids for line in grid])
        for score, shape, grid, box in zip(scores, shapes, grids, boxes, strict=True):
            frame = FigureFrame.fitting(extent, box.adjusted(2, 2, -2, -2))
            painter.setPen(pen(colours.disabled, 0.7))
            for line in grid:
                painter.drawPolyline(polygon(frame(line)))
            self.draw_wires(painter, analysis, frame(shape), colours.accent, 1.3)
            draw_dots(painter, frame(shape[: len(analysis.layout.landmarks)]), colours.text, 1.8)
            painter.setPen(QColor(colours.muted))
            text = f"at {score:+.2g}" + f", ×{self.magnification}" * (self.magnification > 1)
            top = frame(extent)[:, 1].max() + 1
            painter.drawText(QRectF(box.left() - 20, top, box.width() + 40, 30), Align.AlignHCenter, text)

    def mark(self, painter: QPainter, analysis: ShapeAnalysis, row: int) -> None:
        painter.setPen(pen(theme.colours().text, 2))
        painter.drawEllipse(QPointF(*self.dots[row, 0]), 7, 7)


class ScatterPlot(ShapesFigure):
    def __init__(self) -> None:
        super().__init__("Procrustes scatter")

    def draw(
        self, painter: QPainter, area: QRectF, analysis: ShapeAnalysis, colours: theme.Colours
    ) -> Floats:
        if not isinstance(painter.device(), QPixmap):  # a file has no other plot to give the key
            area.setTop(area.top() + self.colouring.draw_key(painter, area, colours.text))
        frame = FigureFrame.fitting(analysis.aligned, area.adjusted(6, 6, -6, -6))
        dots, mean = frame(analysis.aligned), frame(analysis.mean)
        stride = math.ceil(dots[..., 0].size / MOST_SCATTERED)
        shown = analysis.outliers | (np.arange(len(dots)) % stride == 0)
        self.draw_specimens(painter, dots, shown, 1.6 if dots.size < 2 * CROWDED else 0.9, 130)
        self.draw_wires(painter, analysis, mean, colours.muted, 1.2)
        draw_dots(painter, mean[: len(analysis.layout.landmarks)], colours.text, 2.6)
        return dots

    def caption(self, analysis: ShapeAnalysis, row: int, dot: int) -> str:
        return f"{analysis.specimens[row].title}: {analysis.names[dot]}" + " (estimated)" * int(
            analysis.estimated[row, dot]
        )

    def mark(self, painter: QPainter, analysis: ShapeAnalysis, row: int) -> None:
        """The specimen's landmarks, each tied to its mean."""
        colour, count = theme.colours().warning, len(analysis.layout.landmarks)
        painter.setPen(pen(colour, 1.1))
        for start, end in zip(self.dots[:, :count].mean(axis=0), self.dots[row], strict=False):
            painter.drawLine(QLineF(*start, *end))
        for name in analysis.layout.curves:
            painter.drawPolyline(polygon(self.dots[row, analysis.layout.line(name)]))
        draw_dots(painter, self.dots[row, :count], colour, 2.6)
