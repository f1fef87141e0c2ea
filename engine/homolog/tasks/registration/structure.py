"""What two images still share when their stains, lighting or contrast differ."""

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Pixels

_NOISE = 2.0  # gradients weaker than this, in grey levels, are not raised to full contrast


class Pyramid:
    """An image at halving sizes, so that it can be sampled at any spacing without aliasing."""

    def __init__(self, pixels: Pixels) -> None:
        self.extent = np.array(pixels.shape[1::-1], float)  # (width, height)
        self.size = float(self.extent.max())
        self.centre = (self.extent - 1) / 2
        self._levels = [pixels]
        while max(self._levels[-1].shape) > 32:
            self._levels.append(np.asarray(cv2.pyrDown(self._levels[-1]), np.uint8))

    def contains(self, points: Floats) -> Bools:
        within = abs(points - self.centre) <= self.extent / 2
        return within[..., 0] & within[..., 1]

    def sample(self, positions: Floats, spacing: float) -> Pixels:
        """The colours at a (rows, columns, 2) grid of positions that are about `spacing` pixels apart."""
        level = int(np.clip(np.log2(spacing) + 0.4, 0, len(self._levels) - 1))
        pixels, positions = self._levels[level], positions.astype(np.float32) / 2**level
        # Cropping first keeps huge images within the 32,767 pixels a side that remap takes.
        (left, right), (top, bottom) = (
            np.clip([along.min(), along.max()], 0, length - 1).astype(int)
            for along, length in ((positions[..., 0], pixels.shape[1]), (positions[..., 1], pixels.shape[0]))
        )
        positions -= np.array([left, top], np.float32)
        crop = pixels[top : bottom + 2, left : right + 2]
        sampled = cv2.remap(crop, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(sampled, np.uint8)


def describe(pixels: Pixels) -> Floats:
    """Four channels of local structure, evened out for contrast: (rows, columns, 4).

    The first two are the edge's direction at twice its angle, which ignores which side is the darker; the
    third is its strength. The fourth is fine detail in brightness.
    """
    image = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.7)
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    mean = np.full((1, 3), 1 / 3, np.float32)
    xx, yy, xy = (cv2.transform(product, mean) for product in (dx * dx, dy * dy, dx * dy))
    strength = np.sqrt(xx + yy) + 1e-3
    edges = cv2.GaussianBlur(cv2.merge([(xx - yy) / strength, 2 * xy / strength, strength]), (0, 0), 1.0)
    usual = cv2.blur(strength, (15, 15))
    edges[..., 2] -= usual
    grey = cv2.transform(image, mean)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.dstack([edges, detail]) / (usual + _NOISE)[..., None]
