"""Turn an array of any usual type and shape into the 8-bit RGB that everything sees."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Pixels

# (white, the share of it that the data must span to be taken as being on that scale)
_USUAL_SCALES = ((1.0, 0.25), (255.0, 0.25), (65535.0, 0.75))
_CLIPPED_PERCENT = 0.05  # at each end, so that a few hot pixels do not darken the rest
_SAMPLED_SIDE = 1024
_VALUES_AT_ONCE = 2**22


def to_pixels(array: NDArray[Any], *, alpha: bool = False, bands: bool = False) -> Pixels:
    """Convert (h, w) or (h, w, channels).

    With `alpha` the last channel is opacity, laid over white. With `bands` the channels are separate
    measurements, each given its own contrast. More than three channels are averaged to grey.
    """
    if array.ndim == 2:
        array = array[..., None]
    colour = array[..., :-1] if alpha else array
    if bands or colour.shape[2] not in (1, 3):
        colour = _combine([_to_bytes(colour[..., index]) for index in range(colour.shape[2])])
    else:
        colour = _to_bytes(colour)
    pixels = np.ascontiguousarray(colour)
    if pixels.shape[2] == 1:
        pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
    return _over_white(pixels, array[..., -1]) if alpha else pixels


def _combine(bands: list[Pixels]) -> Pixels:
    if len(bands) == 2:
        return np.dstack([bands[0], bands[1], bands[0]])  # magenta and green, as microscopists show two
    if len(bands) <= 3:
        return np.dstack(bands)
    total = np.zeros(bands[0].shape, np.float32)
    for band in bands:
        total += band
    return _scaled(total, *_span(total))[..., None]


def _to_bytes(array: NDArray[Any]) -> Pixels:
    if array.dtype == np.uint8:
        return array
    low, high = _span(array)
    for white, share in _USUAL_SCALES:
        if low >= 0 and high <= white and (high - low >= share * white or high == low):
            return _scaled(array, 0.0, white)
    return _scaled(array, low, high)


def _span(array: NDArray[Any]) -> tuple[float, float]:
    rows, columns = (-(-side // _SAMPLED_SIDE) for side in array.shape[:2])
    sample = array[::rows, ::columns].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    if sample.size == 0:
        return 0.0, 0.0
    low, high = np.percentile(sample, [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT], method="nearest")
    return (float(low), float(high)) if high > low else (float(sample.min()), float(sample.max()))


def _scaled(array: NDArray[Any], black: float, white: float) -> Pixels:
    result = np.empty(array.shape, np.uint8)
    gain = 255 / (white - black) if white > black else 1.0
    step = max(1, _VALUES_AT_ONCE // array[0].size)
    for top in range(0, len(array), step):
        block = (np.clip(array[top : top + step].astype(np.float64), black, white) - black) * gain
        result[top : top + step] = np.rint(np.nan_to_num(block, copy=False))
    return result


def _over_white(pixels: Pixels, alpha: NDArray[Any]) -> Pixels:
    opaque = float(np.nan_to_num(alpha.max()))
    if opaque <= 0 or alpha.min() == opaque:  # some programs write an alpha channel that means nothing
        return pixels
    opacity = cv2.cvtColor(_scaled(alpha, 0.0, opaque), cv2.COLOR_GRAY2RGB)
    return cast(Pixels, cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), opacity, scale=1 / 255)))
