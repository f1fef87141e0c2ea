"""Bringing the labelled shapes into one frame, by generalised Procrustes analysis.

Shapes are rows of complex positions, NaN where a keypoint is missing.
"""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features.dense import Positions
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.positions import mean_of_known
from homolog.geometry.procrustes import superimpose
from homolog.tasks.placing.poses import Pose, fit_poses
from homolog.tasks.placing.shape import spreads
from homolog.tasks.placing.training_recipe import LabelRecipe

ROUNDS = 6
SMALL = 0.05  # of the image's side
FORMLESS = 0.15  # of its length, by which the mean shape misses a usual object however it is turned
UPRIGHT_UNIT = 2.0  # object lengths


class Alignment(NamedTuple):
    mean: Positions
    poses: list[Pose]
    shapes: Positions  # each in the object's frame


def extent(shape: Positions) -> float:
    """The longer side of the box around the points."""
    known = shape[np.isfinite(shape)]
    return float(max(np.ptp(known.real), np.ptp(known.imag)))


def mirrored_positions(positions: Positions, width: float | Floats) -> Positions:
    """Where positions are once an image of that width is flipped from left to right."""
    return width - 1 - positions.conj()


def find_mirrored(shapes: Positions) -> Bools:
    """Which shapes are clearly mirror images of most, as left wings are among right ones."""
    reference = shapes[np.isfinite(shapes).sum(axis=1).argmax()]
    direct, flipped = (fit_similarity(reference, each).misfit for each in (shapes, shapes.conj()))
    flags = (flipped < 0.25 * direct - 0.001) & (np.isfinite(shapes + reference).sum(axis=1) >= 4)
    return ~flags if flags.mean() > 0.5 else flags


def upright_pose(shape: Positions) -> Pose:
    """The frame of an object that has no one form: the box around its points."""
    known = shape[np.isfinite(shape)]
    centre = complex(known.real.min() + known.real.max(), known.imag.min() + known.imag.max()) / 2
    return Pose(centre, complex(UPRIGHT_UNIT * max(extent(known), 4)))


def are_small(shapes: Positions, sizes: list[tuple[int, int]]) -> bool:
    return bool(np.median([extent(shape) for shape in shapes]) < SMALL * np.median(sizes))


def are_formless(shapes: Positions) -> bool:
    """Whether no turn and size of one shape fits most of them, as of animals that are seen from any side."""
    size = float(np.median([extent(shape) for shape in shapes]))
    mean, poses, _ = _procrustes(shapes, max(size, 1), max(size, 1))
    misses = [
        np.sqrt(np.nanmean(np.abs(pose.to_image(mean) - shape) ** 2)) / max(extent(shape), 1)
        for pose, shape in zip(poses, shapes, strict=True)
    ]
    return bool(np.median(misses) > FORMLESS)


def align_upright(shapes: Positions) -> Alignment:
    poses = list(map(upright_pose, shapes))
    aligned = np.array(list(map(Pose.to_object, poses, shapes)))
    return Alignment(np.nan_to_num(mean_of_known(aligned)), poses, aligned)


def align(shapes: Positions, sizes: list[tuple[int, int]], recipe: LabelRecipe, least: float) -> Alignment:
    """`least` is the spread of the surest label."""
    size = float(np.median([extent(shape) for shape in shapes]))
    unit = max(size, recipe.smallest_unit, recipe.smallest_share * float(np.median(sizes)))
    free = _procrustes(
        shapes,
        size,
        unit,
    )
    if len(set(sizes)) > 1:
        return free
    pose = Pose(complex(np.nanmean(shapes)), complex(unit))
    still = Alignment(mean_of_known(pose.to_object(shapes)), [pose] * len(shapes), pose.to_object(shapes))
    left, before = (np.mean(spreads(each.shapes - each.mean, least)) for each in (free, still))
    return still if left > recipe.still * before else free


def _procrustes(shapes: Positions, size: float, unit: float) -> Alignment:
    def average(aligned: Positions, poses: Similarity) -> Positions:
        mean, heading = mean_of_known(aligned), np.mean(poses.turn / abs(poses.turn))
        if abs(heading) > 0.7:  # where there is a usual way up, the frame has it too
            mean = mean * heading / abs(heading)
        return np.asarray((mean - np.nanmean(mean)) * size / unit / max(extent(mean), 1e-9))

    found = superimpose(
        shapes,
        fit=lambda mean, shapes, weights: fit_poses(mean, shapes, unit, weights),
        average=average,
        start=lambda fullest: fullest / unit,
        fewest_shared=1,
        rounds=ROUNDS,
    )
    mean = np.nan_to_num(found.mean)
    poses = fit_poses(mean, shapes, unit, found.weights)
    return Alignment(mean, list(map(Pose, poses.shift.tolist(), poses.turn.tolist())), poses.undo(shapes))
