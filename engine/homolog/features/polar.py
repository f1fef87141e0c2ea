"""The built-in descriptors of given points: SIFT's gradient histograms, on a polar grid.

Each ring is stored as a Fourier series in the angle, so turning a descriptor is a phase shift, not a
second look at the image. Radii are in units of the instance's size, which makes them follow its scale.
The layout belongs to the features' id: if the same pixels would give other numbers, its version must rise.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats, Pixels
from homolog.images.pyramid import Pyramid

Polar: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""(groups, points, channels, harmonics)"""

GROUPS = (
    *("near edges", "middle edges", "far edges"),
    *("near contrast", "middle contrast", "far contrast"),
    *("near colour", "far colour", "near points", "far points"),
)
IMAGE_GROUPS = GROUPS[:-2]
CHANNELS, HARMONICS = 8, 5

_SIZE_PIXELS = 110.0  # the instance's size in the finest image that is sampled
_RADII = np.geomspace(0.025, 1.3, 32)
_ANGLES, _SECTORS, _RINGS, _BINS = 48, 12, 6, 8
_POINT_RADII = np.geomspace(0.12, 2.0, 8)
_POINT_BLUR = np.array([0.7, 1, 0.8, 0.6, 0.4])  # of each harmonic
_LEVELS = 4
_BATCH = 128


def _overlapping_cells(samples: int, cells: int, *, circular: bool) -> Floats:
    """(cells, samples) triangular windows, each summing to one."""
    width = samples / cells
    centres = np.arange(cells) * width + (0 if circular else (width - 1) / 2)
    distance = np.abs(np.arange(samples) - centres[:, None])
    if circular:
        distance = np.minimum(distance, samples - distance)
    windows = np.maximum(1 - distance / width, 0)
    return np.asarray(windows / windows.sum(axis=1, keepdims=True), dtype=np.float32)


_RING_CELLS = _overlapping_cells(len(_RADII), _RINGS, circular=False)
_SECTOR_CELLS = _overlapping_cells(_ANGLES, _SECTORS, circular=True)


def describe(pixels: Pixels, points: Floats, size: float) -> Polar:
    """Describe (n, 2) points, n > 0, of an instance that measures `size` pixels."""
    others = [np.stack(_other_points(batch / size, points / size)) for batch in _batches(points)]
    seen = _image_groups(*_surroundings(pixels, points, size))
    return np.concatenate([seen, np.concatenate(others, axis=1)]).astype(np.complex64)


def describe_image(pixels: Pixels, points: Floats, size: float) -> Polar:
    """Only `IMAGE_GROUPS`, read from the whole image, so that no point depends on the others."""
    pyramid, places, radius = _surroundings(pixels, np.vstack([(0, 0), pixels.shape[1::-1], points]), size)
    return _image_groups(pyramid, places[2:], radius).astype(np.complex64)


def _image_groups(pyramid: Pyramid, places: Floats, radius: float) -> Polar:
    patches = (_sample(pyramid, batch, radius) for batch in _batches(places))
    return np.concatenate(
        [np.stack([*_gradients(each[..., 0]), *_colours(each)]) for each in patches], axis=1
    )


def _batches(points: Floats) -> list[Floats]:
    return [points[start : start + _BATCH] for start in range(0, len(points), _BATCH)]


def turned(descriptors: Polar, angle: float) -> Polar:
    """The descriptors as they would be with this angle taken out of the image."""
    return descriptors * np.exp(1j * angle * np.arange(HARMONICS)).astype(np.complex64)


def distances(these: Polar, those: Polar, angles: Floats, weights: Floats) -> Floats:
    """(mixes, angles, n, m) squared distances, with each angle taken out of `these`.

    Each row of `weights` is a mix of the groups.
    """
    mixes, groups, n = weights.astype(np.float32), *these.shape[:2]
    phases = np.exp(1j * np.multiply.outer(angles, np.arange(HARMONICS))).astype(np.complex64)
    own, other = (
        mixes @ np.einsum("gnk,gnk->gn", flat, flat)
        for flat in (_real(each.reshape(*each.shape[:2], -1)) for each in (these, those))
    )
    lengths = (own[:, :, None] + other[:, None, :]).reshape(len(mixes), 1, -1)
    if len(angles) < HARMONICS:
        left = (these[:, None] * phases[:, None, None]).reshape(groups, len(angles) * n, -1)
        found = -2 * mixes @ _real_products(left, those.reshape(*those.shape[:2], -1)).reshape(groups, -1)
        found = found.reshape(len(mixes), len(angles), -1) + lengths
    else:  # a distance is a Fourier series in the angle too, so many angles cost little more than a few
        left, right = (np.moveaxis(each, 3, 1) for each in (these, those))
        products = _real_products(np.concatenate([left, 1j * left], axis=2), right)
        series = (-2 * mixes @ products.reshape(groups, -1)).reshape(len(mixes), 2 * HARMONICS, -1)
        series[:, :1] += lengths
        found = phases.view(np.float32) @ series
    return np.asarray(found).reshape(len(mixes), len(angles), n, -1)


def _real(values: Polar) -> Floats:
    return np.ascontiguousarray(values).view(np.float32)


def _real_products(these: Polar, those: Polar) -> Floats:
    return np.asarray(_real(these) @ _real(those).swapaxes(-1, -2))


