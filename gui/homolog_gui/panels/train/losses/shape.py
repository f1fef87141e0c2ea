"""A small plot of what a loss charges for a miss."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt

from homolog.arrays import Floats
from homolog_gui.widgets.charts import ChartRows, ChartView, Readout
from homolog_gui.widgets.charts.axis import Ticks
from homolog_gui.widgets.parts import tooltip

LETTERS = "r is the distance as a share of the object, c the loss's scale, and p and q blurred points."


class LossShape(ChartView):
    """Price against distance, both from 0 to 1. Words stand for the numbers until it is zoomed or saved."""

    def __init__(self) -> None:
        super().__init__("")
        self.setAccessibleName("The cost of a miss against its distance")
        self.setFixedHeight(88)
        self.formula = ""
        self._curve: Floats = np.zeros((0, 2))

    def show_profile(self, distance: Floats, price: Floats, formula: str) -> None:
        self.formula = formula and f"cost = {formula}"
        self.setAccessibleDescription(formula)
        self._curve = np.column_stack([distance, price])
        self.refresh()

    def _has_numbers(self) -> bool:
        return self.is_for_file or self.zoom is not None

    def extent(self) -> ArrayLike | None:
        # The curve starts a little inside the axis, or a loss that jumps at zero would lie on it.
        return [(-0.04, -0.07), (1, 1.07)] if len(self._curve) else None

    def x_ticks(self, low: float, high: float) -> Ticks:
        return super().x_ticks(low, high) if self._has_numbers() else []

    def y_ticks(self, low: float, high: float) -> Ticks:
        ticks = super().y_ticks(low, high) if self._has_numbers() else []
        return ticks if self.is_for_file else ticks[::2]

    def inset(self, room: QRectF, wanted: Floats) -> QRectF:
        line = self.small_metrics().height()
        return super().inset(room.adjusted(line - 4, line, 8, -line * self.is_for_file), wanted)

    def draw(self) -> None:
        area, colours, metrics = self.area, self.colours, self.small_metrics()
        self.data.area(self._curve, colours.accent, 36)
        self.data.curve(self._curve, colours.accent, 2)
        self.data.dots(self._curve[:1], colours.accent, 6)
        left = area.left() if self.is_for_file else 0
        formula = metrics.elidedText(
            self.formula, Qt.TextElideMode.ElideRight, int(area.right() - left) - self.title_room()
        )
        tip = tooltip(self.formula and f"{self.formula}\n{LETTERS}")
        self.page.text(formula, (left, area.top() - 5), colours.text, (0, 1), tip=tip)
        self.page.text("cost", (0, area.center().y()), colours.muted, (0.5, 0), upright=True)
        if self.is_for_file:
            below = area.center().x(), area.bottom() + metrics.height() + 4
            self.page.text("distance, as a share of the object", below, colours.muted, (0.5, 0))
        elif not self._has_numbers():
            self.page.text("exact", (area.left(), area.bottom() + 2), colours.muted, (0, 0))
            self.page.text("across the object", (area.right(), area.bottom() + 2), colours.muted, (1, 0))

    def rows(self) -> ChartRows:
        return [("distance, as a share of the object", "cost"), *self._curve.tolist()]

    def read(self, position: QPointF) -> Readout:
        distance, price = point = self._curve[np.abs(self._curve[:, 0] - self.to_data(position)[0]).argmin()]
        return Readout(f"A miss by {distance:.1%} costs {price:.3g}", point)
