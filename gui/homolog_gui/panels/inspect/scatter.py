"""Each landmark's errors, drawn around its place on the mean shape."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.reports.scatter import ErrorScatter
from homolog_gui.widgets import theme

GRAB_RADIUS = 16
MARGIN = 18


class ScatterView(QWidget):
    chosen = Signal(str)  # a landmark

    def __init__(self) -> None:
        super().__init__(accessibleName="Errors on the mean shape")
        self.scatter: ErrorScatter | None = None
        self._colours: Mapping[str, str] = {}
        self._edges: Sequence[tuple[str, str]] = ()
        self._selected: str | None = None
        self.setMinimumSize(170, 110)

    def show_scatter(
        self, scatter: ErrorScatter | None, colours: Mapping[str, str], edges: Sequence[tuple[str, str]]
    ) -> None:
        self.scatter, self._colours, self._edges = scatter, colours, edges
        self.update()

    def select(self, name: str | None) -> None:
        self._selected = name
        self.update()

    def layout_points(self) -> tuple[dict[str, Floats], dict[str, Floats], float]:
        assert self.scatter is not None
        return self.scatter.laid_out(self.width(), self.height() - self.fontMetrics().height(), MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scatter is None:
            return
        (centres, clouds, bar), colours = self.layout_points(), theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.border), 1.2))
            painter.drawLines(
                [QLineF(*centres[a], *centres[b]) for a, b in self._edges if a in centres and b in centres]
            )
            for name in sorted(centres, key=lambda name: name == self._selected):
                self._draw_landmark(painter, name, QPointF(*centres[name]), clouds[name])
            line = self.fontMetrics().height()
            painter.setPen(QPen(QColor(colours.muted), 2))
            painter.drawLine(QLineF(2, self.height() - line / 2, 2 + bar, self.height() - line / 2))
            area = QRectF(bar + 8, self.height() - line, self.width(), line)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, self.scatter.key)

    def _draw_landmark(self, painter: QPainter, name: str, centre: QPointF, cloud: Floats) -> None:
        colour = QColor(self._colours.get(name, theme.SERIES[0])).darker(115)
        colour.setAlpha(190 if self._selected in (None, name) else 70)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for x, y in cloud.tolist():
            painter.drawEllipse(QPointF(x, y), 2.3, 2.3)
        painter.setPen(QPen(QColor(theme.colours().text), 1))
        painter.drawLines([QLineF(centre - arm, centre + arm) for arm in (QPointF(3, 0), QPointF(0, 3))])
        if name == self._selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor(theme.colours().accent), 1.5))
            painter.drawEllipse(centre, GRAB_RADIUS, GRAB_RADIUS)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.scatter is not None:
            at, centres = event.position().toTuple(), self.layout_points()[0]
            name = min(centres, key=lambda name: float(np.linalg.norm(centres[name] - at)))
            self.chosen.emit(name if np.linalg.norm(centres[name] - at) <= GRAB_RADIUS else "")
