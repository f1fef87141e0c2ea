"""Fitting weights by likelihood, under a Gaussian prior."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize

from homolog.arrays import Floats

Misfit: TypeAlias = Callable[[Floats], tuple[float, Floats]]
"""From (F,) weights to minus the log likelihood, and its gradient."""


def fit_likeliest(
    misfit: Misfit,
    prior: Floats,
    stiffness: Floats | float,
    *,
    bounds: tuple[float, float] | None = None,
    steps: int = 500,
    tolerance: float = 1e-12,
) -> Floats:
    """The weights that minimise misfit(w) + (w − prior)ᵀ S (w − prior) / 2.

    The `stiffness` S is a number, a diagonal or a matrix. The search ends after so many `steps`, or once a
    step gains less than that share, `tolerance`, of the value.
    """
    prior = np.asarray(prior, float)
    pull = np.asarray(stiffness) if np.ndim(stiffness) == 2 else stiffness * np.eye(len(prior))

    def cost(weights: Floats) -> tuple[float, Floats]:
        (value, slope), pulled = misfit(weights), pull @ (weights - prior)
        return value + float(pulled @ (weights - prior)) / 2, slope + pulled

    limits, options = bounds and [bounds] * len(prior), {"maxiter": steps, "ftol": tolerance}
    return np.asarray(minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=limits, options=options).x)


def choice_misfit(scores: Floats, closeness: Floats) -> tuple[float, Floats]:
    """−Σ log Σ_i softmax(scores)_i closeness_i over the last axis, and its gradient by the scores.

    `closeness`, above 0, is how well each candidate agrees with the label.
    """
    alpha = np.exp(scores - scores.max(axis=-1, keepdims=True))
    alpha /= alpha.sum(axis=-1, keepdims=True)
    hits = (alpha * closeness).sum(axis=-1, keepdims=True)
    return -float(np.log(hits).sum(dtype=float)), alpha - alpha * closeness / hits
