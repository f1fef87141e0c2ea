"""What a project and an imported file both say, and say differently, apart from the labels' places."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

from homolog.project.facts import Tolerance
from homolog.project.measures import METRES
from homolog.project.records import Curve, CurveDefinition, Instance, Project, Scale
from homolog.project.references import image_title

_T = TypeVar("_T")
_SAME_SCALE = 1e-4  # as a share: what rounding in a file may change a scale by


class Difference(NamedTuple):
    """In the user's words."""

    where: str
    what: str
    ours: str
    theirs: str


def is_same_scale(a: Scale, b: Scale) -> bool:
    """A scale that names no unit may be in the other's."""
    if a.unit == b.unit or not (a.unit and b.unit):
        return math.isclose(a.per_pixel, b.per_pixel, rel_tol=_SAME_SCALE)
    first, second = (each.per_pixel * METRES.get(each.unit, math.nan) for each in (a, b))
    return math.isclose(first, second, rel_tol=_SAME_SCALE)


def project_differences(ours: Project, theirs: Project) -> Iterator[Difference]:
    for file, a, b in _differing(ours.scales, theirs.scales):
        if not is_same_scale(a, b):
            yield Difference(image_title(file), "Scale", _scale_text(a), _scale_text(b))
    yield from _named("Colour", ours.colours, theirs.colours)
    yield from _named("Definition", ours.curves, theirs.curves, _definition_text)
    yield from _named("Measurement", dict(ours.measures), dict(theirs.measures), " – ".join)
    for name, guide, other in _differing(ours.guides, theirs.guides):
        yield from _fields(name, guide, other)
    for video, recording, another in _differing(ours.recordings, theirs.recordings):
        yield from _fields(image_title(video), recording, another)
    if Tolerance() not in (ours.tolerance, theirs.tolerance) and ours.tolerance != theirs.tolerance:
        texts = (f"{each.amount:g} {each.unit}" for each in (ours.tolerance, theirs.tolerance))
        yield Difference("The project", "Tolerance", *texts)


def instance_differences(ours: Instance, theirs: Instance) -> Iterator[Difference]:
    for a, b in ((ours.notes, theirs.notes), (ours.specimen.columns, theirs.specimen.columns)):
        yield from (Difference(ours.key.title, *each) for each in _differing(a, b))
    yield from _fields(ours.key.title, ours.specimen, theirs.specimen)


def curve_difference(where: str, name: str, ours: Curve, theirs: Curve) -> Difference:
    lengths = (sum(map(math.dist, each.points, each.points[1:])) for each in (ours, theirs))
    return Difference(where, name, *(f"a curve of {length:.1f} px" for length in lengths))


def _differing(ours: Mapping[str, _T], theirs: Mapping[str, _T]) -> Iterator[tuple[str, _T, _T]]:
    return ((name, ours[name], each) for name, each in theirs.items() if ours.get(name, each) != each)


def _named(
    what: str, ours: Mapping[str, _T], theirs: Mapping[str, _T], text: Callable[[_T], str] = str
) -> Iterator[Difference]:
    return (Difference(name, what, text(a), text(b)) for name, a, b in _differing(ours, theirs))


def _fields(where: str, ours: Any, theirs: Any) -> Iterator[Difference]:
    """Of two records in which a default leaves a fact unsaid. Their mappings are not compared here."""
    blank = type(ours)()
    for name in (each.name for each in fields(ours)) if ours != theirs else ():
        a, b = getattr(ours, name), getattr(theirs, name)
        if a != b and getattr(blank, name) not in (a, b) and not isinstance(a, Mapping):
            texts = (f"{len(each):,} bytes" if isinstance(each, bytes) else str(each) for each in (a, b))
            yield Difference(where, "ID" if name == "id" else name.capitalize(), *texts)


def _scale_text(scale: Scale) -> str:
    return f"{scale.per_pixel:.6g} {scale.unit or 'units'}/px"


def _definition_text(definition: CurveDefinition) -> str:
    start, end = definition.start or "anywhere", definition.end or "anywhere"
    course = f"outline from {start}" if definition.closed else f"from {start} to {end}"
    return f"{course}, {definition.semilandmarks} semilandmarks, snaps to {definition.snap}"
