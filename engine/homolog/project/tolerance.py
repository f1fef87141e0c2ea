"""What "right" means in a project: within a share of the object's length, or within a length."""

import math
from dataclasses import replace
from numbers import Real
from statistics import median

from homolog.errors import InputError
from homolog.project.facts import Tolerance
from homolog.project.measures import METRES
from homolog.project.records import Project, Scale

SHARE = Tolerance().unit
LEAST_SHARE, MOST_SHARE = 0.001, 0.5


def with_tolerance(project: Project, share: float | None) -> Project:
    """None keeps the project's own."""
    if share is None:
        return project
    if not isinstance(share, Real) or not LEAST_SHARE <= float(share) <= MOST_SHARE:
        raise InputError(
            f"The tolerance is a share of the object's length, from {LEAST_SHARE} to {MOST_SHARE}, "
            f"not {share!r}. For 2%, give 0.02."
        )
    return replace(project, tolerance=Tolerance(float(share)))


def tolerance_in_force(project: Project) -> Tolerance:
    """The project's, unless it is a length that no image's scale can turn into pixels."""
    tolerance = project.tolerance
    return tolerance if tolerance.unit == SHARE or usual_tolerance_px(project) else Tolerance()


def usual_tolerance_px(project: Project) -> float | None:
    """For an image without a scale of its own. None where the tolerance is a share."""
    amount, unit = project.tolerance
    if unit in (SHARE, "px"):
        return amount if unit == "px" else None
    known = [pixels for scale in {*project.scales.values()} if (pixels := _pixels(project.tolerance, scale))]
    return median(known) if known else None


def tolerance_px(project: Project, image: str) -> float | None:
    """None where the tolerance is a share."""
    scale = project.scale(image) if project.tolerance.unit not in (SHARE, "px") else None
    return (scale and _pixels(project.tolerance, scale)) or usual_tolerance_px(project)


def reach_px(project: Project, image: str, length: float) -> float:
    """How far off a point may be on an object that is so many pixels long."""
    return tolerance_px(project, image) or tolerance_in_force(project).amount * length


def tolerance_text(tolerance: Tolerance) -> str:
    amount, unit = tolerance
    return f"{100 * amount:g}% of the object's length" if unit == SHARE else f"{amount:g} {unit or 'units'}"


def _pixels(tolerance: Tolerance, scale: Scale) -> float | None:
    amount, unit = tolerance
    factor = 1.0 if unit == scale.unit else METRES.get(unit, math.nan) / METRES.get(scale.unit, math.nan)
    return None if math.isnan(factor) else amount * factor / scale.per_pixel
