"""Painting never waits for a slide on disk: its overview stands in until a job has decoded the tiles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import product
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.source import ImageSource, Region

SIDE = 512
DECODED_TILES = 256  # about as many as the source's own cache holds


class Tile(NamedTuple):
    slide: "Slide"
    level: int
    row: int
    column: int


_missed: ContextVar[list[Tile] | None] = ContextVar("missed", default=None)


@contextmanager
def without_waiting() -> Iterator[list[Tile]]:
    """Meanwhile slides give only the tiles that are decoded, and list the others."""
    missed: list[Tile] = []
    token = _missed.set(missed)
    try:
        yield missed
    finally:
        _missed.reset(token)


def were_missed() -> bool:
    return bool(_missed.get())


def decode(tiles: Sequence[Tile]) -> Iterator[None]:
    for tile in dict.fromkeys(tiles):
        tile.slide.decode(*tile[1:])
        yield


class Slide:
    """A source whose finer levels are on disk."""

    def __init__(self, source: ImageSource) -> None:
        self._source, self.depth, self.shape = source, source.depth, source.shape
        self._overview = source.read(source.depth, np.s_[:, :])
        self._decoded: LRUCache[tuple[int, int, int], bool] = LRUCache(DECODED_TILES)
        self._lock = Lock()

    def decode(self, level: int, row: int, column: int) -> None:
        with suppress(ImageError):  # painting meets it again, and shows the overview
            self._source.read(
                level, np.s_[row * SIDE : (row + 1) * SIDE, column * SIDE : (column + 1) * SIDE]
            )
        with self._lock:
            self._decoded[level, row, column] = True

    def read(self, level: int, region: Region) -> Pixels:
        if level == self.depth:
            return self._overview[region]
        if (missed := _missed.get()) is None:
            return self._source.read(level, region)
        (top, bottom, _), (left, right, _) = map(slice.indices, region, self.shape(level))
        places = product(range(top // SIDE, -(-bottom // SIDE)), range(left // SIDE, -(-right // SIDE)))
        with self._lock:
            is_decoded = {place: self._decoded.get((level, *place), False) for place in places}
        if all(is_decoded.values()):
            return self._source.read(level, region)
        pixels = self._enlarged(level, (left, top), (right - left, bottom - top))
        for (row, column), is_ready in is_decoded.items():
            if is_ready:
                y, x = max(row * SIDE, top), max(column * SIDE, left)
                part = self._source.read(
                    level, np.s_[y : min((row + 1) * SIDE, bottom), x : min((column + 1) * SIDE, right)]
                )
                pixels[y - top :, x - left :][: part.shape[0], : part.shape[1]] = part
            else:
                missed.append(Tile(self, level, row, column))
        return pixels

    def _enlarged(self, level: int, corner: tuple[int, int], size: tuple[int, int]) -> Pixels:
        step = 2.0 ** (level - self.depth)
        matrix = np.c_[step * np.eye(2), (np.array(corner) + 0.5) * step - 0.5]
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(self._overview, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        )
