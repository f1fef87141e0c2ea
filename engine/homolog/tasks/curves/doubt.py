"""How far off a traced curve is expected to be at each point, and the chance that it is right all along.

    expected error = length × exp(cues · w + the point's own excess)
    confidence = logistic(v · [1, log(tolerance / mean error), log(tolerance / largest error)])

Both are fitted to specimens that the tracer had not seen, and pulled towards weights that suit most sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from homolog.arrays import Floats, Ints, State
from homolog.learning.calibration import chance, fit_logistic
from homolog.learning.likelihood import fit_likeliest
from homolog.stored import damaged, stored_array
from homolog.structured.ridge.solving import solve_ridge
from homolog.tasks.curves.recipe import CurveRecipe

# Fitted to the training splits of the benchmarks' two sets with curves, learned from one specimen and more.
USUAL_WEIGHTS = {
    "constant": -6.58,
    "one over the number of specimens": 0.66,
    "the first round's spread": 0.35,
    "the last round's spread": 1.16,
    "the first round's spread on the whole specimen": 0.23,
    "the expected error of the landmarks nearby": 0.47,
    "whether a model placed those": -0.99,
}
USUAL_CHANCE = (-1.22, 0.27, 2.43)
_READINGS = 4.0  # what one curve's points are worth, as neighbours err together
_LEVEL_RIDGE, _CUE_RIDGE, _POINT_RIDGE, _CHANCE_STIFFNESS = 1.0, 20.0, 6.0, 2.0
_RAISED, _RAISING_STIFFNESS = [0, -2, -1], np.array([1.0, 10.0, 1.0])  # the constant, and the landmarks' cues
_TOLERANCES = (0.5, 1.0, 2.0)  # times the recipe's, so that the slope is learned where nearly all are right


class TracedCurve(NamedTuple):
    points: Floats  # (n, 2) pixels
    errors: Floats  # (n,) how many pixels off each is expected to be
    confidence: float


class HeldOutCurve(NamedTuple):
    """One curve of a specimen that the tracer had not seen. Misses are shares of the object's length."""

    points: Ints  # (n,) which of all the curves' points are its own
    closed: bool
    cues: Floats  # (n, F)
    misses: Floats  # (n,)
    worst: float


def smoothed(values: Floats, closed: bool, width: float) -> Floats:
    return np.asarray(gaussian_filter1d(values, width, axis=0, mode="wrap" if closed else "nearest"))


@dataclass(frozen=True, eq=False)
class CurveDoubt:
    weights: Floats = field(default_factory=lambda: np.array(list(USUAL_WEIGHTS.values())))
    chance_weights: Floats = field(default_factory=lambda: np.array(USUAL_CHANCE))
    excess: Floats = field(default_factory=lambda: np.zeros(0))  # of each point; empty until it is measured

    def errors(self, cues: Floats, points: Ints) -> Floats:
        """As shares of the object's length."""
        logs = cues @ self.weights + (self.excess[points] if len(self.excess) else 0)
        return np.asarray(np.exp(logs.clip(-12, -1)))

    def confidence(self, errors: Floats, tolerance: float) -> float:
        return float(chance(_chance_cues(errors, tolerance), self.chance_weights))

    @classmethod
    def fitted(cls, outcomes: Sequence[HeldOutCurve], count: int, recipe: CurveRecipe) -> "CurveDoubt":
        """For a tracer whose curves have `count` points in all."""
        usual = cls()
        if not outcomes:
            return usual
        cues, misses = (np.concatenate(each) for each in zip(*(o[2:4] for o in outcomes), strict=True))
        shares = np.concatenate([np.full(len(o.misses), _READINGS / len(o.misses)) for o in outcomes])
        surprise = np.log(misses + recipe.least_error) - cues @ usual.weights
        # About the cues' mean, so that the level can move freely while the slopes are held.
        middle = np.r_[0, np.average(cues[:, 1:], axis=0, weights=shares)]
        weighted = (cues - middle).T * shares
        penalty = np.r_[_LEVEL_RIDGE, np.full(len(middle) - 1, _CUE_RIDGE)]
        change = solve_ridge(weighted @ (cues - middle), weighted @ surprise, penalty)
        change[0] -= middle @ change
        doubt = replace(usual, weights=usual.weights + change)
        doubt = replace(doubt, excess=_excess(doubt, outcomes, count, recipe))
        expected = np.concatenate([doubt.errors(o.cues, o.points) for o in outcomes])
        shares = shares / (_READINGS * np.average(misses + recipe.least_error, weights=shares))
        weights = _raised_to_mean(doubt.weights, cues, shares * misses, shares * expected)
        return _with_chance(replace(doubt, weights=weights), outcomes, recipe)

    def state(self) -> State:
        return {"error_weights": self.weights, "chance_weights": self.chance_weights, "excess": self.excess}

    @classmethod
    def from_state(cls, arrays: State, count: int) -> "CurveDoubt":
        excess = stored_array(arrays, "excess", None, empty=True)
        if len(excess) not in (0, count):
            raise damaged("excess")
        weights = stored_array(arrays, "error_weights", len(USUAL_WEIGHTS))
        return cls(weights, stored_array(arrays, "chance_weights", len(USUAL_CHANCE)), excess)


def _chance_cues(errors: Floats, tolerance: float) -> Floats:
    return np.array([1.0, np.log(tolerance / errors.mean()), np.log(tolerance / errors.max())])


def _raised_to_mean(weights: Floats, cues: Floats, misses: Floats, expected: Floats) -> Floats:
    """A fit to logarithms gives the usual error. The mean is higher, and far higher from doubtful landmarks,
    which now and then have lost the object. So their weights are fitted again, by Poisson's quasi-likelihood.
    """
    cues = cues[:, _RAISED]

    def misfit(change: Floats) -> tuple[float, Floats]:
        logs = cues @ change
        raised = expected * np.exp(logs.clip(max=20))
        return float((raised - misses * logs).sum()), (raised - misses) @ cues

    raised = weights.copy()
    raised[_RAISED] += fit_likeliest(misfit, np.zeros(len(_RAISED)), _RAISING_STIFFNESS)
    return raised


def _excess(doubt: CurveDoubt, outcomes: Sequence[HeldOutCurve], count: int, recipe: CurveRecipe) -> Floats:
    """What the cues leave unexplained at each point, such as a tip that is always cut short."""
    sums, counts = np.zeros(count), np.zeros(count)
    for each in outcomes:
        left = np.log((each.misses + recipe.least_error) / doubt.errors(each.cues, each.points))
        sums[each.points] += smoothed(left, each.closed, recipe.cue_width)
        counts[each.points] += 1
    return sums / (counts + _POINT_RIDGE)


def _with_chance(doubt: CurveDoubt, outcomes: Sequence[HeldOutCurve], recipe: CurveRecipe) -> CurveDoubt:
    cases = [(each, factor * recipe.tolerance) for each in outcomes for factor in _TOLERANCES]
    cues = np.array([_chance_cues(doubt.errors(o.cues, o.points), tolerance) for o, tolerance in cases])
    right = np.array([each.worst <= tolerance for each, tolerance in cases])
    return replace(doubt, chance_weights=fit_logistic(cues, right, doubt.chance_weights, _CHANCE_STIFFNESS))
