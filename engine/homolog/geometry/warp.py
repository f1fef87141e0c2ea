"""A smooth map from one image to another, fitted to links by robust kernel ridge."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.geometry import fits
from homolog.geometry.positions import as_positions
from homolog.structured.kernels import Kernel

MAX_LINKS = 500  # the solve is cubic, and a smooth warp gains nothing from more
# Lengths in this module are shares of the size of A, so nothing depends on its resolution.
_BENDS = ((0.5, 0.05), (0.2, 0.02), (0.07, 0.006))  # (reach, usual amount) of each kind of bend
_STRETCH = 0.15
_LINK_NOISE = 0.003
_REWEIGHTINGS = 4
_BLOCK = 256


@dataclass(frozen=True, slots=True)
class Warp:
    """f(x) = M·(x, 1) + Σ_i α_i k(x, x_i), with k a linear kernel plus Gaussians of three widths."""

    matrix: Floats  # (2, 3)
    centre: Floats
    size: float
    anchors: Floats  # the x_i, (n, 2)
    coefficients: Floats  # the α_i, (n, 2)
    trust: Floats  # of each anchor: 1 where the warp follows it, near 0 for an outlier

    @classmethod
    def from_matrix(cls, matrix: Floats, centre: Floats, size: float) -> "Warp":
        return cls(matrix, centre, size, np.empty((0, 2)), np.empty((0, 2)), np.empty(0))

    @property
    def scale(self) -> float:
        """Pixels of B to a pixel of A."""
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:, :2]))))

    def __call__(self, points: Floats) -> Floats:
        """Where the (n, 2) points of A lie in B."""
        moved = apply_matrix(self.matrix, points)
        for start in range(0, len(points) if len(self.anchors) else 0, _BLOCK):
            block = slice(start, start + _BLOCK)
            moved[block] += self._kernel(points[block], self.anchors) @ self.coefficients
        return moved

    def tangent(self, point: Floats, reach: float) -> "Warp":
        """The affine map that agrees with the warp at the point, and on average within `reach` of it."""
        here, right, left, below, above = self(
            point + reach * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
        )
        linear = np.c_[right - left, below - above] / (2 * reach)
        if abs(np.linalg.det(linear)) < 0.01 * self.scale**2:  # the warp folds here
            linear = self.matrix[:, :2]
        return Warp.from_matrix(np.c_[linear, here - linear @ point], self.centre, self.size)

    def field(self, origin: Floats, spacing: float, shape: tuple[int, int]) -> Floats:
        """The warp at every node of a grid on A, as float32 (rows, columns, 2) for `cv2.remap`."""
        if len(self.anchors) == 0:
            return apply_matrix(self.matrix, grid(origin, spacing, shape)).astype(np.float32)
        return field(self, origin, spacing, shape, int(np.clip(self.size / 48 / spacing, 1, max(shape))))

    def refitted(self, points_a: Floats, points_b: Floats, noise: Floats, certain: int = 0) -> "Warp":
        """The warp with the same M through these links, each expected to be `noise` pixels of A off.

        Reweighting lowers the Cauchy loss, so a link that contradicts the rest counts for little,
        unless it is among the first `certain`.
        """
        if len(points_a) == 0:
            return self
        gram = self._kernel(points_a, points_a)
        targets = points_b - apply_matrix(self.matrix, points_a)
        trust = np.ones(len(points_a))
        # Starting stiff keeps the first rounds from bending to the outliers that they should expose.
        for slack in np.geomspace(6, 1, _REWEIGHTINGS):
            ridge = (slack * noise / self.size) ** 2 / trust
            ridge[:certain] = (noise[:certain] / self.size) ** 2
            coefficients = np.linalg.solve(gram + np.diag(ridge), targets)
            misfit = np.linalg.norm(ridge[:, None] * coefficients, axis=1) / (self.scale * noise)
            trust = 1 / (1 + (misfit / 2) ** 2)
        return replace(self, anchors=points_a, coefficients=coefficients, trust=trust)

    def _kernel(self, x: Floats, y: Floats) -> Floats:
        x, y = (x - self.centre) / self.size, (y - self.centre) / self.size
        bends = sum(amount**2 * Kernel("gaussian", reach)(x, y) for reach, amount in _BENDS)
        return _STRETCH**2 * (1 + x @ y.T) + bends


def apply_matrix(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:, :2].T + matrix[:, 2]


def fit_matrix(points_a: Floats, points_b: Floats) -> Floats:
    """The (2, 3) turn, scale and shift that best takes A's points to B's; mirrored if that is far better."""
    return fits.fit_similarity(as_positions(points_a), as_positions(points_b), mirror="if far better").matrix


def fit_warp(points_a: Floats, points_b: Floats) -> Warp:
    """The smooth warp that takes each of A's (n, 2) points to its partner, but for outliers."""
    if len(points_a) == 0 or np.shape(points_a) != np.shape(points_b):
        raise InputError("A warp needs at least one link, and as many points in B as in A.")
    a, b = (thinned(np.asarray(points, float)) for points in (points_a, points_b))
    size = max(1.25 * float(np.ptp(a, axis=0).max()), 1.0)
    start = Warp.from_matrix(fit_matrix(a, b), a.mean(axis=0), size)
    return start.refitted(a, b, np.full(len(a), _LINK_NOISE * size))


def field(
    warp: Callable[[Floats], Floats], origin: Floats, spacing: float, shape: tuple[int, int], stride: int
) -> Floats:
    """A smooth map at the nodes of a grid, interpolated from each `stride`-th: float32 (rows, columns, 2)."""
    rows, columns = shape
    # A margin of one coarse node keeps the interpolation from flattening at the border.
    xs, ys = ((np.arange(-1, n // stride + 2) + 0.5) * stride - 0.5 for n in (columns, rows))
    nodes = origin + spacing * np.stack(np.meshgrid(xs, ys), axis=2)
    coarse = warp(nodes.reshape(-1, 2)).reshape(nodes.shape).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=stride, fy=stride, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(fine[stride : stride + rows, stride : stride + columns])


def thinned(rows: Floats, most: int = MAX_LINKS) -> Floats:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]


def grid(origin: Floats, spacing: float, shape: tuple[int, int]) -> Floats:
    """The (x, y) of every node, (rows, columns, 2)."""
    return origin + spacing * np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), axis=2)
