"""Tiled and pyramidal TIFFs, read by region so that they can stay on disk."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC

from homolog.arrays import Pixels
from homolog.images.cache import MemoryCache
from homolog.images.contrast import to_pixels
from homolog.images.faults import explained
from homolog.images.slides import main_series
from homolog.images.tiff import interpreted, open_tiff, plane_numbers, stated_names

WHOLE_BYTES = 64 * 2**20  # a level of at most this size is held in memory
_CACHED_BYTES = 320 * 2**20
_READ_SIDE = 1024  # of the pieces in which a stored level is shrunk to one that the file lacks
_CONTRAST_SIDE = 256
_NOT_COLOURS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
_OPENCV_TYPES = (np.uint8, np.uint16, np.int16, np.float32, np.float64)

_pieces: MemoryCache[NDArray[Any]] = MemoryCache(_CACHED_BYTES)
_overviews: MemoryCache[NDArray[Any]] = MemoryCache(3 * WHOLE_BYTES)  # tiles must not push these out


class _Stored(NamedTuple):
    """A level that the file holds."""

    layout: tifffile.TiffPage
    planes: Sequence[tuple[Sequence[int], Sequence[int]]]  # each channel's offsets and byte counts, by tile


class TiledTiff:
    """A source with the file's own type and channels."""

    def __init__(self, path: str, stamp: object, stored: dict[int, _Stored]) -> None:
        self._path, self._stamp, self._stored = path, stamp, stored
        self.page, self.planes = stored[0].layout, len(stored[0].planes)
        self._dtype = np.dtype(self.page.dtype)
        self._channels = self.planes * self.page.samplesperpixel
        size = math.prod(self.shape(0)) * max(self._channels * self._dtype.itemsize, 3)
        self.depth = max(math.ceil(math.log(size / WHOLE_BYTES, 4)), 0)

    @property
    def needs_interpreting(self) -> bool:
        """Whether its values are inks or chroma, which mean nothing until they are made RGB."""
        is_chroma = (
            self.page.photometric == PHOTOMETRIC.YCBCR
            and "JP" not in tifffile.COMPRESSION(self.page.compression).name
        )
        return is_chroma or self.page.photometric == PHOTOMETRIC.SEPARATED

    def plane(self, number: int) -> "TiledTiff":
        """One of its planes, which is read without the others."""
        stored = {level: _Stored(page, [planes[number]]) for level, (page, planes) in self._stored.items()}
        return TiledTiff(self._path, (self._stamp, number), stored)

    def shape(self, level: int) -> tuple[int, int]:
        base = self._base(level)
        page, factor = self._stored[base].layout, 2 ** (level - base)
        return -(-page.imagelength // factor), -(-page.imagewidth // factor)

    def read(self, level: int, region: tuple[slice, slice]) -> NDArray[Any]:
        if level == self.depth:
            whole = partial(self._assembled, level, np.s_[:, :], keep=False)
            return _overviews.fetch((self._stamp, level), whole)[region]
        return self._assembled(level, region, keep=True)

    def _base(self, level: int) -> int:
        return max(stored for stored in self._stored if stored <= level)

    def _assembled(self, level: int, region: tuple[slice, slice], keep: bool) -> NDArray[Any]:
        (top, bottom, _), (left, right, _) = map(slice.indices, region, self.shape(level))
        make: Callable[[int, int, int], NDArray[Any]]
        if level in self._stored:
            make, page = self._tile, self._stored[level].layout
            height, width = page.tilelength or page.rowsperstrip, page.tilewidth or page.imagewidth
        else:
            make, height, width = self._shrunk, self._piece_side(level), self._piece_side(level)
        result = np.zeros((bottom - top, right - left, self._channels), self._dtype)
        for row, column in product(
            range(top // height, -(-bottom // height)), range(left // width, -(-right // width))
        ):
            key = (self._stamp, level, row, column) if keep else None
            y, x = row * height - top, column * width - left
            piece = _pieces.fetch(key, partial(make, level, row, column))
            piece = piece[max(-y, 0) : bottom - top - y, max(-x, 0) : right - left - x]
            result[max(y, 0) :, max(x, 0) :][: piece.shape[0], : piece.shape[1]] = piece
        return result

    def _piece_side(self, level: int) -> int:
        return max(_READ_SIDE >> (level - self._base(level)), 1)

    def _shrunk(self, level: int, row: int, column: int) -> NDArray[Any]:
        base = self._base(level)
        side = self._piece_side(level) << (level - base)
        region = np.s_[row * side : (row + 1) * side, column * side : (column + 1) * side]
        return shrink(self._assembled(base, region, keep=False), 2 ** (level - base))

    def _tile(self, level: int, row: int, column: int) -> NDArray[Any]:
        page, planes = self._stored[level]
        separate, _, height, width, samples = page.shaped
        across = -(-width // (page.tilewidth or width))
        down = -(-height // (page.tilelength or page.rowsperstrip))
        channels = []
        with explained(self._path), open(self._path, "rb") as file:
            for (offsets, counts), sample in product(planes, range(separate)):
                index = (sample * down + row) * across + column
                file.seek(offsets[index])
                data = file.read(counts[index]) if counts[index] else None
                tile, _, shape = page.decode(data, index, jpegtables=page.jpegtables)
                tile = np.zeros((*shape[:3], samples), self._dtype) if tile is None else tile
                channels.append(tile[0])
        return channels[0] if len(channels) == 1 else np.dstack(channels)


class Displayed:
    """A tiled file as 8-bit RGB, with one contrast all over."""

    def __init__(self, tiff: TiledTiff) -> None:
        self._tiff, self.depth, self.shape = tiff, tiff.depth, tiff.shape

    @cached_property
    def _sample(self) -> NDArray[Any]:
        overview = self._tiff.read(self.depth, np.s_[:, :])
        step = -(-max(overview.shape) // _CONTRAST_SIDE)
        return overview[::step, ::step].copy()

    def read(self, level: int, region: tuple[slice, slice]) -> Pixels:
        values = self._tiff.read(level, region)
        if self._tiff.planes > 1:
            return to_pixels(values, bands=True, like=self._sample)
        return interpreted(values, self._tiff.page, self._sample)


def open_tiled(path: str, stamp: object) -> TiledTiff | None:
    """The file, if it is too large to hold and can be read by region: tiled, upright, and not a z-stack."""
    with explained(path), open_tiff(path) as tiff:
        first, numbers = main_series(tiff).keyframe, plane_numbers(tiff)
        is_plain = first.tags.valueof("Orientation", 1) == 1 and first.photometric != PHOTOMETRIC.PALETTE
        if not (first.is_tiled and is_plain and numbers.shape[1] == first.imagedepth == 1):
            return None
        stored = {}
        for series in main_series(tiff).levels:
            page = series.keyframe
            level = round(math.log2(first.imagewidth / page.imagewidth))
            if abs(page.imagewidth - first.imagewidth / 2**level) < 1 and level not in stored:
                pages = (series[int(number)] for number in numbers[:, 0])
                planes = [(each.dataoffsets, each.databytecounts) for each in pages if each is not None]
                stored[level] = _Stored(page, planes)
                page.init_decode()  # while the file is open
        found = TiledTiff(path, stamp, stored)
        return found if found.depth else None


class Planes(NamedTuple):
    is_colour: bool
    is_stack: bool  # the file has more pictures than the one that is read
    channels: int
    names: tuple[str, ...]  # of those, if the file gives any


def describe_planes(path: str) -> Planes:
    with explained(path), open_tiff(path) as tiff:
        series, planes = main_series(tiff), len(plane_numbers(tiff))
        is_colour = planes == 1 and series.keyframe.photometric not in _NOT_COLOURS
        channels = planes * series.keyframe.samplesperpixel
        names = () if is_colour else stated_names(tiff, channels)
        return Planes(is_colour, series.size > planes * series.keyframe.size, channels, names)


def shrink(values: NDArray[Any], factor: int) -> NDArray[Any]:
    """The mean of each `factor` × `factor` block of (rows, columns, channels) of any type."""
    rows, columns = values.shape[:2]
    if rows % factor or columns % factor:
        values = np.pad(values, ((0, -rows % factor), (0, -columns % factor), (0, 0)), mode="edge")
    return in_opencv(
        partial(cv2.resize, dsize=None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA), values
    )


def in_opencv(change: Callable[[NDArray[Any]], NDArray[Any]], values: NDArray[Any]) -> NDArray[Any]:
    """Apply a function that takes up to four channels of OpenCV's types to any (rows, columns, channels)."""
    usable = values if values.dtype in _OPENCV_TYPES else values.astype(float)
    parts = [np.atleast_3d(change(usable[..., at : at + 4])) for at in range(0, values.shape[2], 4)]
    result = parts[0] if len(parts) == 1 else np.dstack(parts)
    return (result if usable is values or values.dtype.kind == "f" else result.round()).astype(
        values.dtype, copy=False
    )
