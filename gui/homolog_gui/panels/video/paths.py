"""Inspect: where one keypoint went over time, in every track."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QPainter,
    QShowEvent,
)
from PySide6.QtWidgets import QGridLayout, QWidget

from homolog.project import Scale
from homolog.reports.video import track_colours
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.time_plot import Paths, TimePlot, stretches
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.layers import Layer
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.choice import Choice

MOST_TRACKS = 12  # the longest ones
MOST_POINTS = 3000  # of one path, as drawn


class PathsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._canvas, self._cursor = (
            workspace.document,
            workspace.canvas,
            workspace.shared(FrameCursor),
        )
        self.paths: Paths = {}
        self.keypoint = Choice("Keypoint", {})
        self._note = parts.label(role="muted")
        self.table = QGridLayout()
        self.table.setVerticalSpacing(6)
        self.plots = [TimePlot(workspace, axis) for axis in range(2)]
        items: tuple[parts.Item, ...] = self._note, self.keypoint, *self.plots, self.table
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=10))
        self._canvas.add_layer(_PathLayer(self))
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
        self.paths, first = {}, tracks.searched[0][0] if tracks and tracks.searched else 0
        if tracks and tracks.names and overview.names:
            column, colours = tracks.names.index(self.keypoint.value()), track_colours(overview.names)
            longest = np.argsort(-np.isfinite(overview.confidence).sum(axis=1), kind="stable")[:MOST_TRACKS]
            for track in (overview.names[row] for row in sorted(longest)):
                self.paths[track] = (
                    colours[track],
                    tracks.poses(track, first, tracks.stop)[:, column, :2].copy(),
                )
        self._note.setText(
            "Where one keypoint went. A spike in the plots is usually a wrong point: click it to go there."
            if self.paths
            else "Press Track, under the video, to see where each animal went."
        )
        scale = self._document.project.scale(self._cursor.video)
        self._fill_table(scale if scale and scale.unit else Scale(1, "px"), first)
        for plot in self.plots:
            plot.show_paths(self.paths, first)
        self._canvas.update()

    def _fill_table(self, scale: Scale, first: int) -> None:
        while item := self.table.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        rows: list[Sequence[str]] = [("Track", "Seen", "Distance", "Mean speed")] if self.paths else []
        times = self._cursor.times[first:] if self._cursor.info else np.zeros(0)
        for track, (_, path) in self.paths.items():
            steps = np.linalg.norm(np.diff(path[: len(times)], axis=0), axis=1) * scale.per_pixel
            distance, seconds = np.nansum(steps), np.diff(times[: len(path)])[np.isfinite(steps)].sum()
            speed = f"{distance / seconds:,.1f} {scale.unit}/s" if seconds else ""
            rows.append(
                (
                    f"● {track}",
                    f"{np.isfinite(path[:, 0]).mean():.0%}",
                    f"{distance:,.0f} {scale.unit}",
                    speed,
                )
            )
        for row, texts in enumerate(rows):
            for column, text in enumerate(texts):
                cell = parts.label(text, "body" if row else "muted", wrap=column == 0)
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft)
                if row and not column:
                    cell.setStyleSheet(f"color: {list(self.paths.values())[row - 1][0]}; font-weight: 600")
                self.table.addWidget(cell, row, column)


class _PathLayer(Layer):
    def __init__(self, panel: PathsPanel) -> None:
        self._panel = panel

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        for colour, path in self._panel.paths.values() if self._panel.isVisible() else ():
            painter.setPen(markers.pen(colour, 2 if len(path) <= MOST_POINTS else 1))  # wide pens are slow
            for line in stretches(pane.to_screen(path[:: -(-len(path) // MOST_POINTS)])):
                painter.drawPolyline(line)
