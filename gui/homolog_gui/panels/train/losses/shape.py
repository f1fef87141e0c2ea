"""A small plot of what a loss charges for a miss."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import tooltip

Align = Qt.AlignmentFlag
INSET = 12
LETTERS = "r is the distance as a share of the object, c the loss's scale, and p and q blurred points."


class LossShape(QWidget):
    """Price against distance, both from 0 to 1. Painted directly, as it needs no zoom and no axes."""

    def __init__(self) -> None:
        super().__init__(accessibleName="The cost of a miss against its distance")
        self.setFixedHeight(84)
        self.formula = ""
        self._curve: list[tuple[float, float]] = []

    def show_profile(self, distance: Floats, price: Floats, formula: str) -> None:
        self.formula = formula and f"cost = {formula}"
        self.setToolTip(tooltip(formula and f"cost = {formula}\n{LETTERS}"))
        self.setAccessibleDescription(formula)
        self._curve = list(zip(distance.tolist(), price.tolist(), strict=True))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPointSizeF(max(7.0, font.pointSizeF() * 0.85))
            painter.setFont(font)
            line = painter.fontMetrics().height()
            area = QRectF(self.rect()).adjusted(line + 3, line + 9, -2, -line - 2)
            painter.setPen(QColor(colours.border))
            painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
            self._paint_curve(painter, area, QColor(colours.accent))
            painter.setPen(QColor(colours.text))
            formula = painter.fontMetrics().elidedText(
                self.formula, Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(QRectF(0, 2, self.width(), line), Align.AlignLeft, formula)
            painter.setPen(QColor(colours.muted))
            below = QRectF(area.left(), area.bottom() + 2, area.width(), line)
            painter.drawText(below, Align.AlignLeft, "exact")
            painter.drawText(below, Align.AlignRight, "across the object")
            painter.rotate(-90)
            painter.drawText(QRectF(-area.bottom(), 0, area.height(), line), Align.AlignCenter, "cost")

    def _paint_curve(self, painter: QPainter, area: QRectF, colour: QColor) -> None:
        # The curve starts a little inside the axis, or a loss that jumps at zero would lie on it.
        area = area.adjusted(INSET, 0, 0, 0)
        curve = [
            QPointF(area.left() + distance * area.width(), area.bottom() - price * area.height())
            for distance, price in self._curve
        ]
        painter.setPen(QPen(colour, 2))
        painter.drawPolyline(curve)
        painter.setBrush(colour)
        painter.drawEllipse(curve[0], 2.5, 2.5)
        colour.setAlpha(36)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([*curve, area.bottomRight()]))
