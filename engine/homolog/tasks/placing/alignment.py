"""Bringing the labelled shapes into one frame, by generalised Procrustes analysis.

Shapes are rows of complex positions, NaN where a keypoint is missing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features.dense import Positions
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.positions import mean_of_known
from homolog.geometry.procrustes import superimpose
from homolog.project import Instance
from homolog.tasks.placing.poses import Pose, fit_poses
from homolog.tasks.placing.shape import spreads

SMALLEST_UNIT = 64.0  # pixels; a smaller object is seen together with its surroundings
SMALLEST_SHARE = 1 / 8  # of the image's side, for the same reason
STILL = 0.6  # if aligning leaves this share of the variation, the camera's own frame serves better
ROUNDS = 6


class Alignment(NamedTuple):
    mean: Positions
    poses: list[Pose]
    shapes: Positions  # each in the object's frame


def as_shapes(instances: Sequence[Instance], names: Sequence[str]) -> Positions:
    rows = [
        [complex(*each.labels[n][:2]) if n in each.labels else np.nan for n in names] for each in instances
    ]
    return np.array(rows, complex)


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
    direct, flipped = (fit_similarity(reference, each).misfit for each in (shapes, shapes.conj()))
    flags = (flipped < 0.25 * direct - 0.001) & (np.isfinite(shapes + reference).sum(axis=1) >= 4)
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

    def average(aligned: Positions, poses: Similarity) -> Positions:
        mean, heading = mean_of_known(aligned), np.mean(poses.turn / abs(poses.turn))
        if abs(heading) > 0.7:  # where there is a usual way up, the frame has it too
            mean = mean * heading / abs(heading)
        return np.asarray((mean - np.nanmean(mean)) * size / unit / max(extent(mean), 1e-9))

    found = superimpose(
        shapes,
        fit=lambda mean, shapes, weights: fit_poses(mean, shapes, unit, weights),
        average=average,
        weigh=lambda aligned: spreads(aligned - mean_of_known(aligned)) ** -2,
        start=lambda fullest: fullest / unit,
        fewest_shared=1,
        rounds=ROUNDS,
    )
    mean = np.nan_to_num(found.mean)
    poses = fit_poses(mean, shapes, unit, found.weights)
    return Alignment(mean, list(map(Pose, poses.shift.tolist(), poses.turn.tolist())), poses.undo(shapes))
