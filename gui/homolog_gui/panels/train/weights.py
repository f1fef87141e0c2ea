"""The learned weights by name, as bars."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, Qt

from homolog.arrays import Floats
from homolog.reports.charts import BLUE, ORANGE
from homolog_gui.widgets.charts import ChartRows, ChartView, Readout

LEAST_COLUMN, VALUE_WIDTH, GAP = 290, 48, 18


def _signed(value: float, pattern: str) -> str:
    return format(value, pattern).replace("-", "−")


class WeightBars(ChartView):
    """In columns, the largest first. Those that do not fit are counted in the last row.

    Across, the chart counts in shares of its width, and down in shares of its height.
    """

    has_axes, zooms = False, (True, False)

    def __init__(self) -> None:
        super().__init__("Learned weights", y_down=True)
        self.weights: Sequence[tuple[str, float]] = ()
        self.setMinimumSize(200, 60)

    def show_weights(self, weights: Sequence[tuple[str, float]], title: str, notice: str) -> None:
        self.weights = sorted(weights, key=lambda each: -abs(each[1]))
        self.title, self.notice = title, notice
        self.refresh()

    def extent(self) -> ArrayLike | None:
        return [(0, 0), (1, 1)] if self.weights else None

    def _grid(self) -> tuple[int, int, float, int]:
        """The columns, the rows, a row's height, and how many weights have a cell."""
        height, count = (self.small_metrics().height() + 3) / self.area.height(), len(self.weights)
        most_rows, most_columns = max(int(1 / height), 1), max(int(self.area.width() // LEAST_COLUMN), 1)
        columns = min(math.ceil(count / most_rows), most_columns)
        rows = min(math.ceil(count / columns), most_rows)
        return columns, rows, height, count if count <= rows * columns else rows * columns - 1

    def draw(self) -> None:
        (columns, rows, height, shown), metrics = self._grid(), self.small_metrics()
        width = float(
            self.to_screen((1 / columns, 0))[0] - self.to_screen((0, 0))[0]
        )  # of a column, in pixels
        longest = max(metrics.horizontalAdvance(name) for name, _ in self.weights)
        named = min(longest + 10, round(0.62 * (width - GAP)))
        per_weight = max(width - GAP - named - VALUE_WIDTH, 1) / (abs(self.weights[0][1]) or 1)
        bars: dict[str, list[list[Floats]]] = {BLUE: [], ORANGE: []}
        for number, (name, value) in enumerate(self.weights[: shown + 1]):
            x, y = self.to_screen((number // rows / columns, (number % rows + 0.5) * height)).tolist()
            if number == shown:
                self.page.text(f"and {len(self.weights) - shown} smaller", (x, y), self.colours.muted)
                break
            self.page.text(
                metrics.elidedText(name, Qt.TextElideMode.ElideRight, named - 6), (x, y), self.colours.text
            )
            end = x + named + max(per_weight * abs(value), 1)
            corners = QPointF(x + named, y - 4), QPointF(end, y + 4)
            bars[BLUE if value >= 0 else ORANGE].append([self.to_data(corner) for corner in corners])
            self.page.text(_signed(value, "z.2f"), (end + 5, y), self.colours.muted)
        for colour, boxes in bars.items():
            self.data.boxes(boxes, colour)

    def rows(self) -> ChartRows:
        return [("feature", "weight"), *self.weights]

    def read(self, position: QPointF) -> Readout | None:
        (columns, rows, height, shown), (x, y) = self._grid(), self.to_data(position)
        number = int(x * columns) * rows + int(y / height)
        if not (0 <= x < 1 and y < rows * height and number <= shown):
            return None
        found = self.weights[number : number + (rows if number == shown else 1)]
        return (
            Readout("\n".join(f"{name}: {_signed(value, 'z.4g')}" for name, value in found))
            if found
            else None
        )
