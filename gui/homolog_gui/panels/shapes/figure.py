"""What the two plots share: dots that stand for specimens, and one drawing for the screen and for a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from homolog.arrays import Bools, Floats
from homolog.tasks.shapes import ShapeAnalysis
from homolog_gui.panels.shapes.colouring import Colouring
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.export import save_drawing

PICK_RADIUS = 9
FILE_SIZE = QSize(760, 620)
CROWDED = 2_000  # past this many dots, each is a small square, which draws ten times faster


@dataclass(frozen=True)
class FigureFrame:
    """From a shape's coordinates to the screen, at one scale along both axes."""

    zoom: float
    shift: Floats

    @classmethod
    def fitting(cls, points: Floats, area: QRectF) -> "FigureFrame":
        along = np.ascontiguousarray(points.reshape(-1, 2).T)
        low, high = along.min(axis=1), along.max(axis=1)
        zoom = float((np.maximum([area.width(), area.height()], 1) / np.maximum(high - low, 1e-9)).min())
        return cls(zoom, np.array([area.center().x(), area.center().y()]) - zoom * (low + high) / 2)

    def __call__(self, points: Floats) -> Floats:
        return np.asarray(self.zoom * points + self.shift)


def polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.reshape(-1, 2).tolist()])


def draw_dots(painter: QPainter, points: Floats, colour: str, radius: float, alpha: int = 255) -> None:
    ink = QColor(colour)
    ink.setAlpha(alpha)
    pen = markers.pen(ink, 2 * radius)
    is_few = points.size < 2 * CROWDED
    pen.setCapStyle(Qt.PenCapStyle.RoundCap if is_few else Qt.PenCapStyle.SquareCap)
    painter.setPen(pen)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_few)
    painter.drawPointsNp(*np.ascontiguousarray(points.reshape(-1, 2).T))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


class ShapesFigure(QWidget):
    """Subclasses draw the picture, which is kept, and the marks on one specimen, which change often."""

    picked = Signal(int)
    opened = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.analysis: ShapeAnalysis | None = None
        self.colouring = Colouring.plain(0)
        self.edges: Sequence[tuple[str, str]] = ()
        self.selected: int | None = None
        self.dots: Floats = np.zeros((0, 1, 2))  # (specimens, dots of each, 2) on the screen
        self._hovered: tuple[int, int] | None = None
        self._picture: tuple[object, QPixmap] | None = None
        self._is_held = False
        self.setMouseTracking(True)
        self.setMinimumSize(200, 140)
        theme.changed.connect(self.update)

    def draw(
        self, painter: QPainter, area: QRectF, analysis: ShapeAnalysis, colours: theme.Colours
    ) -> Floats:
        """Draw the whole plot, and return where its dots are."""
        raise NotImplementedError

    def caption(self, analysis: ShapeAnalysis, row: int, dot: int) -> str:
        return analysis.specimens[row].title

    def mark(self, painter: QPainter, analysis: ShapeAnalysis, row: int) -> None:
        raise NotImplementedError

    def show_analysis(
        self, analysis: ShapeAnalysis | None, colouring: Colouring, edges: Sequence[tuple[str, str]]
    ) -> None:
        self.analysis, self.colouring, self.edges = analysis, colouring, edges
        self.redraw()

    def redraw(self) -> None:
        self._is_held = False
        self._picture, self._hovered, self.dots = None, None, np.zeros((0, 1, 2))
        self.update()

    def hold(self) -> None:
        """Stay blank until `redraw`."""
        self._is_held = True

    def select(self, row: int | None) -> None:
        self.selected = row
        self.update()

    def draw_specimens(
        self, painter: QPainter, dots: Floats, shown: Bools | bool, radius: float, alpha: int
    ) -> None:
        names = np.array(self.colouring.colours)
        for colour in dict.fromkeys(self.colouring.colours):
            draw_dots(painter, dots[(names == colour) & shown], colour, radius, alpha)

    def draw_wires(
        self, painter: QPainter, analysis: ShapeAnalysis, screen: Floats, colour: str, width: float
    ) -> None:
        """A shape's curves and skeleton."""
        layout = analysis.layout
        edges = [
            [layout.landmarks.index(name) for name in edge]
            for edge in self.edges
            if set(edge) <= set(layout.landmarks)
        ]
        painter.setPen(markers.pen(colour, width))
        for indices in (*map(np.array, edges), *map(layout.line, layout.curves)):
            painter.drawPolyline(polygon(screen[indices]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .png or .svg, on white."""
        save_drawing(
            path, FILE_SIZE, self.logicalDpiY(), lambda painter: self._paint(painter, FILE_SIZE, theme.LIGHT)
        )

    def _font(self) -> QFont:
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * 0.92)
        return font

    def _paint(self, painter: QPainter, size: QSize, colours: theme.Colours) -> Floats:
        area = QRectF(0, 0, size.width(), size.height())
        painter.fillRect(area, QColor(colours.surface))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font())
        if self.analysis is None:
            return np.zeros((0, 1, 2))
        return self.draw(painter, area.adjusted(10, 6, -12, -8), self.analysis, colours)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_held:
            return
        ratio = self.devicePixelRatioF()
        if self._picture is None or self._picture[0] != (self.size(), ratio, theme.colours()):
            picture = QPixmap(self.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            with QPainter(picture) as painter:
                self.dots = self._paint(painter, self.size(), theme.colours())
            self._picture = (self.size(), ratio, theme.colours()), picture
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture[1])
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font())
            row = self._hovered[0] if self._hovered else self.selected
            if self.analysis and row is not None and row < len(self.dots):
                self.mark(painter, self.analysis, row)
            if self.analysis and self._hovered:
                text, at = self.caption(self.analysis, *self._hovered), QPointF(*self.dots[self._hovered])
                if box := markers.caption_box(painter.fontMetrics(), at, text, QRectF(self.rect()), []):
                    markers.draw_caption(painter, box, text, QColor(12, 14, 18, 220))

    def _dot_at(self, event: QMouseEvent) -> tuple[int, int] | None:
        gaps = np.linalg.norm(self.dots - [event.position().x(), event.position().y()], axis=2)
        return divmod(int(gaps.argmin()), gaps.shape[1]) if gaps.size and gaps.min() <= PICK_RADIUS else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (dot := self._dot_at(event)) != self._hovered:
            self._hovered = dot
            self.setCursor(Qt.CursorShape.PointingHandCursor if dot else Qt.CursorShape.ArrowCursor)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if dot := self._dot_at(event):
            self.picked.emit(dot[0])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if dot := self._dot_at(event):
            self.opened.emit(dot[0])
