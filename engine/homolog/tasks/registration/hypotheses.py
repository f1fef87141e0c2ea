"""First guesses at the turn, scale and shift between two images."""

from collections.abc import Generator

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import grid
from homolog.images.pyramid import Pyramid
from homolog.tasks.registration.structure import describe, sample

_SIDE = 48  # of the thumbnails that are correlated
_ANGLES = np.radians(np.arange(0, 360, 10))
_SCALES = 2 ** (np.arange(-6, 7) / 5)  # of the content, once both images are equally large
_FEATURE_SIDE = 640


def same_framing(a: Pyramid, b: Pyramid) -> Floats:
    """The guess that B shows what A shows, as A shows it."""
    scale = b.size / a.size
    return np.c_[scale * np.eye(2), b.centre - scale * a.centre]


def by_correlation(a: Pyramid, b: Pyramid, count: int) -> Generator[float, None, list[Floats]]:
    """The `count` best (2, 3) matrices of a search over every turn, scale and shift of thumbnails."""
    found = []
    for index, scale in enumerate(_SCALES):
        # The image that shows more of the scene sets the spacing, so both fit the same thumbnail.
        spacing_a, spacing_b = a.size / _SIDE * max(1, 1 / scale), b.size / _SIDE * max(1, scale)
        found.append(_correlate_turns(a, b, spacing_a, spacing_b))
        yield (index + 1) / len(_SCALES)
    scores = np.array([[score for score, _ in row] for row in found])
    around = cv2.dilate(np.pad(scores, ((0, 0), (1, 1)), mode="wrap"), np.ones((3, 3), np.uint8))[:, 1:-1]
    peaks = sorted(np.argwhere(scores >= around), key=lambda at: -scores[tuple(at)])
    return [found[row][column][1] for row, column in peaks[:count]]


def _thumbnail(image: Pyramid, spacing: float) -> Floats:
    """Edge directions about the image's centre, zero outside it."""
    nodes = grid(image.centre - spacing * (_SIDE - 0.5) / 2, spacing / 2, (2 * _SIDE, 2 * _SIDE))
    field = describe(sample(image, nodes, spacing / 2))[..., :2] * image.contains(nodes)[..., None]
    return np.asarray(cv2.resize(field, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.float32)


def _correlate_turns(
    a: Pyramid, b: Pyramid, spacing_a: float, spacing_b: float
) -> list[tuple[float, Floats]]:
    """For each angle, the correlation at the best shift, and its matrix."""
    field_a, field_b = _thumbnail(a, spacing_a), _thumbnail(b, spacing_b)
    side, middle = 2 * _SIDE, (_SIDE - 1) / 2
    spectrum_b = cv2.dft(np.pad(field_b, ((0, _SIDE), (0, _SIDE), (0, 0))))
    norm = np.linalg.norm(field_a) * np.linalg.norm(field_b) * side**2 + 1e-9
    found = []
    for angle in _ANGLES:
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turned = cv2.warpAffine(field_a, np.c_[turn, (side - 1) / 2 - turn @ [middle, middle]], (side, side))
        # Directions are stored at twice their angle, so they turn twice.
        product = cv2.mulSpectrums(spectrum_b, cv2.dft(cv2.transform(turned, turn @ turn)), 0, conjB=True)
        _, peak, _, at = cv2.minMaxLoc(cv2.idft(product)[..., 0])
        shift = (np.array(at) + _SIDE / 2 + _SIDE) % side - _SIDE
        linear = turn * spacing_b / spacing_a
        found.append((peak / norm, np.c_[linear, b.centre + shift * spacing_b - linear @ a.centre]))
    return found


def by_features(a: Pyramid, b: Pyramid) -> Generator[float, None, list[Floats]]:
    """The consensus of SIFT matches, if there is one. It finds crops and zooms that thumbnails cannot."""
    points_a, descriptors_a = _features(a)
    yield 0.4
    points_b, descriptors_b = _features(b)
    yield 0.8
    if min(len(points_a), len(points_b)) < 8:
        return []
    nearest = cv2.BFMatcher().knnMatch(descriptors_a, descriptors_b, k=2)
    distinct = {one.trainIdx: one.queryIdx for one, two in nearest if one.distance < 0.85 * two.distance}
    if len(distinct) < 6:
        return []
    matrix, agree = cv2.estimateAffinePartial2D(
        points_a[list(distinct.values())], points_b[list(distinct)], ransacReprojThreshold=0.015 * b.size
    )
    agreed = matrix is not None and agree.sum() >= 6 and np.hypot(*matrix[:, 0]) > 1e-3
    return [np.asarray(matrix, float)] if agreed else []


def _features(image: Pyramid) -> tuple[Floats, Floats]:
    spacing = max(image.size / _FEATURE_SIDE, 1)
    columns, rows = np.ceil(image.extent / spacing).astype(int)
    grey = cv2.cvtColor(
        sample(image, grid(np.zeros(2), spacing, (rows, columns)), spacing), cv2.COLOR_RGB2GRAY
    )
    keypoints, descriptors = cv2.SIFT.create(1500, contrastThreshold=0.02).detectAndCompute(grey, None)
    points = spacing * np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
    return points, np.asarray(descriptors, np.float32)
