"""An image seen through a warp: for the eye, or with its own values for export."""

import math
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Bools, Floats, Pixels
from homolog.geometry.warp import Warp, Window
from homolog.images.pyramid import Pyramid
from homolog.images.source import ImageSource
from homolog.images.tiled import in_opencv, shrink


def warped_view(image: Pyramid, warp: Warp, window: Window) -> tuple[Pixels, Bools]:
    """The image's colours where the warp takes a window's nodes, and which of them it reaches."""
    lookup = warp.field(window)
    covered = _clip_to(lookup, image.width, image.height)
    step = min(max(window.spacing * warp.scale, 1), image.size)
    return image.sample(lookup, math.floor(math.log2(step) + 0.3)), covered


def warped_values(source: ImageSource, warp: Warp, window: Window, *, nearest: bool = False) -> NDArray[Any]:
    """As `warped_view`, in the source's own type and channels, and zero where it does not reach.

    Values are interpolated linearly, after averaging where the warp shrinks them. With `nearest` they are
    only copied, which suits a mask.
    """
    lookup = warp.field(window)
    covered = _clip_to(lookup, *source.shape(0)[::-1])
    halvings = 0 if nearest else math.floor(math.log2(max(window.spacing * warp.scale, 1)) + 0.3)
    level = min(halvings, source.depth)
    factor = 2 ** (halvings - level)
    lookup = (lookup + 0.5) / 2**halvings - 0.5
    rows, columns = (
        slice(max(int(along.min()), 0) * factor, (int(along.max()) + 2) * factor)
        for along in (lookup[..., 1], lookup[..., 0])
    )
    values = source.read(level, (rows, columns))
    values = shrink(values, factor) if factor > 1 else values
    lookup -= np.array([columns.start, rows.start], np.float32) / factor
    if nearest:
        x, y = np.moveaxis(np.rint(lookup).astype(int), 2, 0)
        result = values[y.clip(0, values.shape[0] - 1), x.clip(0, values.shape[1] - 1)]
    else:
        remap = partial(
            cv2.remap, map1=lookup, map2=None, interpolation=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        result = in_opencv(remap, values)
    if not covered.all():
        result[~covered] = 0
    return np.asarray(result)


def _clip_to(lookup: Floats, width: int, height: int) -> Bools:
    """Which positions lie in the image. The others are moved among those, so that little has to be read."""
    covered = cv2.inRange(lookup, (-0.5, -0.5), (width - 0.5, height - 0.5))
    if cv2.countNonZero(covered) < covered.size:
        for along in np.moveaxis(lookup, 2, 0):
            np.clip(along, *cv2.minMaxLoc(along.copy(), covered)[:2], out=along)
    return np.asarray(covered > 0)
