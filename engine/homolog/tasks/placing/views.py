"""The views of an image that the detectors read, the same in training and in placing."""

import cmath
import math
from typing import TypeAlias

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Pixels
from homolog.features import Features
from homolog.features.dense import (
    Field,
    GradientField,
    Grid,
    LocatedField,
    TokenContextField,
    TokenField,
    render,
    within,
)
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.recipe import Layer, ViewRecipe

Box: TypeAlias = tuple[float, float, float, float]


def descriptor_length(layer: Layer, features: Features) -> int:
    tokens = TokenContextField.length(features.width) if layer.split > 1 else features.width
    return (GradientField.length(layer.bins) if layer.bins else tokens) + 2 * layer.located


def posed_grid(layer: Layer, pose: Pose, frame: Floats, slant: complex = 1j) -> Grid:
    """The layer's cells on a box of the object's frame."""
    x0, y0, x1, y1 = frame = frame + layer.inset * np.array([1, 1, -1, -1])
    if layer.bins:
        return pose.grid(frame, layer.cells, slant)
    tokens = min(layer.cells, math.sqrt(layer.most / (x1 - x0) / (y1 - y0)))
    return pose.grid(frame, tokens, slant).subdivided(layer.split)


def overall_grid(layer: Layer, box: Box, size: float, angle: float = 0, mirrored: bool = False) -> Grid:
    """The layer's cells on all of a box of the image, for objects of about that size."""
    width, height, step = box[2] - box[0], box[3] - box[1], size / layer.cells
    if not layer.bins:
        step = max(step, math.sqrt(width * height / layer.most), max(width, height) / 100)
    return covering_grid(box, *Pose(0, cmath.rect(step, angle), mirrored).axes(1))


class Picture:
    """An image as the detectors see it."""

    def __init__(self, pyramid: Pyramid, recipe: ViewRecipe) -> None:
        self.pyramid, self.width, self.height = pyramid, pyramid.width, pyramid.height
        self.box = image_box(self.width, self.height)
        self._recipe, self._greys = recipe, np.arange(256) / 255
        if recipe.stretches:
            pixels = pyramid.level(pyramid.source.depth)
            stride = 1 + math.isqrt(pixels.shape[0] * pixels.shape[1]) // 160
            sample = np.sort(pixels[::stride, ::stride], axis=None, kind="stable")
            clipped = int(len(sample) * recipe.clipped)
            low, high = float(sample[clipped]), float(sample[-1 - clipped])
            greys = 0.5 + (np.arange(256) - (low + high) / 2) / max(high - low, recipe.least_range)
            self._greys = greys.clip(0, 1)

    @property
    def nbytes(self) -> int:
        return 2 * self.pyramid.nbytes  # its levels are yet to be made

    def exposed(self, pixels: Pixels, gamma: float = 1, gain: float = 1) -> Pixels:
        table = (255 * gain * self._greys**gamma).round().clip(0, 255).astype(np.uint8)
        return np.asarray(cv2.LUT(pixels, table), np.uint8)

    def field(self, layer: Layer, grid: Grid, features: Features, gamma: float = 1, gain: float = 1) -> Field:
        side = layer.pixels if layer.bins else features.patch // layer.split
        share = grid.rows * grid.columns * abs(grid.step) ** 2 / (self.width * self.height)
        pixels = render(self.pyramid, grid.subdivided(side), halves=share >= self._recipe.small_share)
        pixels = self.exposed(pixels, gamma, gain)
        field: Field
        if layer.bins:
            field = GradientField(pixels, grid, layer.bins)
        else:
            field = (TokenContextField if layer.split > 1 else TokenField)(features.tokens(pixels), grid)
        return LocatedField(field) if layer.located else field


def image_box(width: int, height: int) -> Box:
    return -0.5, -0.5, width - 0.5, height - 0.5


def usable_cells(grid: Grid, box: Box) -> Bools:
    return within(grid.centres(), box, abs(grid.step) / 2)


def covering_grid(box: Box, step: complex, slant: complex = 1j) -> Grid:
    """The smallest square grid with that step that covers a box of the image."""
    width, height = box[2] - box[0], box[3] - box[1]
    cos, sin = abs(step.real) / abs(step) ** 2, abs(step.imag) / abs(step) ** 2
    rows, columns = math.ceil(width * sin + height * cos), math.ceil(width * cos + height * sin)
    return Grid.around(complex(box[0] + box[2], box[1] + box[3]) / 2, step, rows, columns, slant)
