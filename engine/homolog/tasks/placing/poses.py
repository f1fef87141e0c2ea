"""The latent pose: where an object is, how it is turned and how large it is.

In the object's own frame, the mean shape is centred and at most one unit long.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Grid, Positions
from homolog.geometry.fits import Similarity, fit_similarity

ANGLE_STEP = math.radians(20)
SIZE_STEP = 0.2  # natural logarithm
WHOLE_CIRCLE = np.arange(18) * ANGLE_STEP
LEAST_SPREAD = 0.002  # the variance of points, in units, below which they say little about the turn


class Pose(NamedTuple):
    """image position = centre + turn × position in the object's frame"""

    centre: complex
    turn: complex

    def to_image(self, shape: Positions) -> Positions:
        return self.centre + self.turn * shape

    def to_object(self, positions: Positions) -> Positions:
        return (positions - self.centre) / self.turn

    def grid(self, box: Floats, cells_per_unit: float) -> Grid:
        """The grid that covers a box (x0, y0, x1, y1) of the object's frame."""
        x0, y0, x1, y1 = box.tolist()
        centre = self.centre + self.turn * complex(x0 + x1, y0 + y1) / 2
        rows, columns = round((y1 - y0) * cells_per_unit), round((x1 - x0) * cells_per_unit)
        return Grid.around(centre, self.turn / cells_per_unit, rows, columns)

    def distance(self, other: "Pose") -> float:
        """About how far apart the two put the same keypoint, in units."""
        return (abs(self.centre - other.centre) + 0.4 * abs(self.turn - other.turn)) / abs(self.turn)

    def rounded(self) -> "Pose":
        """The nearest of a lattice of poses, so that a small change of labels leaves cached views valid."""
        log = cmath.log(self.turn)
        turn = cmath.exp(complex(round(log.real * 16), round(log.imag * 16)) / 16)
        cell = abs(turn) / 16
        return Pose(cell * complex(round(self.centre.real / cell), round(self.centre.imag / cell)), turn)


def fit_poses(mean: Positions, shapes: Positions, usual: complex, weights: Floats) -> Similarity:
    """Weighted least squares, held to the `usual` turn as far as the points are too few or close to tell."""
    fit = fit_similarity(mean, shapes, weights, usual=usual, least_spread=LEAST_SPREAD)
    collapsed = abs(fit.turn) < 0.02 * abs(usual)
    if collapsed.any():
        return fit_similarity(mean, shapes, weights, usual=usual, least_spread=1e12).where(collapsed, fit)
    return fit


def fit_pose(mean: Positions, positions: Positions, usual: complex, weights: Floats) -> Pose:
    fit = fit_poses(mean, positions, usual, weights)
    return Pose(complex(fit.shift), complex(fit.turn))


@dataclass(frozen=True, eq=False)
class PoseRange:
    """The poses seen in training: which to search, and how surprising a pose is."""

    seen: Floats  # rows of angle, log size, log size over the image's, centre over width and height, mirrored

    @classmethod
    def of(cls, poses: list[Pose], sizes: list[tuple[int, int]], mirrored: list[bool]) -> "PoseRange":
        rows = []
        for (centre, turn), (width, height), flag in zip(poses, sizes, mirrored, strict=True):
            size = math.log(abs(turn))
            place = centre.real / width, centre.imag / height
            rows.append((cmath.phase(turn), size, size - _log_side(width, height), *place, flag))
        return cls(np.array(rows))

    @property
    def is_still(self) -> bool:
        """Whether there was only one pose, as with a fixed camera."""
        return bool(np.ptp(self.seen, axis=0).max() == 0)

    @property
    def has_mirrored(self) -> bool:
        return bool(self.seen[:, 5].any())

    def usual(self, width: int, height: int) -> Pose:
        _, _, size, x, y, _ = np.median(self.seen, axis=0)
        angle = np.angle(np.exp(1j * self.seen[:, 0]).sum())
        return Pose(
            complex(x * width, y * height), cmath.exp(complex(size + _log_side(width, height), angle))
        )

    def angles(self) -> Floats:
        """The arc that was seen and a little more; the whole circle once a quarter of it was seen."""
        seen = np.sort(self.seen[:, 0])
        gaps = np.diff(seen, append=seen[0] + 2 * np.pi)
        arc, start = 2 * np.pi - gaps.max(), seen[(gaps.argmax() + 1) % len(seen)]
        return WHOLE_CIRCLE if arc > np.pi / 2 else self._covering(start, start + arc, ANGLE_STEP)

    def sizes(self, width: int, height: int) -> Floats:
        """Sizes as they were relative to the image (it may be resized), and in pixels (or cropped)."""
        absolute, relative = self.seen[:, 1], self.seen[:, 2] + _log_side(width, height)
        logs = self._covering(relative.min(), relative.max(), SIZE_STEP)
        more = self._covering(absolute.min(), absolute.max(), SIZE_STEP)
        new = np.abs(more[:, None] - logs).min(axis=1) > 0.75 * SIZE_STEP
        return np.exp(np.concatenate([logs, more[new & (more < math.log(1.3 * max(width, height)))]]))

    def surprise(self, centres: Positions, turn: complex, width: int, height: int) -> Floats:
        """A heavy-tailed price for unusual poses: it settles ties, and good evidence overrules it."""
        middle = self.seen.mean(axis=0)
        spread = self.seen.std(axis=0) + 0.1 / math.sqrt(len(self.seen)) + 0.03
        moved = ((centres.real / width - middle[3]) / spread[3]) ** 2
        moved += ((centres.imag / height - middle[4]) / spread[4]) ** 2
        turned = np.abs(np.angle(turn * np.exp(-1j * self.seen[:, 0]))).min() / ANGLE_STEP
        sizes = math.log(abs(turn)) - np.array([0, _log_side(width, height)])
        resized = (np.abs(sizes - middle[1:3]) / spread[1:3]).min()
        return 2 * (np.log1p(moved / 4) + math.log1p(turned**2 / 4) + math.log1p(resized**2 / 4))

    def _covering(self, low: float, high: float, step: float) -> Floats:
        """Values a step apart, one of them in the middle; the fewer were seen, the further they reach."""
        reach = math.ceil((high - low) / (2 * step) + 1 / math.sqrt(len(self.seen)) - 0.5)
        return (low + high) / 2 + step * np.arange(-reach, reach + 1)


def _log_side(width: int, height: int) -> float:
    return math.log(width * height) / 2
