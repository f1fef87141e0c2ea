"""Writing an image of any size, type and number of channels, a tile at a time."""

import math
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.geometry.warp import Window
from homolog.images.calibration import PixelSize
from homolog.images.loading import ImagePath, writable_suffix

TILE = 512
TIFF_SUFFIXES = (".tif", ".tiff")
WHOLE_BYTES = 256 * 2**20  # a larger image is written as a tiled TIFF
_IMAGEJ_TYPES = (np.uint8, np.uint16, np.float32)


class Rendering(NamedTuple):
    """An image that is computed by region."""

    width: int
    height: int
    render: Callable[[Window], NDArray[Any]]  # gives (rows, columns, channels)
    is_colour: bool  # the first three channels are red, green and blue
    calibration: PixelSize | None = None

    def tiles(self) -> list[Window]:
        return [
            Window(np.array([x, y], float), 1.0, (min(TILE, self.height - y), min(TILE, self.width - x)))
            for y in range(0, self.height, TILE)
            for x in range(0, self.width, TILE)
        ]


def write_steps(path: ImagePath, image: Rendering) -> Generator[float, None, str | None]:
    """Save in the format that the file's ending names, yielding the fraction done.

    A format that would change the values' type or channels is refused. Returns what else the file lacks.
    """
    suffix, probe = writable_suffix(path), image.render(Window(np.zeros(2), 1.0, (1, 1)))
    shape = (image.height, image.width, probe.shape[2])
    is_large = math.prod(shape) * probe.itemsize > WHOLE_BYTES
    if suffix not in TIFF_SUFFIXES:
        _check_picture_format(path, suffix, probe, image.is_colour, is_large)
    if is_large:
        yield from _write_tiled(path, image, shape, probe.dtype)
        return None
    values, tiles = np.empty(shape, probe.dtype), image.tiles()
    for done, tile in enumerate(tiles):
        yield done / len(tiles)
        left, top = tile.origin.astype(int)
        values[top : top + TILE, left : left + TILE] = image.render(tile)
    with atomic_write(path) as file:
        if suffix in TIFF_SUFFIXES:
            _write_whole(file, values, image)
            return None
        ordered = values[..., [2, 1, 0, 3][: shape[2]]] if shape[2] > 1 else values
        encoded, data = cv2.imencode(suffix, ordered)
        if not encoded:
            raise SaveError(f"Could not write {path}: the picture is too large for that format. Use .tif.")
        file.write(data.data)
    return "It lacks the pixel size, which only a TIFF holds." if image.calibration else None


def _check_picture_format(
    path: ImagePath, suffix: str, probe: NDArray[Any], is_colour: bool, is_large: bool
) -> None:
    channels, is_png = probe.shape[2], suffix == ".png"
    if probe.dtype not in ((np.uint8, np.uint16) if is_png else (np.uint8,)):
        lost = f"values of type {probe.dtype}"
    elif channels != 1 and not (is_colour and channels <= 3 + is_png):
        lost = f"{channels} separate channels"
    elif is_large:
        lost = "so large an image"
    else:
        return
    raise SaveError(f"Could not write {Path(path).name}: a {suffix} file cannot hold {lost}. Use .tif.")


def _write_whole(file: BinaryIO, values: NDArray[Any], image: Rendering) -> None:
    """As ImageJ writes a TIFF where that can hold the values, and otherwise as OME-TIFF."""
    is_rgb24 = values.dtype == np.uint8 and values.shape[2] == 3
    for_imagej = values.dtype in _IMAGEJ_TYPES and (is_rgb24 or not image.is_colour)
    if not image.is_colour:
        values = np.moveaxis(values, 2, 0)
    options = _options(image, "YXS" if image.is_colour else "CYX", for_imagej)
    tifffile.imwrite(file, values.astype(np.uint8) if values.dtype == bool else values, **options)


def _write_tiled(
    path: ImagePath, image: Rendering, shape: tuple[int, int, int], dtype: Any
) -> Iterator[float]:
    """tifffile pulls the tiles, so it runs on a thread of its own while this one reports and can stop."""
    tiles, stop, done = image.tiles(), threading.Event(), 0
    options = _options(image, "YXS" if shape[2] > 1 else "YX", for_imagej=False)

    def rendered() -> Iterator[NDArray[Any]]:
        nonlocal done
        for tile in tiles:
            if stop.is_set():
                raise CancelledError
            yield image.render(tile)
            done += 1

    def write() -> None:
        with atomic_write(path) as file:
            tifffile.imwrite(
                file,
                rendered(),
                shape=shape if shape[2] > 1 else shape[:2],
                dtype=dtype,
                planarconfig="contig" if shape[2] > 1 else None,
                tile=(TILE, TILE),
                bigtiff=True,
                compression="zlib",
                compressionargs={"level": 1},
                maxworkers=1,
                **options,
            )

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(copy_context().run, write)  # which carries the guard
        try:
            while wait([writing], 0.1).not_done:
                yield done / len(tiles)
        finally:
            stop.set()
    writing.result()


def _options(image: Rendering, axes: str, for_imagej: bool) -> dict[str, Any]:
    metadata: dict[str, Any] = {"axes": axes}
    options = {"imagej" if for_imagej else "ome": True, "metadata": metadata}
    if (size := image.calibration) and for_imagej:
        metadata["unit"] = size.unit.replace("µ", "u").encode("unicode_escape").decode() or "pixel"
        options["resolution"] = (1 / size.width, 1 / size.height)
    elif size and size.unit:
        metadata |= {"PhysicalSizeX": size.width, "PhysicalSizeXUnit": size.unit}
        metadata |= {"PhysicalSizeY": size.height, "PhysicalSizeYUnit": size.unit}
    return options | {"photometric": "rgb" if image.is_colour else "minisblack"}
