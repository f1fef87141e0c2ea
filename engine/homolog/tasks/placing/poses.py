"""The latent pose: where an object is, how it is turned and how large it is.

Shapes are rows of complex positions, NaN where a keypoint is missing. In the object's own frame the mean
shape is centred and at most one unit long.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.vision.dense import Grid, Positions

SMALLEST_UNIT = 64.0  # pixels; a smaller object is seen together with its surroundings
ANGLE_STEP = math.radians(20)
SCALE_STEP = 0.2  # natural logarithm
STIFFNESS = 0.002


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
        """About how far the two put the same keypoint apart, in units."""
        return (abs(self.centre - other.centre) + 0.4 * abs(self.turn - other.turn)) / abs(self.turn)

    def rounded(self) -> "Pose":
        """The nearest of a lattice of poses, so that a small change of labels leaves cached views valid."""
        log = cmath.log(self.turn)
        turn = cmath.exp(complex(round(log.real * 16), round(log.imag * 16)) / 16)
        cell = abs(turn) / 16
        return Pose(cell * complex(round(self.centre.real / cell), round(self.centre.imag / cell)), turn)


def fit_pose(mean: Positions, positions: Positions, usual: complex, weights: Floats | None = None) -> Pose:
    """Least squares, held to the `usual` turn as far as the points are too few or too close to tell."""
    known = np.isfinite(positions) & np.isfinite(mean)
    weights = np.ones(known.sum()) if weights is None else weights[known] + 1e-6
    weights = weights / weights.sum()
    source, target = mean[known], positions[known]
    source_centre, target_centre = weights @ source, weights @ target
    source, target = source - source_centre, target - target_centre
    spread = weights @ np.abs(source) ** 2
    slack = max(0.0, STIFFNESS - spread)
    turn = (weights @ (source.conj() * target) + slack * usual) / (spread + slack)
    if abs(turn) < 1e-3 * abs(usual):
        turn = usual
    return Pose(complex(target_centre - turn * source_centre), complex(turn))


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """Column means without the NaNs; NaN for a column of nothing else."""
    counts = np.isfinite(values).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / np.maximum(counts, 1), np.nan)


def extent(shape: Positions) -> float:
    known = shape[np.isfinite(shape)]
    return float(max(np.ptp(known.real), np.ptp(known.imag)))


def align(shapes: Positions, image_side: float) -> tuple[Positions, list[Pose]]:
    """Generalised Procrustes analysis: the mean shape, and each shape's pose."""
    size = float(np.median([extent(shape) for shape in shapes]))
    unit = max(size, SMALLEST_UNIT, image_side / 4 if shapes.shape[1] == 1 else 0)
    mean = shapes[np.isfinite(shapes).sum(axis=1).argmax()] / unit
    for _ in range(8):
        overlapping = shapes[np.isfinite(shapes * mean).any(axis=1)]
        poses = [fit_pose(mean, shape, unit) for shape in overlapping]
        mean = mean_of_known(np.array([p.to_object(s) for p, s in zip(poses, overlapping, strict=True)]))
        heading = np.mean([pose.turn / abs(pose.turn) for pose in poses])
        if abs(heading) > 0.7:  # where there is a usual way up, the frame has it too
            mean = mean * heading / abs(heading)
        mean = (mean - np.nanmean(mean)) * size / unit / max(extent(mean), 1e-9)
    mean = np.nan_to_num(mean)
    return mean, [fit_pose(mean, shape, unit) for shape in shapes]


@dataclass(frozen=True)
class PoseRange:
    """The poses seen in training: which to search, and how surprising a pose is."""

    seen: Floats  # a row for each: angle, log size, log of the image's size, centre as shares of width and height

    @classmethod
    def of(cls, poses: list[Pose], sizes: list[tuple[int, int]]) -> "PoseRange":
        rows = [
            (cmath.phase(turn), math.log(abs(turn)), math.log(w * h) / 2, centre.real / w, centre.imag / h)
            for (centre, turn), (w, h) in zip(poses, sizes, strict=True)
        ]
        return cls(np.array(rows))

    def angles(self) -> Floats:
        """The arc that was seen and a little more; the whole circle once a quarter of it was seen."""
        seen = np.sort(self.seen[:, 0])
        gaps = np.diff(seen, append=seen[0] + 2 * np.pi)
        arc, start = 2 * np.pi - gaps.max(), seen[(gaps.argmax() + 1) % len(seen)]
        if arc > np.pi / 2:
            return np.arange(0, 2 * np.pi - 1e-6, ANGLE_STEP)
        return _covering(start, start + arc, ANGLE_STEP, 1 / len(seen) ** 0.5)

    def sizes(self, width: int, height: int) -> Floats:
        """Sizes as they were relative to the image (it may be resized), and in pixels (or cropped)."""
        image = math.log(width * height) / 2
        margin = 1 / len(self.seen) ** 0.5
        relative, absolute = self.seen[:, 1] - self.seen[:, 2] + image, self.seen[:, 1]
        logs = _covering(relative.min(), relative.max(), SCALE_STEP, margin)
        more = _covering(absolute.min(), absolute.max(), SCALE_STEP, margin)
        new = np.abs(more[:, None] - logs).min(axis=1) > 0.75 * SCALE_STEP
        plausible = (more < math.log(1.3 * max(width, height))) & (more > logs[0] - math.log(4))
        return np.exp(np.concatenate([logs, more[new & plausible]]))

    def surprise(self, centres: Positions, turn: complex, width: int, height: int) -> Floats:
        """A heavy-tailed price for unusual poses: it settles ties, and good evidence overrules it."""
        floor = 0.1 / len(self.seen) ** 0.5
        middle, spread = self.seen[:, 3:].mean(axis=0), self.seen[:, 3:].std(axis=0) + floor + 0.02
        away = ((centres.real / width - middle[0]) / spread[0]) ** 2
        away += ((centres.imag / height - middle[1]) / spread[1]) ** 2
        turned = np.abs(np.angle(turn * np.exp(-1j * self.seen[:, 0]))).min() / (2 * ANGLE_STEP)
        size = math.log(abs(turn))
        relative = self.seen[:, 1] - self.seen[:, 2] + math.log(width * height) / 2
        resized = min(
            abs(size - logs.mean()) / (logs.std() + floor + 0.05) for logs in (relative, self.seen[:, 1])
        )
        return 2 * (np.log1p(away / 4) + math.log1p(turned**2) + math.log1p(resized**2 / 4))


def _covering(low: float, high: float, step: float, margin: float) -> Floats:
    """Values a step apart that reach `margin` steps beyond both ends, each standing for half a step around."""
    count = max(1, math.ceil((high - low) / step + 2 * margin))
    return (low + high) / 2 + step * (np.arange(count) - (count - 1) / 2)
