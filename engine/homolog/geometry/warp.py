"""A smooth map from one image to another, fitted to links by robust kernel ridge."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.errors import InputError
from homolog.geometry.warp_matrix import Kind, apply_matrix, fit_matrix, misses
from homolog.structured.ridge import solve_ridge

MAX_LINKS = 500  # the solve is cubic, and a smooth warp gains nothing from more
# Lengths in this module are shares of the size of A, so nothing depends on its resolution.
_BENDS = ((0.5, 0.05), (0.2, 0.02), (0.07, 0.006))  # (reach, usual amount) of each kind of bend
_STRETCH = 0.15
LINK_NOISE = 0.002
_SLACKS = (6.0, 3.0, 1.5, 1.0)  # a stiff start exposes the outliers, instead of bending to them
_BLOCK = 2048
_INVERSE_NODES = 26


class Window(NamedTuple):
    """An upright grid on an image."""

    origin: Floats
    spacing: float
    shape: tuple[int, int]  # rows, columns

    @classmethod
    def around(cls, low: Floats, high: Floats, spacing: float, margin: int = 0) -> "Window":
        columns, rows = np.ceil((high - low) / spacing).astype(int) + 2 * margin + 1
        return cls(low - margin * spacing, spacing, (rows, columns))

    @property
    def matrix(self) -> Floats:
        """2 × 3, from (column, row) to the image."""
        return np.column_stack([self.spacing * np.eye(2), self.origin])

    def nodes(self) -> Floats:
        """The (x, y) of every node, (rows, columns, 2)."""
        return np.stack(np.meshgrid(*self.axes()), axis=2)

    def axes(self) -> tuple[Floats, Floats]:
        rows, columns = self.shape
        return self.origin[0] + self.spacing * np.arange(columns), self.origin[1] + self.spacing * np.arange(
            rows
        )


@dataclass(frozen=True, slots=True, eq=False)
class Warp:
    """f(x) = M(x + Σ_i α_i k(x, x_i)): a bend within A, and then a 3 × 3 matrix M.

    k is a linear kernel plus Gaussians of three widths. `centre` and `size` say what part of A matters.
    """

    matrix: Floats
    centre: Floats
    size: float
    anchors: Floats = field(default_factory=lambda: np.empty((0, 2)))  # the x_i, (n, 2)
    coefficients: Floats = field(default_factory=lambda: np.empty((0, 2)))  # the α_i, (n, 2)
    trust: Floats = field(default_factory=lambda: np.empty(0))  # of each anchor: near 0 for an outlier
    suppleness: float = 1.0  # times the usual amount of each bend

    def __call__(self, points: Floats) -> Floats:
        """Where the (n, 2) points of A lie in B."""
        bent = np.array(points, float)
        for start in range(0, len(points) if len(self.anchors) else 0, _BLOCK):
            block = bent[start : start + _BLOCK]
            block += self._kernel(block, self.anchors) @ self.coefficients
        return apply_matrix(self.matrix, bent)

    def of_many(self, points: Floats) -> Floats:
        """As a call, but for the eye: the bend is read from a grid, so any number of points is quick."""
        if len(points) <= _BLOCK or len(self.anchors) == 0:
            return self(points)
        from scipy.ndimage import map_coordinates

        window = Window.around(self.centre - self.size, self.centre + self.size, self.size / 100)
        places = ((points - window.origin) / window.spacing).T[::-1]
        bends = np.moveaxis(self._bend_on(window), 2, 0)
        return apply_matrix(
            self.matrix,
            points + np.transpose([map_coordinates(b, places, order=1, mode="nearest") for b in bends]),
        )

    @property
    def scale(self) -> float:
        """Pixels of B to a pixel of A, at the centre."""
        depth = max(self.matrix[2] @ [*self.centre, 1], 1e-3)
        return float(np.sqrt(abs(np.linalg.det(self.matrix)) / depth**3))

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)

    def jacobians(self, points: Floats, reach: float) -> Floats:
        """(n, 2, 2): the linear map that the warp is, on average, within `reach` of each point."""
        around = points + reach * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])[:, None]
        right, left, below, above = self(around.reshape(-1, 2)).reshape(around.shape)
        return np.stack([right - left, below - above], axis=2) / (2 * reach)

    def folds(self, window: Window) -> Bools:
        """(rows, columns): where the warp turns the image over, so that it covers a place twice."""
        field = self.field(window)
        down, across = (np.asarray(np.gradient(field, axis=axis)) for axis in (0, 1))
        area = across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]
        return np.asarray(area >= 0 if self.mirrored else area <= 0)

    def field(self, window: Window) -> Floats:
        """The warp at every node of a window on A, as float32 (rows, columns, 2) for `cv2.remap`."""
        rows, columns = window.shape
        stride = int(np.clip(self.size / 200 / window.spacing, 2, 16))
        # A margin of one coarse node keeps the interpolation from flattening at the border.
        origin = window.origin - window.spacing * (stride + 1) / 2
        coarse = Window(origin, window.spacing * stride, (rows // stride + 3, columns // stride + 3))
        bent = (coarse.nodes() + self._bend_on(coarse)).astype(np.float32)
        fine = cv2.resize(bent, None, fx=stride, fy=stride)[stride : stride + rows, stride : stride + columns]
        moved = cv2.perspectiveTransform(fine, self.matrix)
        corners = fine[:: max(rows - 1, 1), :: max(columns - 1, 1)]
        if (corners @ self.matrix[2, :2] + self.matrix[2, 2]).min() <= 1e-3:  # the horizon is in view
            moved = apply_matrix(self.matrix, np.asarray(fine, float)).astype(np.float32)
        return np.asarray(moved)

    def refitted(self, points_a: Floats, points_b: Floats, noise: Floats, certain: int = 0) -> "Warp":
        """The warp with the same M through these links, each expected to be `noise` pixels of A off.

        Reweighting lowers the Cauchy loss, so a link that contradicts the rest counts for little,
        unless it is among the first `certain`.
        """
        if len(points_a) == 0:
            return self
        gram = self._kernel(points_a, points_a)
        targets = apply_matrix(np.linalg.inv(self.matrix), points_b) - points_a
        trust = np.ones(len(points_a))
        for slack in _SLACKS if certain < len(points_a) else [1.0]:
            ridge = (slack * noise / self.size) ** 2 / trust
            ridge[:certain] = (noise[:certain] / self.size) ** 2
            coefficients = solve_ridge(gram, targets, ridge)
            trust = 1 / (1 + ((ridge[:, None] * coefficients) ** 2).sum(axis=1) / (2 * noise) ** 2)
        return replace(self, anchors=points_a, coefficients=coefficients, trust=trust)

    def held_out_residuals(self, points_b: Floats, noise: Floats, groups: Ints) -> Floats:
        """(n, 2): how far each anchor's partner is from the warp fitted without its group, in A's frame.

        With G = (K + Λ)⁻¹ and α = G y, the residuals of a group g that is left out are (G_gg)⁻¹ α_g.
        """
        inverse = np.linalg.inv(self._kernel(self.anchors, self.anchors) + np.diag((noise / self.size) ** 2))
        left = inverse @ (apply_matrix(np.linalg.inv(self.matrix), points_b) - self.anchors)
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            left[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], left[rows])
        return np.asarray(left)

    def inverse(self) -> "Warp":
        """From B to A. A bend is undone by a fit through a grid of its own answers."""
        centre = self(self.centre[None])[0]
        back = Warp(np.asarray(np.linalg.inv(self.matrix)), centre, self.size * self.scale)
        if len(self.anchors) == 0:
            return back
        nodes = self._grid()
        return back._through(self(nodes), nodes)

    def then(self, other: "Warp") -> "Warp":
        """This warp and then the other, as one. Bends are joined by a fit through a grid of their answers."""
        both = Warp(other.matrix @ self.matrix, self.centre, self.size)
        if len(self.anchors) == len(other.anchors) == 0:
            return both
        nodes = self._grid()
        nodes = nodes[nodes @ both.matrix[2, :2] + both.matrix[2, 2] > 0.1]
        return both._through(nodes, other(self(nodes)))

    def left_out(self, points_b: Floats) -> Floats:
        """`held_out_residuals` of each link in turn, for a warp that `fit_warp` gave."""
        noise = LINK_NOISE * self.size / np.sqrt(self.trust)
        return self.held_out_residuals(points_b, noise, np.arange(len(points_b)))

    def _grid(self) -> Floats:
        reach = 0.65 * self.size
        window = Window.around(self.centre - reach, self.centre + reach, 2 * reach / _INVERSE_NODES)
        nodes = window.nodes().reshape(-1, 2)
        return np.asarray(nodes[nodes @ self.matrix[2, :2] + self.matrix[2, 2] > 0.1])

    def _through(self, points_a: Floats, points_b: Floats) -> "Warp":
        return self.refitted(points_a, points_b, np.full(len(points_a), 2e-5 * self.size), len(points_a))

    def _kernel(self, x: Floats, y: Floats) -> Floats:
        x, y = (x - self.centre) / self.size, (y - self.centre) / self.size
        products = x @ y.T
        squares = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * products
        bends = sum(amount**2 * _bell(squares, reach) for reach, amount in _BENDS)
        return np.asarray(_STRETCH**2 * (1 + products) + self.suppleness**2 * bends)

    def _bend_on(self, window: Window) -> Floats:
        """Σ_i α_i k(x, x_i) on a grid, where each Gaussian is the product of one along x and one along y."""
        anchors, alpha = (self.anchors - self.centre) / self.size, self.coefficients
        xs, ys = (
            (along - middle) / self.size for along, middle in zip(window.axes(), self.centre, strict=True)
        )
        slope = anchors.T @ alpha
        total = _STRETCH**2 * (alpha.sum(axis=0) + xs[:, None] * slope[0] + ys[:, None, None] * slope[1])
        for reach, amount in _BENDS:
            across = _bell((anchors[:, :1] - xs) ** 2, reach)[..., None] * alpha[:, None]
            down = (amount * self.suppleness) ** 2 * _bell((ys[:, None] - anchors[:, 1]) ** 2, reach)
            total += np.tensordot(down, across, 1)
        return np.asarray(total)


def _bell(squares: Floats, reach: float) -> Floats:
    exponents = squares * (-0.5 / reach**2)
    return np.exp(np.maximum(exponents, -60, out=exponents), out=exponents)  # denormal numbers are slow


def fit_warp(points_a: Floats, points_b: Floats, kind: Kind = "smooth", certain: int = 0) -> Warp:
    """The warp of a kind that takes each of A's (n, 2) points to its partner in B.

    It follows the first `certain` links whatever they say, and passes over outliers among the rest.
    """
    if len(points_a) == 0 or np.shape(points_a) != np.shape(points_b):
        raise InputError("A warp needs at least one link, and as many points in B as in A.")
    a, b = np.asarray(points_a, float), np.asarray(points_b, float)
    low, high = a.min(axis=0), a.max(axis=0)
    size = max(1.25 * float((high - low).max()), 1.0)
    # A bend corrects its matrix, and a few links would give a wild affine map.
    matrix_kind = "similarity" if kind == "smooth" and len(a) < 12 else kind
    trust = np.ones(len(a))
    for _ in range(6 if certain < len(a) else 1):
        matrix = fit_matrix(a, b, matrix_kind, trust)
        off = misses(matrix, a, b)
        trust[certain:] = 1 / (1 + (off[certain:] / (2 * np.median(off) + 1e-9)) ** 2)
    warp = Warp(matrix, (low + high) / 2, size)
    if kind != "smooth":
        return warp
    kept = thinned(np.arange(len(a), dtype=float)).astype(int)
    return warp.refitted(a[kept], b[kept], np.full(len(kept), LINK_NOISE * size), int((kept < certain).sum()))


def thinned(rows: Floats, most: int = MAX_LINKS) -> Floats:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)]
