"""The imported points drawn on their images, one instance or pair at a time."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.formats.common.outlines import curve_points
from homolog.formats.reading import Reading
from homolog.images.source import open_image
from homolog.project import Instance, InstanceKey, Pair, Project
from homolog.project.frames import with_frames
from homolog.project.merging import Conflict
from homolog_gui.state.jobs import Jobs
from homolog_gui.state.pictures import TileLoader
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas import CanvasLayer, CanvasPicture, DrawnLink, Mark, PairCanvas, Pane
from homolog_gui.widgets.canvas.markers import pen
from homolog_gui.widgets.naming import landmark_colours, marks_of

BLANK_GREY = 110
LARGEST_BLANK = 4096
TRACKED_FRAMES = 10
CURRENT = "\0current"  # no keypoint has this name


class Backdrop(NamedTuple):
    picture: CanvasPicture
    scale: float  # of the points, to fit a blank that stands in for a missing image
    problem: str = ""


def _backdrops(instances: Sequence[Instance], project: Project) -> list[Backdrop]:
    return [_backdrop(instance, project.size(instance.image)) for instance in instances]


def _backdrop(instance: Instance, size: tuple[int, int] | None) -> Backdrop:
    try:
        return Backdrop(CanvasPicture(open_image(instance.image)), 1.0)
    except ImageError as error:
        drawn = [
            *(point[:2] for point in instance.labels.values()),
            *(xy for c in instance.curves.values() for xy in c.points),
        ]
        extent = np.maximum(size or 1.15 * np.max([(0, 0), *drawn], axis=0), 64)
        scale = min(1.0, LARGEST_BLANK / extent.max())
        width, height = np.ceil(extent * scale).astype(int)
        problem = str(error).replace(instance.image, os.path.basename(instance.image))
        return Backdrop(CanvasPicture(np.full((height, width, 3), BLANK_GREY, np.uint8)), scale, problem)


class CurveLines(CanvasLayer):
    def __init__(self) -> None:
        self.lines: dict[int, list[tuple[Floats, str]]] = {}  # by side: the points and the colour

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        for points, colour in self.lines.get(side, ()):
            painter.setPen(pen(colour, 2))
            painter.drawPolyline(pane.polyline(points))


class Preview(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._project = Project()
        self._views: list[tuple[InstanceKey, ...]] = []
        self._index = 0
        self.canvas = PairCanvas()
        TileLoader(jobs, self.canvas)
        self.curves = CurveLines()
        self.canvas.add_layer(self.curves)
        self.previous = parts.tool_button("chevron-left", "Previous", partial(self._step, -1))
        self.next = parts.tool_button("chevron-right", "Next", partial(self._step, 1))
        self.position = parts.label(role="muted", wrap=False)
        self.problem = parts.ElidedLabel(role="warning")
        footer = parts.row(self.previous, self.position, self.next)
        footer.addWidget(self.problem, 1)
        layout = parts.column(self.canvas, footer, spacing=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.clear("")

    def clear(self, text: str) -> None:
        self._jobs.cancel("import preview")
        self._views, self.canvas.empty_text = [], text
        self.canvas.set_picture(0, None)  # or it would be kept as a guide
        self.canvas.set_sides([])
        self.problem.setText("")
        self._show_position()

    def set_reading(self, reading: Reading) -> None:
        """Start on the first view that has points and an image, or stay on the one that is shown."""
        project, shown = reading.project, self._views[self._index : self._index + 1]
        for video, tracks in project.tracks.items():  # a few frames, to show their predictions
            project = with_frames(
                project, video, range(0, tracks.stop, max(tracks.stop // TRACKED_FRAMES, 1))
            )
        views: list[tuple[InstanceKey, ...]] = [(key,) for key in project.instances]
        if reading.format and reading.names_its_pairs and project.pairs:
            views = [(pair.a, pair.b) for pair in project.pairs]
        if not views:
            self.clear("The file has no images.")
            return
        missing = set(reading.missing_images)
        telling = (v for v in views if not project.instances[v[0]].is_empty and v[0].image not in missing)
        self._project, self._views = project, views
        self._index = views.index(shown[0] if shown and shown[0] in views else next(telling, views[0]))
        self._step(0)

    def show_conflict(self, conflict: Conflict) -> None:
        index = next((i for i, view in enumerate(self._views) if conflict.key in view), None)
        if index is not None:
            self._index = index
            self._load(conflict)

    def _step(self, by: int) -> None:
        self._index = (self._index + by) % len(self._views)
        self._load(None)

    def _load(self, conflict: Conflict | None) -> None:
        self._show_position()
        instances = [self._project.instances[key] for key in self._views[self._index]]
        work, draw = partial(_backdrops, instances, self._project), partial(self._draw, instances, conflict)
        self._jobs.call("", work, lane="import preview", owner=self, on_finished=draw)

    def _show_position(self) -> None:
        self.position.setText(f"{self._index + 1:,} of {len(self._views):,}")
        for widget in (self.previous, self.position, self.next):
            widget.setVisible(len(self._views) > 1)

    def _draw(self, instances: list[Instance], conflict: Conflict | None, backdrops: list[Backdrop]) -> None:
        self.canvas.set_sides([instance.key.title for instance in instances])
        self.canvas.set_selection(0, None)
        for side, (instance, backdrop) in enumerate(zip(instances, backdrops, strict=True)):
            colours = landmark_colours(self._project)
            marks = marks_of(instance, colours)
            self.curves.lines[side] = [
                (np.array(points) * backdrop.scale, colours.get(name, theme.TIE_POINT_COLOUR))
                for name, points in curve_points(self._project, instance, None).items()
            ]
            if conflict and conflict.key == instance.key:
                marks.append(
                    Mark(CURRENT, *conflict.ours[:2], "#ffffff", "label", f"{conflict.name} in the project")
                )
                self.canvas.set_selection(side, CURRENT)
            self.canvas.panes[side].edges = self._project.skeleton
            self.canvas.set_picture(side, backdrop.picture)
            scale = backdrop.scale
            self.canvas.set_marks(side, [mark._replace(x=mark.x * scale, y=mark.y * scale) for mark in marks])
        if len(instances) == 2:
            links = self._project.links(Pair(instances[0].key, instances[1].key))
            self.canvas.set_links([DrawnLink(name, name) for name in links])
        self.canvas.fit()
        problem = next((backdrop.problem for backdrop in backdrops if backdrop.problem), "")
        self.problem.setText(problem)
        self.problem.setToolTip(parts.tooltip(problem))
