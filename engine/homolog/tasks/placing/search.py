"""The coarse search over places, angles and sizes for poses that are worth a closer look."""

import cmath
from collections.abc import Callable

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Grid, Positions
from homolog.tasks.placing import views
from homolog.tasks.placing.decoding import FLOOR, SHARPNESS
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior, price

SLACK = 0.035  # units: how far the nearest searched pose leaves a keypoint from its place
POWER = 2.5  # gentler than a close look's sharpness, so that a few strong votes cannot win alone
MOST_CELLS = 150_000
RIVALS = 3
RIVAL_SHARE = 0.7  # of the best score


def search_grids(box: views.Box, angles: Floats, sizes: Floats) -> list[Grid]:
    grids = [
        views.covering_grid(box, cmath.rect(size, angle) / views.SEARCH_CELLS)
        for size in sizes
        for angle in angles
    ]
    return [grid for grid in grids if grid.rows * grid.columns <= MOST_CELLS]


def best_centre(
    maps: Floats,
    grid: Grid,
    shape: ShapePrior,
    fixed: Positions,
    surprise: Callable[[Positions, complex], Floats],
) -> tuple[float, Pose]:
    """The best pose with this grid's angle and size: each keypoint votes for where the centre is."""
    cells, spreads = views.SEARCH_CELLS, np.hypot(shape.spread, SLACK)
    likelihoods = (1 + np.maximum(maps, 0) / np.float32(FLOOR / 2)) ** np.float32(POWER)
    votes = np.zeros(maps.shape[1:], np.float32)
    for likelihood, offset, spread in zip(likelihoods, shape.mean * cells, spreads * cells, strict=True):
        shift = np.array([[1, 0, -offset.real], [0, 1, -offset.imag]])
        nearby = cv2.GaussianBlur(likelihood, (0, 0), spread)
        votes += np.log(cv2.warpAffine(nearby, shift, (grid.columns, grid.rows), borderValue=1))
    centres, turn = grid.centres(), grid.step * cells
    scores = votes.ravel() - surprise(centres, turn)
    for index in np.flatnonzero(np.isfinite(fixed)):
        away = np.abs((fixed[index] - centres) / turn - shape.mean[index]) / spreads[index]
        scores -= SHARPNESS * price(away**2)
    return float(scores.max()), Pose(complex(centres[scores.argmax()]), turn)


def distinct_best(found: list[tuple[float, Pose]]) -> list[Pose]:
    """The best pose, and its serious rivals that are not just its neighbours."""
    found = sorted(found, key=lambda item: -item[0])
    poses: list[Pose] = []
    for score, pose in found:
        serious = found[0][0] - score <= (1 - RIVAL_SHARE) * abs(found[0][0])
        if serious and all(pose.distance(other) > 0.25 for other in poses):
            poses.append(pose)
    return poses[:RIVALS]
