"""The ground that an object covers. Two readings of one animal cover the same, whichever way they face."""

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.positions import as_points, as_positions
from homolog.tasks.placing import Detection
from homolog.tasks.placing.alignment import extent

FLESH = 0.12  # around the keypoints, in the object's length
_AROUND = np.exp(2j * np.pi * np.arange(8) / 8)


def outline(found: Detection) -> Floats:
    """(corners, 2), convex."""
    positions = as_positions(found.placement.points)
    positions = positions[np.isfinite(positions)] if found.placement.pose else np.array([found.pose.centre])
    flesh = FLESH * max(extent(positions), abs(found.pose.turn) / 4)
    points = as_points((positions[:, None] + flesh * _AROUND).ravel()).astype(np.float32)
    return np.asarray(cv2.convexHull(points)[:, 0], np.float32)


def shared(first: Detection, second: Detection) -> float:
    """The share of the smaller one's outline that is in the other's."""
    if abs(first.pose.centre - second.pose.centre) > 1.5 * (abs(first.pose.turn) + abs(second.pose.turn)):
        return 0.0
    a, b = outline(first), outline(second)
    return float(cv2.intersectConvexConvex(a, b)[0] / min(cv2.contourArea(a), cv2.contourArea(b)))
