"""Opening an image by its reference, and reading its pixels by region and level."""

import os
from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from homolog.images.loading import ImageLike, ImagePath, load_image, load_raw, read_header
from homolog.project import file_of

Region: TypeAlias = tuple[slice, slice]  # rows, then columns


class ImageSource(Protocol):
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


class Values(NamedTuple):
    """An image with its own type, channels and intensities."""

    source: ImageSource
    is_colour: bool  # the first three channels are red, green and blue
    is_stack: bool = False  # the file has slices or time points, of which this is one picture
    names: tuple[str, ...] = ()  # of the channels, if the file gives any


def open_image(image: ImageLike) -> ImageSource:
    """A file, a video's frame or an array, as 8-bit RGB. A large tiled TIFF stays on disk."""
    if is_tiff(image):
        from homolog.images.tiled import Displayed, open_tiled

        if tiled := open_tiled(str(image), image_stamp(image)):
            return Displayed(tiled)
    return ArraySource(load_image(image))


def open_values(image: ImagePath) -> Values:
    if not is_tiff(image):
        values = load_raw(image)
        return Values(ArraySource(values), values.shape[2] > 2)
    from homolog.images.tiled import Displayed, describe_planes, open_tiled

    source: ImageSource
    if tiled := open_tiled(str(image), image_stamp(image)):
        source = Displayed(tiled) if tiled.needs_interpreting else tiled
    else:
        source = ArraySource(load_raw(image))
    planes = describe_planes(str(image))
    return Values(source, planes.is_colour, planes.is_stack, planes.names)


def is_tiff(image: ImageLike) -> bool:
    return isinstance(image, str | os.PathLike) and read_header(image).format == "TIFF"


def image_stamp(image: ImageLike) -> Hashable | None:
    """A cache key that changes when the image's file does. None for an array or a missing file."""
    if not isinstance(image, str | os.PathLike):
        return None
    try:
        status = os.stat(file_of(os.fspath(image)))
    except OSError:  # reading it will say what is wrong
        return None
    return os.path.abspath(image), status.st_mtime_ns, status.st_size
