"""The coarse search over places, angles and sizes for poses that are worth a closer look."""

from collections.abc import Iterable

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Grid, Positions
from homolog.tasks.placing.decoding import FLOOR, SHARPNESS
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior, price

SLACK = 0.035  # units: how far the nearest searched pose leaves a keypoint from its place
POWER = 2.5  # gentler than a close look's sharpness, so that a few strong votes cannot win alone
MOST_CELLS = 150_000
APART = 0.25  # units between two poses that are not just neighbours


def vote(maps: Floats, grid: Grid, like: Pose, shape: ShapePrior, fixed: Positions) -> Floats:
    """The score of a pose with its centre in each cell: each keypoint votes for where the centre is.

    `maps` are closeness on a grid that is turned and sized `like` the pose.
    """
    cells, spreads = abs(like.turn / grid.step), np.hypot(shape.spread, SLACK)
    likelihoods = (1 + np.maximum(maps[shape.core], 0) / np.float32(FLOOR / 2)) ** np.float32(POWER)
    for likelihood, keypoint in zip(likelihoods, shape.core, strict=True):
        offset = shape.mean[keypoint] * cells
        shift = np.array([[1, 0, -offset.real], [0, 1, -offset.imag]])
        nearby = cv2.GaussianBlur(likelihood, (0, 0), spreads[keypoint] * cells)
        cv2.warpAffine(nearby, shift, (grid.columns, grid.rows), dst=likelihood, borderValue=1)
    scores = np.log(likelihoods).sum(axis=0).ravel()
    for keypoint in np.flatnonzero(np.isfinite(fixed))[: len(shape.core)]:
        centre = fixed[keypoint] - like.to_image(shape.mean[keypoint]) + like.centre
        scores -= SHARPNESS * price(
            (np.abs(grid.centres() - centre) / abs(like.turn) / spreads[keypoint]) ** 2
        )
    return np.asarray(scores)


def summits(scores: Floats, grid: Grid, most: int, reach: int = 2) -> list[tuple[float, complex]]:
    """The highest scores that are the best within `reach` cells, and where in the image they are."""
    plane = scores.reshape(grid.rows, grid.columns).astype(np.float32)
    tops = np.flatnonzero(plane >= cv2.dilate(plane, np.ones((2 * reach + 1,) * 2, np.uint8)))
    tops = tops[np.argsort(-scores[tops], kind="stable")[:most]]
    return list(zip(scores[tops].tolist(), grid.centres()[tops].tolist(), strict=True))


def distinct(found: Iterable[tuple[float, Pose]], most: int) -> list[tuple[float, Pose]]:
    """The best poses, without those that are only neighbours of better ones."""
    kept: list[tuple[float, Pose]] = []
    for score, pose in sorted(found, key=lambda each: -each[0]):
        if len(kept) < most and all(pose.distance(other) > APART for _, other in kept):
            kept.append((score, pose))
    return kept
