"""The views of an image that the detectors read, the same in training and in placing.

A stored model holds weights for exactly these views, so a change here needs a new entry in `LAYERS`.
"""

import cmath
import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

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

Box: TypeAlias = tuple[float, float, float, float]

VERSION = 2
MAP_CELLS = 48  # to a unit, on the grid where the maps meet
TOKEN_INSET = 0.125 * np.array([1, 1, -1, -1])  # tokens are dear, and need less of the surroundings
SMALL_SHARE = 0.05  # of an image: for a smaller view, it does not pay to shrink all of it by half a level
CLIPPED_PERCENT = 0.1
LEAST_RANGE = 32  # grey levels; a fainter image is stretched no further, or its noise would become edges


class Layer(NamedTuple):
    """How one detector sees an image."""

    cells: float  # to a unit of the object's frame
    bins: tuple[int, ...] = ()  # of the gradient histograms, in cells; none for a backbone's tokens
    pixels: int = 6  # along a cell
    most: int = 1100  # tokens in one pass
    split: int = 1  # cells along a token; with more than one, its neighbours are described too
    located: bool = False  # whether a descriptor ends with the cell's place

    def length(self, features: Features) -> int:
        tokens = TokenContextField.length(features.width) if self.split > 1 else features.width
        return (GradientField.length(self.bins) if self.bins else tokens) + 2 * self.located

    def grid(self, pose: Pose, frame: Floats, slant: complex = 1j) -> Grid:
        """The cells on a box of the object's frame."""
        if self.bins:
            return pose.grid(frame, self.cells, slant)
        x0, y0, x1, y1 = frame = frame + TOKEN_INSET
        tokens = min(self.cells, math.sqrt(self.most / (x1 - x0) / (y1 - y0)))
        return pose.grid(frame, tokens, slant).subdivided(self.split)

    def overall_grid(self, box: Box, size: float, angle: float = 0, mirrored: bool = False) -> Grid:
        """The cells on all of a box of the image, for objects of about that size."""
        width, height, step = box[2] - box[0], box[3] - box[1], size / self.cells
        if not self.bins:
            step = max(step, math.sqrt(width * height / self.most), max(width, height) / 100)
        return covering_grid(box, *Pose(0, cmath.rect(step, angle), mirrored).axes(1))


LAYERS: Mapping[int, Mapping[str, Layer]] = {
    1: {
        "search": Layer(16, (1, 3)),
        "parts": Layer(48, (1, 3, 7)),
        "overview": Layer(13),
        "tokens": Layer(26),
    },
    2: {
        "centres": Layer(8, (1, 2, 4), 4),
        "search": Layer(12, (1, 3), 4),
        "context": Layer(24, (1, 2, 5), 4, located=True),
        "parts": Layer(48, (1, 2, 5), 4),
        "overview": Layer(13, most=380),
        "tokens": Layer(24, most=850, split=2, located=True),
    },
}


class Picture:
    """An image as the detectors see it. From version 2, its greys are stretched, so exposure cancels."""

    def __init__(self, pyramid: Pyramid, version: int = VERSION) -> None:
        self.pyramid, self.width, self.height = pyramid, pyramid.width, pyramid.height
        self.box = image_box(self.width, self.height)
        self._version, self._greys = version, np.arange(256) / 255
        if version > 1:
            pixels = pyramid.level(pyramid.source.depth)
            stride = 1 + math.isqrt(pixels.shape[0] * pixels.shape[1]) // 160
            sample = np.sort(pixels[::stride, ::stride], axis=None, kind="stable")
            clipped = int(len(sample) * CLIPPED_PERCENT / 100)
            low, high = float(sample[clipped]), float(sample[-1 - clipped])
            self._greys = (0.5 + (np.arange(256) - (low + high) / 2) / max(high - low, LEAST_RANGE)).clip(
                0, 1
            )

    @property
    def nbytes(self) -> int:
        return 2 * self.pyramid.nbytes  # its levels are yet to be made

    def exposed(self, pixels: Pixels, gamma: float = 1, gain: float = 1) -> Pixels:
        table = (255 * gain * self._greys**gamma).round().clip(0, 255).astype(np.uint8)
        return np.asarray(cv2.LUT(pixels, table), np.uint8)

    def field(self, layer: Layer, grid: Grid, features: Features, gamma: float = 1, gain: float = 1) -> Field:
        side = layer.pixels if layer.bins else features.patch // layer.split
        is_small = grid.rows * grid.columns * abs(grid.step) ** 2 < SMALL_SHARE * self.width * self.height
        pixels = render(self.pyramid, grid.subdivided(side), halves=self._version == 1 or not is_small)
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
