"""Kernel ridge from a cell's descriptor to its closeness to each keypoint.

Closeness is one minus the Gaussian loss of putting the keypoint in that cell, so the maps that a detector
gives are maps of expected loss.
"""

from collections.abc import Generator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Field, Positions
from homolog.structured.kernels import Kernel
from homolog.structured.ridge.path import RidgeModel, blocks

AT, AROUND = 0.35, 0.3  # the shares of sampled cells at and around keypoints; the rest lie anywhere
CENTRES_AT = 0.6
SAMPLES_PER_CENTRE = 15
JITTER = 1e-4  # flat backgrounds give equal centres


class Example(NamedTuple):
    field: Field
    usable: Bools  # cells that lie in the image, and not on another labelled object
    targets: Positions  # of the keypoints in the image; NaN where hidden
    fold: int


class DetectorOptions(NamedTuple):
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
    examples: Sequence[Example], option: DetectorOptions, rng: np.random.Generator, held_out_folds: int = 0
) -> Generator[None, None, list[RidgeModel]]:
    """The detector, followed by one for each of the first folds that has not seen that fold.

    Nyström's method, with most centres at keypoints, where a uniform choice would put hardly any.
    """
    parts, count = [], SAMPLES_PER_CENTRE * option.centres // len(examples)
    for example in examples:
        parts.append(_sample(example, option.width, count, rng))
        yield
    descriptors, closeness = (np.concatenate(part) for part in zip(*parts, strict=True))
    folds = np.repeat([example.fold for example in examples], [len(part[0]) for part in parts])
    chances = _shares(closeness.max(axis=1) ** 3, CENTRES_AT) + (1 - CENTRES_AT) / len(folds)
    chosen = _draw(chances, option.centres, rng)
    centres = descriptors[chosen].astype(np.float16).astype(np.float32)  # as the model file keeps them
    kernel = Kernel("gaussian", max(float(np.sqrt(centres.var(axis=0).sum())), 0.01))
    moments = []
    for fold in range(max(folds.max() + 1, held_out_folds)):
        rows = folds == fold
        moments.append((yield from _moments(kernel, centres, descriptors[rows], closeness[rows])))
    gram, products = (reduce(np.add, each) for each in zip(*moments, strict=True))
    gram += option.ridge * kernel(centres, centres) + JITTER * np.eye(len(centres))
    detectors, nothing = [], (np.zeros(()), np.zeros(()))
    for fold, (own_gram, own_products) in enumerate([nothing, *moments[:held_out_folds]], start=-1):
        kept = folds[chosen] != fold
        weights = np.linalg.solve((gram - own_gram)[kept][:, kept], (products - own_products)[kept])
        detectors.append(
            RidgeModel(kernel, centres[kept], weights.astype(np.float32), option.ridge / len(folds))
        )
        yield
    return detectors


def _moments(
    kernel: Kernel, centres: Floats, descriptors: Floats, closeness: Floats
) -> Generator[None, None, tuple[Floats, Floats]]:
    """KᵀK and KᵀY, in double precision: single precision ruins the solution."""
    gram, products = np.zeros((len(centres), len(centres))), np.zeros((len(centres), closeness.shape[1]))
    for rows in blocks(np.arange(len(descriptors)), 2048):
        values = kernel(descriptors[rows], centres).astype(float)
        gram += values.T @ values
        products += values.T @ closeness[rows]
        yield
    return gram, products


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
