"""An image at ever smaller sizes, so that it can be sampled at any spacing without aliasing."""

import math
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Bools, Floats
from homolog.images.contrast import check_size
from homolog.images.source import ArraySource, ImageSource

_Two: TypeAlias = tuple[float, float]


class Pyramid:
    """Level k is the image made 2^k times smaller. Levels are made when first needed.

    `image` is a source, or an array of up to four channels. A level averages whole pixels, and k may be a
    multiple of one half. With `gaussian` it is blurred before it is halved, and k is whole.
    Positions are (x, y) in the full image's pixels at every level, with (0, 0) at the first pixel's centre.
    """

    def __init__(self, image: ImageSource | NDArray[Any], *, gaussian: bool = False) -> None:
        self.source = ArraySource(image) if isinstance(image, np.ndarray) else image
        self.height, self.width = self.source.shape(0)
        self.extent = np.array([self.width, self.height], float)
        self.size = float(self.extent.max())
        self.centre = (self.extent - 1) / 2
        self._gaussian = gaussian
        self._levels: dict[float, NDArray[Any]] = {}
        self.level(self.source.depth)

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in list(self._levels.values()))

    def contains(self, points: Floats) -> Bools:
        within = abs(points - self.centre) <= self.extent / 2
        return within[..., 0] & within[..., 1]

    def mirrored(self) -> "Pyramid":
        """The image flipped left to right."""
        return Pyramid(cv2.flip(self.level(0), 1), gaussian=self._gaussian)

    def level(self, level: float) -> NDArray[Any]:
        """A whole level."""
        depth = self.source.depth
        if level < depth:
            check_size("This image", *self.source.shape(int(level))[::-1])
            return self.source.read(int(level), np.s_[:, :])
        if level not in self._levels:
            self._levels[level] = (
                self.source.read(depth, np.s_[:, :])
                if level == depth
                else self._shrunk(self.level(max(depth, level - 1)), 0.5 ** min(level - depth, 1))
            )
        return self._levels[level]

    def warp(
        self,
        matrix: Floats,
        size: tuple[int, int],
        level: float,
        *,
        outside: tuple[float, ...] | None = None,
        interpolation: int = cv2.INTER_LINEAR,
    ) -> NDArray[Any]:
        """`size` (columns, rows) pixels read from a level; the 2 × 3 `matrix` takes each to the image.

        Beyond the image they have the colour `outside`, or else that of its edge.
        """
        # Plain numbers, since this is called for thousands of small patches.
        corners = [(0, 0), (size[0] - 1, 0), (0, size[1] - 1), (size[0] - 1, size[1] - 1)]
        x, y = ([a * column + b * row + c for column, row in corners] for a, b, c in matrix.tolist())
        pixels, (left, top), spacing = self._around((min(x), max(x)), (min(y), max(y)), level)
        inside = (matrix - np.array([[0, 0, left], [0, 0, top]])) / spacing
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, inside, size, flags=flags, **_border(outside))

    def sample(self, positions: Floats, level: float) -> NDArray[Any]:
        """The colours at a (rows, columns, 2) grid of positions, read from a level."""
        x, y = (positions[..., axis].astype(np.float32) for axis in (0, 1))
        across, down = ((float(along.min()), float(along.max())) for along in (x, y))
        pixels, (left, top), spacing = self._around(across, down, level)
        x, y = (x - left) / spacing, (y - top) / spacing
        return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, **_border(None))

    def _around(self, x: _Two, y: _Two, level: float) -> tuple[NDArray[Any], _Two, float]:
        """The part of a level that holds these ranges, where its first pixel is, and its pixels' spacing.

        OpenCV warps no image with a side past 32,767, and a source on disk reads only what is asked for.
        """
        on_disk = level < self.source.depth
        level = int(level) if on_disk else level
        spacing = 2.0**level
        first = (2.0 ** (min(level, self.source.depth) if self._gaussian else level) - 1) / 2
        shape = self.source.shape(int(level)) if on_disk else self.level(level).shape
        rows, columns = (
            _span((low - first) / spacing, (high - first) / spacing, length)
            for (low, high), length in ((y, shape[0]), (x, shape[1]))
        )
        pixels = (
            self.source.read(int(level), (rows, columns)) if on_disk else self.level(level)[rows, columns]
        )
        return pixels, (first + spacing * columns.start, first + spacing * rows.start), spacing

    def _shrunk(self, pixels: NDArray[Any], factor: float) -> NDArray[Any]:
        if self._gaussian:
            return cv2.pyrDown(pixels)
        if min(pixels.shape[:2]) < 4:
            pixels = cv2.copyMakeBorder(pixels, 0, 3, 0, 3, cv2.BORDER_REPLICATE)
        return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def _span(low: float, high: float, length: int) -> slice:
    start = min(max(math.floor(low) - 1, 0), length - 1)
    return slice(start, min(max(math.ceil(high) + 2, start + 1), length))


def _border(outside: tuple[float, ...] | None) -> dict[str, Any]:
    return {"borderMode": cv2.BORDER_REPLICATE} if outside is None else {"borderValue": outside}
