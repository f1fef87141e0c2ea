"""Writing an image of any size, type and number of channels, a tile at a time."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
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
from homolog.images.pyramid_writing import TILE, Render, TiledLayout, write_pyramid

TIFF_SUFFIXES = (".tif", ".tiff")
WHOLE_BYTES = 256 * 2**20  # a larger image is written as a tiled TIFF
WHOLE_SIDE, WHOLE_OME_SIDE = 8192, 2048  # and so is a TIFF with a longer side, or one that is named .ome.tif
_MICROMETRES = {"nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4}
_IMAGEJ_TYPES = (np.uint8, np.uint16, np.float32)


class Rendering(NamedTuple):
    """An image that is computed by region."""

    width: int
    height: int
    render: Render
    is_colour: bool  # the first three channels are red, green and blue
    calibration: PixelSize | None = None
    names: Sequence[str] = ()  # of the channels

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
    is_ome = Path(path).stem.lower().endswith(".ome")
    if suffix in TIFF_SUFFIXES and (is_large or max(shape) > (WHOLE_OME_SIDE if is_ome else WHOLE_SIDE)):
        layout = TiledLayout(image.width, image.height, shape[2], _storable(probe.dtype), image.is_colour)
        options = _options(image.is_colour, image.calibration, image.names, for_imagej=False)
        yield from write_pyramid(path, layout, [image.render], options)
        return None
    values, tiles = np.empty(shape, probe.dtype), image.tiles()
    for done, tile in enumerate(tiles):
        yield done / len(tiles)
        left, top = tile.origin.astype(int)
        values[top : top + TILE, left : left + TILE] = image.render(tile)
    with atomic_write(path) as file:
        if suffix in TIFF_SUFFIXES:
            _write_whole(file, values, image, is_ome or bool(image.names))
            return None
        ordered = values[..., [2, 1, 0, 3][: shape[2]]] if shape[2] > 1 else values
        encoded, data = cv2.imencode(suffix, ordered)
        if not encoded:
            raise SaveError(f"Could not write {path}: the picture is too large for that format. Use .tif.")
        file.write(data.data)
    lost = ["the pixel size"] * bool(image.calibration) + ["the channel's name"] * bool(image.names)
    return f"It lacks {' and '.join(lost)}, which only a TIFF holds." if lost else None


def write_layers(
    path: ImagePath,
    layout: TiledLayout,
    layers: Iterable[Render],
    calibration: PixelSize | None,
    names: Sequence[str],
) -> Iterator[float]:
    """One OME-TIFF with the channels of all the layers. Each is asked for when the last is done with."""
    layout = layout._replace(dtype=_storable(layout.dtype))
    return write_pyramid(path, layout, layers, _options(False, calibration, names, for_imagej=False))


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


def _write_whole(file: BinaryIO, values: NDArray[Any], image: Rendering, is_ome: bool) -> None:
    """As ImageJ writes a TIFF where that can hold the values, and otherwise as OME-TIFF."""
    is_rgb24 = values.dtype == np.uint8 and values.shape[2] == 3
    for_imagej = values.dtype in _IMAGEJ_TYPES and (is_rgb24 or not image.is_colour) and not is_ome
    if not image.is_colour:
        values = np.moveaxis(values, 2, 0)
    options = _options(image.is_colour, image.calibration, image.names, for_imagej)
    kind: dict[str, Any] = {"imagej" if for_imagej else "ome": True}
    tifffile.imwrite(file, values.astype(_storable(values.dtype), copy=False), **kind, **options)


def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype


def _options(
    is_colour: bool, size: PixelSize | None, names: Sequence[str], for_imagej: bool
) -> dict[str, Any]:
    metadata: dict[str, Any] = {"axes": "YXS" if is_colour else "CYX"}
    options: dict[str, Any] = {"metadata": metadata, "photometric": "rgb" if is_colour else "minisblack"}
    if names:
        metadata["Channel"] = {"Name": ["".join(filter(str.isprintable, name)) for name in names]}
    if size and for_imagej:
        metadata["unit"] = size.unit.replace("µ", "u").encode("unicode_escape").decode() or "pixel"
        options["resolution"] = (1 / size.width, 1 / size.height)
    elif size and size.unit:
        metadata |= {"PhysicalSizeX": size.width, "PhysicalSizeXUnit": size.unit}
        metadata |= {"PhysicalSizeY": size.height, "PhysicalSizeYUnit": size.unit}
        if per_unit := _MICROMETRES.get(size.unit):  # for the programs that read no OME
            options["resolution"] = (1e4 / per_unit / size.width, 1e4 / per_unit / size.height)
            options["resolutionunit"] = "centimeter"
    return options
