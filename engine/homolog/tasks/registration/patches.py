"""Candidate links: patches of A sought nearby in B, once B has been warped onto A."""

from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from homolog.arrays import Floats, Ints
from homolog.geometry.warp import Warp, grid
from homolog.images.pyramid import Pyramid
from homolog.tasks.registration.structure import describe, sample

HALF = 12  # a patch reaches this many nodes from its middle
REACH = 6  # and is sought this far from where the warp puts it
MARGIN = HALF + REACH
_FLAT = 0.02  # the energy below which there is nothing to match


class Window(NamedTuple):
    """A grid on A."""

    origin: Floats
    spacing: float
    shape: tuple[int, int]

    @classmethod
    def around(cls, low: Floats, high: Floats, spacing: float, margin: int = MARGIN) -> "Window":
        columns, rows = np.ceil((high - low) / spacing).astype(int) + 2 * margin + 1
        return cls(low - margin * spacing, spacing, (rows, columns))


class Candidates(NamedTuple):
    points_a: Floats
    points_b: Floats
    scores: Floats  # normalised correlation; 0 where nothing was found
    moves: Floats  # how far from the warp each was found, in nodes
    spacing: float


class View:
    """The structure in a window on A, and in the part of B that the warp lays over it.

    `polarity` weighs brightness against edges: 1 if what is dark in A is dark in B, -1 if it is light,
    0 if brightness says nothing.
    """

    def __init__(self, a: Pyramid, b: Pyramid, warp: Warp, window: Window, polarity: float) -> None:
        self._warp, self._window = warp, window
        in_a, in_b = grid(*window), warp.field(*window)
        self.shared = a.contains(in_a) & b.contains(in_b)
        self._a = describe(sample(a, in_a, window.spacing)) * self.shared[..., None]
        self._b = describe(sample(b, in_b, window.spacing * warp.scale)) * self.shared[..., None]
        self._a[..., 3] *= abs(polarity)
        self._b[..., 3] *= polarity

    def busiest_nodes(self, count: int) -> Ints:
        """(column, row) of the node with most structure in each of about `count` cells."""
        energy = cv2.GaussianBlur(np.einsum("ijk,ijk->ij", self._a, self._a), (0, 0), 3) * self.shared
        energy = energy[MARGIN:-MARGIN, MARGIN:-MARGIN]
        cell = max(int(np.sqrt(np.count_nonzero(energy > _FLAT) / count)) + 1, HALF // 2)
        energy = np.pad(energy, [(0, -n % cell) for n in energy.shape])
        height = len(energy) // cell
        cells = energy.reshape(height, cell, -1, cell).swapaxes(1, 2).reshape(height, -1, cell**2)
        rows, columns = np.nonzero(cells.max(axis=2) > _FLAT)
        down, across = np.divmod(cells.argmax(axis=2)[rows, columns], cell)
        return MARGIN + np.c_[columns * cell + across, rows * cell + down]

    def search(self, nodes: Ints) -> Candidates:
        shifts, scores = np.zeros((len(nodes), 2)), np.zeros(len(nodes))
        for index, (x, y) in enumerate(nodes):
            patch = self._a[y - HALF : y + HALF + 1, x - HALF : x + HALF + 1]
            area = self._b[y - MARGIN : y + MARGIN + 1, x - MARGIN : x + MARGIN + 1]
            if np.vdot(patch, patch) > _FLAT * HALF**2:
                shifts[index], scores[index] = _peak(cv2.matchTemplate(area, patch, cv2.TM_CCORR_NORMED))
        origin, spacing, _ = self._window
        points = origin + spacing * nodes
        return Candidates(points, self._warp(points + spacing * shifts), scores, np.hypot(*shifts.T), spacing)

    def central_scores(self, focus: int, reach: int) -> Floats:
        """The correlation at every shift within `reach` of the middle patch, under Gaussian weights."""
        middle, half = len(self._a) // 2, 2 * focus
        inner, outer = (slice(middle - n, middle + n + 1) for n in (half, half + reach))
        patch, area = self._a[inner, inner], self._b[outer, outer]
        bell = cv2.getGaussianKernel(2 * half + 1, focus, cv2.CV_32F)
        weights = bell @ bell.T
        weighted = patch * weights[..., None]
        energy = cv2.matchTemplate(np.einsum("ijk,ijk->ij", area, area), weights, cv2.TM_CCORR).clip(0)
        norms = np.sqrt((energy + _FLAT / 10) * (np.vdot(patch, weighted) + _FLAT / 10))
        return cv2.matchTemplate(area, weighted, cv2.TM_CCORR) / norms

    def edge_agreement(self) -> float:
        return _correlation(self._a[..., :3], self._b[..., :3])

    def brightness_agreement(self) -> float:
        return _correlation(self._a[..., 3], self._b[..., 3])


def _correlation(a: Floats, b: Floats) -> float:
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _peak(scores: MatLike) -> tuple[tuple[float, float], float]:
    """The best shift, to a fraction of a node. One on the rim may be the slope of a farther peak."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if best <= 0 or not (0 < x < 2 * REACH and 0 < y < 2 * REACH):
        return (0.0, 0.0), 0.0
    dx, dy = (
        (after - before) / (2 * (2 * best - before - after) + 1e-9)
        for before, after in ((scores[y, x - 1], scores[y, x + 1]), (scores[y - 1, x], scores[y + 1, x]))
    )
    return (x + dx - REACH, y + dy - REACH), best
