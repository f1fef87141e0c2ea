"""Sub-pixel refinement: a ridge filter for each keypoint, run over a small patch at high resolution."""

import cmath
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from homolog.arrays import Floats, Pixels
from homolog.features.dense import GradientField, Grid, Positions, log, render
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing.decoding import Scoring, Solution
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.views import Picture

CELL_PIXELS = 2
BINS = (2, 5)
REACH = 6  # cells that a position may move
BORDER = 8  # further cells that the descriptors see
SIDE = (2 * (REACH + BORDER) + 1) * CELL_PIXELS
WIDTH = 1.0  # of the closeness that is regressed, in cells
RIDGE = 0.002
TURNS = (1, cmath.rect(1.06, 0.15), cmath.rect(0.94, -0.15))
LENGTH = GradientField.length(BINS) + 1
_STEPS = np.arange(-REACH, REACH + 1)
_OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel()
_CLOSENESS = np.exp(-(np.abs(_OFFSETS) ** 2) / (2 * WIDTH**2)).astype(np.float32)


def resolutions(unit: float) -> list[float]:
    """The pixels to a unit of each refiner in turn, for objects that are `unit` pixels long."""
    if unit < 200:
        return [160.0, 256.0]
    return [256.0, 640.0] + [each for each in (1600.0, 4000.0) if each < 2 * unit]


@dataclass(frozen=True, eq=False)
class Refiner:
    resolution: float  # pixels to a unit
    filters: Floats  # (keypoints, LENGTH)
    weights: Floats  # of each keypoint's log response: high for crisp landmarks, and low for vague ones

    def refine(self, picture: Picture, pose: Pose, solution: Solution, scoring: Scoring) -> Solution:
        responses = self.responses(picture, pose, solution.positions)
        return self.weighed(responses, self.weights, pose, solution, scoring)

    def responses(self, picture: Picture, pose: Pose, positions: Positions) -> Floats:
        """(keypoints, offsets): the log of each filter's closeness in a window around its position."""
        found = np.empty((len(positions), len(_OFFSETS)), np.float32)
        for chosen in blocks(np.arange(len(positions)), 64):
            rows = _describe(patches(picture, pose, self.resolution, positions[chosen]))
            found[chosen] = (rows @ self.filters[chosen, 1:, None])[..., 0] + self.filters[chosen, :1]
        return log(np.maximum(found, 0) + np.float32(0.05))

    def weighed(
        self, responses: Floats, weights: Floats, pose: Pose, solution: Solution, scoring: Scoring
    ) -> Solution:
        """The learner decides again, so a keypoint between two likely places is not pulled to the nearer.

        Leading axes of `weights` give as many posteriors and positions.
        """
        shape, evidence = (
            pose.to_object(solution.positions),
            weights.astype(np.float32)[..., None] * responses,
        )
        posterior = solution.posterior.zoomed(shape, _STEPS, CELL_PIXELS / self.resolution, evidence)
        return solution._replace(
            positions=pose.to_image(scoring.settled(posterior, shape)), posterior=posterior
        )


class ShiftingRefiner(Refiner):
    """Version 1's. It knows only the position, and `weights` are the shares of its move that are made."""

    SHARPNESS, TRUST = 8.0, 5.0  # the second is the standard deviation of that position, in cells

    def refine(self, picture: Picture, pose: Pose, solution: Solution, scoring: Scoring) -> Solution:
        logs = self.SHARPNESS * self.responses(picture, pose, solution.positions)
        chances = softmax(logs - np.abs(_OFFSETS) ** 2 / (2 * self.TRUST**2), axis=1)
        moves = self.weights * (chances @ _OFFSETS) * CELL_PIXELS / self.resolution
        return solution._replace(positions=solution.positions + pose.to_image(moves) - pose.centre)


def patches(picture: Picture, pose: Pose, resolution: float, positions: Positions) -> Pixels:
    """(positions, SIDE, SIDE, 3) pixels, upright in the object's frame."""
    step, slant = pose.axes(resolution)
    grids = [Grid.around(at, step, SIDE, SIDE, slant) for at in positions.tolist()]
    stacked = picture.exposed(np.concatenate([render(picture.pyramid, grid) for grid in grids]))
    return stacked.reshape(-1, SIDE, SIDE, 3)


def training_rows(picture: Picture, pose: Pose, resolution: float, targets: Positions, turns: int) -> Floats:
    """(keypoints, turns × offsets, LENGTH) descriptors around the targets; zeros for a hidden one."""
    rows = np.zeros((len(targets), turns, len(_OFFSETS), LENGTH), np.float32)
    if (shown := np.isfinite(targets)).any():
        rows[shown, ..., 0] = 1
        for index, turn in enumerate(TURNS[:turns]):
            turned = pose._replace(turn=pose.turn * turn)
            rows[shown, index, :, 1:] = _describe(patches(picture, turned, resolution, targets[shown]))
    return rows.reshape(len(targets), -1, LENGTH)


def fit_filters(rows: Sequence[Floats], folds: Sequence[int], held_out: int) -> Generator[None, None, Floats]:
    """From each example's `training_rows`: (1 + held_out, keypoints, LENGTH) filters.

    The first have seen every example, and the others all but one fold.
    """
    turns, moments = rows[0].shape[1] // len(_OFFSETS), []
    for fold in range(max(held_out, 1)):
        own = np.concatenate(
            [r for r, f in zip(rows, folds, strict=True) if f == fold or not held_out], axis=1
        )
        gram = np.array([each.T @ each for each in own])
        moments.append((gram, np.resize(_CLOSENESS, own.shape[1]) @ own))
        yield
    gram, sums = (np.sum(each, axis=0) for each in zip(*moments, strict=True))
    gram += np.float32(RIDGE * len(_OFFSETS) * turns) * np.eye(LENGTH, dtype=np.float32)
    filters = []
    for unseen_gram, unseen_sums in [(0, 0), *moments[:held_out]]:
        filters.append(np.linalg.solve(gram - unseen_gram, (sums - unseen_sums)[..., None])[..., 0])
        yield
    return np.array(filters)


def _describe(pixels: Pixels) -> Floats:
    """(patches, offsets, LENGTH − 1). The patches are stacked into one image, which is described at once."""
    count, side = len(pixels), SIDE // CELL_PIXELS
    field = GradientField(pixels.reshape(-1, SIDE, 3), Grid(0, 1, side * count, side), BINS)
    window = (side // 2 + _STEPS + side * (side // 2 + _STEPS[:, None])).ravel()
    return field.describe((window + side**2 * np.arange(count)[:, None]).ravel()).reshape(
        count, len(window), -1
    )
