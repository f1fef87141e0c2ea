"""Tracing the drawn specimens with tracers that have not seen them, to learn how far off curves are."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.curves import curve_gaps
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import yielding
from homolog.project import CurveDefinition, Instance, InstanceKey
from homolog.project.anchors import anchored_points
from homolog.project.curves import has_length
from homolog.tasks.curves.doubt import CurveDoubt, HeldOutCurve, TracedCurve
from homolog.tasks.curves.tracer import CurveReading, Leads, Tracer, object_length
from homolog.tasks.placing import Placement
from homolog.tasks.placing.records import HeldOut

HeldOutCurves = Mapping[InstanceKey, Mapping[str, TracedCurve]]


class CurveTrial(NamedTuple):
    instance: Instance
    drawn: Mapping[str, Floats]  # its `own_curves`
    tracer: Tracer  # which has not seen its image
    guided: Placement | None = None  # by a guide that has not either


def own_curves(instance: Instance, definitions: Mapping[str, CurveDefinition]) -> dict[str, Floats]:
    """Those that a person drew or corrected. An accepted one is the model's own work, and no check on it."""
    return {
        name: anchored_points(curve, definitions[name], instance)
        for name, curve in instance.curves.items()
        if name in definitions and curve.origin != "accepted" and has_length(curve)
    }


def drawn_length(instance: Instance) -> float:
    lines = (np.reshape(curve.points, (-1, 2)) for curve in instance.curves.values())
    return object_length([instance.points(), *lines])


def placements_of(held_out: HeldOut | None) -> dict[InstanceKey, Placement]:
    if held_out is None:
        return {}
    rows = zip(held_out.points, held_out.confidence, held_out.expected_error, strict=True)
    return {key: Placement(held_out.names, *row) for key, row in zip(held_out.keys, rows, strict=True)}


def landmarks_in(placement: Placement) -> tuple[dict[str, tuple[float, float]], dict[str, float]]:
    """The positions and the expected errors of those that were found."""
    rows = zip(placement.names, placement.points.tolist(), placement.expected_error.tolist(), strict=True)
    found = [row for row in rows if np.isfinite(row[1][0])]
    return {name: (x, y) for name, (x, y), _ in found}, {name: error for name, _, error in found}


def validate_steps(
    tracer: Tracer, trials: Sequence[CurveTrial], held_out: HeldOut | None
) -> Generator[float, None, tuple[Tracer, HeldOutCurves]]:
    """The tracer with its doubt fitted, and the curves as they come on a bare image.

    Each specimen is traced from its `held_out` landmarks, and from its labels, as it is once corrected.
    """
    placements, outcomes, bare = placements_of(held_out), [], {}
    for done, trial in enumerate(trials):
        image = Pyramid(open_image(trial.instance.image))
        for is_bare, leads in _starts(trial, placements.get(trial.instance.key)):
            if reading := (yield from yielding(done / len(trials), trial.tracer.read_steps(image, leads))):
                outcomes += _outcomes(trial, reading)
                if is_bare:
                    bare[trial.instance.key] = reading
    tracer = replace(tracer, doubt=CurveDoubt.fitted(outcomes, int(tracer.counts.sum()), tracer.recipe))
    return tracer, {key: _as_stored(tracer.curves_of(reading)) for key, reading in bare.items()}


def _as_stored(curves: Mapping[str, TracedCurve]) -> dict[str, TracedCurve]:
    return {name: TracedCurve(xy.round(2), off.round(2), sure) for name, (xy, off, sure) in curves.items()}


def _starts(trial: CurveTrial, placement: Placement | None) -> list[tuple[bool, Leads]]:
    instance, _, tracer, guided = trial
    starts = []
    if placement or not tracer.landmarks:
        placed, errors = landmarks_in(placement) if placement else ({}, {})
        starts.append((True, tracer.leads(placed, {}, errors, guided)))
    if tracer.landmarks:
        fixed = {name: (point.x, point.y) for name, point in instance.labels.items()}
        errors = {name: point.error for name, point in instance.labels.items() if point.error}
        starts.append((False, tracer.leads({}, fixed, errors, guided)))
    return starts


def _outcomes(trial: CurveTrial, reading: CurveReading) -> list[HeldOutCurve]:
    tracer, length, outcomes = trial.tracer, drawn_length(trial.instance), []
    for curve, (name, closed) in enumerate(zip(tracer.names, tracer.closed.tolist(), strict=True)):
        if name in trial.drawn:
            own = tracer.points_of(curve) - len(tracer.landmarks)
            gaps = curve_gaps(reading.points[own], trial.drawn[name], closed)
            misses = gaps.mean(axis=0) / reading.length
            outcomes.append(HeldOutCurve(own, closed, reading.cues[own], misses, float(gaps.max()) / length))
    return outcomes
