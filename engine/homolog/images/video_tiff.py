"""A TIFF's time points, or else its pages or slices, as the frames of a video."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from homolog.arrays import Ints, Pixels
from homolog.images.contrast import check_size, to_pixels
from homolog.images.slides import main_series
from homolog.images.tiff import bare_plane, brightest_of, interpreted, open_tiff

_TIME_AXES = "TIQ"  # stated, or pages of which nothing is said
_SECONDS = {"ms": 1e-3, "msec": 1e-3, "s": 1.0, "sec": 1.0, "second": 1.0, "min": 60.0, "h": 3600.0}
_SECONDS |= {"µs": 1e-6, "us": 1e-6, "seconds": 1.0, "minute": 60.0, "hour": 3600.0, "hr": 3600.0}


@dataclass(frozen=True, eq=False)
class TiffFrames:
    path: str
    page: tifffile.TiffPage  # the first, which the others are like
    planes: Ints  # their numbers, as (frames, channels, slices)
    headers: Ints | None  # where each plane's is in the file; None if only the first has one
    promised: int
    is_time: bool  # or else the frames are the slices of a z-stack
    rate: float | None
    orientation: int

    def __len__(self) -> int:
        return len(self.planes)

    def values(self, number: int) -> NDArray[Any]:
        """(height, width, channels), with the brightest values of the frame's slices."""
        with open_tiff(self.path) as tiff:
            channels = self.planes[number].tolist()
            return np.dstack([brightest_of(map(partial(self._plane, tiff), z), self.page) for z in channels])

    def shown(self, values: NDArray[Any], like: Callable[[], NDArray[Any]]) -> Pixels:
        from homolog.images.loading import turned_upright

        is_plain = values.dtype == np.uint8 and values.shape[2] <= 3
        sample = None if is_plain else like()
        if self.planes.shape[1] > 1:
            return turned_upright(to_pixels(values, bands=True, like=sample), self.orientation)
        return turned_upright(interpreted(values, self.page, sample), self.orientation)

    def _plane(self, tiff: tifffile.TiffFile, number: int) -> NDArray[Any]:
        if self.headers is None:
            return bare_plane(tiff, self.page, number)
        tiff.filehandle.seek(int(self.headers[number]))  # or else every earlier header would be read
        return tifffile.TiffPage(tiff, number).asarray(maxworkers=1)


def tiff_frames(path: str) -> TiffFrames:
    """A TIFF of one picture has one frame."""
    with open_tiff(path) as tiff:
        page, has_one_header = tiff.pages.first, not tiff.pages.is_multipage
        check_size(path, page.imagewidth, page.imagelength)
        axes, shape = _layout(tiff)
        headers = None
        if has_one_header and page.is_final:
            room = (tiff.filehandle.size - page.dataoffsets[0]) // page.nbytes
            is_there = np.ones(min(math.prod(shape), room), bool)
        else:
            pages = tiff.pages if axes == "P" else tiff.series[0].pages if axes else [page]
            headers = np.array([-1 if each is None else each.offset for each in pages], int)
            is_there = headers >= 0  # of an OME set, some lie in other files
        axes = axes.replace("P", "I")
        along = next((axis for axis in (*_TIME_AXES, "Z") if axis in axes), "")
        planes = _by_frame(axes, shape, along, len(is_there))
        planes = planes[np.isin(planes, np.flatnonzero(is_there)).all(axis=(1, 2))]
        is_time = bool(along) and (along != "Z" or has_one_header)  # so large a stack cannot be projected
        promised = shape[axes.index(along)] if along and headers is None else 0
        orientation = int(page.tags.valueof("Orientation", 1))
        return TiffFrames(path, page, planes, headers, promised, is_time, _rate(tiff), orientation)


def _layout(tiff: tifffile.TiffFile) -> tuple[str, tuple[int, ...]]:
    """The axes that the planes lie along, and their lengths. P stands for all the pages of the file."""
    page = tiff.pages.first
    if (imagej := tiff.imagej_metadata) and not tiff.is_ome and not tiff.pages.is_multipage:
        stated = zip(
            "TZC", (int(imagej.get(key, 1)) for key in ("frames", "slices", "channels")), strict=True
        )
        sizes = {
            axis: size for axis, size in stated if size > 1 and (axis != "C" or page.samplesperpixel == 1)
        }
        sizes = sizes or {"I": int(imagej.get("images", 1))}
        return "".join(sizes), tuple(sizes.values())
    series = main_series(tiff)
    outer = next(
        (n for n in range(series.ndim) if math.prod(series.shape[n:]) <= series.keyframe.size), series.ndim
    )
    is_unorganised = series.kind == "shaped" and set(series.axes[:outer]) <= set(_TIME_AXES) and outer < 2
    if is_unorganised and tiff.series[1:] and all(each.keyframe.hash == page.hash for each in tiff.series):
        return "P", (len(tiff.pages),)  # written a frame, or a few, at a time
    if series.keyframe.offset != page.offset or (series.is_pyramidal and "T" not in series.axes):
        return "", ()  # a slide
    return series.axes[:outer], series.shape[:outer]


def _by_frame(axes: str, shape: tuple[int, ...], along: str, present: int) -> Ints:
    """The planes' numbers as (frames, channels, slices). Of any other axis, only the first counts."""
    steps = [math.prod(shape[n + 1 :]) for n in range(len(shape))]

    def along_axis(axis: str) -> Ints:
        if not axis or axis not in axes:
            return np.zeros(1, int)
        return steps[axes.index(axis)] * np.arange(min(shape[axes.index(axis)], present + 1))

    slices = along_axis("" if along == "Z" else "Z")
    return along_axis(along)[:, None, None] + along_axis("C")[:, None] + slices


def _rate(tiff: tifffile.TiffFile) -> float | None:
    """Frames a second, if ImageJ or OME says."""
    imagej = tiff.imagej_metadata or {}
    ome = dict(re.findall(r'TimeIncrement(|Unit)="([^"]*)"', tiff.pages.first.description))
    interval = ome.get("") or imagej.get("finterval")
    with suppress(ValueError, KeyError, ZeroDivisionError):
        unit = str(ome.get("Unit") or imagej.get("tunit", "s"))
        rate = 1 / (float(interval) * _SECONDS[unit]) if interval else float(imagej["fps"])
        return rate if 0 < rate < math.inf else None
    return None
