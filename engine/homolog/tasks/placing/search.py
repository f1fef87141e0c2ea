"""The coarse search over every place, angle and size for poses worth a closer look."""

import cmath
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.tasks.placing import views
from homolog.tasks.placing.evidence import gain
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior, price
from homolog.vision.dense import Grid, Positions

SLACK = 0.035  # of a unit: how far the nearest searched pose leaves a keypoint from its place


def best_centre(
    maps: Floats,
    grid: Grid,
    shape: ShapePrior,
    fixed: Positions,
    surprise: Callable[[Positions, complex], Floats],
) -> tuple[float, Pose]:
    """The best pose with this grid's angle and size: each keypoint votes for where the centre is."""
    cells = views.SEARCH_CELLS
    spreads = np.hypot(shape.spread, SLACK)
    votes = np.zeros(maps.shape[1:], np.float32)
    for likelihood, offset, spread in zip(
        np.exp(gain(maps)), shape.mean * cells, spreads * cells, strict=True
    ):
        shift = np.array([[1, 0, -offset.real], [0, 1, -offset.imag]])
        nearby = cv2.GaussianBlur(likelihood, (0, 0), spread)
        votes += np.log(cv2.warpAffine(nearby, shift, votes.shape[::-1], borderValue=1))
    centres, turn = grid.centres(), grid.step * cells
    scores = votes.ravel() - surprise(centres, turn)
    for index in np.flatnonzero(np.isfinite(fixed)):
        scores -= 3 * price(
            np.abs(((fixed[index] - centres) / turn - shape.mean[index]) / spreads[index]) ** 2
        )
    return float(scores.max()), Pose(complex(centres[scores.argmax()]), turn)


def search_grids(box: views.Box, angles: Floats, sizes: Floats) -> Iterator[Grid]:
    for size in sizes:
        for angle in angles:
            yield views.covering_grid(box, cmath.rect(size, angle) / views.SEARCH_CELLS)


RIVAL = 0.6


def distinct_best(found: list[tuple[float, Pose]], count: int) -> list[Pose]:
    """The best pose, and its serious rivals that are not just its neighbours."""
    found = sorted(found, key=lambda item: -item[0])
    poses: list[Pose] = []
    for score, pose in found:
        if score >= found[0][0] - (1 - RIVAL) * abs(found[0][0]) and all(
            pose.distance(p) > 0.25 for p in poses
        ):
            poses.append(pose)
    return poses[:count]
