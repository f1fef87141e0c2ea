"""The files that an alignment is exported as: the warped image, the overlay and the transform."""

import json
from collections.abc import Generator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.atomic import atomic_write
from homolog.errors import InputError, SaveError
from homolog.formats import write_labels
from homolog.formats.spreadsheet import write_csv
from homolog.geometry.warp import Window
from homolog.images.calibration import PixelSize, read_calibration
from homolog.images.loading import ImagePath, image_size
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image, open_values
from homolog.images.warping import warped_values
from homolog.images.writing import TIFF_SUFFIXES, Rendering, write_steps
from homolog.project import Instance, Keypoint, Pair, Project, Scale, file_of
from homolog.reports.overlay import Overlaid, Style, compose

Writing: TypeAlias = Generator[float, None, str | None]
"""Yields the fraction done, and returns what the file lacks."""
Scales: TypeAlias = Mapping[str, Scale]  # by file; they overrule what the files state

TRANSFORM_SUFFIXES = (".json", ".csv", ".txt", *TIFF_SUFFIXES)
_SQUARES = 8


def write_warped(
    path: ImagePath, pair: Overlaid, scales: Scales, image: ImagePath | None = None, *, nearest: bool = False
) -> Writing:
    """The moving image in the fixed one's frame, with its own type, channels and intensities.

    `image` takes its place: another channel of it or, with `nearest`, a mask.
    """
    if image is not None:
        check_companion(image, pair.moving.image)
    values = open_values(image or pair.moving.image)
    render = partial(warped_values, values.source, pair.lookup, nearest=nearest)
    size = image_size(pair.fixed.image)
    result = Rendering(*size, render, values.is_colour, calibration(pair, scales), values.names)
    lacks = yield from write_steps(path, result)
    stack = (
        "Of a stack it has the first time point, and the brightest of the slices."
        if values.is_stack
        else None
    )
    return " ".join(filter(None, [lacks, stack])) or None


def check_companion(image: ImagePath, moving: ImagePath) -> None:
    size, wanted = image_size(image), image_size(moving)
    if size != wanted:
        raise InputError(
            f"{image} is {size[0]} × {size[1]} pixels, but the moving image {moving} is {wanted[0]} × "
            f"{wanted[1]}. The same warp fits only an image of the same size."
        )


def write_overlay(path: ImagePath, pair: Overlaid, scales: Scales, style: Style, opacity: float) -> Writing:
    """The blend or the checkerboard, as 8-bit RGB at the fixed image's size."""
    moving, fixed = (Pyramid(open_image(key.image)) for key in (pair.moving, pair.fixed))

    def render(window: Window) -> Pixels:
        pixels = fixed.warp(window.matrix, window.shape[::-1], 0)
        return compose(moving, pixels, pair.lookup, window, style, opacity, fixed.size / _SQUARES)

    yield from write_steps(
        path, Rendering(fixed.width, fixed.height, render, True, calibration(pair, scales))
    )
    return None


def write_transform(path: ImagePath, pair: Overlaid) -> Writing:
    """By the ending: the displacement field (.tif), the matrix (.csv, .txt), or it and the links (.json)."""
    suffix = transform_suffix(path)
    if suffix in TIFF_SUFFIXES:

        def displacement(window: Window) -> Floats:
            return pair.lookup.field(window) - window.nodes().astype(np.float32)

        return (yield from write_steps(path, Rendering(*image_size(pair.fixed.image), displacement, False)))
    matrix = np.linalg.inv(pair.lookup.matrix)
    rows = (matrix / abs(matrix[2, 2])).tolist()
    if suffix == ".json":
        points = {"points_moving": pair.points_moving.tolist(), "points_fixed": pair.points_fixed.tolist()}
        content = {"moving": pair.moving.image, "fixed": pair.fixed.image, "kind": pair.kind, "matrix": rows}
        with atomic_write(path) as file:
            file.write(json.dumps(content | points, indent=1).encode())
    elif suffix == ".csv":
        write_csv(path, rows)
    else:
        with atomic_write(path) as file:
            np.savetxt(file, rows, "%.12g")
    bends = (
        "The matrix is only the global part of the smooth warp. The displacement field (.tif) has all of it."
    )
    return bends if pair.kind == "smooth" else None


def transform_suffix(path: ImagePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in TRANSFORM_SUFFIXES:
        raise SaveError(
            f"Could not write {path}. End its name with .json, .csv or .txt for the matrix, "
            "or with .tif for the displacement field."
        )
    return suffix


def write_bigwarp(path: ImagePath, pair: Overlaid) -> Writing:
    """The links as BigWarp's landmarks, in the unit that Fiji gives each image."""
    yield 0.0
    sides = {
        key: Instance(
            key, {name: Keypoint(x, y) for name, (x, y) in zip(pair.names, points.tolist(), strict=True)}
        )
        for key, points in ((pair.moving, pair.points_moving), (pair.fixed, pair.points_fixed))
    }
    write_labels(Project(sides, (Pair(pair.moving, pair.fixed),)), path, "bigwarp")
    return None


def calibration(pair: Overlaid, scales: Scales) -> PixelSize | None:
    """The result has the fixed image's pixels. If their size is unknown, the moving image's tells it."""
    found = []
    for key, zoom in ((pair.fixed, 1.0), (pair.moving, pair.lookup.scale)):
        scale = scales.get(file_of(key.image))
        size = PixelSize(scale.per_pixel, *scale) if scale else read_calibration(key.image)
        if size:
            found.append(size._replace(width=size.width * zoom, height=size.height * zoom))
    return max(found, key=lambda size: size.is_measured, default=None)
