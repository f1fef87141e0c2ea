"""The errors at accepted labels, of which it is known only that they are within the person's tolerance.

Errors are taken to be log-logistic. That distribution is fitted by likelihood to those that were measured and
to those bounds, and the accepted labels are given its quantiles below their bound. Lengths are shares of the
object's length.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit, logit

from homolog.arrays import Floats
from homolog.learning.likelihood import fit_likeliest
from homolog.project import Instance

_LEAST = 0.001  # is added to every error, as labels are no more precise
_USUAL, _STIFFNESS = np.log([0.02, 0.5]), np.array([0.25, 4.0])  # the median, and the spread of its logarithm


def shown_tolerance(instances: Sequence[Instance], lengths: Floats) -> float | None:
    """What the person does not let pass, by their least corrections. None if no suggestion is on record."""
    moves = [
        math.dist(point[:2], point.proposed[:2]) / length
        for instance, length in zip(instances, lengths.tolist(), strict=True)
        for point in instance.labels.values()
        if point.origin == "corrected" and point.proposed
    ]
    return float(np.quantile(moves, 0.05)) if moves else None


def accepted_errors(measured: Floats, distances: Floats, bounds: Floats) -> Floats:
    """For points at these `distances` from the labels of images where what was within `bounds` passed.

    `measured` are the errors on images by hand. None counts for less than its distance, and the nearest get
    the smallest errors.
    """
    is_near = distances <= bounds
    logs, limits = np.log(np.r_[measured, distances[~is_near]] + _LEAST), np.log(bounds[is_near] + _LEAST)
    # How large the plain misses are says nothing about the small errors, so only their number counts.
    misses = np.full(np.sum(logs > (limit := np.log(np.median(bounds) + _LEAST))), limit)
    logs = logs[logs <= limit]

    def misfit(weights: Floats) -> tuple[float, Floats]:
        middle, spread = weights[0], np.exp(weights[1])
        seen, below, above = ((each - middle) / spread for each in (logs, limits, misses))
        likelihood = log_expit(np.r_[seen, -seen, below, -above]).sum() - len(seen) * weights[1]
        slopes = np.r_[-np.tanh(seen / 2), expit(-below), -expit(above)]
        return -likelihood, np.array([slopes.sum() / spread, slopes @ np.r_[seen, below, above] + len(seen)])

    middle, log_spread = fit_likeliest(misfit, _USUAL, _STIFFNESS)
    spread, near = np.exp(log_spread), distances[is_near]
    ranks = (near.argsort(kind="stable").argsort() + 0.5) / max(len(near), 1)
    errors = distances.copy()
    errors[is_near] = np.exp(middle + spread * logit(ranks * expit((limits - middle) / spread))) - _LEAST
    return np.maximum(errors, distances)
