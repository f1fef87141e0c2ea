"""Sub-pixel refinement: a ridge filter for each keypoint, run over a small patch at high resolution."""

import cmath
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import GradientField, Grid, Positions, render
from homolog.tasks.placing.views import Closeup

CELL_PIXELS = 2  # of the close-up
BINS = (2, 5)
REACH = 6  # cells that a position may move
BORDER = 8  # further cells that the descriptors see
WIDTH = 1.5  # of the Gaussian loss, in cells
RIDGE = 0.003
SHARPNESS = 8.0
TRUST = 5.0  # cells: the standard deviation of the position that is being refined
TURNS = (1, cmath.rect(1.06, 0.15), cmath.rect(0.94, -0.15))
LENGTH = GradientField.length(BINS) + 1
_STEPS = np.arange(-REACH, REACH + 1)
_OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel()


@dataclass(frozen=True, eq=False)
class Refiner:
    filters: Floats  # (keypoints, LENGTH)
    shares: Floats  # of each keypoint's correction that is applied; zero where it did not help in validation

    def refine(self, closeup: Closeup, positions: Positions) -> Positions:
        return positions + self.shares * corrections(self.filters, closeup, positions)


def corrections(filters: Floats, closeup: Closeup, positions: Positions) -> Positions:
    """How far each filter would move its keypoint, in the image."""
    responses = (_describe(closeup, positions) @ filters[:, :, None])[..., 0]
    logs = SHARPNESS * np.log(np.maximum(responses, 0) + 0.05) - np.abs(_OFFSETS) ** 2 / (2 * TRUST**2)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights @ _OFFSETS / weights.sum(axis=1) * CELL_PIXELS * closeup.grid.step


def fit_filters(
    examples: Sequence[tuple[Closeup, Positions, int]], folds: int
) -> Generator[None, None, list[Floats]]:
    """From close-ups with their keypoints and folds: the filters, then those that have not seen each fold."""
    count = len(examples[0][1])
    closeness = np.exp(-(np.abs(_OFFSETS) ** 2) / (2 * WIDTH**2)).astype(np.float32)
    grams, sums = (
        np.zeros((folds, count, LENGTH, LENGTH), np.float32),
        np.zeros((folds, count, LENGTH), np.float32),
    )
    turns = TURNS if len(examples) <= 10 else TURNS[:1]
    for closeup, positions, fold in examples:
        shown = np.flatnonzero(np.isfinite(positions))
        for turn in turns if len(shown) else ():
            for keypoint, rows in zip(shown, _describe(closeup, positions[shown], turn), strict=True):
                grams[fold, keypoint] += rows.T @ rows
                sums[fold, keypoint] += closeness @ rows
            yield
    gram = grams.sum(axis=0) + RIDGE * len(_OFFSETS) * len(turns) * np.sqrt(len(examples)) * np.eye(
        LENGTH, dtype=np.float32
    )
    filters = []
    for unseen_gram, unseen_sum in [(0, 0), *zip(grams, sums, strict=True)]:
        filters.append(
            np.linalg.solve(gram - unseen_gram, (sums.sum(axis=0) - unseen_sum)[..., None])[..., 0]
        )
        yield
    return filters


def _describe(closeup: Closeup, positions: Positions, turn: complex = 1) -> Floats:
    """(positions, offsets, LENGTH). The patches are stacked into one image, which is described at once."""
    side = 2 * (REACH + BORDER) + 1
    pixels = side * CELL_PIXELS
    patches = [
        render(closeup.image, Grid.around(at, turn, pixels, pixels)) for at in closeup.grid.locate(positions)
    ]
    field = GradientField(np.concatenate(patches), Grid(0, 1, side * len(patches), side), BINS)
    window = (side // 2 + _STEPS + side * (side // 2 + _STEPS[:, None])).ravel()
    rows = np.ones((len(patches), len(window), LENGTH), np.float32)
    rows[..., 1:] = field.describe((window + side**2 * np.arange(len(patches))[:, None]).ravel()).reshape(
        *rows.shape[:2], -1
    )
    return rows
