"""First guesses from the consensus of SIFT matches, which find the crops, zooms and tilts."""

from collections.abc import Generator
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp_matrix import apply_matrix, fit_matrix, misses, square
from homolog.tasks.registration.structure import Scene

_SIDE, _COUNT = 560, 1500
_TILTED_SIDE, _TILTED_COUNT = 300, 400
_TILT = 2.4  # as from 65° to the side
_TILT_DIRECTIONS = 6
_FEWEST = 6

# A descriptor is 4 × 4 cells of 8 directions. Mirroring the image or inverting its contrast only reorders it.
_CELLS = np.arange(128).reshape(4, 4, 8)
_INVERTED = _CELLS[::-1, ::-1].ravel()
_MIRRORED = _CELLS[::-1, :, -np.arange(8)].ravel()


class Keypoints(NamedTuple):
    points: Floats
    descriptors: Floats  # unit vectors


class KeypointSearch:
    def __init__(self, a: Scene, b: Scene) -> None:
        self._a, self._b = a, b

    @cached_property
    def _plain(self) -> tuple[Keypoints, Keypoints]:
        return _detect(self._a, np.eye(2)), _detect(self._b, np.eye(2))

    def guesses(self) -> Generator[None, None, list[Floats]]:
        a, b = self._plain
        yield
        return [matrix for _, matrix in self._consensus(a, b)]

    def tilted_guesses(self) -> Generator[None, None, list[Floats]]:
        """As in ASIFT (Morel and Yu, 2009), each image is also seen from several sides."""
        (a, b), found = self._plain, []
        for angle in np.arange(_TILT_DIRECTIONS) * np.pi / _TILT_DIRECTIONS:
            tilt = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [_TILT, 1]
            found += self._consensus(_detect(self._a, tilt), b)
            yield
            found += self._consensus(a, _detect(self._b, tilt))
            yield
        return [matrix for _, matrix in sorted(found, key=lambda each: -each[0])[:3]]

    def _consensus(self, a: Keypoints, b: Keypoints) -> list[tuple[int, Floats]]:
        """How many matches agree, and on what matrix, for B as it is and mirrored."""
        if min(len(a.points), len(b.points)) < _FEWEST:
            return []
        found, tolerance = [], 0.012 * self._b.size
        for descriptors in (a.descriptors, a.descriptors[:, _MIRRORED]):
            likeness = np.maximum(descriptors @ b.descriptors.T, descriptors[:, _INVERTED] @ b.descriptors.T)
            rows, nearest = np.arange(len(likeness)), likeness.argmax(axis=1)
            best = likeness[rows, nearest]
            mutual = likeness.max(axis=0)[nearest] <= best
            likeness[rows, nearest] = 0
            kept = mutual & (1 - best < 0.9**2 * (1 - likeness.max(axis=1)))
            links = np.unique(np.c_[a.points[kept], b.points[nearest[kept]]], axis=0)
            if len(links) < _FEWEST:
                continue
            here, there = links[:, :2].copy(), links[:, 2:].copy()
            affine, _ = cv2.estimateAffine2D(here, there, ransacReprojThreshold=tolerance, maxIters=1000)
            if affine is None or not np.isfinite(affine).all():
                continue
            matrix = square(np.asarray(affine, float))
            for _ in range(3):  # a homography grows out from where the affine map holds
                agree = misses(matrix, here, there) < tolerance
                if agree.sum() < _FEWEST:
                    break
                matrix = fit_matrix(here[agree], there[agree], "smooth")
            else:
                stretches = np.linalg.svd(affine[:, :2], compute_uv=False) * self._a.size / self._b.size
                if max(stretches[0] / 8, 0.05) < stretches[1] < 20:
                    found.append((int(agree.sum()), matrix))
        return sorted(found, key=lambda each: -each[0])


def _detect(image: Scene, tilt: Floats) -> Keypoints:
    """Keypoints in a view of the image. `tilt` takes a step in that view to one in the image."""
    side, count = (_TILTED_SIDE, _TILTED_COUNT) if np.linalg.det(tilt) > 1 else (_SIDE, _COUNT)
    spacing = max(image.size / side, 1)
    step = spacing * tilt
    size = np.ceil(abs(np.linalg.inv(step)) @ image.extent).astype(int)
    matrix = np.c_[step, image.centre - step @ (size - 1) / 2]
    squeeze = round(
        float(np.linalg.det(tilt))
    )  # rendered this much wider and then averaged, against aliasing
    wide = matrix @ np.array([[1 / squeeze, 0, (1 / squeeze - 1) / 2], [0, 1, 0], [0, 0, 1]])
    pixels = image.warp(wide, (size[0] * squeeze, size[1]), image.level_for(spacing))
    grey = cv2.resize(pixels, tuple(size), interpolation=cv2.INTER_AREA)
    shown = image.shows(np.indices(size).T @ step.T + matrix[:, 2]).astype(np.uint8)
    evened = cv2.createCLAHE(3.0, (4, 4)).apply(grey)
    keypoints, descriptors = cv2.SIFT.create(count, contrastThreshold=0.02).detectAndCompute(evened, shown)
    if not keypoints:
        return Keypoints(np.empty((0, 2)), np.empty((0, 128)))
    roots = np.sqrt(np.asarray(descriptors) / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
    return Keypoints(apply_matrix(square(matrix), np.array([each.pt for each in keypoints])), roots)
