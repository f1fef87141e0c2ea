"""An image prepared so that drawing it costs the same at any size and zoom."""

import copy
import math
from typing import NamedTuple, cast

import cv2
import numpy as np
from PySide6.QtGui import QImage

from homolog.arrays import Floats, Pixels

SMALLEST_LEVEL = 256
SHARP_PIXELS_ZOOM = 6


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


class Picture:
    """A pyramid of halvings. It holds no Qt object, so it can be built in a job."""

    def __init__(self, pixels: Pixels) -> None:
        self.height, self.width = pixels.shape[:2]
        self._levels = [pixels]
        self._finest = 0  # how many halvings the first level is from the image
        while max(pixels.shape[:2]) > SMALLEST_LEVEL and min(pixels.shape[:2]) > 1:
            even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
            pixels = cast(Pixels, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
            self._levels.append(pixels)

    @property
    def pixels(self) -> Pixels:
        return self._levels[0]

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def coarse(self, pixels: int) -> "Picture":
        """The same picture without its levels of more than this many pixels."""
        light = copy.copy(self)
        light._levels = [level for level in self._levels if level.size <= 3 * pixels] or self._levels[-1:]
        light._finest += len(self._levels) - len(light._levels)
        return light

    def render(self, corner: Floats, zoom: float, size: tuple[int, int], tone: Tone) -> QImage:
        """`size` (width, height) output pixels, the outer corner of the first at image position `corner`."""
        depth = min(max(math.floor(-math.log2(zoom)), self._finest), self._finest + len(self._levels) - 1)
        level, step = self._levels[depth - self._finest], 1 / (zoom * 2**depth)
        first = (corner + 0.5) / 2**depth - 0.5 + step / 2
        limit = np.array(level.shape[1::-1])
        x0, y0 = np.clip(np.floor(first), 0, limit - 1).astype(int)
        x1, y1 = np.clip(np.ceil(first + np.array(size) * step) + 2, (x0 + 1, y0 + 1), limit).astype(int)
        matrix = np.array([[step, 0, first[0] - x0], [0, step, first[1] - y0]])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if zoom >= SHARP_PIXELS_ZOOM else cv2.INTER_LINEAR)
        view = cv2.warpAffine(level[y0:y1, x0:x1], matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        if any(tone):
            view = cv2.LUT(view, tone.table())
        return to_qimage(cast(Pixels, view))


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
