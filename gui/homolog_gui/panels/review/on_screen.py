"""Between a tile on the screen and the image that it shows."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QTransform

from homolog.tasks.review.framing import TileFrame


def tile_to_image(frame: TileFrame, tile: QRectF) -> QTransform:
    across, down, middle = -frame.step if frame.mirrored else frame.step, 1j * frame.step, tile.center()
    origin = frame.centre - across * middle.x() - down * middle.y()
    return QTransform(across.real, across.imag, down.real, down.imag, origin.real, origin.imag)


def image_to_tile(frame: TileFrame, tile: QRectF) -> QTransform:
    return tile_to_image(frame, tile).inverted()[0]


def point_at(frame: TileFrame, tile: QRectF, screen: QPointF) -> tuple[float, float]:
    point = tile_to_image(frame, tile).map(screen)
    return round(point.x(), 3), round(point.y(), 3)
