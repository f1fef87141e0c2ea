"""Kernel ridge from a cell's descriptor x to its closeness to each keypoint.

    g(x) = Σ_j k(Px, c_j) w_j,    w = (KᵀK + nλ K_cc)⁻¹ KᵀY

Closeness is exp(−d² / 2σ²), for a cell at a distance d from the keypoint. The c_j are Nyström centres.
P is the `projection`. Where x includes the cell's place in the object's frame, a keypoint need only be told
from the cells around it.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Field, Positions
from homolog.structured.kernels import Exponents, Kernel
from homolog.structured.ridge import solve_ridge
from homolog.structured.ridge.path import RidgeModel, blocks
from homolog.tasks.placing.training_recipe import DetectorRecipe, SamplingRecipe

CACHED_ROWS = 192  # whose kernel values stay in the processor's cache


class Samples(NamedTuple):
    """What a detector learns from in one view of an object."""

    descriptors: Floats  # (n, d), in half precision: a thousand images' worth are kept
    closeness: Floats  # (n, keypoints)
    places: Floats | None  # (m, d), at the same m places of every object; NaN where hidden
    undecided: tuple[int, ...] = ()  # keypoints that this view says nothing about
    part: int | None = None  # of the guesses; None for a person's labels

    @property
    def nbytes(self) -> int:
        return self.descriptors.nbytes + self.closeness.nbytes + np.asarray(self.places).nbytes


@dataclass(frozen=True, eq=False)
class Detector:
    ridge: RidgeModel
    projection: Floats
    members: int = 1  # sets of weights, each without one part of the guesses; the least closeness counts

    def maps(self, field: Field, usable: Bools) -> Floats:
        """Closeness, as (keypoints, rows, columns); zero in the cells that are not usable."""
        return self.turned_maps(field, usable, [slice(None)])[0]

    def turned_maps(self, field: Field, usable: Bools, orders: Sequence[Ints | slice]) -> Floats:
        """`maps` for each of several orders of the descriptors' entries, which are computed only once."""
        maps = np.zeros((len(orders), self.ridge.weights.shape[1] // self.members, len(usable)), np.float32)
        projections = [
            self.projection[order if isinstance(order, slice) else np.argsort(order)] for order in orders
        ]
        for cells in blocks(np.flatnonzero(usable), 1024):
            described = field.describe(cells)
            for own, projection in zip(maps, projections, strict=True):
                own[:, cells] = self._predict(described @ projection).T
        return maps.reshape(len(orders), -1, field.grid.rows, field.grid.columns)

    @cached_property
    def _exponents(self) -> Exponents:
        return Exponents(self.ridge.centres, self.ridge.kernel.bandwidth)

    def _predict(self, inputs: Floats) -> Floats:
        rows, weights = self._exponents.rows(inputs), self.ridge.weights
        starts = range(0, len(rows), CACHED_ROWS)
        each = np.concatenate([_exp(self._exponents(rows[at : at + CACHED_ROWS])) @ weights for at in starts])
        return reduce(np.minimum, np.hsplit(each, self.members))


def sample_view(
    field: Field,
    usable: Bools,
    targets: Positions,
    places: Positions,
    width: float,
    count: int,
    recipe: SamplingRecipe,
    rng: np.random.Generator,
) -> Samples:
    """`count` of the usable cells, most of them near the targets. Hidden targets and places are NaN."""
    grid, cells = field.grid, np.flatnonzero(usable)
    rows, columns = (axis.astype(np.float32) for axis in np.divmod(cells, grid.columns))
    at = np.nan_to_num(grid.locate(targets), nan=-1e4).astype(np.complex64)[:, None]
    squares = ((columns - at.real) ** 2 + (rows - at.imag) ** 2) / np.float32(2 * width**2)
    nearest = squares.min(axis=0).astype(float).clip(max=500)
    chances = _shares(np.exp(-nearest), recipe.at) + _shares(np.exp(-nearest / 12), recipe.around)
    picked = _draw(chances + (1 - recipe.at - recipe.around) / max(len(cells), 1), count, rng)
    there = np.nan_to_num(grid.locate(places)).round()
    described = field.describe(
        np.ravel_multi_index((there.imag.astype(int), there.real.astype(int)), grid[2:4], mode="clip")
    )
    described[np.isnan(places)] = np.nan
    return Samples(
        field.describe(cells[picked]).astype(np.float16),
        np.exp(-np.minimum(squares[:, picked].T, 30)),
        described,
    )


def fit_detector(
    views: Sequence[Samples], recipe: DetectorRecipe, projection: Floats, rng: np.random.Generator
) -> Generator[None, None, Detector]:
    """Each keypoint learns from the views in which it is decided: elsewhere it may be in any cell."""
    inputs = np.concatenate([each.descriptors.astype(np.float32) @ projection for each in views])
    closeness = np.concatenate([each.closeness for each in views])
    kinds = list(dict.fromkeys((each.undecided, each.part) for each in views))
    kind_of = np.concatenate(
        [np.full(len(each.closeness), kinds.index((each.undecided, each.part))) for each in views]
    )
    decided = np.array([~np.isin(np.arange(closeness.shape[1]), each) for each, _ in kinds])
    rarity = len(inputs) / np.maximum(np.bincount(kind_of, minlength=len(kinds)) @ decided, 1)
    chances = _shares((closeness**3 * rarity).max(axis=1), recipe.centres_at)
    chances += (1 - recipe.centres_at) / len(inputs)
    centres = inputs[_draw(chances, recipe.centres, rng)].astype(np.float16).astype(np.float32)  # as stored
    kernel = Kernel("gaussian", max(float(np.sqrt(centres.var(axis=0).sum())), 0.01))
    exponents = Exponents(centres, kernel.bandwidth)
    parts = sorted({part for _, part in kinds if part is not None})
    if (members := max(len(parts), 1)) > 1:
        decided = np.hstack([decided & np.array([[own != part] for _, own in kinds]) for part in parts])
        closeness = np.tile(closeness, members)
    patterns, pattern_of = np.unique(decided, axis=1, return_inverse=True)
    grams = np.zeros((patterns.shape[1], len(centres), len(centres)))
    products = np.zeros((len(centres), closeness.shape[1]))
    for kind, learns in enumerate(patterns):
        for rows in blocks(np.flatnonzero(kind_of == kind), 2048):
            # In single precision, the many equal rows of a masked background make the sum indefinite.
            values = _exp(exponents(exponents.rows(inputs[rows]))).astype(float)
            gram = values.T @ values
            for pattern in np.flatnonzero(learns):
                grams[pattern] += gram
            products += values.T @ (closeness[rows] * decided[kind])
            yield
    exact = centres.astype(float)
    penalty = recipe.ridge * kernel(exact, exact) + recipe.jitter * np.eye(len(centres))
    weights = np.empty(products.shape, np.float32)
    for index, gram in enumerate(grams):
        own = pattern_of.ravel() == index
        weights[:, own] = solve_ridge(gram, products[:, own], penalty)
        yield
    return Detector(RidgeModel(kernel, centres, weights, recipe.ridge / len(inputs)), projection, members)


def _exp(values: Floats) -> Floats:
    """In place. Placing spends much of its time here, and OpenCV's is several times faster than NumPy's."""
    return np.asarray(cv2.exp(values, values))


def _shares(weights: Floats, total: float) -> Floats:
    return total * weights / (weights.sum() + 1e-9)


def _draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Weighted sampling without replacement."""
    return np.sort(np.argsort(rng.exponential(size=len(chances)) / chances)[:count])
