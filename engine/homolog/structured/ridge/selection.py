"""Fitting kernel ridge with λ and the bandwidth chosen by validation."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.errors import InputError
from homolog.structured.kernels import Kernel, typical_bandwidth
from homolog.structured.ridge.path import MAX_CENTRES, RidgeModel, RidgePath, Targets, factorise
from homolog.structured.ridge.validation import MAX_HELD_OUT_ROWS, choose_groups, hold_out

LAMBDAS = tuple(float(value) for value in np.logspace(0, -7, 15))
SCHEDULES = {"n^-1/4": -0.25, "n^-1/2": -0.5}

Regularisation = str | float | Sequence[float]
Score = Callable[[Ints, Floats], float]


@dataclass(frozen=True)
class RidgeTrial:
    """One point of a λ path."""

    bandwidth: float
    regularisation: float
    loss: float


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """The chosen model and how it was chosen. With a single group nothing can be held out."""

    model: RidgeModel
    path: RidgePath
    trials: tuple[RidgeTrial, ...] = ()
    rows: Ints = field(default_factory=lambda: np.empty(0, dtype=int))
    held_out: Floats = field(default_factory=lambda: np.empty((0, 0)))  # predictions for `rows`


def positive_numbers(given: Any) -> list[float]:
    """One number or several as a list, which is empty unless all are positive and finite."""
    values = np.ravel(given)
    are_good = values.dtype.kind in "iuf" and np.all((values > 0) & np.isfinite(values))
    return [float(value) for value in values] if are_good else []


def lambdas_for(regularisation: Regularisation, count: int) -> list[float]:
    """The values of λ to try on `count` rows, largest first, so that a tie goes to the smoother model."""
    if isinstance(regularisation, str):
        if regularisation == "auto":
            return list(LAMBDAS)
        if regularisation in SCHEDULES:
            return [count ** SCHEDULES[regularisation]]
    elif values := positive_numbers(regularisation):
        return sorted(values, reverse=True)
    raise InputError(
        f"The regularisation must be 'auto', 'n^-1/4', 'n^-1/2' or positive numbers, not {regularisation!r}."
    )


def fit_ridge(
    inputs: Floats,
    targets: Targets,
    *,
    groups: Any = None,
    kernel: str = "gaussian",
    bandwidths: Sequence[float] | None = None,
    regularisation: Regularisation = "auto",
    score: Score | None = None,
    max_centres: int = MAX_CENTRES,
    seed: int = 0,
) -> Generator[RidgeTrial | None, None, RidgeFit]:
    """Fit g(x) = Σ α_i(x) targets[i] with α(x) = (K + nλI)⁻¹ K_x. There is no intercept.

    Yields each RidgeTrial, and None between them as a chance to stop.

    Parameters
    ----------
    inputs, targets : (n, d) and (n, t)
    groups : (n,) labels; rows that share one are left out together. By default each row is its own.
    bandwidths : those to try, each at the cost of a factorisation; by default `typical_bandwidth`.
    score : `score(rows, predictions)` is the loss of held-out predictions; by default their squared error.
    """
    lambdas = lambdas_for(regularisation, len(inputs))
    labels = np.arange(len(inputs)) if groups is None else np.asarray(groups)
    left_out = choose_groups(labels, MAX_HELD_OUT_ROWS, seed)
    bandwidths = bandwidths or [typical_bandwidth(kernel, inputs)]
    if not left_out:
        path = yield from factorise(
            inputs, Kernel(kernel, bandwidths[len(bandwidths) // 2]), max_centres, seed
        )
        return RidgeFit(path.model((yield from path.project(targets)), lambdas[len(lambdas) // 2]), path)

    score = score or (lambda rows, predictions: float(np.mean((predictions - targets[rows]) ** 2)))
    trials: list[RidgeTrial] = []
    for bandwidth in bandwidths:
        path = yield from factorise(inputs, Kernel(kernel, bandwidth), max_centres, seed)
        held_out = yield from hold_out(path, targets, (yield from path.project(targets)), left_out)
        for value in lambdas:
            predictions = yield from held_out.predict(value)
            trial = RidgeTrial(bandwidth, value, score(held_out.rows, predictions))
            if not trials or trial.loss < min(earlier.loss for earlier in trials):
                best = held_out, value, predictions
            trials.append(trial)
            yield trial
    held_out, value, predictions = best
    model = held_out.path.model(held_out.projected, value)
    return RidgeFit(model, held_out.path, tuple(trials), held_out.rows, predictions)
