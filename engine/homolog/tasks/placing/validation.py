"""Placing on training images with detectors that have not seen them, to settle all that is left to choose."""

from collections.abc import Generator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Positions
from homolog.learning.folds import evenly
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing.alignment import extent
from homolog.tasks.placing.calibration import TOLERANCE, Calibration, Readings, calibrate
from homolog.tasks.placing.decoding import PosedMaps, Solution, blend, moved
from homolog.tasks.placing.detector import closeness_maps
from homolog.tasks.placing.examples import TrainingViews
from homolog.tasks.placing.refiner import corrections
from homolog.tasks.placing.shape import ShapePrior

MOST_TRIALS = 12
TOKEN_SHARES = (0.75, 0.55, 0.35)
# The trials know the pose, which flatters the built-in descriptors. So a smaller share must clearly win.
HANDICAPS = (1, 1.04, 1.08)
REFINING_SHARES = np.array([0, 0.25, 0.5, 0.75, 1])
POOLING = 0.5  # the say of all keypoints in each one's share of refinement


class Fold(NamedTuple):
    """What was learned without the images of one fold."""

    detectors: Mapping[str, RidgeModel]
    prior: ShapePrior
    filters: Floats


class Validation(NamedTuple):
    token_share: float
    usual_score: float
    refining_shares: Floats
    calibration: Calibration


def validate(viewed: Sequence[TrainingViews], folds: Sequence[Fold]) -> Generator[None, None, Validation]:
    viewed = evenly(viewed, MOST_TRIALS)
    trials = []
    for each in viewed:
        trials.append((yield from _trial(each, folds[each.labelled.fold])))
    truth = np.array([each.labelled.targets for each in viewed])
    length = max(extent(folds[0].prior.mean), 0.25)
    sizes = np.array([[length * abs(each.pose.turn)] for each in viewed])
    tried = list(zip(*trials, strict=True))
    costs = [_cost((_positions(each) - truth) / sizes).sum() for each in tried]
    best = int(np.argmin(np.multiply(costs, HANDICAPS[: len(costs)])))
    found, moves = _positions(tried[best]), np.zeros_like(truth)
    for index, each in enumerate(viewed):
        moves[index] = corrections(folds[each.labelled.fold].filters, each.closeup, found[index])
        yield
    shares = _refining_shares((found - truth) / sizes, moves / sizes)
    _, response, mass, scores = (np.array(each) for each in zip(*tried[best], strict=True))
    usual = max(float(np.median(scores)), 1.0)
    readings = Readings(response, mass, np.broadcast_to(scores[:, None] / usual, mass.shape))
    errors = np.abs(found + shares * moves - truth) / sizes
    return Validation(TOKEN_SHARES[best], usual, shares, calibrate(readings, errors))


def _trial(each: TrainingViews, fold: Fold) -> Generator[None, None, list[Solution]]:
    """A solution for each share of the network's tokens, or the only one."""
    parts = each.examples["parts"][0]
    choices = [closeness_maps(fold.detectors["parts"], parts.field, parts.usable)]
    if "tokens" in fold.detectors:
        tokens = each.examples["tokens"][0]
        hints = closeness_maps(fold.detectors["tokens"], tokens.field, tokens.usable)
        hints = moved(hints, tokens.field.grid, parts.field.grid)
        choices = [blend(choices[0], hints, share) for share in TOKEN_SHARES]
    solutions = []
    for maps in choices:
        yield
        solutions.append(PosedMaps(each.pose, parts.field.grid, maps, fold.prior, each.closeup).unaided)
    return solutions


def _positions(solutions: Sequence[Solution]) -> Positions:
    return np.array([solution.positions for solution in solutions])


def _cost(errors: Positions) -> Floats:
    """Grows like the error until that is a plain miss; zero for keypoints without a label."""
    return np.nan_to_num(np.tanh(np.abs(errors) / (1.5 * TOLERANCE)))


def _refining_shares(errors: Positions, moves: Positions) -> Floats:
    costs = _cost(errors + REFINING_SHARES[:, None, None] * moves).sum(axis=1)
    return REFINING_SHARES[(costs + POOLING * costs.mean(axis=1, keepdims=True)).argmin(axis=0)]
