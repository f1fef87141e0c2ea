"""Opening an image by its reference, and reading its pixels by region and level."""

import os
from collections.abc import Hashable
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from homolog.images.loading import ImageLike, load_image
from homolog.project import file_of

Region: TypeAlias = tuple[slice, slice]  # rows, then columns


class Source(Protocol):
    """An image whose pixels may stay on disk. A pixel of level k is the mean of 2^k × 2^k of the image's."""

    @property
    def depth(self) -> int:
        """The coarsest level that `read` gives. That one is small enough to hold whole."""

    def shape(self, level: int) -> tuple[int, int]:
        """(rows, columns) of a level."""

    def read(self, level: int, region: Region) -> NDArray[Any]:
        """A region that lies within a level, as (rows, columns, channels)."""


class ArraySource:
    """An image in memory."""

    depth = 0

    def __init__(self, pixels: NDArray[Any]) -> None:
        self._pixels = pixels

    def shape(self, level: int) -> tuple[int, int]:
        return self._pixels.shape[0], self._pixels.shape[1]

    def read(self, level: int, region: Region) -> NDArray[Any]:
        return self._pixels[region]


def open_image(image: ImageLike) -> Source:
    """A file, a video's frame or an array, as 8-bit RGB."""
    return ArraySource(load_image(image))


def image_stamp(image: ImageLike) -> Hashable | None:
    """A cache key that changes when the image's file does. None for an array or a missing file."""
    if not isinstance(image, str | os.PathLike):
        return None
    try:
        status = os.stat(file_of(os.fspath(image)))
    except OSError:  # reading it will say what is wrong
        return None
    return os.path.abspath(image), status.st_mtime_ns, status.st_size
