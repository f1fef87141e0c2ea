"""How far traced curves lie from those that a person drew. The card and `evaluate` both measure here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from homolog.errors import ImageError
from homolog.geometry.curves import curve_gaps
from homolog.learning.progress import finish
from homolog.model import Model
from homolog.project import Instance, InstanceKey, Project
from homolog.project.measures import common_unit
from homolog.project.tolerance import reach_px, tolerance_in_force, tolerance_text
from homolog.tasks.curves import Tracer
from homolog.tasks.curves.doubt import TracedCurve
from homolog.tasks.curves.validation import drawn_length, landmarks_in, own_curves
from homolog.training.images import judged_instances
from homolog.training.placing_report import length_text
from homolog.training.unseen import Unseen, fingerprint, read_instance

UNMEASURED = "Curves and their confidence are not yet measured. Draw each of them yourself on more specimens."


class CurveMiss(NamedTuple):
    key: InstanceKey
    name: str
    pixels: float  # the mean distance between the two curves, both ways
    is_right: bool
    expected: float  # pixels
    confidence: float


class Traced(NamedTuple):
    key: InstanceKey
    curves: Mapping[str, TracedCurve] | None  # None if the image could not be read
    problem: str = ""


@dataclass(frozen=True)
class CurveErrors:
    """A drawn curve that was not found counts as one length of its object off."""

    misses: tuple[CurveMiss, ...]
    per_pixel: Mapping[InstanceKey, float]  # in `unit`
    unit: str
    within: str  # the tolerance, in words

    @classmethod
    def of(cls, project: Project, tracer: Tracer, traced: Iterable[Traced]) -> "CurveErrors":
        misses = [miss for each in traced for miss in _misses(project, tracer, each)]
        keys = list(dict.fromkeys(miss.key for miss in misses))
        unit, per_pixel, _ = common_unit(project, [key.image for key in keys])
        if np.isnan(per_pixel).any():
            unit, per_pixel = "px", np.ones(len(keys))
        scales = dict(zip(keys, per_pixel.tolist(), strict=True))
        return cls(tuple(misses), scales, unit or "units", tolerance_text(tolerance_in_force(project)))

    def figures(self, name: str | None = None) -> dict[str, Any]:
        misses = [each for each in self.misses if name in (None, each.name)]
        return {
            "mean_px": fmean(each.pixels for each in misses),
            "mean": fmean(each.pixels * self.per_pixel[each.key] for each in misses),
            "expected_px": fmean(each.expected for each in misses),
            "right": 100 * fmean(each.is_right for each in misses),
            "confidence": 100 * fmean(each.confidence for each in misses),
            "drawn": len(misses),
        }

    def by_curve(self) -> dict[str, dict[str, Any]]:
        """Worst first, by mean error."""
        figures = {name: self.figures(name) for name in dict.fromkeys(each.name for each in self.misses)}
        return dict(sorted(figures.items(), key=lambda item: -item[1]["mean"]))

    def verdict(self) -> str:
        if not self.misses:
            return UNMEASURED
        figures = self.figures()
        return (
            f"Curves are {length_text(figures['mean'], self.unit)} off on average, and "
            f"{figures['right']:.0f}% stay within {self.within} all "
            f"along. Measured on {figures['drawn']:,} that a person drew and the model had not seen."
        )


def _misses(project: Project, tracer: Tracer, traced: Traced) -> Iterator[CurveMiss]:
    if traced.curves is None:
        return
    instance = project.instances[traced.key]
    drawn = own_curves(instance, project.curves)
    for name, closed in zip(tracer.names, tracer.closed.tolist(), strict=True):
        if name not in drawn:
            continue
        length = drawn_length(instance)
        if (found := traced.curves.get(name)) is None:
            yield CurveMiss(traced.key, name, length, False, length, 0.0)
            continue
        gaps, expected = curve_gaps(found.points, drawn[name], closed), float(found.errors.mean())
        is_right = bool(gaps.max() <= reach_px(project, instance.image, length))
        yield CurveMiss(traced.key, name, float(gaps.mean()), is_right, expected, found.confidence)


def specimens_to_judge(project: Project, names: Sequence[str]) -> list[Instance]:
    """Those kept back for testing; failing those, all on which a person drew one of the curves."""
    return judged_instances(
        project, lambda each: not own_curves(each, project.curves).keys().isdisjoint(names)
    )


def unseen_curves(model: Model, unseen: Unseen, project: Project, instance: Instance) -> Traced | None:
    """Its held-out curves, or else those that the model finds on the bare image. None if it only taught."""
    tracer, mark = model.tracer, fingerprint(instance.key)
    assert tracer is not None
    if mark in unseen.curves:
        return Traced(instance.key, dict(zip(tracer.names, unseen.curves[mark], strict=True)))
    if mark in unseen.taught:
        return None
    try:
        placement = model.placer and finish(read_instance(model.placer, project, instance)).solve()
        placed, errors = landmarks_in(placement) if placement else ({}, {})
        return Traced(instance.key, tracer.trace(instance.image, placed, errors=errors))
    except ImageError as error:
        return Traced(instance.key, None, str(error))
