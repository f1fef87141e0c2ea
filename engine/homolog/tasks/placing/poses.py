"""The latent pose: where an object is, how it is turned and how large it is.

In the object's own frame, the mean shape is centred and at most one unit long.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Grid, Positions
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.tasks.placing.recipe import RECIPE, SearchRecipe

LEAST_SPREAD = 0.002  # the variance of points, in units, below which they say little about the turn


class Pose(NamedTuple):
    """image position = centre + turn × position in the object's frame, which is flipped first if mirrored"""

    centre: complex
    turn: complex
    mirrored: bool = False

    def to_image(self, shape: Positions) -> Positions:
        return self.centre + self.turn * self._handed(shape)

    def to_object(self, positions: Positions) -> Positions:
        return self._handed((positions - self.centre) / self.turn)

    def axes(self, cells_per_unit: float, slant: complex = 1j) -> tuple[complex, complex]:
        """The step and the slant of a grid whose rows run along the object's x axis."""
        step = self.turn / cells_per_unit
        return (-step, slant.conjugate()) if self.mirrored else (step, slant)

    def grid(self, box: Floats, cells_per_unit: float, slant: complex = 1j) -> Grid:
        """The grid that covers a box (x0, y0, x1, y1) of the object's frame."""
        x0, y0, x1, y1 = box.tolist()
        centre = complex(self.to_image(np.array(complex(x0 + x1, y0 + y1) / 2)))
        rows, columns = round((y1 - y0) * cells_per_unit), round((x1 - x0) * cells_per_unit)
        step, slant = self.axes(cells_per_unit, slant)
        return Grid.around(centre, step, rows, columns, slant)

    def distance(self, other: "Pose") -> float:
        """About how far apart the two put the same keypoint, in units."""
        apart = abs(self.centre - other.centre) + 0.4 * abs(self.turn - other.turn)
        return apart / abs(self.turn) + (self.mirrored != other.mirrored)

    def flipped(self, width: int) -> "Pose":
        """The same object, once an image of that width is flipped from left to right."""
        return Pose(width - 1 - self.centre.conjugate(), self.turn.conjugate(), not self.mirrored)

    def refitted(self, mean: Positions, positions: Positions, weights: Floats) -> "Pose":
        """The pose of the same hand that takes the mean shape nearest to the positions."""
        fit = fit_poses(self._handed(mean), positions, self.turn, weights)
        return Pose(complex(fit.shift), complex(fit.turn), self.mirrored)

    def rounded(self) -> "Pose":
        """The nearest of a lattice of poses, so that a small change of labels leaves cached views valid."""
        log = cmath.log(self.turn)
        turn = cmath.exp(complex(round(log.real * 16), round(log.imag * 16)) / 16)
        cell = abs(turn) / 16
        centre = cell * complex(round(self.centre.real / cell), round(self.centre.imag / cell))
        return Pose(centre, turn, self.mirrored)

    def _handed(self, shape: Positions) -> Positions:
        return -shape.conj() if self.mirrored else shape


def fit_poses(mean: Positions, shapes: Positions, usual: complex, weights: Floats) -> Similarity:
    """Weighted least squares, held to the `usual` turn as far as the points are too few or close to tell."""
    fit = fit_similarity(mean, shapes, weights, usual=usual, least_spread=LEAST_SPREAD)
    collapsed = abs(fit.turn) < 0.02 * abs(usual)
    if collapsed.any():
        return fit_similarity(mean, shapes, weights, usual=usual, least_spread=1e12).where(collapsed, fit)
    return fit


