"""TIFF files: any depth, palettes, CMYK, channels and stacks."""

import os
import re
from collections.abc import Iterator
from html import unescape
from typing import Any, BinaryIO

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.contrast import check_size, to_pixels
from homolog.images.slides import check_stitched, main_series, ome_description
from homolog.limits import MAX_PIXELS

_MAX_VALUES = 4 * MAX_PIXELS
_STORED_AS_VALUES = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE, PHOTOMETRIC.RGB)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.APERIO_JP2000_YCBC)


def open_tiff(file: BinaryIO | str | os.PathLike[str]) -> tifffile.TiffFile:
    """One file by itself: of an OME set, the planes that lie in its other files are no part of it."""
    return tifffile.TiffFile(file, _multifile=False)


def tiff_header(file: BinaryIO, path: str | os.PathLike[str]) -> tuple[int, int, int]:
    """(width, height, EXIF orientation). A tiled file may be of any size, since it can be read in parts."""
    with open_tiff(file) as tiff:
        check_stitched(tiff, path)
        page = main_series(tiff).keyframe
        planes = plane_numbers(tiff)
        if page.size * planes.size > _MAX_VALUES and page.imagewidth * page.imagelength <= MAX_PIXELS:
            raise ImageError(
                f"{path} has {planes.size * page.samplesperpixel} channels and slices, too many for its "
                "size. Save one slice or a projection of it."
            )
        if not page.is_tiled:
            check_size(path, page.imagewidth, page.imagelength)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise ImageError(f"{path} uses a compression that cannot be read. Save it as plain TIFF or PNG.")
        if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB):
            raise ImageError(f"{path} is in Lab colour, which cannot be read. Save it as RGB.")
        return page.imagewidth, page.imagelength, int(page.tags.valueof("Orientation", 1))


def decode_tiff(file: BinaryIO, *, raw: bool = False) -> NDArray[Any]:
    """The file's main picture, with a z-stack's brightest values. Unless `raw`, as 8-bit RGB."""
    with open_tiff(file) as tiff:
        page = main_series(tiff).keyframe
        channels = [_projection(tiff, slices) for slices in plane_numbers(tiff)]
        if len(channels) > 1:
            return np.dstack(channels) if raw else to_pixels(np.dstack(channels), bands=True)
        is_plain = page.photometric in _STORED_AS_VALUES
        return channels[0] if raw and is_plain else interpreted(channels[0], page)


def plane_numbers(tiff: tifffile.TiffFile) -> NDArray[np.intp]:
    """The pages to read, by channel and slice. Of time points and plain pages, only the first."""
    series = main_series(tiff)
    outer = series.axes[: len(series.axes) - len(series.keyframe.axes)]
    numbers = np.arange(int(np.prod(series.shape[: len(outer)]))).reshape(series.shape[: len(outer)])
    if numbers.size > len(series) and not series.is_truncated:  # the other planes are not pages of this file
        return np.zeros((1, 1), np.intp)
    numbers = np.asarray(numbers[tuple(slice(None) if axis in "CZ" else 0 for axis in outer)])
    kept = [axis for axis in outer if axis in "CZ"]
    numbers = np.moveaxis(numbers, kept.index("C"), 0) if "C" in kept else numbers[None]
    numbers = numbers.reshape(len(numbers), -1)
    is_film = series.is_truncated and numbers.size * series.keyframe.size > _MAX_VALUES
    return numbers[:, :1] if is_film else numbers  # ImageJ calls the frames of a plain stack slices


def stated_names(tiff: tifffile.TiffFile, count: int) -> tuple[str, ...]:
    """The names that OME, ImageJ or Akoya give the main picture's `count` channels, if any."""
    series, names = main_series(tiff), []
    if tiff.is_ome:
        tags = re.findall(r"<(?:\w+:)?Channel\b(?:\"[^\"]*\"|[^>])*>", ome_description(tiff))
        names = [_first(r'\sName="([^"]*)"', tag) for tag in tags]
    elif tiff.is_qpi:
        texts = [page.aspage().description for page in series if page is not None]
        names = [_first(r"<Biomarker>([^<]+)", text) or _first(r"<Name>([^<]+)", text) for text in texts]
    elif isinstance(labels := (tiff.imagej_metadata or {}).get("Labels"), list):
        names = [str(label).partition("\n")[0].strip() for label in labels]
    if len(names) != count or not any(names):
        return ()
    return tuple(name or f"Channel {number}" for number, name in enumerate(names))


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return unescape(found[1]).strip() if found else ""


def _projection(tiff: tifffile.TiffFile, slices: NDArray[np.intp]) -> NDArray[Any]:
    series = main_series(tiff)
    first = series.keyframe
    if series.is_truncated:
        return brightest_of((bare_plane(tiff, first, number) for number in slices.tolist()), first)
    planes = (tiff.asarray(key=int(number), series=series, squeeze=False, maxworkers=1) for number in slices)
    return brightest_of(planes, first)


def bare_plane(tiff: tifffile.TiffFile, first: tifffile.TiffPage, number: int) -> NDArray[Any]:
    """Of a stack as ImageJ writes more than 4 GB: with one header, and the planes one after another."""
    tiff.filehandle.seek(first.dataoffsets[0] + number * first.nbytes)
    return tiff.filehandle.read_array(np.dtype(first.dtype).newbyteorder(tiff.byteorder), first.size)


def brightest_of(planes: Iterator[NDArray[Any]], first: tifffile.TiffPage) -> NDArray[Any]:
    """(height, width, samples), of planes that are like the page `first`."""
    brightest = next(planes)
    for plane in planes:
        np.fmax(brightest, plane, out=brightest)
    separate, _, height, width, _ = first.shaped
    volume = brightest.reshape(first.shaped)[:, 0]
    return np.moveaxis(volume[..., 0], 0, 2) if separate > 1 else volume.reshape(height, width, -1)


def interpreted(array: NDArray[Any], page: tifffile.TiffPage, like: NDArray[Any] | None = None) -> Pixels:
    """A page's (h, w, samples) as RGB. `like` is as for `to_pixels`."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return colours.astype(np.uint8)[array[..., 0].astype(np.uint16, copy=False)]
    if page.photometric == PHOTOMETRIC.SEPARATED and array.shape[2] >= 4 and array.dtype.kind == "u":
        paper = (~array[..., :4] >> (8 * array.itemsize - 8)).astype(np.uint16)
        return (paper[..., :3] * paper[..., 3:] // 255).astype(np.uint8)
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:  # whose decoder gives RGB
        return to_pixels(cv2.cvtColor(np.ascontiguousarray(array[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB))
    alpha = array.shape[2] in (2, 4) and any(page.extrasamples)
    if page.photometric == PHOTOMETRIC.RGB and not alpha and array.shape[2] == 4:
        array = array[..., :3]
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    pixels = to_pixels(array, alpha=alpha, bands=is_grey, like=like)
    return ~pixels if page.photometric == PHOTOMETRIC.MINISWHITE else pixels
