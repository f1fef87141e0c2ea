"""The plot of principal components with its deformation grids, and the Procrustes scatter."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from homolog.arrays import Floats
from homolog.tasks.shapes import ShapeAnalysis
from homolog.tasks.shapes.grids import deformation_grid
from homolog_gui.panels.shapes.colouring import Colouring
from homolog_gui.panels.shapes.figure import CROWDED, ShapesFigure
from homolog_gui.widgets.charts import ChartRows, KeyEntry, joined

GRID_SHARE = 0.24  # of the plot's shorter side
TICKS_WIDTH = 48
MOST_SCATTERED = 9_000  # dots; more would only paint over each other


def axis_title(analysis: ShapeAnalysis, component: int) -> str:
    return f"PC{component + 1} ({analysis.explained[component]:.1%})"


class _AxisEnd(NamedTuple):
    """The shape at a component's lowest or highest score."""

    score: float
    shape: Floats
    grid: Floats


class ComponentPlot(ShapesFigure):
    has_upright_grid = True

    def __init__(self) -> None:
        super().__init__("", y_down=False)
        self.setAccessibleName("Principal components")
        self.notice = "All specimens have the same shape."
        self.axes: Sequence[int] = ()
        self.magnification = 1
        self._ends: list[list[_AxisEnd]] = []  # of each axis
        self._side = 0.0  # of a grid, in pixels

    def show_axes(self, axes: tuple[int, int], magnification: int) -> None:
        analysis = self.analysis
        assert analysis is not None
        shown = [axis for axis in axes if axis < len(analysis.explained)]
        if shown != self.axes:
            self.zoom = None
        self.axes, self.magnification = shown, magnification
        self._ends = [
            [self._end(analysis, axis, float(pick(analysis.scores[:, axis]))) for pick in (np.min, np.max)]
            for axis in shown
        ]
        scores = np.pad(analysis.scores[:, shown], [(0, 0), (0, 2 - len(shown))])
        self.set_dots(scores[: len(scores) * bool(shown), None], 0.05)

    def _end(self, analysis: ShapeAnalysis, component: int, score: float) -> _AxisEnd:
        shape = analysis.shape_at(component, self.magnification * score)
        return _AxisEnd(score, shape, joined(deformation_grid(analysis.mean, shape)))

    def inset(self, room: QRectF, wanted: Floats) -> QRectF:
        self._side, line = GRID_SHARE * min(room.width(), room.height()), self.small_metrics().height()
        top = 7 if self.colouring.key else 22  # clear of the menu's button
        return room.adjusted(self._side + TICKS_WIDTH + 6, top, -10, -self._side - 2 * line - 10)

    def draw(self) -> None:
        analysis, area, side, line = self.analysis, self.area, self._side, self.small_metrics().height()
        assert analysis is not None
        (left, low), (right, high) = self.visible_range()
        self.data.curve(joined([[(left, 0), (right, 0)], [(0, low), (0, high)]]), self.colours.disabled)
        count = len(self.dots)
        self.draw_specimens(np.ones(count, bool), 8 if count < 300 else 5 if count < CROWDED else 3, 205)
        self.data.rings(self.dots[analysis.outliers], self.colours.warning, 13, 1.3)
        below, beside = area.bottom() + line + 6, area.left() - TICKS_WIDTH - side
        corners = (
            [(area.left(), below), (area.right() - side, below)],
            [(beside, area.bottom() - side - line), (beside, area.top())],
        )
        for component, ends, places in zip(self.axes, self._ends, corners, strict=False):
            x, y = np.mean(places, axis=0) + np.array([side, side + line]) / 2
            self.page.text(axis_title(analysis, component), (x, y), self.colours.text, (0.5, 0.5))
            self._draw_ends(analysis, ends, np.array(places) + side / 2)

    def _draw_ends(self, analysis: ShapeAnalysis, ends: list[_AxisEnd], centres: Floats) -> None:
        """Both at one size."""
        grids, colours = np.concatenate([end.grid for end in ends]), self.colours
        low, high = np.nanmin(grids, axis=0), np.nanmax(grids, axis=0)
        scale = max(self._side - 4, 1) / (high - low).max()
        for (score, shape, grid), centre in zip(ends, centres, strict=True):
            shift = centre - scale * (low + high) / 2
            self.page.curve(scale * grid + shift, colours.disabled, 0.7)
            self.page.curve(self.wires(analysis, scale * shape + shift), colours.accent, 1.3)
            self.page.dots(scale * shape[: len(analysis.layout.landmarks)] + shift, colours.text, 3.6)
            text = f"at {score:+.2g}" + f", ×{self.magnification}" * (self.magnification > 1)
            self.page.text(text, (centre[0], scale * high[1] + shift[1] + 1), colours.muted, (0.5, 0))

    def mark_specimen(self, analysis: ShapeAnalysis, row: int) -> None:
        self.marks.rings(self.dots[row], self.colours.text, 14, 2)

    def caption(self, analysis: ShapeAnalysis, row: int, dot: int) -> str:
        scores = ", ".join(f"PC{axis + 1} {analysis.scores[row, axis]:z.3g}" for axis in self.axes)
        return f"{analysis.specimens[row].title}\n{scores}"

    def rows(self) -> ChartRows:
        analysis = self.analysis
        assert analysis is not None
        scores = analysis.scores[:, list(self.axes)].tolist()
        return [
            ("specimen", *(axis_title(analysis, axis) for axis in self.axes)),
            *((key.title, *each) for key, each in zip(analysis.specimens, scores, strict=True)),
        ]


