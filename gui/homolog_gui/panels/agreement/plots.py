"""Each landmark's bias on the mean shape, and both versions of each specimen in the principal components."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt, Signal

from homolog.arrays import Floats
from homolog.geometry.positions import as_points, as_positions
from homolog.tasks.agreement.study import Compared
from homolog.training.placing_report import length_text
from homolog_gui.widgets import theme
from homolog_gui.widgets.charts import ChartRows, ChartView, KeyEntry, Readout, joined

PICK_RADIUS = 10
FIRST, SECOND = theme.SERIES[:2]
MAGNIFICATIONS = (1, 2, 3, 5, 10, 20)
USUAL_ERROR, LONGEST_ARROW = 0.04, 0.1  # of the shape's length, once they are magnified
MOST_DOTS, MOST_NAMES = 6_000, 40


def _with_margin(points: Floats, share: float) -> Floats:
    low, high = points.min(axis=0), points.max(axis=0)
    room = share * (high - low).max() or 1e-9
    return np.array([low - room, high + room])


def _magnification(share_of_room: float) -> int:
    return max(n for n in MAGNIFICATIONS if n == 1 or n * share_of_room <= 1)


class BiasPlot(ChartView):
    has_axes = False
    file_size = QSize(760, 560)

    def __init__(self) -> None:
        super().__init__("Error and bias of each landmark", to_scale=True, y_down=True)
        self.explanation = "Each dot is one specimen's error. The arrow is their mean: the bias."
        self.compared: Compared | None = None
        self.selected: str | None = None
        self._dots_times = self._arrows_times = 1
        self._edges: Sequence[tuple[str, str]] = ()

    def show_compared(self, compared: Compared, edges: Sequence[tuple[str, str]]) -> None:
        shape, self.compared, self._edges = compared.agreement.shape, compared, edges
        offsets = as_positions(shape.offsets) / np.ptp(shape.mean, axis=0).max()
        self._arrows_times = _magnification(abs(np.nanmean(offsets, axis=0)).max() / LONGEST_ARROW)
        usual = _magnification(np.nanquantile(abs(offsets), 0.75) / USUAL_ERROR)
        self._dots_times = min(usual, self._arrows_times)
        self.refresh()

    def select(self, name: str | None) -> None:
        self.selected = name
        self.refresh_marks()

    def extent(self) -> Floats | None:
        if self.compared is None:
            return None
        shape = self.compared.agreement.shape
        return _with_margin(np.vstack([shape.mean, self._tips()]), 0.09)

    def key_entries(self) -> list[KeyEntry]:
        dots, arrows = (f" ×{n}" * (n > 1) for n in (self._dots_times, self._arrows_times))
        return [
            KeyEntry("Mean shape", self.colours.text),
            KeyEntry(f"Errors{dots}", SECOND),
            KeyEntry(f"Bias{arrows}", self.colours.accent, Qt.PenStyle.SolidLine),
        ]

    def _tips(self) -> Floats:
        assert self.compared is not None
        shape = self.compared.agreement.shape
        return np.asarray(shape.mean + self._arrows_times * np.nanmean(shape.offsets, axis=0))

    def draw(self) -> None:
        assert self.compared is not None
        shape, colours = self.compared.agreement.shape, self.colours
        edges = (edge for edge in self._edges if set(edge) <= set(shape.names))
        self.data.curve(joined(shape.mean[[*map(shape.names.index, e)]] for e in edges), colours.disabled)
        offsets = shape.offsets[:: math.ceil(shape.offsets[..., 0].size / MOST_DOTS)]
        self.data.dots(shape.mean + self._dots_times * offsets, SECOND, 4, 150)
        self.data.dots(shape.mean, colours.text, 5.5)
        tails, tips = as_positions(shape.mean), as_positions(self._tips())
        head = 0.02 * np.ptp(shape.mean, axis=0).max()
        back = np.exp(1j * np.angle(tails - tips)) * np.minimum(head, abs(tails - tips) / 2)
        barbs = (tips + back * np.exp(side * 0.5j) for side in (1, -1))
        arrows = np.stack([tails, tips, next(barbs), tips, next(barbs)], axis=1)
        self.data.curve(joined(as_points(arrows)), colours.accent, 1.8)
        places = self.to_screen(shape.mean).tolist() if len(shape.names) <= MOST_NAMES else ()
        for name, (x, y) in zip(shape.names, places, strict=False):
            if self.area.contains(x, y):
                text = self.small_metrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 110)
                self.page.text(text, (x + 5, y - 4), colours.muted, (0, 1))

    def mark(self) -> None:
        super().mark()
        if self.compared and not self.is_for_file:
            shape = self.compared.agreement.shape
            if self.selected in shape.names:
                self.marks.rings(shape.mean[shape.names.index(self.selected)], self.colours.text, 16, 2)

    def read(self, position: QPointF) -> Readout | None:
        if self.compared is None:
            return None
        agreement = self.compared.agreement
        if (found := self.nearest(agreement.shape.mean, position, 2 * PICK_RADIUS)) is None:
            return None
        each = agreement.landmarks[name := agreement.shape.names[found]]
        error, bias = (length_text(length or 0, agreement.unit) for length in (each.mean, each.bias))
        return Readout(f"{name}\nmean error {error}, bias {bias}", agreement.shape.mean[found])

    def rows(self) -> ChartRows:
        assert self.compared is not None
        shape = self.compared.agreement.shape
        values = np.hstack([shape.mean, np.nanmean(shape.offsets, axis=0)]).tolist()
        rows = ((name, *each) for name, each in zip(shape.names, values, strict=True))
        return [("landmark", "x", "y (down)", "bias in x", "bias in y"), *rows]


class JoinedPlot(ChartView):
    opened = Signal(object)  # a specimen's key

    has_upright_grid = True
    file_size = QSize(760, 560)

    def __init__(self) -> None:
        super().__init__("Both versions of each specimen", to_scale=True)
        self.explanation = "Lines that are short beside the scatter mean that the two agree."
        self.compared: Compared | None = None
        self.dots: Floats = np.zeros((0, 2, 2))  # specimen, side, axis
        self._axes: list[str] = []

    def show_compared(self, compared: Compared) -> None:
        shape, self.compared = compared.agreement.shape, compared
        self.dots = np.pad(shape.scores, [(0, 0), (0, 0), (0, 2)])[..., :2]
        self._axes = [f"PC{n} ({share:.0%})" for n, share in enumerate([*shape.explained, 0][:2], 1)]
        self.x_label = "{} across, {} up".format(*self._axes)
        self.refresh()

    @property
    def _sides(self) -> tuple[str, str]:
        a, b = self.compared.sides if self.compared else ("", "")
        return ("First", "Second") if a == b else (a, b)

    def extent(self) -> Floats | None:
        return _with_margin(self.dots.reshape(-1, 2), 0.06) if self.compared else None

    def key_entries(self) -> list[KeyEntry]:
        return [KeyEntry(*each) for each in zip(self._sides, (FIRST, SECOND), strict=True)]

    def draw(self) -> None:
        is_crowded = len(self.dots) > 300
        self.data.curve(joined(self.dots), self.colours.muted, 0 if is_crowded else 1.2)
        for side, colour in enumerate((FIRST, SECOND)):
            self.data.dots(self.dots[:, side], colour, 4 if is_crowded else 8, 220, "os"[side])

    def read(self, position: QPointF) -> Readout | None:
        found = self.nearest(self.dots.reshape(-1, 2), position, PICK_RADIUS)
        if found is None or self.compared is None:
            return None
        agreement = self.compared.agreement
        key = agreement.shape.specimens[found // 2]
        error = length_text(agreement.specimens[key], agreement.unit)
        return Readout(f"{key.title}\nmean error {error}. Click to open it.", self.dots[found // 2], key)

    def click(self, position: QPointF) -> None:
        if found := self.read(position):
            self.opened.emit(found.key)

    def rows(self) -> ChartRows:
        assert self.compared is not None
        rows = (
            (key.title, side, *scores)
            for key, both in zip(self.compared.agreement.shape.specimens, self.dots.tolist(), strict=True)
            for side, scores in zip(self._sides, both, strict=True)
        )
        return [("specimen", "placed by", *self._axes), *rows]
