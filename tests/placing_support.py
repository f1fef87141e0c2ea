"""Kites: small images whose keypoints are known exactly."""

import cv2
import numpy as np

from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Keypoint

CORNERS = np.array([0, 150 + 10j, 170 + 90j, 60 + 60j, -10 + 120j])
NAMES = ("a", "b", "c", "d", "e")
COLOURS = [(200, 30, 30), (30, 160, 30), (30, 30, 200), (20, 20, 20), (190, 40, 190)]


def draw_kite(seed, angle=0.0):
    """A polygon with a coloured dot on each corner, whose positions are known exactly."""
    rng = np.random.default_rng(seed)
    shape = CORNERS - CORNERS.mean() + rng.normal(0, 3, 5) + 1j * rng.normal(0, 3, 5)
    corners = complex(*rng.uniform(140, 180, 2)) + shape * rng.uniform(0.9, 1.1) * np.exp(1j * angle)
    points = np.stack([corners.real, corners.imag], axis=1)
    pixels, exact = np.full((320, 340, 3), 225, np.uint8), np.round(points * 16).astype(np.int32)
    cv2.polylines(pixels, [exact], True, (110, 110, 110), 2, cv2.LINE_AA, 4)
    for point, colour in zip(exact.tolist(), COLOURS, strict=True):
        cv2.circle(pixels, point, 6 * 16, colour, -1, cv2.LINE_AA, 4)
    return pixels, points


def labelled(path, pixels, points, names=NAMES):
    write_image(path, pixels)
    labels = {name: Keypoint(*point) for name, point in zip(names, points.tolist(), strict=False)}
    return Instance(InstanceKey(str(path)), labels)


def flipped(pixels, points):
    return np.ascontiguousarray(pixels[:, ::-1]), [pixels.shape[1] - 1, 0] + points * [-1, 1]


def errors(placement, points):
    return np.linalg.norm(placement.points - points, axis=1)
