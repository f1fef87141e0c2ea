"""An image prepared so that drawing it costs the same at any size and zoom."""

import math
from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np
from PySide6.QtGui import QImage

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.images.pyramid import Pyramid
from homolog.images.source import ImageSource
from homolog_gui.widgets.canvas.printed_bars import find_bars
from homolog_gui.widgets.canvas.scene import Region
from homolog_gui.widgets.canvas.tiles import Slide

SMALLEST_LEVEL = 256
SHARP_PIXELS_ZOOM = 6
SEARCHED_SIDE = 400  # of the copy in which printed bars are sought


class Tone(NamedTuple):
    """Brightness and contrast, each from -1 to 1. They change only the display."""

    brightness: float = 0.0
    contrast: float = 0.0

    def table(self) -> Pixels:
        # Brightness is a gamma, which lifts shadows without burning out the highlights.
        levels = np.linspace(0, 1, 256) ** (3.0**-self.brightness)
        return cast(
            Pixels, (np.clip((levels - 0.5) * 4**self.contrast + 0.5, 0, 1) * 255).round().astype(np.uint8)
        )


class CanvasPicture:
    """An image with its smaller levels made ahead. It holds no Qt object, so it can be built in a job."""

    def __init__(self, image: Pixels | ImageSource) -> None:
        self.pyramid = Pyramid(image if isinstance(image, np.ndarray) or not image.depth else Slide(image))
        self.height, self.width = self.pyramid.height, self.pyramid.width
        self._shrunk = 1  # image pixels to one of the pyramid's
        self._coarsest = max(math.ceil(math.log2(self.pyramid.size / SMALLEST_LEVEL)), 0)
        self.pyramid.level(self._coarsest)

    @property
    def pixels(self) -> Pixels:
        return self.pyramid.level(0)

    @property
    def nbytes(self) -> int:
        return self.pyramid.nbytes

    @cached_property
    def printed_bars(self) -> list[Region]:
        """The photograph's own scale bars, with their lettering."""
        zoom = min(SEARCHED_SIDE / max(self.width, self.height), 1.0)
        size = max(round(zoom * self.width), 1), max(round(zoom * self.height), 1)
        bars = find_bars(self.view(np.full(2, -0.5), zoom, size))
        return [(x0 / zoom, y0 / zoom, x1 / zoom, y1 / zoom) for x0, y0, x1, y1 in bars]

    def coarse(self, pixels: int) -> "CanvasPicture":
        """The same picture without its levels of more than this many pixels."""
        level = min(max(math.ceil(math.log(self.width * self.height / pixels, 4)), 0), self._coarsest)
        light = CanvasPicture(self.pyramid.level(level))
        light.height, light.width, light._shrunk = self.height, self.width, 2**level
        return light

    def render(self, corner: Floats, zoom: float, size: tuple[int, int], tone: Tone) -> QImage:
        """`size` (width, height) output pixels, the outer corner of the first at image position `corner`."""
        view = self.view(corner, zoom, size)
        return to_qimage(cast(Pixels, cv2.LUT(view, tone.table())) if any(tone) else view)

    def view(self, corner: Floats, zoom: float, size: tuple[int, int]) -> Pixels:
        step = 1 / (zoom * self._shrunk)
        matrix = np.column_stack([step * np.eye(2), (corner + 0.5) / self._shrunk - 0.5 + step / 2])
        level = min(max(math.floor(math.log2(step)), 0), self._coarsest)
        interpolation = cv2.INTER_NEAREST if zoom >= SHARP_PIXELS_ZOOM else cv2.INTER_LINEAR
        try:
            return self.pyramid.warp(matrix, size, level, interpolation=interpolation)
        except ImageError:  # a file that is read by region has gone; its overview is still in memory
            return self.pyramid.warp(matrix, size, self.pyramid.source.depth)


def to_qimage(pixels: Pixels) -> QImage:
    """A copy of RGB or RGBA pixels in the format that Qt draws fastest."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    formats = QImage.Format
    source, target = (
        (formats.Format_RGB888, formats.Format_RGB32)
        if channels == 3
        else (formats.Format_RGBA8888, formats.Format_ARGB32_Premultiplied)
    )
    return QImage(pixels.data, width, height, pixels.strides[0], source).convertToFormat(target)


def heat_image(values: Floats) -> QImage:
    """High values glow; low and missing ones dim the image beneath."""
    finite = np.isfinite(values)
    low, high = (values[finite].min(), values[finite].max()) if finite.any() else (0.0, 0.0)
    share = (np.where(finite, values, low) - low) / (high - low or 1.0)
    colour = cv2.applyColorMap((share * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return to_qimage(np.dstack([colour, (110 + 110 * share).astype(np.uint8)]))
