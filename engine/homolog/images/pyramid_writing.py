"""Writing a tiled OME-TIFF with a pyramid, in the memory of a few tiles."""

import math
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tifffile
from imagecodecs import zlib_encode
from numpy.typing import NDArray

from homolog.atomic import atomic_write
from homolog.geometry.warp import Window
from homolog.images.loading import ImagePath
from homolog.images.tiled import shrink

TILE = 512
Render = Callable[[Window], NDArray[Any]]
"""Gives (rows, columns, channels)."""


class TiledLayout(NamedTuple):
    width: int
    height: int
    channels: int
    dtype: np.dtype[Any]
    is_colour: bool  # then a tile holds all its channels; otherwise each channel is a plane

    @property
    def top(self) -> int:
        """The level that is a single tile."""
        return max(math.ceil(math.log2(max(self.width, self.height) / TILE)), 0)

    def size(self, level: int) -> tuple[int, int]:
        return -(-self.height // 2**level), -(-self.width // 2**level)

    def grid(self, level: int) -> tuple[int, int]:
        rows, columns = self.size(level)
        return -(-rows // TILE), -(-columns // TILE)


def write_pyramid(
    path: ImagePath, layout: TiledLayout, layers: Iterable[Render], options: dict[str, Any]
) -> Iterator[float]:
    """The channels of all `layers`, one after another, yielding the fraction done.

    Each pixel is rendered once, and the smaller levels are its means. The file wants its tiles by level and
    channel, so until then they wait compressed on the same disk.
    """
    with atomic_write(path) as file, tempfile.TemporaryFile(dir=Path(path).absolute().parent) as scratch:
        spool = _Spool(scratch, layout)
        for render in layers:
            values = yield from spool.gather(render, layout.top, 0, 0)
            spool.first_plane += 1 if layout.is_colour else values.shape[2]
        with tifffile.TiffWriter(file, bigtiff=True, ome=True) as tiff:
            for level in range(layout.top + 1):
                size = layout.size(level)
                tiff.write(
                    spool.tiles(level),
                    shape=(*size, layout.channels) if layout.is_colour else (layout.channels, *size),
                    dtype=layout.dtype,
                    tile=(TILE, TILE),
                    compression="zlib",
                    **(
                        {"subfiletype": 1, "photometric": options["photometric"], "metadata": None}
                        if level
                        else {"subifds": layout.top or None, **options}
                    ),
                )


class _Spool:
    def __init__(self, file: BinaryIO, layout: TiledLayout) -> None:
        self._file, self._layout, self.first_plane = file, layout, 0
        self._planes = 1 if layout.is_colour else layout.channels
        # Of every level: where each plane's tiles start in the file, and their lengths.
        self._places = [np.zeros((self._planes, *layout.grid(n), 2), np.int64) for n in range(layout.top + 1)]
        self._done = 0

    def gather(
        self, render: Render, level: int, row: int, column: int
    ) -> Generator[float, None, NDArray[Any]]:
        """Keep a tile and all those below it, and return its values."""
        layout = self._layout
        if level == 0:
            shape = min(TILE, layout.height - row * TILE), min(TILE, layout.width - column * TILE)
            values = render(Window(np.array([column, row], float) * TILE, 1.0, shape))
            self._done += values.shape[2]
            yield self._done / (math.prod(layout.grid(0)) * layout.channels)
        else:
            rows, columns = layout.grid(level - 1)
            halves: dict[int, list[NDArray[Any]]] = {}
            for down, across in product((2 * row, 2 * row + 1), (2 * column, 2 * column + 1)):
                if down < rows and across < columns:
                    below = yield from self.gather(render, level - 1, down, across)
                    halves.setdefault(down, []).append(shrink(below, 2))
            values = np.vstack([np.hstack(each) for each in halves.values()])
        full = np.zeros((TILE, TILE, values.shape[2]), layout.dtype)
        full[: values.shape[0], : values.shape[1]] = values
        for plane, part in enumerate(
            [full] if layout.is_colour else np.moveaxis(full, 2, 0), self.first_plane
        ):
            start = self._file.tell()
            self._places[level][plane, row, column] = start, self._file.write(zlib_encode(part.tobytes(), 1))
        return values

    def tiles(self, level: int) -> Iterator[bytes]:
        for start, length in self._places[level].reshape(-1, 2):
            self._file.seek(start)
            yield self._file.read(length)
