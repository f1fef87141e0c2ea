"""What the user knows of the recording on screen: how many animals it has, and where they can be."""

import os
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QGridLayout, QMenu, QSpinBox, QWidget

from homolog.project import Scale
from homolog.project.facts import Region
from homolog.project.recordings import with_settings
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas import CanvasLayer, Pane, markers
from homolog_gui.widgets.canvas.region import RegionTool
from homolog_gui.widgets.choice import Choice

MOST_ANIMALS = 999
LEAST_SIDE = 8  # pixels: anything smaller was a slip
SHADE = QColor(0, 0, 0, 110)


def region_text(region: Region | None) -> str:
    return (
        "Whole frame" if region is None else f"{region[2] - region[0]:.0f} × {region[3] - region[1]:.0f} px"
    )


def scale_text(scale: Scale) -> str:
    return f"{scale.per_pixel:.4g} {scale.unit or 'units'}/px"


class RigForm(QWidget):
    def __init__(
        self, workspace: Workspace, cursor: FrameCursor, catalogue: Catalogue, tracking: Tracking
    ) -> None:
        super().__init__()
        self._document, self._canvas = workspace.document, workspace.canvas
        self._cursor, self._catalogue, self._tracking = cursor, catalogue, tracking
        self.animals = Choice(
            "Animals", {"labelled": "As labelled", "count": "This many", "any": "Any number"}
        )
        self.animals.setToolTip("No more than this are tracked at a time. Fewer may be in view.")
        self.count = QSpinBox(minimum=1, maximum=MOST_ANIMALS)
        self.count.setAccessibleName("Number of animals")
        self.count.setKeyboardTracking(False)
        self.region, self.scale = parts.ElidedLabel(), parts.ElidedLabel()
        self.draw = parts.button("Draw", self._draw, tip="Drag a box around where the animals can be")
        self.clear = parts.tool_button("close", "Look in the whole frame", partial(self._set_region, None))
        self.measure = parts.button("Set…", self._to_scale, tip="Distances are then in its unit")
        tip = "Give other recordings of this rig the same number of animals and the same region"
        self.copy = parts.button("Copy animals and region to  ", icon="content-copy", tip=tip)
        menu = self._menu = QMenu(self.copy)
        menu.aboutToShow.connect(self._fill_menu)
        self.copy.setMenu(menu)
        form = QGridLayout()
        form.setVerticalSpacing(5)
        rows = {
            "Animals": parts.row(self.animals, self.count),
            "Region": parts.row(self.region, self.clear, self.draw),
            "Scale": parts.row(self.scale, self.measure),
        }
        for place, (title, row) in enumerate(rows.items()):
            row.setStretch(0, 1)
            form.addWidget(parts.label(title, wrap=False), place, 0)
            form.addLayout(row, place, 1)
        form.setColumnStretch(1, 1)
        self.setLayout(parts.column(form, self.copy))
        self.animals.activated.connect(self._set_animals)
        self.count.valueChanged.connect(self._set_animals)
        self._canvas.add_layer(_RegionLayer(self, workspace, cursor))

    def refresh(self) -> None:
        project, video = self._document.project, self._cursor.video
        recording, scale, usual = (
            project.recording(video),
            project.scale(video),
            self._tracking.usual_animals(),
        )
        self.setEnabled(self._cursor.info is not None)
        self.animals.setItemText(0, f"As labelled: {usual}" if usual else "As labelled")
        is_counted = isinstance(recording.animals, int)
        self.animals.set_value("count" if is_counted else "any" if recording.animals else "labelled")
        self.count.setVisible(is_counted)
        count = next(each for each in (recording.animals, usual, 1) if isinstance(each, int))
        if count != self.count.value():  # or a number that is being typed would go
            with QSignalBlocker(self.count):
                self.count.setValue(count)
        self.region.setText(region_text(recording.region))
        self.clear.setVisible(recording.region is not None)
        self.scale.setText(scale_text(scale) if scale else "None")
        self.copy.setVisible(len(self._catalogue.videos) > 1)

    def _apply(self, text: str, videos: list[str], merge: object = None, **settings: Any) -> None:
        self._document.apply(text, with_settings(self._document.project, videos, **settings), merge=merge)
        self._canvas.update()

    def _set_animals(self) -> None:
        animals, video = (
            {"count": self.count.value(), "any": "any"}.get(self.animals.value()),
            self._cursor.video,
        )
        self._apply("Set the number of animals", [video], ("animals", video), animals=animals)

    def _draw(self) -> None:
        self._canvas.set_tool(RegionTool(self._canvas, self._on_drawn))
        self._canvas.setFocus()
        self._document.notify("Drag a box around where the animals can be.")

    def _on_drawn(self, side: int, box: Region) -> None:
        self._canvas.set_region(side, None)
        x0, y0, x1, y1 = (float(round(value)) for value in box)
        if min(x1 - x0, y1 - y0) < LEAST_SIDE:
            self._document.notify("That box is too small to hold an animal. Draw it again.")
        else:
            self._set_region((x0, y0, x1, y1))

    def _set_region(self, region: Region | None) -> None:
        self._apply("Set the region", [self._cursor.video], region=region)

    def _to_scale(self) -> None:
        self._document.go_to_step("Label")
        self._document.show_tab("Scale")

    def _fill_menu(self) -> None:
        """A region means nothing in a frame of another size."""
        here, info, infos = self._cursor.video, self._cursor.info, self._catalogue.infos
        others = [video for video in self._catalogue.videos if video != here and video in infos]
        alike = [video for video in others if info and infos[video][:2] == info[:2]]
        beside = [video for video in alike if os.path.dirname(video) == os.path.dirname(here)]
        groups = {"All other recordings" if alike == others else "All others with this frame size": alike}
        groups |= {"The others in this folder": beside} if beside != alike else {}
        self._menu.clear()
        for title, videos in groups.items():
            self._menu.addAction(f"{title} ({len(videos):,})", partial(self._copy, videos)).setEnabled(
                bool(videos)
            )

    def _copy(self, videos: list[str]) -> None:
        recording = self._document.project.recording(self._cursor.video)
        self._apply("Copy the animals and region", videos, animals=recording.animals, region=recording.region)
        self._document.notify(f"Set the animals and region of {parts.count(len(videos), 'other recording')}.")


class _RegionLayer(CanvasLayer):
    """An outline. While the region can be edited, the rest of the frame is shaded too."""

    def __init__(self, form: RigForm, workspace: Workspace, cursor: FrameCursor) -> None:
        self._form, self._document, self._cursor = form, workspace.document, cursor

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        region, info = self._document.project.recording(self._cursor.video).region, self._cursor.info
        if region is None or info is None or pane.region is not None:
            return
        boxes = region, (-0.5, -0.5, info.width - 0.5, info.height - 0.5)
        corners = [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]
        inner, outer = (pane.polyline(np.array(box)[corners]) for box in boxes)
        if self._form.isVisible():
            outside = QPainterPath()
            outside.addPolygon(outer)
            outside.addPolygon(inner)
            painter.fillPath(outside, SHADE)
        dashes = markers.pen(markers.WHITE, 1)
        dashes.setStyle(Qt.PenStyle.DashLine)
        for pen in (markers.pen(markers.SHADOW, 1), dashes):
            painter.setPen(pen)
            painter.drawPolyline(inner)
