"""Descriptors for every cell of a grid that is laid over an image at any angle and size.

Positions are complex numbers, x + iy, so that turning and scaling is one multiplication.
"""

import math
from typing import Any, NamedTuple, Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Bools, Floats, Ints, Pixels
from homolog.images.pyramid import Pyramid

Positions: TypeAlias = NDArray[np.complexfloating[Any, Any]]

ORIENTATIONS = 8
CHANNELS = ORIENTATIONS + 3
COLOUR_WEIGHT = 0.8
FLAT = 10.0  # gradients weaker than this, in grey levels, count as noise
SIDE = 3  # bins along each side of a descriptor
_ANGLES = np.arange(ORIENTATIONS) * 2 * np.pi / ORIENTATIONS
# (dx, dy, magnitude) times this is positive only within 45° of each orientation.
_LOBES = np.array([np.cos(_ANGLES), np.sin(_ANGLES), np.full(ORIENTATIONS, -math.sqrt(0.5))], np.float32)
_BINS = np.divmod(np.arange(SIDE**2), SIDE)
# Which entries of a block are gradients, and are normalised together; and which are colours.
_KINDS = np.tile([np.arange(CHANNELS) < ORIENTATIONS, np.arange(CHANNELS) >= ORIENTATIONS], SIDE**2).astype(
    np.float32
)
NEIGHBOUR_REACH = 2  # tokens
NEIGHBOUR_WIDTH = 48  # numbers that a neighbouring token is folded into
NEIGHBOUR_WEIGHT = 0.6
_OPPONENT = np.array([[1, 1, 1], [3, -3, 0], [1.5, 1.5, -3]], np.float32) / (3 * 255)


class Grid(NamedTuple):
    """Cell (row, column) has its centre at `origin + step * (column + slant * row)` in the image.

    The slant of a square grid is i, and that of its mirror image −i. Any other stretches or shears it.
    """

    origin: complex
    step: complex
    rows: int
    columns: int
    slant: complex = 1j

    @classmethod
    def around(cls, centre: complex, step: complex, rows: int, columns: int, slant: complex = 1j) -> "Grid":
        return cls(centre - step * (columns - 1 + slant * (rows - 1)) / 2, step, rows, columns, slant)

    def centres(self) -> Positions:
        """Where each cell lies in the image, row by row."""
        cells = np.arange(self.columns) + self.slant * np.arange(self.rows)[:, None]
        return self.origin + self.step * cells.ravel()

    def locate(self, positions: Positions) -> Positions:
        """Image positions as column + i row."""
        offsets = (positions - self.origin) / self.step
        rows = offsets.imag / self.slant.imag
        return offsets.real - self.slant.real * rows + 1j * rows

    def matrix(self) -> Floats:
        """The 2 × 3 transform from (column, row) to the image."""
        origin, right, down = self.origin, self.step, self.step * self.slant
        return np.array([[right.real, down.real, origin.real], [right.imag, down.imag, origin.imag]])

    def quarter_turned(self) -> "Grid":
        """The same square cells, in the order that `np.rot90` gives."""
        corner = self.origin + self.step * (self.columns - 1)
        return Grid(corner, self.step * self.slant, self.columns, self.rows, self.slant)

    def subdivided(self, parts: int) -> "Grid":
        step = self.step / parts
        origin = self.origin - step * (1 + self.slant) * (parts - 1) / 2
        return Grid(origin, step, self.rows * parts, self.columns * parts, self.slant)


def resample(planes: Floats, source: Grid, target: Grid) -> Floats:
    """Interpolate (n, rows, columns) values from one grid to another."""
    matrix = cv2.invertAffineTransform(source.matrix()) @ np.vstack([target.matrix(), [0, 0, 1]])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (target.columns, target.rows)
    return np.array(
        [
            cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for plane in planes
        ]
    )


def log(values: Floats) -> Floats:
    """The logarithm of positive numbers. On whole maps, OpenCV's is several times faster than NumPy's."""
    if values.size < 256:
        return np.log(values)
    return np.asarray(cv2.log(values.reshape(1, -1)), values.dtype).reshape(values.shape)


def render(image: Pyramid, grid: Grid, *, halves: bool = True) -> Pixels:
    """The image with one pixel for each cell of the grid. Half levels alias less, but are slow to make."""
    level = max(0, round(2 * math.log2(abs(grid.step)))) / 2
    level = level if halves else int(level)
    return image.warp(grid.matrix(), (grid.columns, grid.rows), level)


def within(positions: Positions, box: tuple[float, float, float, float], margin: float = 0) -> Bools:
    x0, y0, x1, y1 = box
    x, y = positions.real, positions.imag
    return (x >= x0 - margin) & (x <= x1 + margin) & (y >= y0 - margin) & (y <= y1 + margin)


class Field(Protocol):
    grid: Grid

    def describe(self, cells: Ints) -> Floats:
        """One row for each of the cells, which are numbered row by row."""


