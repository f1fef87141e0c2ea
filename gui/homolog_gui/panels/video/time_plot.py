"""One coordinate of a keypoint against the frame."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF

from homolog.arrays import Floats
from homolog.project.tracks import FILLED
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.player import Player
from homolog_gui.widgets.charts import ChartRows, ChartView, KeyEntry, Readout
from homolog_gui.widgets.charts.axis import Ticks, plain_ticks

LONGEST_WIDE_LINE = 1500  # pixels: a pen wider than one is hundreds of times slower
MOST_DOTS = 300  # more filled points than this in one view would hide the path


class TrackPath(NamedTuple):
    """Both paths are (frames, 3), with NaN where the point is absent."""

    colour: str
    smoothed: Floats
    raw: Floats


Paths = dict[str, TrackPath]  # by track


class TimePlot(ChartView):
    """It follows the playhead, and a click moves that. y counts down, as in the image."""

    zooms = (True, False)

    def __init__(self, cursor: FrameCursor, player: Player, axis: int) -> None:
        super().__init__("", y_down=bool(axis))
        self._cursor, self._player, self._axis = cursor, player, axis
        self._first, self._paths = 0, Paths()
        self._values: Floats = np.zeros((0, 0))  # by track and frame
        self._extent: ArrayLike | None = None
        self.setAccessibleName(f"{'xy'[axis]} over time")
        self.setMinimumHeight(110)
        self._cursor.moved.connect(self._follow_playhead)

    def show_paths(self, paths: Paths, first: int) -> None:
        """The paths begin at frame `first`."""
        self._first, self._paths = first, paths
        self._values = np.array([path.smoothed[:, self._axis] for path in paths.values()], float)
        values = np.array([*self._values, *(path.raw[:, self._axis] for path in paths.values())])
        self.title, self._extent = "", None
        if np.isfinite(values).any():
            self.title = f"{'xy'[self._axis]} in pixels, by frame"
            last = first + values.shape[1] - 1
            self._extent = [(first - 0.5, np.nanmin(values) - 2), (last + 0.5, np.nanmax(values) + 2)]
        self.refresh()

    def _follow_playhead(self) -> None:
        if self.isVisible():
            self.refresh_marks()
        else:
            self.refresh()

    def extent(self) -> ArrayLike | None:
        return self._extent

    def key_entries(self) -> list[KeyEntry]:
        """On the screen, the table below gives the tracks' colours."""
        return [KeyEntry(track, path.colour) for track, path in self._paths.items() if self.is_for_file]

    def x_ticks(self, low: float, high: float) -> Ticks:
        return plain_ticks(low, high, 1)

    def draw(self) -> None:
        (left, low), (right, high) = self.visible_range()
        start, count = max(math.floor(left) - self._first, 0), self._values.shape[1]
        if not (seen := self._values[:, start : max(min(math.ceil(right) - self._first + 1, count), 0)]).size:
            return
        # Each column of pixels keeps its lowest and highest value, so that no spike is lost.
        starts = np.unique(np.linspace(0, seen.shape[1] - 1, max(2, round(self.area.width()))).astype(int))
        frames = self._first + start + starts.repeat(2)
        shown = np.s_[start : start + seen.shape[1]]
        raw = [(self.colours.muted, path.raw[shown, self._axis], 0) for path in self._paths.values()]
        smoothed = [(path.colour, row, 1.6) for path, row in zip(self._paths.values(), seen, strict=True)]
        for colour, row, width in (*raw, *smoothed):
            extremes = np.column_stack([np.fmin.reduceat(row, starts), np.fmax.reduceat(row, starts)]).ravel()
            length = np.nansum(np.abs(np.diff(extremes))) / (high - low) * self.area.height()
            self.data.curve(
                np.column_stack([frames, extremes]), colour, 0 if length > LONGEST_WIDE_LINE else width
            )
        for path, row in zip(self._paths.values(), seen, strict=True):
            filled = np.flatnonzero(path.smoothed[shown, 2] == FILLED)
            filled = filled[:: len(filled) // MOST_DOTS + 1]
            self.data.dots(np.column_stack([self._first + start + filled, row[filled]]), path.colour, 4)

    def mark(self) -> None:
        if not self.is_for_file:
            self.marks.curve(
                [(self._cursor.frame, y) for y in self.visible_range()[:, 1]], self.colours.text, 1.5
            )
        super().mark()

    def rows(self) -> ChartRows:
        header = "frame", *(f"{'xy'[self._axis]} of {track}" for track in self._paths)
        frames = enumerate(self._values.T, self._first)
        return chain([header], ((frame, *values.tolist()) for frame, values in frames))

    def _frame_at(self, position: QPointF) -> int:
        return int(
            np.clip(round(self.to_data(position)[0]), self._first, self._first + self._values.shape[1] - 1)
        )

    def read(self, position: QPointF) -> Readout:
        frame = self._frame_at(position)
        values = self._values[:, frame - self._first]
        if np.isnan(values).all():
            return Readout(f"frame {frame:,}", key=frame)
        row = int(np.nanargmin(np.abs(values - self.to_data(position)[1])))
        text = f"frame {frame:,}\n{list(self._paths)[row]}: {values[row]:.1f} px"
        return Readout(text, (frame, values[row]), frame)

    def scrubs(self) -> bool:
        return True

    def click(self, position: QPointF) -> None:
        self._player.scrub(self._frame_at(position))

    def end_scrub(self) -> None:
        self._player.stop()
