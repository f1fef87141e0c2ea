"""The one image loader. The display and the engine both use it, so they see the same pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.atomic import atomic_write
from homolog.errors import ImageError, SaveError
from homolog.images.contrast import check_size, to_pixels
from homolog.images.decoders import Header, decode, file_header
from homolog.images.faults import explained
from homolog.images.video import probe, read_frame
from homolog.project import split_frame

ImagePath: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = ImagePath | NDArray[Any]

_WRITABLE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_NOT_COLOURS = ("P", "PA", "CMYK", "YCbCr", "HSV")  # Pillow images whose arrays are not grey or RGB


def load_image(image: ImageLike) -> Pixels:
    """A file, a video's frame or an array as (height, width, 3) 8-bit RGB, after EXIF rotation."""
    if not isinstance(image, str | os.PathLike):
        return _from_array(image)
    video, frame = split_frame(os.fspath(image))
    if frame is not None:
        return read_frame(video, frame)
    with _opened(image) as file:
        header = file_header(file, image)
        return turned_upright(decode(file, header), header.orientation)


def load_raw(image: ImageLike) -> NDArray[Any]:
    """As `load_image`, but (height, width, channels) of the image's own type, channels and intensities."""
    if not isinstance(image, str | os.PathLike):
        return _checked_array(image)
    if split_frame(os.fspath(image))[1] is not None:
        return load_image(image)
    with _opened(image) as file:
        header = file_header(file, image)
        array = decode(file, header, raw=True)
    array = array[
        :: -1 if header.orientation in (3, 4, 6, 7) else 1, :: -1 if header.orientation in (2, 3, 7, 8) else 1
    ]
    return np.ascontiguousarray(array.swapaxes(0, 1) if header.orientation >= 5 else array)


def read_header(path: ImagePath) -> Header:
    video, frame = split_frame(os.fspath(path))
    if frame is not None:
        return Header("video", *probe(video)[:2], 1)
    with _opened(path) as file:
        return file_header(file, path)


def image_size(path: ImagePath) -> tuple[int, int]:
    """(width, height) of what `load_image` gives, without decoding it."""
    return read_header(path).size


def load_thumbnail(path: ImagePath, side: int) -> Pixels:
    """The image shrunk so that neither side is longer than `side`."""
    header = read_header(path)
    longest = max(header.size)
    if header.format == "JPEG":
        reduction = next((by for by in (8, 4, 2) if longest >= by * side), 1)
        with _opened(path) as file:
            pixels = turned_upright(decode(file, header, reduction), header.orientation)
    else:
        overview = _overview(path) if header.format == "TIFF" else None
        pixels = load_image(path) if overview is None else overview
    if longest <= side:
        return pixels
    size = [max(1, round(length * side / longest)) for length in header.size]
    return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def _overview(path: ImagePath) -> Pixels | None:
    """The coarsest level of a TIFF that is too large to hold whole."""
    from homolog.images.tiled import Displayed, open_tiled

    tiled = open_tiled(os.fspath(path), (os.fspath(path), os.path.getmtime(path)))
    return Displayed(tiled).read(tiled.depth, (slice(None), slice(None))) if tiled else None


def write_image(path: ImagePath, pixels: Pixels) -> None:
    """Save in the format that the file's ending names."""
    encoded, data = cv2.imencode(writable_suffix(path), cv2.cvtColor(_from_array(pixels), cv2.COLOR_RGB2BGR))
    if not encoded:
        raise SaveError(f"Could not write {path}: the picture is too large for that format. Use .png.")
    with atomic_write(path) as file:
        file.write(data.data)


def writable_suffix(path: ImagePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITABLE_SUFFIXES:
        raise SaveError(f"Could not write {path}. End its name with one of {', '.join(_WRITABLE_SUFFIXES)}.")
    return suffix


def _from_array(image: NDArray[Any]) -> Pixels:
    array = _checked_array(image)
    return to_pixels(array, alpha=array.shape[2] in (2, 4))


def _checked_array(image: NDArray[Any]) -> NDArray[Any]:
    if getattr(image, "mode", None) in _NOT_COLOURS:
        image = cast(Any, image).convert("RGBA")
    try:
        array = np.asarray(image)
    except ValueError:  # rows of unequal length
        array = np.asarray(image, dtype=object)
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.size == 0:
        raise ImageError(
            "An image must be a path, or an array of numbers shaped (height, width) or "
            f"(height, width, channels). This is {array.dtype} with shape {array.shape}."
        )
    if array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]:
        array = np.moveaxis(array, 0, 2)  # channels first
    check_size("The array", array.shape[1], array.shape[0])
    return np.atleast_3d(array)


@contextmanager
def _opened(path: ImagePath) -> Iterator[BinaryIO]:
    with explained(path), open(path, "rb") as file:
        yield file


def turned_upright(pixels: Pixels, orientation: int) -> Pixels:
    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return cast(Pixels, turned if flip is None else cv2.flip(turned, flip))
