"""One half of the canvas: an image, its marks, and the only conversion between image and screen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPolygonF, QTransform

from homolog.arrays import Bools, Floats
from homolog_gui.widgets.canvas import tiles
from homolog_gui.widgets.canvas.picture import CanvasPicture, Tone
from homolog_gui.widgets.canvas.scene import Mark, Region

MAX_ZOOM = 64.0
FIT_MARGIN = 8
GRAB_RADIUS = 8
OBJECT_SHARE = 0.55  # of the pane, when it is zoomed to one
OBJECT_MARGIN = 50


def vector(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])


class Pane:
    def __init__(self) -> None:
        self.rect = QRectF(0, 0, 1, 1)
        self.title = ""
        self.notice = ""  # shown while there is no picture
        self.picture: CanvasPicture | None = None
        self.size = np.ones(2)  # of the last picture, so that the view survives the wait for the next
        self.zoom = 1.0  # screen pixels for each image pixel
        self.centre: Floats = np.zeros(2)
        self.orientation: Floats = np.eye(2)  # orthogonal: takes directions in the image to the screen
        self.fitted = True  # the whole image is shown, and stays so when the pane is resized
        self.marks: Sequence[Mark] = ()
        self.index: dict[str, int] = {}
        self.points: Floats = np.zeros((0, 2))
        self.edges: Sequence[tuple[str, str]] = ()
        self.heat: tuple[QImage, QTransform] | None = None
        self.region: Region | None = None
        self.captions: tuple[object, list[tuple[QRectF, Mark]]] = (None, [])  # as last laid out, and for what
        self._rendered: tuple[object, QImage] | None = None

    def set_picture(self, picture: CanvasPicture | None) -> None:
        self.picture, self._rendered = picture, None
        if picture is not None and (picture.width, picture.height) != tuple(self.size):
            self.size = np.array([picture.width, picture.height], dtype=float)
            self.fit()

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.marks = marks
        self.index = {mark.name: position for position, mark in enumerate(marks)}
        self.points = np.array([[mark.x for mark in marks], [mark.y for mark in marks]], dtype=float).T

    def position(self, name: str | None) -> Floats | None:
        return self.points[self.index[name]] if name is not None and name in self.index else None

    # Coordinates. The centre of the top-left pixel is (0, 0), so the image spans -0.5 to size - 0.5.

    def to_screen(self, points: ArrayLike) -> Floats:
        offsets = (np.asarray(points, dtype=float) - self.centre) @ self.orientation.T
        return offsets * self.zoom + vector(self.rect.center())

    def polyline(self, points: ArrayLike) -> QPolygonF:
        """(n, 2) image positions, ready for the painter."""
        return QPolygonF([QPointF(x, y) for x, y in self.to_screen(np.reshape(points, (-1, 2))).tolist()])

    def to_image(self, point: QPointF) -> Floats:
        return self.to_image_shift(vector(point - self.rect.center())) + self.centre

    def to_image_shift(self, shift: Floats) -> Floats:
        return shift @ self.orientation / self.zoom

    def transform(self) -> QTransform:
        """From the image to the screen."""
        return QTransform(*(self.zoom * self.orientation.T).ravel(), *self.to_screen((0, 0)))

    def screen_rect(self, region: Region) -> QRectF:
        return self.transform().mapRect(QRectF(QPointF(*region[:2]), QPointF(*region[2:])))

    def image_rect(self) -> QRectF:
        return self.screen_rect((-0.5, -0.5, self.size[0] - 0.5, self.size[1] - 0.5))

    def shows_image_at(self, point: QPointF) -> bool:
        return self.rect.contains(point) and self.image_rect().contains(point)

    def clamp(self, point: Floats) -> tuple[float, float]:
        x, y = np.clip(point, -0.5, self.size - 0.5)
        return round(float(x), 3), round(float(y), 3)

    def in_view(self, screen: Floats) -> Bools:
        inside = (screen >= vector(self.rect.topLeft())) & (screen <= vector(self.rect.bottomRight()))
        return inside[:, 0] & inside[:, 1]

    def mark_at(self, point: QPointF) -> Mark | None:
        if not self.marks or self.picture is None:
            return None
        distances = np.linalg.norm(self.to_screen(self.points) - vector(point), axis=1)
        nearest = int(distances.argmin())
        return self.marks[nearest] if distances[nearest] <= GRAB_RADIUS else None

    # The view

    def place(self, rect: QRectF) -> None:
        self.rect = rect
        if self.fitted:
            self.fit()

    def fit(self) -> None:
        self.zoom, self.centre, self.fitted = self._fitting_zoom(), self.size / 2 - 0.5, True

    def orient(self, orientation: Floats) -> None:
        self.orientation = orientation
        self.place(self.rect)

    def describe_turn(self) -> list[str]:
        """So that nobody takes a mirrored view for the specimen's own left and right."""
        x, y = self.orientation[:, 1]
        degrees = round(float(np.degrees(np.arctan2(-x, y)))) % 360
        return ["mirrored"] * bool(np.linalg.det(self.orientation) < 0) + [f"turned {degrees}°"] * bool(
            degrees
        )

    def look_at(self, point: Floats) -> None:
        self.centre, self.fitted = np.clip(point, -0.5, self.size - 0.5), False

    def pan(self, shift: Floats) -> None:
        self.look_at(self.centre - self.to_image_shift(shift))

    def zoom_by(self, factor: float, offset: Floats) -> None:
        """Zoom about the point that lies `offset` screen pixels from the pane's middle."""
        anchor = self.centre + self.to_image_shift(offset)
        self.zoom = float(np.clip(self.zoom * factor, min(self._fitting_zoom(), 1) / 4, MAX_ZOOM))
        self.look_at(anchor - self.to_image_shift(offset))

    def zoom_to(self, points: Floats) -> None:
        """Show the object that has these (n, 2) points, with room around it."""
        span = np.maximum(np.ptp(points @ self.orientation.T, axis=0), self.size.max() / 100)
        zoom = OBJECT_SHARE * float(((self.rect.width(), self.rect.height()) / span).min())
        self.zoom_by(max(zoom, self._fitting_zoom()) / self.zoom, np.zeros(2))
        self.look_at((points.min(axis=0) + points.max(axis=0)) / 2)

    def keep_in_view(self, points: Floats) -> None:
        """Pan after the object that has these (n, 2) points, if it is leaving a zoomed view."""
        if self.fitted or not len(points):
            return
        screen = self.to_screen(points)
        room = self.rect.adjusted(OBJECT_MARGIN, OBJECT_MARGIN, -OBJECT_MARGIN, -OBJECT_MARGIN)
        least, most = (
            vector(room.topLeft()) - screen.min(axis=0),
            vector(room.bottomRight()) - screen.max(axis=0),
        )
        if not self.in_view(screen).any():
            self.look_at((points.min(axis=0) + points.max(axis=0)) / 2)
        elif (least <= most).all():
            self.pan(np.clip(0, least, most))

    def _fitting_zoom(self) -> float:
        room = np.maximum([self.rect.width() - 2 * FIT_MARGIN, self.rect.height() - 2 * FIT_MARGIN], 1)
        return min(float((room / (np.abs(self.orientation) @ self.size)).min()), MAX_ZOOM)

    def draw_picture(self, painter: QPainter, tone: Tone, pixel_ratio: float) -> None:
        """The picture is rendered upright, and the painter turns it about the middle of the pane."""
        middle = self.rect.center()
        turn = QTransform(*self.orientation.T.ravel(), *(vector(middle) - self.orientation @ vector(middle)))
        area = turn.inverted()[0].mapRect(self.image_rect().intersected(self.rect))
        device = QRectF(area.topLeft() * pixel_ratio, area.size() * pixel_ratio).toRect()
        if self.picture is None or device.isEmpty():
            return
        origin = QPointF(device.topLeft()) / pixel_ratio
        corner = self.to_image(turn.map(origin))
        key = (*corner, self.zoom, device, tone, pixel_ratio)
        if self._rendered is None or self._rendered[0] != key:
            image = self.picture.render(
                corner, self.zoom * pixel_ratio, (device.width(), device.height()), tone
            )
            self._rendered = (None if tiles.were_missed() else key, image)
        painter.save()
        painter.setTransform(turn, combine=True)
        painter.drawImage(QRectF(origin, QRectF(device).size() / pixel_ratio), self._rendered[1])
        painter.restore()

    def draw_heat(self, painter: QPainter) -> None:
        if self.heat is None:
            return
        image, map_to_image = self.heat
        painter.save()
        painter.setClipRect(self.image_rect().intersected(self.rect))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(map_to_image * self.transform(), combine=True)
        painter.drawImage(QPointF(-0.5, -0.5), image)
        painter.restore()
