"""Turn an array of any usual type and shape into the 8-bit RGB that everything sees."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.limits import MAX_PIXELS

# (white, the share of it that the data must span to be taken as being on that scale)
_USUAL_SCALES = ((1.0, 0.25), (255.0, 0.25), (65535.0, 0.75))
_CLIPPED_PERCENT = 0.05  # at each end, so that a few hot pixels do not darken the rest
_SAMPLED_SIDE = 1024
_VALUES_AT_ONCE = 2**22


def check_size(what: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{what} is {width} × {height} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Crop it or save a smaller copy."
        )


def to_pixels(
    array: NDArray[Any], *, alpha: bool = False, bands: bool = False, like: NDArray[Any] | None = None
) -> Pixels:
    """Convert (h, w) or (h, w, channels).

    With `alpha` the last channel is opacity, laid over white. With `bands` the channels are separate
    measurements, each given its own contrast. More than three channels are averaged to grey. A tile takes its
    contrast from `like`, an overview of the whole image.
    """
    array = np.atleast_3d(array)
    like = array if like is None else np.atleast_3d(like)
    channels = array.shape[2] - alpha
    if bands or channels not in (1, 3):
        colour = _combine([_to_bytes(array[..., n], like[..., n]) for n in range(channels)], array, like)
    else:
        colour = _to_bytes(array[..., :channels], like[..., :channels])
    pixels = np.ascontiguousarray(colour)
    if pixels.shape[2] == 1:
        pixels = cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB))
    return _over_white(pixels, array[..., -1], like[..., -1]) if alpha else pixels


def stretched(band: NDArray[Any], like: NDArray[Any]) -> Pixels:
    """One (h, w) channel in grey, with the range of `like` made full contrast, whatever its type."""
    return cast(Pixels, cv2.cvtColor(_scaled(band, *_span(like)), cv2.COLOR_GRAY2RGB))


def _combine(bands: list[Pixels], array: NDArray[Any], like: NDArray[Any]) -> Pixels:
    if len(bands) == 2:
        return np.dstack([bands[0], bands[1], bands[0]])  # magenta and green, as microscopists show two
    if len(bands) <= 3:
        return np.dstack(bands)
    total = whole = _total(bands)
    if like is not array:
        whole = _total([_to_bytes(like[..., n], like[..., n]) for n in range(len(bands))])
    return _scaled(total, *_span(whole))[..., None]


def _total(bands: list[Pixels]) -> NDArray[np.float32]:
    total = np.zeros(bands[0].shape, np.float32)
    for band in bands:
        total += band
    return total


def _to_bytes(array: NDArray[Any], like: NDArray[Any]) -> Pixels:
    if array.dtype == np.uint8:
        return array
    low, high = _span(like)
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


def _over_white(pixels: Pixels, alpha: NDArray[Any], like: NDArray[Any]) -> Pixels:
    opaque = float(np.nan_to_num(like.max()))
    if opaque <= 0 or like.min() == opaque:  # some programs write an alpha channel that means nothing
        return pixels
    opacity = cv2.cvtColor(_scaled(alpha, 0.0, opaque), cv2.COLOR_GRAY2RGB)
    return cast(Pixels, cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), opacity, scale=1 / 255)))
