"""An instance's points with everything that matching needs to know about their image."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import cv2
import numpy as np

from homolog.arrays import Complex, Floats, Ints, Pixels
from homolog.features import BUILT_IN, Features, polar
from homolog.images.cache import MemoryCache
from homolog.images.loading import ImageLike, load_image
from homolog.images.pyramid import Pyramid
from homolog.images.source import image_stamp
from homolog.tasks.matching.recipe import MATCHING_RECIPE, CropRecipe

_REMEMBERED_BYTES = 50 * 2**20


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Complex  # x + iy, centred and of unit size
    frame: Complex  # from the image's centre, as fractions of its width and height
    polar: polar.Polar
    tokens: Floats | None  # (views, points, width) unit vectors; view v has v / views of a turn taken out
    mirrored: "Cloud | None" = None  # the same points in the image flipped left to right

    def __len__(self) -> int:
        return len(self.points)

    @property
    def nbytes(self) -> int:
        return len(self.sides()) * (self.polar.nbytes + (0 if self.tokens is None else self.tokens.nbytes))

    def sides(self) -> list["Cloud"]:
        return [self] if self.mirrored is None else [self, self.mirrored]

    def turned_tokens(self, angles: Floats, view: int = 0) -> Floats:
        """(angles, points, width) unit vectors with each angle taken out, between the two nearest views."""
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
    views: int = 0  # by the backbone: none, the upright one, or several turned ones
    features: Features = BUILT_IN
    crops: CropRecipe = MATCHING_RECIPE.crops

    def steps(self, image: ImageLike, points: Floats) -> Generator[None, None, Cloud]:
        """Describe points, n > 0. Recent files are remembered, so retraining looks only at what changed."""
        key = (self, stamp, points.tobytes()) if (stamp := image_stamp(image)) else None
        cloud = _remembered.get(key) or (yield from self._both_sides(load_image(image), points))
        return _remembered.put(key, cloud)

    def _both_sides(self, pixels: Pixels, points: Floats) -> Generator[None, None, Cloud]:
        other = None
        if self.mirror:
            other = yield from self._describe(*flip(pixels, points), None)
        return (yield from self._describe(pixels, points, other))

    def _describe(
        self, pixels: Pixels, points: Floats, mirrored: Cloud | None
    ) -> Generator[None, None, Cloud]:
        centred = (points - points.mean(axis=0)) @ [1, 1j]
        size = float(np.sqrt(np.mean(np.abs(centred) ** 2)))
        if size < 1:  # a single point, or coincident ones, say nothing about the object's size
            size = max(pixels.shape[:2]) / 4
        frame = ((points + 0.5) / pixels.shape[1::-1] - 0.5) @ [1, 1j]
        views, pyramid = [], Pyramid(pixels, gaussian=True)
        for view in range(self.views):
            yield
            views.append(self._view(pyramid, points, size, view))
        tokens = np.stack(views) if views else None
        return Cloud(centred / size, frame, polar.describe(pixels, points, size), tokens, mirrored)

    def _view(self, pyramid: Pyramid, points: Floats, size: float, view: int) -> Floats:
        """The network's tokens at the points, from a crop with this view's turn taken out."""
        angle, patch = 2 * np.pi * view / self.views, self.features.patch
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        upright = points @ turn.T
        crops = self.crops
        low, high = upright.min(axis=0) - crops.margin * size, upright.max(axis=0) + crops.margin * size
        count = crops.upright_tokens if self.views == 1 else crops.turned_tokens
        zoom = patch * np.sqrt(count / np.prod(high - low))
        grid = np.maximum(np.round((high - low) * zoom / patch), 2).astype(int)
        shift = (grid * patch - 1) / 2 - zoom * (low + high) / 2
        back = np.asarray(cv2.invertAffineTransform(np.column_stack([zoom * turn, shift])), dtype=float)
        level = max(0, math.ceil(math.log2(0.6 / zoom)))
        tokens = self.features.tokens(pyramid.warp(back, tuple(grid * patch), level, outside=crops.blank))
        return _unit(_between(tokens, (upright * zoom + shift + 0.5) / patch - 0.5))


_remembered: MemoryCache[Cloud] = MemoryCache(_REMEMBERED_BYTES)


def flip(pixels: Pixels, points: Floats) -> tuple[Pixels, Floats]:
    """An image and its points, flipped left to right."""
    return np.ascontiguousarray(pixels[:, ::-1]), points * [-1, 1] + [pixels.shape[1] - 1, 0]


def canonical_order(points: Floats) -> Ints:
    """Points are always taken in this order, so that the order they came in cannot matter."""
    return np.lexsort((points[:, 1], points[:, 0]))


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
