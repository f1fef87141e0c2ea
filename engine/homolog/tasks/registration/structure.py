"""What two images still share when their stains, lighting or contrast differ."""

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.images.pyramid import Pyramid

_NOISE = 2.0  # gradients weaker than this, in grey levels, are not raised to full contrast


def sample(image: Pyramid, positions: Floats, spacing: float) -> Pixels:
    """The colours at a (rows, columns, 2) grid of positions that are about `spacing` pixels apart."""
    coarsest = max(np.ceil(np.log2(image.size / 32)), 0)
    return image.sample(positions, int(np.clip(np.log2(spacing) + 0.4, 0, coarsest)))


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