class GradientField:
    """Gradient histograms and colour in 3 × 3 bins around each cell, for bins of several sizes (in cells)."""

    def __init__(self, pixels: Pixels, grid: Grid, bins: tuple[int, ...]) -> None:
        """`pixels` is the image as rendered on a subdivision of the grid."""
        self.grid, self._bins = grid, bins
        channels = _channels(pixels, grid)
        self._maps = [_pooled(channels, size) for size in bins]

    @staticmethod
    def length(bins: tuple[int, ...]) -> int:
        return len(bins) * SIDE**2 * CHANNELS

    @staticmethod
    def quarter_turn(bins: tuple[int, ...]) -> Ints:
        """The order of a descriptor's entries that gives the cell's descriptor in a quarter-turned grid."""
        entries = np.arange(GradientField.length(bins)).reshape(len(bins), SIDE, SIDE, CHANNELS)
        channels = np.r_[np.roll(np.arange(ORIENTATIONS), -ORIENTATIONS // 4), ORIENTATIONS:CHANNELS]
        return np.rot90(entries, axes=(1, 2))[..., channels].ravel()

    def describe(self, cells: Ints) -> Floats:
        rows, columns = np.divmod(cells, self.grid.columns)
        result = np.empty((len(self._bins), len(cells), SIDE**2, CHANNELS), np.float32)
        for block, size, pooled in zip(result, self._bins, self._maps, strict=True):
            width = pooled.shape[1]
            around = (rows * width + columns)[:, None] + size * (_BINS[0] * width + _BINS[1])
            pooled.reshape(-1, CHANNELS).take(around, axis=0, out=block, mode="clip")
        flat = result.reshape(-1, SIDE**2 * CHANNELS)
        factors = np.full((len(flat), 2), COLOUR_WEIGHT, np.float32)
        factors[:, 0] = 1 / np.sqrt(np.square(flat) @ _KINDS[0] + np.float32(FLAT * SIDE**2))
        scaled = (factors @ _KINDS).reshape(len(self._bins), len(cells), flat.shape[1]).swapaxes(0, 1)
        described = np.empty(scaled.shape, np.float32)
        np.multiply(scaled, flat.reshape(len(self._bins), *scaled.shape[::2]).swapaxes(0, 1), out=described)
        return described.reshape(len(cells), self.length(self._bins))


def _channels(pixels: Pixels, grid: Grid) -> Floats:
    colour = cv2.transform(pixels.astype(np.float32), _OPPONENT)
    grey = cv2.extractChannel(colour, 0)
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=255 / 2) for order in ((1, 0), (0, 1)))
    lobes = cv2.merge([dx, dy, np.sqrt(dx * dx + dy * dy)]).reshape(-1, 3) @ _LOBES
    lobes = np.maximum(lobes, 0, out=lobes).reshape(*grey.shape, ORIENTATIONS)
    size = grid.columns, grid.rows
    return np.dstack([cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in (lobes, colour)])


def _pooled(channels: Floats, size: int) -> Floats:
    pooled = cv2.GaussianBlur(channels, (0, 0), 0.42 * size, borderType=cv2.BORDER_REPLICATE)
    colours = pooled[..., ORIENTATIONS:].copy()
    np.sqrt(np.abs(pooled, out=pooled), out=pooled)  # all at once, which is much faster than a slice
    pooled[..., ORIENTATIONS:] = colours
    reach = size * (SIDE - 1) // 2
    return np.asarray(cv2.copyMakeBorder(pooled, reach, reach, reach, reach, cv2.BORDER_REPLICATE))


class TokenField:
    """The tokens of a pretrained network, one for each cell, scaled to unit length."""

    def __init__(self, tokens: Floats, grid: Grid) -> None:
        self.grid = grid
        flat = tokens.reshape(grid.rows * grid.columns, -1)
        self._tokens = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-6)

    def describe(self, cells: Ints) -> Floats:
        return self._tokens[cells]


class TokenContextField:
    """Tokens between which the grid's cells are interpolated, each with a summary of its four neighbours.

    A token says what a patch shows, and its neighbours say on which side of that part a cell lies.
    """

    def __init__(self, tokens: Floats, grid: Grid) -> None:
        self.grid, (rows, columns), reach = grid, tokens.shape[:2], NEIGHBOUR_REACH
        tokens = tokens / np.maximum(np.linalg.norm(tokens, axis=2, keepdims=True), 1e-6)
        # Adding channels up is a random projection that needs no stored matrix.
        folded = NEIGHBOUR_WEIGHT * tokens.reshape(rows, columns, -1, NEIGHBOUR_WIDTH).sum(axis=2)
        blurred = cv2.GaussianBlur(folded, (0, 0), 0.45 * reach)
        padded = np.pad(blurred, ((reach, reach), (reach, reach), (0, 0)), "edge")
        corners = reach * np.array([(1, 2), (2, 1), (1, 0), (0, 1)])
        self._tokens = np.dstack([tokens, *(padded[y : y + rows, x : x + columns] for y, x in corners)])

    @staticmethod
    def length(width: int) -> int:
        return width + 4 * NEIGHBOUR_WIDTH

    def describe(self, cells: Ints) -> Floats:
        taps = []
        for index, count, tokens in zip(
            np.divmod(cells, self.grid.columns), self.grid[2:4], self._tokens.shape, strict=False
        ):
            at = ((index + 0.5) * tokens / count - 0.5).clip(0, tokens - 1)
            below, share = at.astype(int), (at % 1).astype(np.float32)[:, None]
            taps.append([(below, 1 - share), (np.minimum(below + 1, tokens - 1), share)])
        return np.asarray(sum(self._tokens[y, x] * (a * b) for y, a in taps[0] for x, b in taps[1]))


class LocatedField:
    """Another field's descriptors, and last the cell's x and y from the grid's centre, in its longer side."""

    def __init__(self, field: Field) -> None:
        self.grid, self._field = field.grid, field

    def describe(self, cells: Ints) -> Floats:
        rows, columns = np.divmod(cells, self.grid.columns)
        places = np.column_stack([columns - (self.grid.columns - 1) / 2, rows - (self.grid.rows - 1) / 2])
        return np.hstack([self._field.describe(cells), places / max(self.grid[2:4])], dtype=np.float32)
