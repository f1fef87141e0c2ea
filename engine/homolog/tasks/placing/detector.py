"""Kernel ridge from a cell's descriptor to its closeness to each keypoint.

Closeness is one minus the Gaussian loss of putting the keypoint in that cell, so the maps that a detector
gives are maps of expected loss.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.structured.kernels import Kernel
from homolog.structured.ridge.path import RidgeModel, blocks
from homolog.vision.dense import Field, Positions

AT, AROUND = 0.35, 0.3  # the shares of sampled cells at and around keypoints; the rest lie anywhere
CENTRES_AT = 0.6
SAMPLES_PER_CENTRE = 15
JITTER = 1e-4  # flat backgrounds give equal centres


class Example(NamedTuple):
    field: Field
    usable: Bools  # cells that lie in the image, and not on another labelled object
    targets: Positions  # of the keypoints in the image; NaN where hidden
    fold: int


class Recipe(NamedTuple):
    width: float  # of the Gaussian loss, in cells
    centres: int
    ridge: float  # nλ


def closeness_maps(detector: RidgeModel, field: Field, usable: Bools) -> Floats:
    """(keypoints, rows, columns); zero in the cells that are not usable."""
    maps = np.zeros((detector.weights.shape[1], len(usable)), np.float32)
    for cells in blocks(np.flatnonzero(usable)):
        maps[:, cells] = detector.predict(field.describe(cells)).T
    return maps.reshape(-1, field.grid.rows, field.grid.columns)


def fit_detector(
    examples: Sequence[Example], recipe: Recipe, rng: np.random.Generator, held_out_folds: int = 0
) -> Generator[None, None, list[RidgeModel]]:
    """The detector, followed by one for each of the first folds that has not seen that fold.

    Nyström's method, with most centres at keypoints, where a uniform choice would put hardly any.
    """
    parts = []
    for example in examples:
        parts.append(
            _sample(example, recipe.width, SAMPLES_PER_CENTRE * recipe.centres // len(examples), rng)
        )
        yield
    descriptors, closeness = (np.concatenate(part) for part in zip(*parts, strict=True))
    folds = np.repeat([example.fold for example in examples], [len(part[0]) for part in parts])
    chosen = _draw(
        _shares(closeness.max(axis=1) ** 3, CENTRES_AT) + (1 - CENTRES_AT) / len(folds), recipe.centres, rng
    )
    centres = descriptors[chosen].astype(np.float16).astype(np.float32)  # as the model file keeps them
    kernel = Kernel("gaussian", max(float(np.sqrt(centres.var(axis=0).sum())), 0.01))
    grams = np.zeros((max(folds.max() + 1, held_out_folds), len(centres), len(centres)))
    sums = np.zeros((len(grams), len(centres), closeness.shape[1]))
    for fold in range(len(grams)):
        for rows in blocks(np.flatnonzero(folds == fold), 2048):
            values = kernel(descriptors[rows], centres).astype(float)  # single precision ruins the solution
            grams[fold] += values.T @ values
            sums[fold] += values.T @ closeness[rows]
            yield
    gram = grams.sum(axis=0) + recipe.ridge * kernel(centres, centres) + JITTER * np.eye(len(centres))
    problems = [(gram, sums.sum(axis=0), np.ones(len(centres), bool))]
    problems += [
        (gram - grams[f], sums.sum(axis=0) - sums[f], folds[chosen] != f) for f in range(held_out_folds)
    ]
    detectors = []
    for left, right, kept in problems:
        weights = np.linalg.solve(left[np.ix_(kept, kept)], right[kept]).astype(np.float32)
        detectors.append(RidgeModel(kernel, centres[kept], weights, recipe.ridge / len(folds)))
        yield
    return detectors


def _sample(example: Example, width: float, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The descriptors and closeness of some cells."""
    grid, cells = example.field.grid, np.flatnonzero(example.usable)
    rows, columns = (axis.astype(np.float32)[:, None] for axis in np.divmod(cells, grid.columns))
    targets = np.nan_to_num(grid.locate(example.targets), nan=-1e4).astype(np.complex64)
    squares = ((columns - targets.real) ** 2 + (rows - targets.imag) ** 2) / np.float32(2 * width**2)
    nearest = squares.min(axis=1).astype(float).clip(max=500)
    chances = _shares(np.exp(-nearest), AT) + _shares(np.exp(-nearest / 12), AROUND)
    picked = _draw(chances + (1 - AT - AROUND) / max(len(cells), 1), count, rng)
    return example.field.describe(cells[picked]), np.exp(-np.minimum(squares[picked], 30))


def _shares(weights: Floats, total: float) -> Floats:
    return total * weights / (weights.sum() + 1e-9)


def _draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Weighted sampling without replacement."""
    return np.sort(np.argsort(rng.exponential(size=len(chances)) / chances)[:count])
