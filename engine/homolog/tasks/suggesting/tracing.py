"""Suggesting an instance's curves, from the landmarks that it has or is suggested."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from homolog.errors import ImageError
from homolog.learning.progress import yielding
from homolog.project import Curve, Instance, Keypoint
from homolog.project.curves import curve_of
from homolog.project.standing import due_curves
from homolog.tasks.curves import Tracer
from homolog.tasks.curves.doubt import TracedCurve
from homolog.tasks.placing import Placer
from homolog.tasks.suggesting.keypoints import keypoints_of


class TracedCurves(NamedTuple):
    asked: Instance
    placed: dict[str, Keypoint]  # where the specimen had no landmarks to start from
    curves: dict[str, Curve]


def _positions(points: Iterable[tuple[str, Keypoint]]) -> dict[str, tuple[float, float]]:
    return {name: (point.x, point.y) for name, point in points}


def _trace(tracer: Tracer, placer: Placer | None, instance: Instance) -> Generator[None, None, TracedCurves]:
    fixed, placed = _positions(instance.labels.items()), dict[str, Keypoint]()
    if placer and not instance.suggestions and 2 * len(fixed) < len(placer.names):
        placed = keypoints_of((yield from placer.analyse_steps(instance.image, fixed=fixed)).solve(fixed))
    guessed = placed or instance.suggestions
    errors = {name: point.error for name, point in {**guessed, **instance.labels}.items() if point.error}
    traced = yield from tracer.trace_steps(instance.image, _positions(guessed.items()), fixed, errors)
    return TracedCurves(instance, placed, {name: _suggestion(each) for name, each in traced.items()})


def _suggestion(traced: TracedCurve) -> Curve:
    errors = tuple(traced.errors.round(2).tolist())
    return replace(curve_of(traced.points), confidence=round(traced.confidence, 4), errors=errors)


def trace_due_steps(
    tracer: Tracer | None, instance: Instance, placed: Mapping[str, Keypoint]
) -> Generator[None, None, dict[str, Curve]]:
    """The curves that were added after the instance was done. `placed` are its newest suggestions."""
    if tracer is None or not (due := due_curves(instance).intersection(tracer.names)):
        return {}
    traced = yield from _trace(
        tracer, None, replace(instance, suggestions={**instance.suggestions, **placed})
    )
    return {name: curve for name, curve in traced.curves.items() if name in due}


def trace_all_steps(
    tracer: Tracer, placer: Placer | None, instances: Sequence[Instance]
) -> Iterator[TracedCurves | None]:
    """An image that cannot be read is passed over."""
    for instance in instances:
        try:
            yield (yield from yielding(None, _trace(tracer, placer, instance)))
        except ImageError:
            continue


def landmarks_of(instance: Instance) -> dict[str, tuple[float, float]]:
    """What its curves are traced from: when these change, they are due again."""
    return _positions([*instance.suggestions.items(), *instance.labels.items()])
