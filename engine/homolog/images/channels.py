"""The channels of an image: their names, and each as a picture of its own."""

import os
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.errors import ImageError, InputError
from homolog.images.contrast import stretched
from homolog.images.loading import ImageLike, load_raw
from homolog.images.source import ArraySource, ImageSource, Region, is_tiff, open_image, open_values
from homolog.project import image_title

ChannelChoice: TypeAlias = str | int
"""A channel's name, or its number from 0."""

COLOURS = ("Red", "Green", "Blue")
_CONTRAST_SIDE = 512


class Channels:
    """An image taken apart. Its pixels are read when a channel is first asked for."""

    def __init__(self, image: ImageLike) -> None:
        self._image = image
        self.title = image_title(os.fspath(image)) if isinstance(image, str | os.PathLike) else "The array"
        self.stated: tuple[str, ...] = ()  # the names that the file gives, if any
        if is_tiff(image):
            from homolog.images.tiled import describe_planes

            self.is_colour, _, count, self.stated = describe_planes(str(image))
        else:
            values = self._values.read(0, np.s_[:, :])
            count = values.shape[2]
            is_file = isinstance(image, str | os.PathLike)
            count -= is_file and count == 2  # grey and its opacity
            self.is_colour = count == 3 or (count == 4 and (is_file or _is_opacity(values[..., 3])))
        self.names = COLOURS if self.is_colour else self.stated or numbered(count)

    def index(self, choice: ChannelChoice) -> int:
        folded, text = [name.casefold() for name in self.names], str(choice).strip().casefold()
        if isinstance(choice, str) and text in folded:
            return folded.index(text)
        if text.isdecimal() and int(text) < len(self.names):
            return int(text)
        raise InputError(
            f"{self.title} has no channel “{choice}”. Give a number from 0 to {len(self.names) - 1}, or one "
            f"of these: {', '.join(self.names)}."
        )

    def picture(self, index: int, *, coarse: bool = False) -> ImageSource:
        """One channel in grey, at full contrast. With `coarse`, only its overview will be read."""
        from homolog.images.tiled import TiledTiff

        values = self._values
        if isinstance(values, TiledTiff) and values.planes > 1 and not coarse:
            plane, index = divmod(index, values.page.samplesperpixel)
            values = values.plane(plane)
        one = _Stretched(values, index)
        return one if one.depth else ArraySource(one.read(0, np.s_[:, :]))

    @cached_property
    def _values(self) -> ImageSource:
        image = self._image
        return (
            open_values(image).source
            if isinstance(image, str | os.PathLike)
            else ArraySource(load_raw(image))
        )


def _is_opacity(band: NDArray[Any]) -> bool:
    return bool(np.median(band) == band.max() > 0)


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"Channel {number}" for number in range(count))


def channel_names(image: str) -> tuple[str, ...]:
    """Those worth offering, from the header alone. There are none for colours, or for an unreadable file."""
    try:
        channels = Channels(image) if is_tiff(image) else None
    except ImageError:
        return ()
    return channels.names if channels and channels.names[1:] and not channels.is_colour else ()


def open_channel(image: ImageLike, choice: ChannelChoice | None) -> ImageSource:
    """One channel, or with None the whole picture. An image that has a single channel is that channel."""
    if choice is None or len((channels := Channels(image)).names) == 1:
        return open_image(image)
    return channels.picture(channels.index(choice))


class _Stretched:
    def __init__(self, values: ImageSource, index: int) -> None:
        self._values, self._index, self.depth, self.shape = values, index, values.depth, values.shape

    @cached_property
    def _sample(self) -> NDArray[Any]:
        overview = self._values.read(self.depth, np.s_[:, :])
        step = -(-max(overview.shape[:2]) // _CONTRAST_SIDE)
        return overview[::step, ::step, self._index].copy()

    def read(self, level: int, region: Region) -> Pixels:
        return stretched(self._values.read(level, region)[..., self._index], self._sample)
