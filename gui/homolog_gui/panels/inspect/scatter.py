"""Each landmark's errors, drawn around its place on the mean shape."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QColor

from homolog.arrays import Floats
from homolog.reports.axes import round_ticks
from homolog.reports.scatter import ErrorScatter
from homolog_gui.widgets import theme
from homolog_gui.widgets.charts import ChartRows, ChartView, Readout, joined

GRAB_RADIUS, DOT_RADIUS = 16, 6
MARGIN = 0.12  # of the shape's length


class ScatterView(ChartView):
    chosen = Signal(str)  # a landmark

    has_axes = False

    def __init__(self) -> None:
        super().__init__("Errors on the mean shape", to_scale=True, y_down=True)
        self.scatter: ErrorScatter | None = None
        self._colours: Mapping[str, str] = {}
        self._edges: Sequence[tuple[str, str]] = ()
        self._selected: str | None = None
        self._dots: Floats = np.zeros((0, 0, 2))  # by case and landmark
        self.setMinimumSize(170, 130)

    def show_scatter(
        self, scatter: ErrorScatter | None, colours: Mapping[str, str], edges: Sequence[tuple[str, str]]
    ) -> None:
        self.scatter, self._colours, self._edges = scatter, colours, edges
        self.refresh()

    def select(self, name: str | None) -> None:
        self._selected = name
        self.refresh()

    def extent(self) -> ArrayLike | None:
        if self.scatter is None:
            return None
        mean, room = self.scatter.mean, MARGIN * self.scatter.length
        return np.array([np.nanmin(mean, axis=0) - room, np.nanmax(mean, axis=0) + room])

    def inset(self, room: QRectF, wanted: Floats) -> QRectF:
        return room.adjusted(0, 0, 0, -self.small_metrics().height())

    def draw(self) -> None:
        scatter, colours = self.scatter, self.colours
        assert scatter is not None
        places, (low, high) = dict(zip(scatter.names, scatter.mean, strict=True)), self.visible_range()
        pixel, enlargement = (high - low)[0] / self.area.width(), scatter.enlargement
        self._dots = scatter.mean + enlargement * scatter.offsets
        if self.zoom is None:  # a gross error stays in sight, at the edge
            self._dots = np.clip(self._dots, low + 3 * pixel, high - 3 * pixel)
        selected = None if self.is_for_file else self._selected
        wires = joined([places[a], places[b]] for a, b in self._edges if a in places and b in places)
        self.data.curve(wires, colours.border, 1.2)
        for index, name in enumerate(scatter.names):
            colour = QColor(self._colours.get(name, theme.SERIES[0])).darker(115).name()
            self.data.dots(self._dots[:, index], colour, 4.6, 190 if selected in (None, name) else 70)
        self.data.dots(scatter.mean, colours.text, 7, symbol="+")
        if selected in places:
            self.data.rings(places[selected], colours.accent, 2 * GRAB_RADIUS, 1.5)
        bar = round_ticks(0, 0.45 * min(scatter.length, (high - low)[0]) / enlargement)[1][0]
        left, y = self.area.left() + 2, self.area.bottom() + self.small_metrics().height() // 2
        right = left + bar * enlargement / pixel
        self.page.curve([(left, y), (right, y)], colours.muted, 2)
        self.page.text(f"{bar:g} {scatter.unit}{scatter.remarks}", (right + 6, y), colours.muted)

    def rows(self) -> ChartRows:
        scatter = self.scatter
        assert scatter is not None
        titles = (f"{title} ({scatter.unit})" for title in ("mean x", "mean y", "error x", "error y"))
        return [
            ("landmark", *titles),
            *(
                (name, *scatter.mean[index].tolist(), *offset)
                for index, name in enumerate(scatter.names)
                for offset in scatter.offsets[np.isfinite(scatter.offsets[:, index, 0]), index].tolist()
            ),
        ]

    def read(self, position: QPointF) -> Readout | None:
        scatter = self.scatter
        assert scatter is not None
        if (dot := self.nearest(self._dots.reshape(-1, 2), position, DOT_RADIUS)) is not None:
            case, index = divmod(dot, len(scatter.names))
            name, error = scatter.names[index], np.linalg.norm(scatter.offsets[case, index])
            return Readout(f"{name}: off by {error:.3g} {scatter.unit}", self._dots[case, index], name)
        if (place := self.nearest(scatter.mean, position, GRAB_RADIUS)) is not None:
            return Readout(scatter.names[place], key=scatter.names[place])
        return None

    def click(self, position: QPointF) -> None:
        assert self.scatter is not None
        place, found = self.nearest(self.scatter.mean, position, DOT_RADIUS), self.read(position)
        self.chosen.emit(self.scatter.names[place] if place is not None else found.key if found else "")
