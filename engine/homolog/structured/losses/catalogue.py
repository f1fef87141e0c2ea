"""The named losses, with the formulas of Appendix C of Ciliberto et al., and reading a loss back."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.structured.losses.base import Loss, Parameter
from homolog.structured.losses.kinds import (
    Diffusion,
    Hamming,
    Hinge,
    Histogram,
    Radial,
    TableLoss,
    Unavailable,
)


def _scale(value: float) -> Parameter:
    return Parameter(
        "scale", value, 0.01, 1.0, "How far a near miss reaches, as a share of the object's size."
    )


# Named functions, so that a user can pickle an estimator with its loss.
def _squared(r: Floats, _: float) -> Floats:
    return r**2


def _absolute(r: Floats, _: float) -> Floats:
    return r


def _huber(r: Floats, c: float) -> Floats:
    return np.where(r <= c, r**2 / 2, c * (r - c / 2))


def _cauchy(r: Floats, c: float) -> Floats:
    return c**2 * np.log1p((r / c) ** 2)


def _geman_mcclure(r: Floats, c: float) -> Floats:
    return r**2 / (c**2 + r**2)


def _fair(r: Floats, c: float) -> Floats:
    return c * r - c**2 * np.log1p(r / c)


def _l2_l1(r: Floats, c: float) -> Floats:
    return np.sqrt(1 + (r / c) ** 2) - 1


def _gaussian(r: Floats, c: float) -> Floats:
    return -np.expm1(-0.5 * (r / c) ** 2)


def _hellinger(p: Floats, q: Floats) -> Floats:
    return np.abs(np.sqrt(p) - np.sqrt(q))


def _squared_hellinger(p: Floats, q: Floats) -> Floats:
    return (np.sqrt(p) - np.sqrt(q)) ** 2 / np.sqrt(2)


def _chi_square(p: Floats, q: Floats) -> Floats:
    return (p - q) ** 2 / np.maximum(p + q, np.finfo(float).tiny)


_BLUR = Parameter("blur", 0.08, 0.01, 1.0, "How far each point is spread, as a share of the object's size.")

_NAMED = (
    Hamming(
        key="hamming",
        formula="0 if right, else 1",
        title="Hamming",
        description="Every mistake costs the same, however near.",
    ),
    Radial(
        _squared,
        key="squared",
        formula="r²",
        title="Squared",
        description="Far misses cost much more than near ones. Sensitive to wrong labels.",
    ),
    Radial(
        _absolute,
        key="absolute",
        formula="r",
        title="Absolute",
        description="A miss costs in proportion to its distance.",
    ),
    Radial(
        _huber,
        key="huber",
        formula="r²/2 up to c, then c (r − c/2)",
        title="Huber",
        description="Forgives near misses, then grows in proportion to the distance.",
        parameter=_scale(0.05),
    ),
    Radial(
        _cauchy,
        key="cauchy",
        formula="c² log(1 + r²/c²)",
        title="Cauchy",
        description="Grows ever more slowly, so a few wrong labels do little harm.",
        parameter=_scale(0.05),
    ),
    Radial(
        _geman_mcclure,
        key="geman-mcclure",
        formula="r² / (c² + r²)",
        title="Geman-McClure",
        description="Levels off: all far misses cost about the same.",
        parameter=_scale(0.1),
    ),
    Radial(
        _fair,
        key="fair",
        formula="c r − c² log(1 + r/c)",
        title="Fair",
        description="Bends gently from squared for near misses to absolute for far ones.",
        parameter=_scale(0.05),
    ),
    Radial(
        _l2_l1,
        key="l2-l1",
        formula="√(1 + r²/c²) − 1",
        title="L2-L1",
        description="Like Huber, with a smooth bend between near and far misses.",
        parameter=_scale(0.05),
    ),
    Radial(
        _gaussian,
        key="gaussian",
        formula="1 − exp(−r² / 2c²)",
        title="Gaussian",
        description="Near misses are cheap; beyond the scale, all cost the same.",
        parameter=_scale(0.1),
    ),
    Diffusion(
        key="diffusion",
        formula="1 − kₜ(y, y′)",
        title="Diffusion",
        description="Measures a miss along chains of neighbouring points, not straight across.",
        parameter=Parameter("time", 0.2, 0.01, 5.0, "Longer times forgive misses over more neighbours."),
    ),
    Histogram(
        _hellinger,
        key="hellinger",
        formula="Σ |√p − √q|",
        title="Hellinger",
        description="Blurs each point over its neighbours and charges for what does not overlap.",
        parameter=_BLUR,
    ),
    Histogram(
        _squared_hellinger,
        key="squared-hellinger",
        formula="Σ (√p − √q)² / √2",
        title="Squared Hellinger",
        description="Like Hellinger, but gentler on points that overlap well.",
        parameter=_BLUR,
    ),
    Histogram(
        _chi_square,
        key="chi-square",
        formula="Σ (p − q)² / (p + q)",
        title="Chi-square",
        description="Compares blurred points, weighing each difference against its size.",
        parameter=_BLUR,
    ),
)

LOSSES: Mapping[str, Loss] = MappingProxyType({loss.key: loss for loss in _NAMED})
HINGE: Loss = Hinge(
    key="hinge",
    formula="max(0, 1 − y·y′)",
    title="Hinge",
    description="Free once the sign is right by a margin of 1.",
)


def as_loss(loss: str | Loss) -> Loss:
    """The loss itself, given it or its key."""
    if isinstance(loss, Loss):
        return loss
    if loss == HINGE.key:
        return HINGE
    if not isinstance(loss, str) or loss not in LOSSES:
        raise InputError(f"There is no loss {loss!r}. Choose one of: {', '.join(LOSSES)}.")
    return LOSSES[loss]


def loss_from_json(stored: Any) -> Loss:
    """Undo `Loss.to_json`. Raises InputError if `stored` describes no loss."""
    try:
        return _read(stored)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError("The stored loss is damaged. Choose a loss again.") from error


def _read(stored: Any) -> Loss:
    match stored["key"]:
        case "sum":
            return _read(stored["first"]) + _read(stored["second"])
        case "product":
            return _read(stored["first"]) * _read(stored["second"])
        case "weighted":
            return _read(stored["loss"]) * float(stored["weight"])
        case "table":
            return TableLoss({(right, chosen): price for right, chosen, price in stored["prices"]})
        case "custom":
            return Unavailable(title=str(stored["title"]))
    loss = as_loss(stored["key"])
    return loss.with_parameter(stored["parameter"]) if "parameter" in stored else loss
