"""Figures with 95% intervals. The specimen is the unit, since the errors of its points go together.

A check has few specimens, for which a percentile bootstrap is too narrow. So ratios get Tukey's jackknife
on their logarithm, with Student's t.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, stdtrit

from homolog.arrays import Complex, Floats
from homolog.tasks.agreement.anova import intraclass

LEVEL = 0.95
_NOTHING = 1e-24  # of a sum of squares: rounding


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, pattern: str = "{:.2f}") -> str:
        return f"{pattern.format(self.value)} ({self.span(pattern)})"

    def span(self, pattern: str = "{:.2f}") -> str:
        return f"{pattern.format(self.low)} to {pattern.format(self.high)}"


def mean_error(sums: Floats, counts: Floats) -> Estimate:
    """From each specimen's sum of errors, and their number."""
    return _ratio(_sums(sums), _sums(counts))


def variance_kept(a: Complex, b: Complex) -> Estimate:
    """The total variance of the (n, k) shapes `b` over that of `a`."""
    return _ratio(_scatters(b), _scatters(a))


def repeatability(a: Complex, b: Complex) -> Estimate:
    counts = _sums(np.ones(len(a)))
    among = 2 * _scatters((a + b) / 2) / (counts - 1)
    within = _sums((abs(a - b) ** 2).sum(axis=1) / 2) / counts
    value, low, high = intraclass(np.array(_ratio(among, within)), np.ones(3), 2).tolist()
    return Estimate(value, max(low, min(value, 0)), high)  # the true one is never negative


def mean_shift(a: Complex, b: Complex) -> Estimate:
    """The Procrustes distance between the two means.

    The true difference of the means lies in a ball around the measured one, whose radius follows from the
    covariance S of the differences, with Box's effective dimension (tr S)² / tr S². The interval is of the
    lengths in that ball, and so errs on the wide side.
    """
    first, second = (mean / np.linalg.norm(mean) for mean in (a.mean(axis=0), b.mean(axis=0)))
    distance = float(np.linalg.norm(second * np.exp(1j * np.angle(np.vdot(second, first))) - first))
    count, moves = len(a), (b - a) - (b - a).mean(axis=0)
    variances = np.linalg.svd(np.hstack([moves.real, moves.imag]), compute_uv=False) ** 2 / (count - 1)
    if variances.sum() < _NOTHING:
        return Estimate(distance, distance, distance)
    dimension = variances.sum() ** 2 / (variances**2).sum()
    radius = float(np.sqrt(variances.sum() / count * fdtri(dimension, dimension * (count - 1), LEVEL)))
    return Estimate(distance, max(distance - radius, 0.0), distance + radius)


def _sums(values: Floats) -> Floats:
    """(1 + n,): of all, and then without each in turn."""
    return np.asarray(values.sum() - np.r_[0, values])


def _scatters(shapes: Complex) -> Floats:
    """As `_sums`, of the squares about the mean."""
    own = (abs(shapes - shapes.mean(axis=0)) ** 2).sum(axis=1)
    return np.asarray(own.sum() - np.r_[0, own] * len(own) / (len(own) - 1))


def _ratio(above: Floats, below: Floats) -> Estimate:
    logs = np.log(np.maximum(above, _NOTHING) / np.maximum(below, _NOTHING))
    count = len(logs) - 1
    reach = min(stdtrit(count - 1, (1 + LEVEL) / 2) * np.sqrt((count - 1) * logs[1:].var()), 50)
    value = max(above[0], 0) / max(below[0], _NOTHING)
    return Estimate(float(value), float(value * np.exp(-reach)), float(value * np.exp(reach)))