@dataclass(frozen=True, eq=False)
class PoseRange:
    """The poses seen in training: which to search, and how surprising a pose is."""

    seen: Floats  # rows of angle, log size, log size over the image's, centre over width and height, mirrored
    recipe: SearchRecipe = RECIPE.search
    guessed: int = 0  # how many of them are not of labels
    fullest: int = 0  # the most labelled objects in one image; 0 if that is not known

    @classmethod
    def of(
        cls, poses: Sequence[Pose], sizes: Sequence[tuple[int, int]], recipe: SearchRecipe = RECIPE.search
    ) -> "PoseRange":
        """A mirrored object counts as it would lie in the flipped image."""
        rows = []
        for pose, (width, height) in zip(poses, sizes, strict=True):
            centre, turn, _ = pose.flipped(width) if pose.mirrored else pose
            size, place = math.log(abs(turn)), (centre.real / width, centre.imag / height)
            rows.append((cmath.phase(turn), size, size - _log_side(width, height), *place, pose.mirrored))
        return cls(np.array(rows), recipe)

    @property
    def is_still(self) -> bool:
        """Whether several images had one and the same pose, as with a fixed camera."""
        return len(self.seen) > 1 and bool(np.ptp(self.seen, axis=0).max() < 1e-9)

    @property
    def has_mirrored(self) -> bool:
        return bool(self.seen[:, 5].any())

    def usual(self, width: int, height: int) -> Pose:
        _, _, size, x, y, _ = np.median(self.seen, axis=0)
        angle = np.angle(np.exp(1j * self.seen[:, 0]).sum())
        return Pose(
            complex(x * width, y * height), cmath.exp(complex(size + _log_side(width, height), angle))
        )

    def steadied(self, pose: Pose) -> Pose:
        """A pose that keypoints imply, turned back to the usual angle as far as noise may have turned it."""
        if self.angles() is None or not (jitter := self.recipe.angle_noise):
            return pose
        usual, angles = self.usual(1, 1).turn, np.exp(1j * self.seen[:, 0])
        away = cmath.phase(pose.turn / (usual.conjugate() if pose.mirrored else usual))
        noise = jitter**2 / (jitter**2 + np.angle(angles / usual).var() + 0.1 / len(angles) ** 2)
        chance = math.exp(-((away / 2 / jitter) ** 4))  # a large turn is real
        return pose._replace(turn=pose.turn * cmath.exp(-1j * away * noise * chance))

    def angles(self) -> Floats | None:
        """The arc that was seen and a little more; None for any angle, once a quarter circle was seen."""
        seen = np.sort(self.seen[:, 0])
        gaps = np.diff(seen, append=seen[0] + 2 * np.pi)
        arc, start = 2 * np.pi - gaps.max(), seen[(gaps.argmax() + 1) % len(seen)]
        return None if arc > np.pi / 2 else self._covering(start, start + arc, self.recipe.angle_step)

    def sizes(self, width: int, height: int) -> Floats:
        """Sizes as they were relative to the image (it may be resized), and in pixels (or cropped)."""
        absolute, relative = self.seen[:, 1], self.seen[:, 2] + _log_side(width, height)
        logs = self._covering(relative.min(), relative.max(), self.recipe.size_step)
        more = self._covering(absolute.min(), absolute.max(), self.recipe.size_step)
        new = np.abs(more[:, None] - logs).min(axis=1) > 0.75 * self.recipe.size_step
        return np.exp(np.concatenate([logs, more[new & (more < math.log(1.3 * max(width, height)))]]))

    def surprise(self, centres: Positions, like: Pose, width: int, height: int) -> Floats:
        """A heavy-tailed price for a pose at each of the centres. Good evidence overrules it."""
        turn = like.turn
        if like.mirrored:
            centres, turn = width - 1 - centres.conj(), turn.conjugate()
        middle, spread = self._moments
        moved = ((centres.real / width - middle[3]) / spread[3]) ** 2
        moved += ((centres.imag / height - middle[4]) / spread[4]) ** 2
        turned = np.abs(np.angle(turn * np.exp(-1j * self.seen[:, 0]))).min() / self.recipe.angle_step
        sizes = math.log(abs(turn)) - np.array([0, _log_side(width, height)])
        resized = (np.abs(sizes - middle[1:3]) / spread[1:3]).min()
        prices = np.log1p(moved / 4) + math.log1p(turned**2 / 4) + math.log1p(resized**2 / 4)
        return self.recipe.surprise * prices

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        return self.seen.mean(axis=0), self.seen.std(axis=0) + 0.1 / math.sqrt(len(self.seen)) + 0.03

    def _covering(self, low: float, high: float, step: float) -> Floats:
        """Values a step apart, one of them in the middle; the fewer were seen, the further they reach."""
        reach = math.ceil((high - low) / (2 * step) + 1 / math.sqrt(len(self.seen)) - 0.5)
        return (low + high) / 2 + step * np.arange(-reach, reach + 1)


def _log_side(width: int, height: int) -> float:
    return math.log(width * height) / 2
