"""Inspect: where one keypoint went over time in every track, before and after smoothing."""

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
from homolog.errors import ImageError
from homolog.images.video import stated_times
from homolog.project import Project
from homolog.project.smoothing import series_of
from homolog.project.travel import travel_of, unit_of
from homolog.reports.video import track_colours
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.smoothing import SmoothingForm, SmoothingSwitch
from homolog_gui.panels.video.time_plot import Paths, TimePlot, TrackPath
from homolog_gui.state.chart_saving import offer_chart_saving
from homolog_gui.state.history import Change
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
HEADINGS = "Track", "Seen", "Distance", "Mean speed"


class _Traced(NamedTuple):
    first: int  # the frame at which the paths begin
    paths: Paths
    rows: Sequence[Sequence[str]]


def _trace(project: Project, video: str, keypoint: str, chosen: Sequence[str]) -> _Traced:
    try:
        times = stated_times(video)
    except ImageError:  # tracks outlive their video
        times = np.zeros(0)
    tracks, (per_pixel, unit) = project.tracks[video], unit_of(project, video)
    first, column = tracks.searched[0][0], tracks.names.index(keypoint)
    colours, paths, rows = track_colours(tracks.track_names), {}, [HEADINGS]
    for track in chosen:
        series = series_of(project, video, track)
        path, distance, speed = travel = travel_of(series, column, project.smoothing, times)
        paths[track] = TrackPath(colours[track], path[first:], series.poses[first:, column])
        seen, _ = travel.shares(tracks.tracked)
        pace = "" if speed is None else f"{_amount(speed * per_pixel, 1)} {unit}/s"
        rows.append((f"● {track}", f"{seen:.0%}", f"{_amount(distance * per_pixel, 0)} {unit}", pace))
    return _Traced(first, paths, rows)


def _amount(value: float, decimals: int) -> str:
    """In metres, a mouse's walk must not round to nothing."""
    return f"{value:,.{decimals}f}" if value >= 10 ** (2 - decimals) else f"{value:.3g}"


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
        self.form, self.smoothed = SmoothingForm(self._document), SmoothingSwitch(self._document)
        self._smoothing = parts.holder(parts.column(self.form, self.smoothed))
        items: tuple[parts.Item, ...] = self.keypoint, self._smoothing, self._note, *self.plots, self.table
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        offer_chart_saving(workspace, self)
        self._canvas.add_layer(_PathLayer(self, self._cursor))
        self.keypoint.activated.connect(self._refresh)
        self._cursor.changed.connect(self._refresh)
        self._document.project_changed.connect(self._on_project_changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _on_project_changed(self, change: Change) -> None:
        if not change.parts.keys().isdisjoint(("smoothing", "scales")):
            self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        tracks, overview = self._cursor.tracks, self._cursor.overview
        self.keypoint.set_titles({name: name for name in (tracks.names if tracks else ())})
        self.keypoint.setVisible(bool(overview.names))
        self._smoothing.setVisible(bool(overview.names))
        self._note.setText(
            "Grey is raw, and dots are filled in. Click a spike to go to its frame."
            if overview.names
            else "Press Track, under the video, to see where each animal went."
        )
        project, video, keypoint = self._document.project, self._cursor.video, self.keypoint.value()
        asked = (
            tracks,
            keypoint,
            project.scale(video),
            self._cursor.info,
            project.smoothing,
            overview.labelled,
        )
        if asked == self._asked:
            return
        self._asked = asked
        if tracks and overview.names:
            longest = np.argsort(-np.isfinite(overview.confidence).sum(axis=1), kind="stable")[:MOST_TRACKS]
            chosen = [overview.names[row] for row in sorted(longest)]
            work = partial(_trace, project, video, keypoint, chosen)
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
                        f"color: {list(self.traced.paths.values())[row - 1].colour}; font-weight: 600"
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
        for colour, path, _ in paths.values() if self._panel.isVisible() else ():
            start = max(min(self._cursor.frame - first - DRAWN_FRAMES // 2, len(path) - DRAWN_FRAMES), 0)
            painter.setPen(markers.pen(colour, 2 if len(path) <= WIDE_FRAMES else 1))
            for line in _stretches(pane.to_screen(path[start : start + DRAWN_FRAMES, :2])):
                painter.drawPolyline(line)
