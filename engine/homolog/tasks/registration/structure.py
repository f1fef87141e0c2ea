"""What two images still share when their stains, sensors or lighting differ."""

import math

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Pixels
from homolog.geometry.warp import Window
from homolog.images.pyramid import Pyramid
from homolog.images.source import ImageSource

_NOISE = 1.0  # gradients weaker than this, in grey levels, are not raised to full contrast
_FIELD_SIDE = 160
_BLACK = 0.08  # of the image's bright tones


class Scene(Pyramid):
    """An image, and its field of view.

    The rim of a lens, or of the black padding round a turned image, is the strongest edge that it has, and
    does not move with what it shows. So the field is the convex hull of all that is not black.
    """

    def __init__(self, source: ImageSource) -> None:
        super().__init__(source)
        self._step = max(self.size / _FIELD_SIDE, 1)
        small = self.upright(Window.around(np.zeros(2), self.extent - 1, self._step))
        self.is_grey = bool(np.percentile(np.ptp(small, axis=2), 99.9) <= 8)
        brightest = small.max(axis=2)
        lit = (brightest > min(_BLACK * np.percentile(brightest, 95), 16)).astype(np.uint8)
        self._field = np.ones_like(lit)
        if lit.any():
            hull = cv2.fillConvexPoly(np.zeros_like(lit), cv2.convexHull(cv2.findNonZero(lit)), (1,))
            self._field[:] = cv2.erode(hull, np.ones((5, 5), np.uint8))

    def shows(self, positions: Floats) -> Bools:
        """Which of a (rows, columns, 2) grid of positions lie in the field of view."""
        places = np.asarray(positions, np.float32) * np.float32(1 / self._step)
        return np.asarray(cv2.remap(self._field, places, None, cv2.INTER_NEAREST) > 0)

    def upright(self, window: Window) -> Pixels:
        return self.warp(window.matrix, window.shape[::-1], self.level_for(window.spacing))

    def level_for(self, spacing: float) -> float:
        """The level to read at positions that are `spacing` pixels apart."""
        return max(round(2 * math.log2(min(spacing, self.size))), 0) / 2

    def describe(self, pixels: Pixels) -> Floats:
        return describe(np.ascontiguousarray(pixels[..., 0]) if self.is_grey else pixels)


def describe(pixels: Pixels) -> Floats:
    """Four channels of local structure, evened out for contrast: (rows, columns, 4).

    The first two are the edge's direction at twice its angle, which ignores which side is the darker; the
    third is its strength. The fourth is fine detail in brightness.
    """
    image = cv2.GaussianBlur(pixels.astype(np.float32), (5, 5), 0.7)
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    products = [dx * dx, dy * dy, dx * dy, image]
    if image.ndim == 3:
        products = [cv2.transform(each, np.full((1, 3), 1 / 3, np.float32)) for each in products]
    xx, yy, xy, grey = products
    strength = np.sqrt(xx + yy) + np.float32(1e-3)
    usual = cv2.blur(strength, (13, 13))
    # Its own strength counts too, so that one hard edge cannot outweigh many faint ones.
    gain = 1 / (usual + 0.15 * strength + _NOISE)
    detail = grey - cv2.blur(cv2.blur(grey, (7, 7)), (7, 7))
    share = gain / strength
    channels = [(xx - yy) * share, 2 * xy * share, (strength - usual) * gain, detail * gain]
    return np.asarray(cv2.GaussianBlur(cv2.merge(channels), (5, 5), 0.9))
