"""Inspect: where one keypoint went over time, in every track."""

from collections.abc import Sequence
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QPainter,
    QPolygonF,
    QShowEvent,
)
from PySide6.QtWidgets import QGridLayout, QLabel

from homolog.arrays import Floats
from homolog.project import Scale, Tracks
from homolog.project.travel import travel_of
from homolog.reports.video import track_colours
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.time_plot import Paths, TimePlot
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.layers import CanvasLayer
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.step_panel import StepPanel

MOST_TRACKS = 12  # the longest ones
DRAWN_FRAMES = 1500  # of each path, around the frame on screen
WIDE_FRAMES = 400  # a longer path has a thin line, which is far quicker
LANE = "paths"


class _Traced(NamedTuple):
    first: int  # the frame at which the paths begin
    paths: Paths
    rows: Sequence[Sequence[str]]


def _trace(tracks: Tracks, keypoint: str, chosen: Sequence[str], times: Floats, scale: Scale) -> _Traced:
    colours, paths, rows = (
        track_colours(tracks.track_names),
        {},
        [("Track", "Seen", "Distance", "Mean speed")],
    )
    for track in chosen:
        path, seen, distance, speed = travel_of(tracks, track, keypoint, times)
        paths[track] = colours[track], path
        pace = "" if speed is None else f"{speed * scale.per_pixel:,.1f} {scale.unit}/s"
        rows.append((f"● {track}", f"{seen:.0%}", f"{distance * scale.per_pixel:,.0f} {scale.unit}", pace))
    return _Traced(tracks.searched[0][0], paths, rows)


class PathsPanel(StepPanel):
    def __init__(self, workspace: Workspace, cursor: FrameCursor, player: Player) -> None:
        super().__init__()
        self._document, self._canvas, self._cursor = workspace.document, workspace.canvas, cursor
        self._jobs, self.traced = workspace.jobs, _Traced(0, {}, ())
        self._asked: tuple[object, ...] = ()
        self.keypoint = Choice("Keypoint", {})
        self._note = parts.label(role="muted")
        self.table = QGridLayout()
        self.cells: dict[tuple[int, int], QLabel] = {}  # by row and column
        self.table.setVerticalSpacing(6)
        self.plots = [TimePlot(cursor, player, axis) for axis in range(2)]
        items: tuple[parts.Item, ...] = self._note, self.keypoint, *self.plots, self.table
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        offer_chart_saving(workspace, self)
        self._canvas.add_layer(_PathLayer(self, self._cursor))
        self.keypoint.activated.connect(self._refresh)
        self._cursor.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        tracks, overview = self._cursor.tracks, self._cursor.overview
        self.keypoint.set_titles({name: name for name in (tracks.names if tracks else ())})
        self.keypoint.setVisible(bool(overview.names))
        self._note.setText(
            "Where one keypoint went. A spike in the plots is usually a wrong point: click it to go there."
            if overview.names
            else "Press Track, under the video, to see where each animal went."
        )
        scale, keypoint = self._document.project.scale(self._cursor.video), self.keypoint.value()
        if (asked := (tracks, keypoint, scale, self._cursor.info)) == self._asked:
            return
        self._asked = asked
        if tracks and overview.names:
            longest = np.argsort(-np.isfinite(overview.confidence).sum(axis=1), kind="stable")[:MOST_TRACKS]
            chosen, times = (
                [overview.names[row] for row in sorted(longest)],
                self._cursor.times if self._cursor.info else np.zeros(0),
            )
            work = partial(
                _trace, tracks, keypoint, chosen, times, scale if scale and scale.unit else Scale(1, "px")
            )
            self._jobs.call("", work, lane=LANE, owner=self, on_finished=self._show)
        else:
            self._jobs.cancel(LANE)
            self._show(_Traced(0, {}, ()))

    def _show(self, traced: _Traced) -> None:
        self.traced = traced
        self._fill_table(traced.rows)
        for plot in self.plots:
            plot.show_paths(traced.paths, traced.first)
        self._canvas.update()

    def _fill_table(self, rows: Sequence[Sequence[str]]) -> None:
        while self.cells:
            _, old = self.cells.popitem()
            self.table.removeWidget(old)
            old.hide()
            old.deleteLater()
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                cell = self.cells[row, column] = parts.label(
                    text, "body" if row else "muted", wrap=column == 0
                )
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft)
                if row and not column:
                    cell.setStyleSheet(
                        f"color: {list(self.traced.paths.values())[row - 1][0]}; font-weight: 600"
                    )
                self.table.addWidget(cell, row, column)


def _stretches(points: Floats) -> list[QPolygonF]:
    """A line through the (n, 2) points, broken where one is missing."""
    pieces = np.split(points, np.flatnonzero(np.isnan(points).any(axis=1)))
    kept = (piece[np.isfinite(piece).all(axis=1)] for piece in pieces if len(piece) > 1)
    return [QPolygonF(list(starmap(QPointF, piece.tolist()))) for piece in kept]


class _PathLayer(CanvasLayer):
    def __init__(self, panel: PathsPanel, cursor: FrameCursor) -> None:
        self._panel, self._cursor = panel, cursor

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        first, paths, _ = self._panel.traced
        for colour, path in paths.values() if self._panel.isVisible() else ():
            start = max(min(self._cursor.frame - first - DRAWN_FRAMES // 2, len(path) - DRAWN_FRAMES), 0)
            painter.setPen(markers.pen(colour, 2 if len(path) <= WIDE_FRAMES else 1))
            for line in _stretches(pane.to_screen(path[start : start + DRAWN_FRAMES])):
                painter.drawPolyline(line)
