"""A grid of descriptors on each of two images, laid so that the objects look alike."""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.features import Features
from homolog.features.dense import GradientField, Grid, render, resample
from homolog.geometry.fits import Similarity
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing.views import covering_grid, image_box, usable_cells
from homolog.tasks.transfer.recipe import TransferRecipe

_CELL_PIXELS = 6
_LONGEST = 100  # cells along a side


class Described(NamedTuple):
    grid: Grid
    descriptors: Floats  # (rows, columns, d), of unit length around the image's mean
    outside: Floats  # (rows, columns): 1 in the cells beyond the image

    def at(self, positions: Complex) -> Floats:
        """(n, d), interpolated between the cells."""
        cells, hats = self.grid.locate(positions), []
        for along, count in ((cells.imag, self.grid.rows), (cells.real, self.grid.columns)):
            hats.append(np.maximum(1 - abs(along.clip(0, count - 1)[:, None] - np.arange(count)), 0))
        shares = (hats[0][:, :, None] * hats[1][:, None]).reshape(len(positions), -1).astype(np.float32)
        return _unit(shares @ self.rows)

    def likeness_to(self, descriptors: Floats) -> Floats:
        """(n, half cells) cosines. A cell beyond the image is below any other."""
        planes = (descriptors @ self.rows.T).reshape(-1, *self.outside.shape) - 2 * self.outside
        return resample(planes, self.grid, self.grid.subdivided(2)).reshape(len(descriptors), -1)

    @property
    def rows(self) -> Floats:
        return self.descriptors.reshape(-1, self.descriptors.shape[2])


def describe_steps(
    a: Pyramid, b: Pyramid, pose: Similarity | None, features: Features, recipe: TransferRecipe
) -> Generator[None, None, tuple[Described, Described]]:
    """With a `pose` from A to B, A's grid is turned, sized and mirrored so that the objects look alike.

    A pose may be wrong, so the upright grid is kept if its cells agree better.
    """
    step_a, step_b = (
        max(math.sqrt(each.width * each.height / recipe.cells), each.extent.max() / _LONGEST)
        for each in (a, b)
    )
    features = replace(features, version=recipe.backbone_version) if features.backbone else features
    grids = [covering_grid(image_box(a.width, a.height), step_a)]
    if pose is not None:
        # Past a factor of two, one image would have too few cells.
        scale = float(np.clip(abs(pose.turn), step_b / step_a / 2, 2 * step_b / step_a))
        step_b = max(step_b, step_a * scale)
        along = complex(np.diff(pose.undo(np.array([0j, 1])))[0])
        step = along / abs(along) * step_b / scale
        grids.append(covering_grid(image_box(a.width, a.height), step, -1j if pose.mirrored else 1j))
    second, firsts = described(b, covering_grid(image_box(b.width, b.height), step_b), features, recipe), []
    for grid in grids:
        yield
        firsts.append(described(a, grid, features, recipe))
    return max(firsts, key=lambda each: mutual_cells(each, second, recipe.most_anchors)[2].sum()), second


def mutual_cells(a: Described, b: Described, most: int) -> tuple[Complex, Complex, Floats]:
    """The most alike of the cells that choose each other, in A and in B, and their similarity."""
    alike = a.rows @ b.rows.T - 2 * (a.outside.reshape(-1, 1) + b.outside.ravel())
    chosen = alike.argmax(axis=1)
    rows = np.flatnonzero(alike.argmax(axis=0)[chosen] == np.arange(len(chosen)))
    rows = rows[np.argsort(-alike[rows, chosen[rows]], kind="stable")[:most]]
    return a.grid.centres()[rows], b.grid.centres()[chosen[rows]], alike[rows, chosen[rows]]


def described(image: Pyramid, grid: Grid, features: Features, recipe: TransferRecipe) -> Described:
    if features.backbone:
        rows = features.tokens(render(image, grid.subdivided(features.patch))).reshape(-1, features.width)
    else:
        field = GradientField(render(image, grid.subdivided(_CELL_PIXELS)), grid, recipe.bins)
        rows = field.describe(np.arange(grid.rows * grid.columns))
    inside, rows = usable_cells(grid, image_box(image.width, image.height)), _unit(rows)
    centred = _unit(rows - rows[inside].mean(axis=0)).reshape(grid.rows, grid.columns, -1)
    return Described(grid, centred, (~inside).reshape(grid.rows, grid.columns).astype(np.float32))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6))
