"""Tracks on the canvas: each animal's name and the way that it came, and its pose while frames pass."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from homolog.arrays import Floats
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.project import Tracks
from homolog.reports.video import edge_rows, track_colours
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.layers import CanvasLayer, Spot
from homolog_gui.widgets.canvas.pane import Pane

TRAIL_FRAMES = 50
TRAIL_PIECES = 3  # each fainter than the next
INK = QColor("#10141a")


class TrackPainter(CanvasLayer):
    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        self._document, self._canvas = workspace.document, workspace.canvas
        self._cursor = cursor
        self._tags: dict[str, QRectF] = {}
        self._canvas.add_layer(self)

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        self._tags = {}
        if self._canvas.tool is None and self._canvas.sides == 1 and self._canvas.marks_shown:
            self._paint(painter, pane, self._cursor.frame, whole=False)

    def paint_poses(self, painter: QPainter, pane: Pane, frame: int) -> None:
        if self._canvas.marks_shown:
            self._paint(painter, pane, frame, whole=True)

    def holds(self, spot: Spot) -> bool:
        return any(tag.contains(spot.screen) for tag in self._tags.values())

    def click(self, spot: Spot) -> None:
        track = next((track for track, tag in self._tags.items() if tag.contains(spot.screen)), None)
        self._cursor.go(self._cursor.frame, track)

    def _paint(self, painter: QPainter, pane: Pane, frame: int, *, whole: bool) -> None:
        tracks = self._cursor.tracks
        if tracks is None:
            return
        colours = track_colours(tracks.track_names)
        edges = edge_rows(tracks.names, self._document.project.skeleton)
        for track, pose in tracks.at(frame).items():
            _draw_trail(painter, pane, tracks, track, frame, colours[track])
            screen = pane.to_screen(pose[:, :2])
            is_active = not whole and track == self._cursor.track
            if not (is_active and self._canvas.editable):  # the canvas draws the one that is being edited
                _draw_pose(painter, screen, edges, colours[track])
            self._tags[track] = _draw_tag(painter, screen, track, colours[track], ringed=is_active)


def _draw_trail(painter: QPainter, pane: Pane, tracks: Tracks, track: str, frame: int, colour: str) -> None:
    poses = tracks.poses(track, max(0, frame - TRAIL_FRAMES), frame + 1)
    # The mean of the points that never vanish does not jump when a leg does.
    poses = poses[np.isfinite(poses[..., 0]).any(axis=1)]
    steady = np.isfinite(poses[..., 0]).all(axis=0)
    centres = as_points(mean_of_known(as_positions(poses[:, steady if steady.any() else np.s_[:], :2]).T))
    ends = np.linspace(0, len(centres) - 1, TRAIL_PIECES + 1).round().astype(int)
    for piece in range(TRAIL_PIECES):
        ink = QColor(colour)
        ink.setAlphaF(0.85 * (piece + 1) / TRAIL_PIECES)
        painter.setPen(markers.pen(ink, 2))
        painter.drawPolyline(
            pane.polyline(centres[[*range(ends[piece], ends[piece + 1], 3), ends[piece + 1]]])
        )


def _draw_pose(painter: QPainter, screen: Floats, edges: list[tuple[int, int]], colour: str) -> None:
    shown = np.isfinite(screen[:, 0])
    lines = [QLineF(*screen[a], *screen[b]) for a, b in edges if shown[a] and shown[b]]
    if lines:
        markers.draw_lines(painter, lines, markers.pen(colour, 1.4), QColor(0, 0, 0, 90))
    for x, y in screen[shown].tolist():
        markers.draw_stamp(painter, QPointF(x, y), "label", colour, 3.4)


def _draw_tag(painter: QPainter, screen: Floats, track: str, colour: str, *, ringed: bool) -> QRectF:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(track, Qt.TextElideMode.ElideRight, 140)
    height = metrics.height() + 2
    tag = QRectF(0, 0, max(height, metrics.horizontalAdvance(text) + 12), height)
    tag.moveCenter(QPointF(float(np.nanmean(screen[:, 0])), float(np.nanmin(screen[:, 1])) - height - 14))
    painter.setPen(markers.pen(markers.WHITE if ringed else markers.SHADOW, 2 if ringed else 1))
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(tag, height / 2, height / 2)
    painter.setPen(INK)
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    return tag