def _surroundings(pixels: Pixels, points: Floats, size: float) -> tuple[Pyramid, Floats, float]:
    """The points' surroundings in YCrCb, with the points and the size in their pixels."""
    last = np.array(pixels.shape[1::-1]) - 1
    reach = _RADII[-1] * size
    low = np.clip(np.floor(points.min(axis=0) - reach), 0, last).astype(int)
    high = np.clip(np.ceil(points.max(axis=0) + reach), 0, last).astype(int) + 1
    crop: Any = pixels[low[1] : high[1], low[0] : high[0]]
    zoom = min(_SIZE_PIXELS / size, 1.0)
    shape = np.maximum(np.round((high - low) * zoom), 1).astype(int)
    if zoom < 1:
        crop = cv2.resize(
            crop, tuple(shape), interpolation=cv2.INTER_AREA if zoom < 0.6 else cv2.INTER_LINEAR
        )
    finest = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_RGB2YCrCb).astype(np.float32), (5, 5), 0.7)
    return Pyramid(finest, gaussian=True), (points - low + 0.5) * shape / (high - low) - 0.5, size * zoom


def _sample(pyramid: Pyramid, places: Floats, size: float) -> Floats:
    """(points, radii, angles, 3) colours, each radius read from the level that matches its spacing."""
    directions = np.exp(2j * np.pi * np.arange(_ANGLES) / _ANGLES)
    spacing = _RADII * size * 2 * np.pi / _ANGLES
    chosen = np.clip(np.floor(np.log2(spacing)), 0, _LEVELS).astype(int)
    rings = []
    for level in np.unique(chosen):
        offsets = np.multiply.outer(_RADII[chosen == level] * size, directions).ravel()
        planes = places.T[..., None] + np.array([offsets.real, offsets.imag])[:, None]
        found = pyramid.sample(np.moveaxis(planes, 0, 2), int(level))
        rings.append(found.reshape(len(places), -1, _ANGLES, 3))
    return np.concatenate(rings, axis=1)


def _series(cells: Floats) -> Polar:
    """Fourier coefficients along the last axis, scaled so that they keep its mean square."""
    series = np.fft.rfft(cells, axis=-1)[..., :HARMONICS] / cells.shape[-1]
    series[..., 1:] *= np.sqrt(2)
    return series


def _unit(series: Polar, floor: float) -> Polar:
    """Unit length, except where there is next to no signal to enlarge."""
    return series / np.sqrt((np.abs(series) ** 2).sum(axis=(-2, -1), keepdims=True) + floor**2)


def _gradients(grey: Floats) -> list[Polar]:
    """Histograms of gradient direction against the radius, without and with the sign of the contrast."""
    outward = np.gradient(grey, axis=1)
    around = (np.roll(grey, -1, axis=2) - np.roll(grey, 1, axis=2)) / 2
    # OpenCV's angle is within 0.01°, and several times faster than NumPy's.
    strength, angle = (each[0] for each in cv2.cartToPolar(outward.reshape(1, -1), around.reshape(1, -1)))
    position = angle * np.float32(_BINS / (2 * np.pi))
    floor = np.floor(position)
    upper_share = strength * (position - floor)
    votes = np.zeros(_BINS * grey.size, np.float32)
    lower = (floor.astype(np.intp) & (_BINS - 1)) * grey.size + np.arange(grey.size)
    votes[lower] = strength - upper_share
    votes[lower - (_BINS - 1) * grey.size] = upper_share  # the next bin, counted from the end
    sectors = (votes.reshape(-1, _ANGLES) @ _SECTOR_CELLS.T).reshape(_BINS, len(grey), -1, _SECTORS)
    cells = (_RING_CELLS @ sectors).transpose(1, 2, 0, 3)
    one_way, other_way = cells[:, :, : _BINS // 2], cells[:, :, _BINS // 2 :]
    edges = np.sqrt(one_way + other_way)
    edges = edges - edges.mean(axis=(2, 3), keepdims=True)
    contrast = np.sqrt(one_way) - np.sqrt(other_way)
    return [
        _unit(group, floor=0.2)
        for kind in (edges, contrast)
        for group in _series(kind).reshape(len(grey), 3, CHANNELS, HARMONICS).swapaxes(0, 1)
    ]


def _colours(patches: Floats) -> list[Polar]:
    """Brightness on four rings and hue on two, near the point and farther out."""
    rings = _RING_CELLS @ np.moveaxis(patches, -1, 0)
    light, red, blue = _series((rings - 128) / np.array([160, 50, 50], np.float32)[:, None, None, None])
    return [
        np.concatenate(
            [light[:, first : first + 4] / 2, red[:, first : first + 3 : 2], blue[:, first : first + 3 : 2]],
            axis=1,
        )
        for first in (0, 2)
    ]


def _other_points(centres: Floats, points: Floats) -> list[Polar]:
    """Where the other points lie, as seen from each centre: a shape context."""
    offsets = ((points @ [1, 1j])[None, :] - (centres @ [1, 1j])[:, None]).astype(np.complex64)
    distance = np.maximum(np.abs(offsets), 1e-9)
    waves = np.ones((*offsets.shape, HARMONICS), np.complex64)
    for harmonic in range(1, HARMONICS):
        waves[..., harmonic] = waves[..., harmonic - 1] * offsets.conj() / distance
    logs, groups = np.log(distance)[:, None, :], []
    for radii in (_POINT_RADII * 0.4, _POINT_RADII * 1.2):
        rings = np.exp(np.maximum(-0.5 * ((logs - np.log(radii, dtype=np.float32)[:, None]) / 0.4) ** 2, -30))
        groups.append(_unit((rings @ waves.view(np.float32)).view(np.complex64) * _POINT_BLUR, floor=0.5))
    return groups
