"""A held-out image on which to watch the keypoints converge: whole, and each landmark up close."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QShowEvent, QTransform
from PySide6.QtWidgets import QCheckBox, QWidget

from homolog.arrays import Floats
from homolog.project import Project
from homolog.tasks.placing import PlacingStep
from homolog.training.placing_errors import PlacingErrors
from homolog_gui.state.pictures import Pictures
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import CanvasPicture, markers
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import Tone, to_qimage
from homolog_gui.widgets.closeups import REACH, CloseUp, CloseUps, draw_miss
from homolog_gui.widgets.naming import landmark_colours
from homolog_gui.widgets.parts import ElidedLabel, column, label, row, tooltip
from homolog_gui.widgets.rows import paint_notice

MOST_CLOSE_UPS = 60


@dataclass(frozen=True, eq=False)
class Moment:
    """One step's keypoints on one instance."""

    errors: PlacingErrors  # of that instance alone
    caption: str
    loss_maps: Floats | None = None  # (k, h, w), from 0 to 1
    to_image: Floats | None = None  # (2, 3), from the maps

    @classmethod
    def of(cls, project: Project, steps: Sequence[PlacingStep], number: int) -> "Moment | None":
        step = steps[number]
        errors = PlacingErrors.beside(
            project, step.held_out.keys[:1], step.held_out.names, step.held_out.points[:1]
        )
        keys = step.held_out.keys
        source = "held out" if len({key.image for key in keys}) > 1 else "a distorted copy"
        caption = f"{source} · step {number} of {len(steps) - 1}: {step.phase}"
        return cls(errors, caption, step.loss_maps, step.to_image) if errors.keys else None

    def heat(self, columns: list[int]) -> tuple[QImage, QTransform] | None:
        """Glows where any of these keypoints has a low expected loss."""
        if self.loss_maps is None or self.to_image is None:
            return None
        maps = np.asarray(self.loss_maps[columns], np.float32)
        low, high = maps.min(axis=(1, 2), keepdims=True), maps.max(axis=(1, 2), keepdims=True)
        glow = ((high - maps) / np.maximum(high - low, 1e-9)).max(axis=0)
        return _glow_image(glow), QTransform(*np.asarray(self.to_image, float).T.ravel())


class Watch(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._document, self._pictures = workspace.document, Pictures(workspace.jobs, self)
        self.moment: Moment | None = None
        self._name: str | None = None
        self.heading, self.overview, self.close_ups = (
            ElidedLabel(role="heading"),
            _Overview(),
            CloseUps("Landmarks"),
        )
        self.loss_map = QCheckBox("Loss map")
        self.loss_map.setChecked(True)
        self.loss_map.setToolTip(tooltip("The image glows where a landmark has a low expected loss"))
        top = row(self.heading, label("● label   ◇ model", "muted", wrap=False), self.loss_map, spacing=14)
        top.setStretch(0, 1)
        self._images = row(self.overview, self.close_ups, spacing=10)
        layout = column(top, self._images, margin=10, spacing=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._pictures.loaded.connect(self._refresh)
        self._document.opened.connect(self._pictures.clear)
        self.loss_map.toggled.connect(self._refresh)
        self.close_ups.chosen.connect(self._choose)

    def show_moment(self, moment: Moment | None) -> None:
        self.moment = moment
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _choose(self, name: str) -> None:
        self._name = None if name == self._name else name
        self._refresh()

    def _refresh(self) -> None:
        moment = self.moment
        if moment is None or not self.isVisible():
            return
        errors, image = moment.errors, moment.errors.keys[0].image
        if (loaded := self._pictures.get(image)) is None:
            self._pictures.want([image], [])
        picture = loaded if isinstance(loaded, CanvasPicture) else None
        self.heading.setText(f"{errors.keys[0].title} · {moment.caption}")
        self.loss_map.setVisible(moment.loss_maps is not None)
        colours = landmark_colours(self._document.project)
        close_ups = [
            CloseUp.of(errors, 0, index, picture, colours.get(name, theme.TIE_POINT_COLOUR))._replace(
                heat=moment.heat([index]) if self.loss_map.isChecked() else None
            )
            for index, name in enumerate(errors.names[:MOST_CLOSE_UPS])
            if np.isfinite(errors.distances[0, index])
        ]
        self.close_ups.show_close_ups(close_ups, self._name)
        mapped = [
            index
            for index, name in enumerate(errors.names)
            if self._name not in errors.names or name == self._name
        ]
        heat = moment.heat(mapped) if self.loss_map.isChecked() else None
        self.overview.show_image(picture, close_ups, heat, str(loaded or ""))
        aspect = np.clip(self.overview.box.width() / self.overview.box.height(), 0.8, 1.7)
        self._images.setStretch(0, round(32 * aspect))
        self._images.setStretch(1, 100 - round(32 * aspect))


class _Overview(QWidget):
    """The object and what surrounds it."""

    def __init__(self) -> None:
        super().__init__(accessibleName="The held-out image")
        self.pane, self.box = Pane(), QRectF(0, 0, 1, 1)
        self._points: list[CloseUp] = []
        self._notice = ""

    def show_image(
        self,
        picture: CanvasPicture | None,
        points: list[CloseUp],
        heat: tuple[QImage, QTransform] | None,
        notice: str,
    ) -> None:
        if picture is not self.pane.picture:
            self.pane.set_picture(picture)
        self._points, self.pane.heat, self._notice = points, heat, notice
        if picture is not None and points:
            labels, room = np.array([point.label for point in points]), 0.2 / REACH * points[0].radius
            around = QRectF(QPointF(*(labels.min(axis=0) - room)), QPointF(*(labels.max(axis=0) + room)))
            whole = QRectF(-0.5, -0.5, picture.width, picture.height)
            self.box = around.intersected(whole) if around.intersects(whole) else whole
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        pane = self.pane
        if pane.picture is None:
            paint_notice(self, self._notice)
            return
        pane.rect, pane.centre = QRectF(self.rect()), np.array([self.box.center().x(), self.box.center().y()])
        pane.zoom = min(self.width() / self.box.width(), self.height() / self.box.height())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().canvas))
            pane.draw_picture(painter, Tone(), self.devicePixelRatioF())
            pane.draw_heat(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for point in self._points:
                markers.draw_marker(painter, QPointF(*pane.to_screen(point.label)), "label", point.colour, 3)
                draw_miss(painter, pane, point.label, point.placed, is_far=point.is_far)


def _glow_image(glow: Floats) -> QImage:
    """Clear where `glow` is 0, so that the image still shows around the peaks."""
    colour = cv2.applyColorMap((glow * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return to_qimage(np.dstack([colour, (170 * glow).astype(np.uint8)]))
