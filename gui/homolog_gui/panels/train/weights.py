"""The learned weights by name, as bars."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from homolog.reports.charts import BLUE, ORANGE
from homolog_gui.widgets import theme
from homolog_gui.widgets.parts import tooltip
from homolog_gui.widgets.rows import draw_text, paint_notice

LEAST_COLUMN, VALUE_WIDTH, GAP = 290, 48, 18


class WeightBars(QWidget):
    """In columns, the largest first. Those that do not fit are counted in the last row."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Learned weights")
        self.weights: Sequence[tuple[str, float]] = ()
        self._notice = ""

    def show_weights(self, weights: Sequence[tuple[str, float]], notice: str) -> None:
        self.weights, self._notice = sorted(weights, key=lambda each: -abs(each[1])), notice
        self.setToolTip(tooltip("\n".join(f"{name}: {value:.2f}" for name, value in self.weights)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.weights:
            paint_notice(self, self._notice)
            return
        height = self.fontMetrics().height() + 2
        most_rows, most_columns = max(self.height() // height, 1), max(self.width() // LEAST_COLUMN, 1)
        columns = min(math.ceil(len(self.weights) / most_rows), most_columns)
        rows, width = min(math.ceil(len(self.weights) / columns), most_rows), (self.width() + GAP) // columns
        cells = [
            QRect(n // rows * width, n % rows * height, width - GAP, height) for n in range(rows * columns)
        ]
        shown = self.weights if len(self.weights) <= len(cells) else self.weights[: len(cells) - 1]
        with QPainter(self) as painter:
            for cell, (name, value) in zip(cells, shown, strict=False):
                self._draw(painter, cell, name, value)
            if hidden := len(self.weights) - len(shown):
                draw_text(painter, cells[-1], f"and {hidden} smaller", theme.colours().muted)

    def _draw(self, painter: QPainter, cell: QRect, name: str, value: float) -> None:
        longest = max(self.fontMetrics().horizontalAdvance(each) for each, _ in self.weights)
        named = min(longest + 10, round(0.62 * cell.width()))
        draw_text(
            painter, QRect(cell.left(), cell.top(), named - 6, cell.height()), name, theme.colours().text
        )
        length = (cell.width() - named - VALUE_WIDTH) * abs(value) / (abs(self.weights[0][1]) or 1)
        bar = QRectF(cell.left() + named, cell.top() + 4, max(length, 1), cell.height() - 8)
        painter.fillRect(bar, QColor(BLUE if value >= 0 else ORANGE))
        painter.setPen(QColor(theme.colours().muted))
        text = f"{value:z.2f}".replace("-", "−")
        painter.drawText(
            QRectF(bar.right() + 5, cell.top(), VALUE_WIDTH, cell.height()),
            Qt.AlignmentFlag.AlignVCenter,
            text,
        )
