"""Where points go from one frame to the next, by Lucas and Kanade's optical flow."""

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels

SLIP = 0.06  # of the window: a point that does not come back to within this, when followed backwards, is lost
LEAST_SLIP = 0.5  # pixels


def flowed(before: Pixels, after: Pixels, points: Floats, window: float, levels: int = 1) -> Floats:
    """Where the (n, 2) points are in the next picture; NaN for those that it loses.

    `window` is the side of the patch that is followed. Each of the `levels` doubles how far it may move.
    """
    side = max(7, round(window))
    corner = np.maximum(points.min(axis=0) - 6 * side, 0).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + 6 * side, 0).astype(int)
    crops = [pixels[corner[1] : bottom, corner[0] : right] for pixels in (before, after)]
    if before.shape != after.shape or not crops[0].size:
        return np.full_like(points, np.nan)
    first, second = (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops)
    start, size = (points - corner).astype(np.float32), (side, side)
    there, went, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, start.copy(), winSize=size, maxLevel=levels
    )
    back, came, _ = cv2.calcOpticalFlowPyrLK(
        second, first, there, there.copy(), winSize=size, maxLevel=levels
    )
    is_kept = np.logical_and(went, came).ravel()
    is_kept &= np.linalg.norm(back - start, axis=1) <= max(LEAST_SLIP, SLIP * side)
    return np.where(is_kept[:, None], there + corner, np.nan)
