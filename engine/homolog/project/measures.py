"""The scale of images, and the distances and angles that are measured between landmarks."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.project.records import Instance, Measure, Project, Scale
from homolog.project.references import file_of, image_title

PIXELS = Scale(1.0, "px")
METRES = {"nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254}


def scale_of(pixels: float, length: float, unit: str) -> Scale:
    """The scale at which so many pixels have this length."""
    if not 1 <= pixels < 1e9:
        raise InputError("The scale needs one pixel or more. Click both ends of a known length, far apart.")
    if not 1e-12 < length < 1e12:
        raise InputError("The length must be a number above zero, such as 10 or 0.5.")
    return Scale(length / pixels, unit)


def set_scale(project: Project, images: Iterable[str], scale: Scale | None) -> Project:
    """Give these images a scale, or with None take theirs away."""
    scales = {**project.scales, **dict.fromkeys(map(file_of, images), scale)}
    return replace(project, scales={file: each for file, each in scales.items() if each is not None})


def name_unit(project: Project, unit: str) -> Project:
    """Give a unit to the scales that have none."""
    scales = {file: each if each.unit else each._replace(unit=unit) for file, each in project.scales.items()}
    return replace(project, scales=scales)


def length_text(pixels: float, scale: Scale | None) -> str:
    """Such as "1.25 mm", or "48.0 px" without a scale."""
    per_pixel, unit = scale or PIXELS
    length = pixels * per_pixel
    decimals = max(0, 2 - math.floor(math.log10(length))) if length > 0 else 0
    return f"{length:,.{decimals}f} {unit or 'units'}"


class CommonUnit(NamedTuple):
    unit: str  # "px" if no image has a scale; empty if the scales name none
    per_pixel: Floats  # of each image in that unit; NaN where it cannot be told
    notes: tuple[str, ...]


def common_unit(project: Project, images: Sequence[str]) -> CommonUnit:
    """The unit that most of the images have. Lengths in two units must never share a column."""
    scales = [project.scale(image) for image in images]
    units = Counter(scale.unit for scale in scales if scale)
    if not units:
        return CommonUnit(PIXELS.unit, np.ones(len(images)), ())
    unit = units.most_common(1)[0][0]
    factors = {each: METRES.get(each, np.nan) / METRES.get(unit, np.nan) for each in units} | {unit: 1.0}
    per_pixel = np.array([scale.per_pixel * factors[scale.unit] if scale else np.nan for scale in scales])
    notes = []
    if converted := [each for each in units if each != unit and np.isfinite(factors[each])]:
        notes.append(
            f"The scales are in mixed units. Those in {', '.join(converted)} were converted to {unit}."
        )
    if lacking := list(dict.fromkeys(images[row] for row in np.flatnonzero(np.isnan(per_pixel)).tolist())):
        which = image_title(lacking[0]) + (f" and {len(lacking) - 1:,} more have" if lacking[1:] else " has")
        notes.append(
            f"{which} no scale in {unit or 'the unnamed unit of the others'}. "
            "Sizes there are left empty, so that units are not mixed. Set the scale to fill them."
        )
    return CommonUnit(unit, per_pixel, tuple(notes))


def add_measure(project: Project, name: str, landmarks: Sequence[str]) -> Project:
    """Define a distance (two landmarks) or an angle (three). Without a name it is named after them."""
    if len(landmarks) not in (2, 3) or len(set(landmarks) & set(project.names)) != len(landmarks):
        raise InputError("A distance needs two different landmarks, and an angle three.")
    name = name.strip() or " – ".join(landmarks)
    if any(measure.name == name for measure in project.measures):
        raise InputError(f"There is already a measurement named “{name}”. Choose another name.")
    return replace(project, measures=(*project.measures, Measure(name, tuple(landmarks))))


def remove_measure(project: Project, name: str) -> Project:
    return replace(project, measures=tuple(each for each in project.measures if each.name != name))


def measured(measure: Measure, instance: Instance) -> float:
    """Pixels for a distance; degrees, from 0 to 180, for an angle. NaN if the labels do not tell it."""
    if not all(name in instance.labels for name in measure.landmarks):
        return math.nan
    first, middle, *last = (complex(*instance.labels[name][:2]) for name in measure.landmarks)
    if not last:
        return abs(first - middle)
    if middle in (first, last[0]):
        return math.nan
    return abs(math.degrees(cmath.phase((last[0] - middle) / (first - middle))))


def measure_text(measure: Measure, instance: Instance, scale: Scale | None) -> str | None:
    value = measured(measure, instance)
    if math.isnan(value):
        return None
    return length_text(value, scale) if len(measure.landmarks) == 2 else f"{value:.1f}°"
