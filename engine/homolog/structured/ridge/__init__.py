"""Kernel ridge regression: the solver under every kernel-ridge learner in Homolog."""

from homolog.structured.ridge.path import MAX_CENTRES, RidgeModel, RidgePath, factorise
from homolog.structured.ridge.selection import RidgeFit, RidgeTrial, fit_ridge, lambdas_for
from homolog.structured.ridge.solving import solve_ridge

__all__ = [
    "MAX_CENTRES",
    "RidgeFit",
    "RidgeModel",
    "RidgePath",
    "RidgeTrial",
    "factorise",
    "fit_ridge",
    "lambdas_for",
    "solve_ridge",
]
