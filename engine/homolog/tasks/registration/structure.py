"""What two images still share when their stains, sensors or lighting differ."""

import math

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Pixels
from homolog.geometry.warp import Window
from homolog.images.pyramid import Pyramid
from homolog.images.source import ImageSource, Region

_NOISE = 1.0  # gradients weaker than this, in grey levels, are not raised to full contrast
_FIELD_SIDE = 160
_BLACK = 0.08  # of the image's bright tones
_CLIPPED_PERCENT, _MOST_GAIN, _CONTRAST_SIDE = 0.05, 8, 512


class _Grey:
    """An image in grey at full contrast, so that its grey and its 16-bit copies look just as it does."""

    def __init__(self, colours: ImageSource) -> None:
        self._colours, self.depth, self.shape = colours, colours.depth, colours.shape
        step = -(-max(colours.shape(self.depth)) // _CONTRAST_SIDE)
        sample = cv2.cvtColor(colours.read(self.depth, np.s_[:, :])[::step, ::step], cv2.COLOR_RGB2GRAY)
        shares = np.bincount(sample.ravel()).cumsum() * (100 / sample.size)
        low, high = np.searchsorted(shares, [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT])
        gain = min(255 / max(high - low, 1), _MOST_GAIN)
        self._table = ((np.arange(256) - low) * gain).round().clip(0, 255).astype(np.uint8)

    def read(self, level: int, region: Region) -> Pixels:
        grey = cv2.cvtColor(self._colours.read(level, region), cv2.COLOR_RGB2GRAY)
        return np.asarray(cv2.LUT(grey, self._table), np.uint8)


class Scene(Pyramid):
    """An image in grey, and its field of view.

    The rim of a lens, or of the black padding round a turned image, is the strongest edge that it has, and
    does not move with what it shows. So the field is the convex hull of all that is not black.
    """

    def __init__(self, source: ImageSource) -> None:
        super().__init__(_Grey(source))
        self.colours = source
        self._step = max(self.size / _FIELD_SIDE, 1)
        small = self.upright(Window.around(np.zeros(2), self.extent - 1, self._step))
        lit = (small > min(_BLACK * np.percentile(small, 95), 16)).astype(np.uint8)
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


def describe(pixels: Pixels | Floats) -> Floats:
    """Four channels of a grey image's structure, evened out for contrast: (rows, columns, 4).

    The first two are the edge's direction at twice its angle, which ignores which side is the darker; the
    third is its strength. The fourth is fine detail in brightness.
    """
    grey = cv2.GaussianBlur(pixels.astype(np.float32), (5, 5), 0.7)
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    xx, yy, xy = dx * dx, dy * dy, dx * dy
    strength = np.sqrt(xx + yy) + np.float32(1e-3)
    usual = cv2.blur(strength, (13, 13))
    # Its own strength counts too, so that one hard edge cannot outweigh many faint ones.
    gain = 1 / (usual + 0.15 * strength + _NOISE)
    detail = grey - cv2.blur(cv2.blur(grey, (7, 7)), (7, 7))
    share = gain / strength
    channels = [(xx - yy) * share, 2 * xy * share, (strength - usual) * gain, detail * gain]
    return np.asarray(cv2.GaussianBlur(cv2.merge(channels), (5, 5), 0.9))
