"""Placed keypoints beside their labels: how one is drawn, and a grid of them up close."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.training.placing_errors import PlacingErrors
from homolog.training.placing_report import length_text
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import CanvasPicture, markers
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import Tone
from homolog_gui.widgets.parts import tooltip
from homolog_gui.widgets.rows import draw_text, paint_notice

GAP = 6
LEAST_SIDE = 64
LEAST_RADIUS = 10  # pixels of the image
REACH = 0.06  # of the object's length, from a close-up's middle to its edge


def draw_miss(painter: QPainter, pane: Pane, label: Floats, placed: Floats, *, is_far: bool) -> None:
    """The model's point as a diamond, joined to its label. Either may be NaN."""
    if np.isnan(placed).any():
        return
    at = QPointF(*pane.to_screen(placed))
    if not np.isnan(label).any():
        stroke = markers.pen(theme.VERDICT_COLOURS["wrong"] if is_far else "white", 1.5)
        markers.draw_lines(painter, [QLineF(QPointF(*pane.to_screen(label)), at)], stroke)
    markers.draw_marker(painter, at, "suggestion", "white")


class CloseUp(NamedTuple):
    key: Hashable
    picture: CanvasPicture | None  # None while it loads
    label: Floats  # (2,) pixels
    placed: Floats  # (2,) pixels; NaN if judged absent
    radius: float  # pixels from the middle to the edge
    colour: str
    title: str
    note: str
    is_far: bool
    heat: tuple[QImage, QTransform] | None = None
    centre: Floats | None = None  # the label, unless given
    tip: str = ""

    @classmethod
    def of(
        cls, errors: PlacingErrors, row: int, column: int, picture: CanvasPicture | None, colour: str
    ) -> "CloseUp":
        name, placed, pixels = errors.names[column], errors.found[row, column], errors.distances[row, column]
        note = (
            "not found"
            if np.isnan(placed).any()
            else length_text(pixels * errors.per_pixel[row], errors.unit)
        )
        radius, is_far = (
            max(REACH * errors.lengths[row], LEAST_RADIUS),
            pixels > errors.reach[row],
        )
        return cls(name, picture, errors.truth[row, column], placed, radius, colour, name, note, is_far)

    def showing_both(self) -> "CloseUp":
        """As near as shows both the label and the placed point well."""
        if np.isnan(self.placed).any():
            return self
        radius = max(self.radius / 2, LEAST_RADIUS, np.abs(self.placed - self.label).max())
        return self._replace(centre=(self.label + self.placed) / 2, radius=radius)


class CloseUps(QWidget):
    """As many squares as fit, in the order given."""

    chosen = Signal(object)  # a close-up's key

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, mouseTracking=True)
        self.close_ups: Sequence[CloseUp] = ()
        self.selected: Hashable = None
        self._notice = ""
        self._panes: list[Pane] = []
        font = self.font()
        font.setPointSizeF(0.9 * font.pointSizeF())
        self.setFont(font)
        self.setMinimumSize(2 * LEAST_SIDE, LEAST_SIDE + 20)

    def show_close_ups(
        self, close_ups: Sequence[CloseUp], selected: Hashable = None, notice: str = ""
    ) -> None:
        self.close_ups, self.selected, self._notice = close_ups, selected, notice
        self.update()

    def squares(self) -> list[QRectF]:
        """The grid with the largest squares that holds them all, or else the most of the least size."""
        caption, width, height = self.fontMetrics().height() + 2, self.width() + GAP, self.height() + GAP
        most = max(width // (LEAST_SIDE + GAP), 1) * max(height // (LEAST_SIDE + caption + GAP), 1)
        count = min(len(self.close_ups), most)
        if not count:
            return []
        cells = {
            n: (width // n - GAP, height // math.ceil(count / n) - caption - GAP) for n in range(1, count + 1)
        }
        columns = max(cells, key=lambda n: (min(cells[n]), -n))
        wide, high = (min(side, 1.5 * min(cells[columns])) for side in cells[columns])
        return [
            QRectF(n % columns * (wide + GAP), n // columns * (high + caption + GAP), wide, high)
            for n in range(count)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.close_ups:
            paint_notice(self, self._notice)
            return
        squares = self.squares()
        self._panes += [Pane() for _ in squares[len(self._panes) :]]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for close_up, square, pane in zip(self.close_ups, squares, self._panes, strict=False):
                self._draw(painter, close_up, square, pane)

    def _draw(self, painter: QPainter, close_up: CloseUp, square: QRectF, pane: Pane) -> None:
        colours = theme.colours()
        painter.fillRect(square, QColor(colours.canvas))
        if close_up.picture is not None:
            if pane.picture is not close_up.picture:
                pane.set_picture(close_up.picture)
            pane.rect, pane.heat, pane.zoom = (
                square,
                close_up.heat,
                min(square.size().toTuple()) / (2 * close_up.radius),
            )
            pane.centre = close_up.label if close_up.centre is None else close_up.centre
            painter.setClipRect(square)
            pane.draw_picture(painter, Tone(), self.devicePixelRatioF())
            pane.draw_heat(painter)
            markers.draw_marker(
                painter, QPointF(*pane.to_screen(close_up.label)), "label", close_up.colour, 3
            )
            draw_miss(painter, pane, close_up.label, close_up.placed, is_far=close_up.is_far)
            box = QRectF(
                0,
                0,
                painter.fontMetrics().horizontalAdvance(close_up.note) + 8,
                painter.fontMetrics().height(),
            )
            box.moveBottomRight(square.bottomRight() - QPointF(2, 2))
            markers.draw_caption(
                painter, box, close_up.note, QColor("#b84a00") if close_up.is_far else markers.CAPTION
            )
            painter.setClipping(False)
        is_selected = close_up.key == self.selected
        if is_selected:
            painter.setPen(markers.pen(colours.accent, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(square.adjusted(1, 1, -1, -1))
        line = QRectF(square.left(), square.bottom() + 1, square.width(), self.fontMetrics().height())
        draw_text(painter, line.toRect(), close_up.title, colours.accent if is_selected else colours.text)

    def _at(self, event: QMouseEvent) -> CloseUp | None:
        pairs = zip(self.close_ups, self.squares(), strict=False)
        return next((close_up for close_up, square in pairs if square.contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        close_up = self._at(event)
        self.setToolTip(tooltip(close_up.tip or close_up.title) if close_up else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if close_up else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if close_up := self._at(event):
            self.chosen.emit(close_up.key)
