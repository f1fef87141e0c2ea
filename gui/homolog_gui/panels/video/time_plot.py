"""One coordinate of a keypoint against the frame."""

from itertools import starmap

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from homolog.arrays import Floats
from homolog.reports.axes import round_ticks
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.player import Player
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import markers

LONGEST_WIDE_LINE = 1500  # pixels: a pen wider than one is hundreds of times slower

Paths = dict[str, tuple[str, Floats]]  # by track: its colour, and (frames, 2) positions with NaN where absent


def stretches(points: Floats) -> list[QPolygonF]:
    """A line through the (n, 2) points, broken where one is missing."""
    pieces = np.split(points, np.flatnonzero(np.isnan(points).any(axis=1)))
    kept = (piece[np.isfinite(piece).all(axis=1)] for piece in pieces if len(piece) > 1)
    return [QPolygonF(list(starmap(QPointF, piece.tolist()))) for piece in kept]


class TimePlot(QWidget):
    """It follows the playhead, and a click moves that."""

    def __init__(self, cursor: FrameCursor, player: Player, axis: int) -> None:
        super().__init__(accessibleName=f"{'xy'[axis]} over time")
        self._cursor, self._player, self._axis = cursor, player, axis
        self._title, self._first, self._count = "", 0, 1
        self._paths: Paths = {}
        self._ground: QPixmap | None = None
        self.setMinimumHeight(110)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._cursor.moved.connect(self.update)
        theme.changed.connect(self._redraw)

    def show_paths(self, paths: Paths, first: int) -> None:
        """The paths begin at frame `first`."""
        self._first = first
        self._title, self._paths = f"{'xy'[self._axis]} in pixels, by frame", paths
        self._count = max((len(path) for _, path in paths.values()), default=1)
        self._redraw()

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(36, 24, -4, -18)

    def _x(self, frames: Floats | float) -> Floats:
        return self._area.left() + (np.asarray(frames) - self._first + 0.5) / self._count * self._area.width()

    def _redraw(self) -> None:
        self._ground = None
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ground = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._paths:
            self._player.scrub(
                self._first
                + int((event.position().x() - self._area.left()) / self._area.width() * self._count)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._player.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ground is None:
            self._ground = QPixmap(self.size() * self.devicePixelRatioF())
            self._ground.setDevicePixelRatio(self.devicePixelRatioF())
            self._ground.fill(Qt.GlobalColor.transparent)
            with QPainter(self._ground) as painter:
                self._paint_ground(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._ground)
            if self._paths and 0 <= self._cursor.frame - self._first < self._count:
                x = float(self._x(self._cursor.frame))
                painter.setPen(markers.pen(theme.colours().text, 1.5))
                painter.drawLine(QLineF(x, self._area.top(), x, self._area.bottom()))

    def _paint_ground(self, painter: QPainter) -> None:
        colours, area, align = theme.colours(), self._area, Qt.AlignmentFlag
        values = np.array([path[:, self._axis] for _, path in self._paths.values()])
        if not np.isfinite(values).any():
            return
        low, high = float(np.nanmin(values)) - 2, float(np.nanmax(values)) + 2

        def y_of(value: Floats | float) -> Floats:
            share = (np.asarray(value) - low) / (high - low)
            return area.top() + area.height() * (
                share if self._axis else 1 - share
            )  # y counts down, as in the image

        font = self.font()
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(colours.text))
        painter.drawText(QRectF(0, 0, self.width(), 20), align.AlignVCenter, self._title)
        font.setBold(False)
        font.setPixelSize(11)
        painter.setFont(font)
        for value, text in round_ticks(low, high):
            y = float(y_of(value))
            painter.setPen(QColor(colours.border))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(QColor(colours.muted))
            painter.drawText(
                QRectF(0, y - 8, area.left() - 5, 16), align.AlignRight | align.AlignVCenter, text
            )
        for frame, _ in round_ticks(self._first, self._first + max(self._count - 1, 1), least_step=1):
            painter.drawText(
                QRectF(float(self._x(frame)) - 40, area.bottom() + 2, 80, 16),
                align.AlignCenter,
                f"{frame:,.0f}",
            )
        # Each column of pixels keeps its lowest and highest value, so that no spike is lost.
        starts = np.unique(np.linspace(0, self._count - 1, max(2, round(area.width()))).astype(int))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for (colour, _), row in zip(self._paths.values(), values, strict=True):
            extremes = np.column_stack([np.fmin.reduceat(row, starts), np.fmax.reduceat(row, starts)]).ravel()
            is_dense = np.nansum(np.abs(np.diff(y_of(extremes)))) > LONGEST_WIDE_LINE
            painter.setPen(markers.pen(colour, 1 if is_dense else 1.6))
            for line in stretches(
                np.column_stack([self._x(self._first + starts.repeat(2).astype(float)), y_of(extremes)])
            ):
                painter.drawPolyline(line)
