"""Bringing the labelled shapes into one frame, by generalised Procrustes analysis.

Shapes are rows of complex positions, NaN where a keypoint is missing.
"""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features.dense import Positions
from homolog.tasks.placing.poses import Pose, fit_pose
from homolog.tasks.placing.shape import mean_of_known, spreads

SMALLEST_UNIT = 64.0  # pixels; a smaller object is seen together with its surroundings
SMALLEST_SHARE = 1 / 8  # of the image's side, for the same reason
STILL = 0.6  # if aligning leaves this share of the variation, the camera's own frame serves better
ROUNDS = 6


class Alignment(NamedTuple):
    mean: Positions
    poses: list[Pose]
    shapes: Positions  # each in the object's frame


def extent(shape: Positions) -> float:
    """The longer side of the box around the points."""
    known = shape[np.isfinite(shape)]
    return float(max(np.ptp(known.real), np.ptp(known.imag)))


def mirror(positions: Positions, width: float | Floats) -> Positions:
    """Where positions are once an image of that width is flipped from left to right."""
    return width - 1 - positions.conj()


def find_mirrored(shapes: Positions) -> Bools:
    """Which shapes are clearly mirror images of most, as left wings are among right ones."""
    reference = shapes[np.isfinite(shapes).sum(axis=1).argmax()]
    flags = np.zeros(len(shapes), bool)
    for index, shape in enumerate(shapes):
        known = np.isfinite(shape * reference)
        if known.sum() >= 4:
            a, b = (each[known] - each[known].mean() for each in (reference, shape))
            total = np.vdot(a, a).real * np.vdot(b, b).real
            direct, flipped = (total - abs(np.vdot(a, each)) ** 2 for each in (b, b.conj()))
            flags[index] = flipped < 0.25 * direct - 0.001 * total
    return ~flags if flags.mean() > 0.5 else flags


def align(shapes: Positions, sizes: list[tuple[int, int]]) -> Alignment:
    size = float(np.median([extent(shape) for shape in shapes]))
    unit = max(size, SMALLEST_UNIT, SMALLEST_SHARE * float(np.median(sizes)))
    free = _procrustes(shapes, size, unit)
    if len(set(sizes)) > 1:
        return free
    pose = Pose(complex(np.nanmean(shapes)), complex(unit))
    still = Alignment(mean_of_known(pose.to_object(shapes)), [pose] * len(shapes), pose.to_object(shapes))
    left, before = (np.mean(spreads(each.shapes - each.mean)) for each in (free, still))
    return still if left > STILL * before else free


def _procrustes(shapes: Positions, size: float, unit: float) -> Alignment:
    """Keypoints that move a lot, such as paws, have little say in the pose."""
    mean = shapes[np.isfinite(shapes).sum(axis=1).argmax()] / unit
    weights: Floats = np.ones(len(mean))
    for _ in range(ROUNDS):
        _, poses, aligned = _aligned_to(mean, shapes[np.isfinite(shapes * mean).any(axis=1)], unit, weights)
        mean = mean_of_known(aligned)
        weights = spreads(aligned - mean) ** -2
        heading = np.mean([pose.turn / abs(pose.turn) for pose in poses])
        if abs(heading) > 0.7:  # where there is a usual way up, the frame has it too
            mean = mean * heading / abs(heading)
        mean = (mean - np.nanmean(mean)) * size / unit / max(extent(mean), 1e-9)
    return _aligned_to(np.nan_to_num(mean), shapes, unit, weights)


def _aligned_to(mean: Positions, shapes: Positions, unit: float, weights: Floats) -> Alignment:
    poses = [fit_pose(mean, shape, unit, weights) for shape in shapes]
    return Alignment(
        mean, poses, np.array([p.to_object(shape) for p, shape in zip(poses, shapes, strict=True)])
    )
