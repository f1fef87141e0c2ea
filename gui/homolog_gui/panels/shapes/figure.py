"""What the two plots share: dots that stand for specimens, in their groups' colours."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QSize, Signal

from homolog.arrays import Bools, Floats
from homolog.tasks.shapes import ShapeAnalysis
from homolog_gui.panels.shapes.colouring import Colouring
from homolog_gui.widgets.charts import ChartView, KeyEntry, Readout, joined

PICK_RADIUS = 9
CROWDED = 2_000  # past this many dots, each is smaller


class ShapesFigure(ChartView):
    """Both axes have one scale, so that distances between dots are distances between shapes."""

    picked = Signal(int)
    opened = Signal(int)

    file_size = QSize(760, 620)

    def __init__(self, title: str, *, y_down: bool) -> None:
        super().__init__(title, to_scale=True, y_down=y_down)
        self.analysis: ShapeAnalysis | None = None
        self.colouring = Colouring.plain(0)
        self.edges: Sequence[tuple[str, str]] = ()
        self.selected: int | None = None
        self.dots: Floats = np.zeros((0, 1, 2))  # (specimens, dots of each, 2), in the plot's units
        self._extent: Floats | None = None
        self.setMinimumSize(200, 140)

    def caption(self, analysis: ShapeAnalysis, row: int, dot: int) -> str:
        raise NotImplementedError

    def mark_specimen(self, analysis: ShapeAnalysis, row: int) -> None:
        raise NotImplementedError

    def show_analysis(
        self, analysis: ShapeAnalysis, colouring: Colouring, edges: Sequence[tuple[str, str]]
    ) -> None:
        if analysis is not self.analysis:
            self.zoom = None
        self.analysis, self.colouring, self.edges = analysis, colouring, edges
        self.refresh()

    def set_dots(self, dots: Floats, margin: float) -> None:
        """`margin` is a share of their longer side."""
        self.dots, self._extent = dots, None
        if dots.size:
            along = np.ascontiguousarray(dots.reshape(-1, 2).T)
            low, high = along.min(axis=1), along.max(axis=1)
            room = margin * (high - low).max() or 1e-9
            self._extent = np.array([low - room, high + room])
        self.refresh()

    def select(self, row: int | None) -> None:
        self.selected = row
        self.refresh_marks()

    def extent(self) -> Floats | None:
        return self._extent

    def key_entries(self) -> list[KeyEntry]:
        return self.colouring.key_entries()

    def draw_specimens(self, shown: Bools, size: float, alpha: int) -> None:
        colours = np.array(self.colouring.colours)[shown]
        self.data.dots(self.dots[shown], colours.repeat(self.dots.shape[1]).tolist(), size, alpha)

    def wires(self, analysis: ShapeAnalysis, shape: Floats) -> Floats:
        """A shape's curves and skeleton."""
        layout = analysis.layout
        edges = [
            [layout.landmarks.index(name) for name in edge]
            for edge in self.edges
            if set(edge) <= set(layout.landmarks)
        ]
        return joined(shape[indices] for indices in (*map(np.array, edges), *map(layout.line, layout.curves)))

    def mark(self) -> None:
        row = self.readout.key if self.readout else self.selected
        if self.analysis and row is not None and row < len(self.dots) and not self.is_for_file:
            self.mark_specimen(self.analysis, row)

    def read(self, position: QPointF) -> Readout | None:
        found = self.nearest(self.dots.reshape(-1, 2), position, PICK_RADIUS)
        if found is None or self.analysis is None:
            return None
        row, dot = divmod(found, self.dots.shape[1])
        return Readout(self.caption(self.analysis, row, dot), key=row)

    def click(self, position: QPointF) -> None:
        if found := self.read(position):
            self.picked.emit(found.key)

    def double_click(self, position: QPointF) -> None:
        if found := self.read(position):
            self.opened.emit(found.key)
        else:
            self.reset_zoom()