class ScatterPlot(ShapesFigure):
    has_axes = False

    def __init__(self) -> None:
        super().__init__("Procrustes scatter", y_down=True)

    def show_analysis(
        self, analysis: ShapeAnalysis, colouring: Colouring, edges: Sequence[tuple[str, str]]
    ) -> None:
        super().show_analysis(analysis, colouring, edges)
        self.set_dots(analysis.aligned, 0.03)

    def key_entries(self) -> list[KeyEntry]:
        return super().key_entries() if self.is_for_file else []  # on the screen, the other plot gives it

    def draw(self) -> None:
        analysis, count = self.analysis, self.dots[..., 0].size
        assert analysis is not None
        shown = analysis.outliers | (np.arange(len(self.dots)) % math.ceil(count / MOST_SCATTERED) == 0)
        self.draw_specimens(shown, 3.2 if count < CROWDED else 2, 130)
        self.data.curve(self.wires(analysis, analysis.mean), self.colours.muted, 1.2)
        self.data.dots(analysis.mean[: len(analysis.layout.landmarks)], self.colours.text, 5.2)

    def caption(self, analysis: ShapeAnalysis, row: int, dot: int) -> str:
        name = analysis.names[dot] + " (estimated)" * int(analysis.estimated[row, dot])
        gap = np.linalg.norm(analysis.aligned[row, dot] - analysis.mean[dot])
        return f"{analysis.specimens[row].title}: {name}\n{gap:.3g} from the mean"

    def mark_specimen(self, analysis: ShapeAnalysis, row: int) -> None:
        """The specimen's landmarks, each tied to its mean."""
        shape, layout, count = self.dots[row], analysis.layout, len(analysis.layout.landmarks)
        ties = np.stack([analysis.mean[:count], shape[:count]], axis=1)
        lines = joined([*ties, *(shape[layout.line(name)] for name in layout.curves)])
        self.marks.curve(lines, self.colours.warning, 1.1)
        self.marks.dots(shape[:count], self.colours.warning, 5.2)

    def rows(self) -> ChartRows:
        analysis = self.analysis
        assert analysis is not None
        points = (
            (key.title, name, *point)
            for key, shape in zip(analysis.specimens, analysis.aligned, strict=True)
            for name, point in zip(analysis.names, shape.tolist(), strict=True)
        )
        return chain([("specimen", "landmark", "x", "y (down)")], points)
