"""An instance's points with everything that matching needs to know about their image."""

import os
import threading
from collections import OrderedDict
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from homolog.arrays import Complex, Floats, Ints, Pixels
from homolog.features import polar
from homolog.features.dinov2 import PATCH, load_dinov2
from homolog.images.loading import ImageLike, load_image

TURNED_VIEWS = 8
_REMEMBERED_POINTS = 6_000


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Complex  # x + iy, centred and of unit size
    frame: Complex  # from the image's centre, as fractions of its width and height
    polar: polar.Polar
    tokens: Floats | None  # (views, points, 384) unit vectors; view v has v / views of a turn taken out
    mirrored: "Cloud | None" = None  # the same points in the image flipped left to right

    def __len__(self) -> int:
        return len(self.points)

    def sides(self) -> list["Cloud"]:
        return [self] if self.mirrored is None else [self, self.mirrored]

    def turned_tokens(self, angles: Floats, view: int = 0) -> Floats:
        """(angles, points, 384) unit vectors with each angle taken out, between the two nearest views."""
        assert self.tokens is not None
        views = len(self.tokens)
        position = angles * views / (2 * np.pi) + view
        lower = np.floor(position).astype(int)
        share = (position - lower).astype(np.float32)[:, None, None]
        return _unit(self.tokens[lower % views] * (1 - share) + self.tokens[(lower + 1) % views] * share)


@dataclass(frozen=True)
class Describer:
    """How a model looks at images."""

    mirror: bool = False
    views: int = 0  # of DINOv2: none, the upright one, or TURNED_VIEWS
    features_folder: str | None = None

    def steps(self, image: ImageLike, points: Floats) -> Generator[None, None, Cloud]:
        """Describe points, n > 0. Recent files are remembered, so retraining looks only at what changed."""
        if not isinstance(image, str | os.PathLike) or not os.path.isfile(image):
            return (yield from self._both_sides(load_image(image), points))
        status = os.stat(image)
        key = (self, os.path.abspath(image), status.st_mtime_ns, status.st_size, points.tobytes())
        with _remembered_lock:
            cloud = _remembered.pop(key, None)
        cloud = cloud or (yield from self._both_sides(load_image(image), points))
        with _remembered_lock:
            _remembered[key] = cloud
            while sum(map(len, _remembered.values())) > _REMEMBERED_POINTS:
                _remembered.popitem(last=False)
        return cloud

    def _both_sides(self, pixels: Pixels, points: Floats) -> Generator[None, None, Cloud]:
        other = None
        if self.mirror:
            flipped = np.column_stack([pixels.shape[1] - 1 - points[:, 0], points[:, 1]])
            other = yield from self._describe(np.ascontiguousarray(pixels[:, ::-1]), flipped, None)
        return (yield from self._describe(pixels, points, other))

    def _describe(
        self, pixels: Pixels, points: Floats, mirrored: Cloud | None
    ) -> Generator[None, None, Cloud]:
        centred = (points - points.mean(axis=0)) @ [1, 1j]
        size = float(np.sqrt(np.mean(np.abs(centred) ** 2)))
        if size < 1:  # a single point, or coincident ones, say nothing about the object's size
            size = max(pixels.shape[:2]) / 4
        frame = ((points + 0.5) / pixels.shape[1::-1] - 0.5) @ [1, 1j]
        views = []
        for view in range(self.views):
            yield
            views.append(self._view(pixels, points, size, view))
        tokens = np.stack(views) if views else None
        return Cloud(centred / size, frame, polar.describe(pixels, points, size), tokens, mirrored)

    def _view(self, pixels: Pixels, points: Floats, size: float, view: int) -> Floats:
        """The network's tokens at the points, from a crop with this view's turn taken out."""
        angle = 2 * np.pi * view / self.views
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        upright = points @ turn.T
        low, high = upright.min(axis=0) - 0.45 * size, upright.max(axis=0) + 0.45 * size
        # Several views share the time that one view has to itself.
        zoom = PATCH * np.sqrt((600 if self.views == 1 else 220) / np.prod(high - low))
        grid = np.maximum(np.round((high - low) * zoom / PATCH), 2).astype(int)
        shift = (grid * PATCH - 1) / 2 - zoom * (low + high) / 2
        crop = _warp(pixels, np.column_stack([zoom * turn, shift]), zoom, grid * PATCH)
        tokens = load_dinov2(self.features_folder).tokens(crop)
        return _unit(_between(tokens, (upright * zoom + shift + 0.5) / PATCH - 0.5))


_remembered: OrderedDict[object, Cloud] = OrderedDict()
_remembered_lock = threading.Lock()


def forget_clouds() -> None:
    with _remembered_lock:
        _remembered.clear()


def canonical_order(points: Floats) -> Ints:
    """Points are always taken in this order, so that the order they came in cannot matter."""
    return np.lexsort((points[:, 1], points[:, 0]))


def _warp(pixels: Pixels, transform: Floats, zoom: float, shape: Any) -> Pixels:
    source: Any = pixels
    transform = transform.copy()
    while zoom < 0.6:  # warpAffine does not average, and would alias
        source, zoom = cv2.pyrDown(source), zoom * 2
        transform[:, :2] *= 2
    return np.asarray(cv2.warpAffine(source, transform, tuple(shape), borderValue=(124, 116, 104)))


def _between(grid: Floats, places: Floats) -> Floats:
    """Bilinear samples of an (h, w, D) grid at (n, 2) places."""
    last = np.array(grid.shape[1::-1]) - 1
    places = np.clip(places, 0, last)
    corner = np.minimum(places.astype(int), last - 1)
    (x, y), (right, down) = corner.T, (places - corner).astype(np.float32).T[..., None]
    top = grid[y, x] * (1 - right) + grid[y, x + 1] * right
    bottom = grid[y + 1, x] * (1 - right) + grid[y + 1, x + 1] * right
    return np.asarray(top * (1 - down) + bottom * down)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
