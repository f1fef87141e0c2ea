"""Lay image A over image B."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Literal, TypeAlias

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import InputError
from homolog.geometry.warp import apply_matrix, field, fit_matrix, fit_warp, thinned
from homolog.images.pyramid import Pyramid
from homolog.reports.links import PairLinks

PointMap: TypeAlias = Callable[[Floats], Floats]
"""Takes (n, 2) positions in B to their positions in A: each pixel of the result looks up its source."""
Style: TypeAlias = Literal["blend", "checkerboard", "warped"]

_TILE = 512
_GRID_STEP = 8  # the map is smooth, so it is computed at every eighth pixel and interpolated
_SQUARES = 8
_LABEL_NOISE = 0.002  # of the size of the links' spread


def alignment(pair: PairLinks, *, smooth: bool, transform: Floats | None = None) -> PointMap:
    """The smooth warp through the links; else `transform` (2x3, A to B), or their rotation and scale."""
    points_a, points_b = pair.ends()
    if smooth or transform is None:
        if min(len(np.unique(points, axis=0)) for points in (points_a, points_b)) < 2:
            raise InputError("Laying A over B needs at least two links, at different places.")
        if smooth:
            warp = fit_warp(points_b, points_a)
            if not pair.count("labelled"):
                return warp
            # A model's stray link is best ignored, but the user expects every link of their own to count.
            noise = np.full(len(warp.anchors), _LABEL_NOISE * warp.size)
            return warp.refitted(warp.anchors, thinned(points_a), noise, certain=len(noise))
        transform = fit_matrix(points_a, points_b)
    return partial(apply_matrix, np.asarray(cv2.invertAffineTransform(transform.astype(float))))


def warp_steps(
    pixels_a: Pixels, size_b: tuple[int, int], b_to_a: PointMap, zoom: float = 1.0
) -> Generator[float, None, Pixels]:
    """A as seen in B's frame, times `zoom`. RGBA: clear where A does not reach. Yields the fraction done."""
    width, height = zoomed_size(size_b, zoom)
    a, level = Pyramid(pixels_a), _level(size_b, b_to_a, zoom)
    warped = np.zeros((height, width, 4), np.uint8)
    corners = [(left, top) for top in range(0, height, _TILE) for left in range(0, width, _TILE)]
    for done, (left, top) in enumerate(corners):
        yield done / len(corners)
        tile = warped[top : top + _TILE, left : left + _TILE]
        origin = (np.array([left, top]) + 0.5) / zoom - 0.5
        lookup = field(b_to_a, origin, 1 / zoom, (len(tile), tile.shape[1]), _GRID_STEP)
        if (inside := a.contains(lookup)).any():
            tile[:] = cv2.cvtColor(a.sample(lookup, level), cv2.COLOR_RGB2RGBA) * inside[..., None]
    return warped


def zoomed_size(size: tuple[int, int], zoom: float) -> tuple[int, int]:
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def resized(pixels: Pixels, zoom: float) -> Pixels:
    size = zoomed_size((pixels.shape[1], pixels.shape[0]), zoom)
    method = cv2.INTER_AREA if zoom <= 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def compose(warped: Pixels, pixels_b: Pixels, style: Style, opacity: float = 0.5) -> Pixels:
    """The RGBA result of `warp_steps` together with B, or alone on black. `opacity` is A's in a blend."""
    colours = cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB)
    if style == "warped":
        return np.asarray(colours, np.uint8)
    covered = cv2.extractChannel(warped, 3)
    if style == "blend":
        colours = cv2.addWeighted(colours, opacity, pixels_b, 1 - opacity, 0)
    else:
        side = max(1, -(-max(covered.shape) // _SQUARES))
        rows, columns = (np.arange(length) // side % 2 == 0 for length in covered.shape)
        covered[rows[:, None] != columns] = 0
    return np.asarray(cv2.copyTo(colours, covered, pixels_b.copy()), np.uint8)


def _level(size_b: tuple[int, int], b_to_a: PointMap, zoom: float) -> float:
    """The level of A whose pixels the warp does not skip."""
    origin, right, below = b_to_a(np.array([[0.25, 0.25], [0.75, 0.25], [0.25, 0.75]]) * size_b)
    area_ratio = abs(np.linalg.det([right - origin, below - origin])) / (size_b[0] * size_b[1] / 4)
    return int(np.log2(max(area_ratio / zoom**2, 1))) / 2
