"""A curve as it is seen, with its ends at its anchors, and what becomes of one that they bend."""

from collections.abc import Mapping
from dataclasses import replace
from math import dist

import numpy as np

from homolog.arrays import Floats
from homolog.project.records import Curve, CurveDefinition, Instance
from homolog.project.rewriting import without

Definitions = Mapping[str, CurveDefinition]

SLIGHT = 2.0  # pixels between an anchor and the end that was checked, within which the curve stays checked
_FOLLOWING = 2.5  # how much of a curve follows a moved anchor, in lengths of that move


def _anchors(
    curve: Curve, definition: CurveDefinition, instance: Instance
) -> list[tuple[float, float] | None]:
    """Where its start and its end belong. Only a suggested curve follows a suggested landmark."""
    is_suggested = any(curve is each for each in instance.suggested_curves.values())
    points = {**instance.suggestions, **instance.labels} if is_suggested else instance.labels
    names = definition.start, None if definition.closed else definition.end
    return [points[name][:2] if name and name in points else None for name in names]


def anchored_points(curve: Curve, definition: CurveDefinition, instance: Instance) -> Floats:
    """The curve's (n, 2) points. An anchored end follows its landmark, and takes its neighbours along."""
    points = np.array(curve.points, float).reshape(-1, 2)
    for at, line in zip(_anchors(curve, definition, instance), (points, points[::-1]), strict=True):
        if at and len(line) > 1:
            shift, along = at - line[0], np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
            if definition.closed:
                along = np.minimum(along, along[-1] + np.linalg.norm(line[-1] - line[0]) - along)
            reach = max(min(_FOLLOWING * np.linalg.norm(shift), along.max()), 1e-9)
            line += np.maximum(1 - along / reach, 0)[:, None] * shift
    return points


def as_seen(curve: Curve, definition: CurveDefinition, instance: Instance) -> Curve:
    """The record with its `anchored_points`, to a thousandth of a pixel."""
    if not any(_anchors(curve, definition, instance)):
        return curve
    points = anchored_points(curve, definition, instance).round(3).tolist()
    return replace(curve, points=tuple((x, y) for x, y in points))


def with_bent_curves_reopened(
    before: Instance, after: Instance, definitions: Definitions, earlier: Definitions | None = None
) -> Instance:
    """`after`, in which each curve that the edit has bent waits to be checked again, as it was drawn.

    `earlier` are the definitions before the edit, if it changed them.
    """

    def is_bent(name: str, curve: Curve) -> bool:
        old = _anchors(curve, (earlier or definitions)[name], before)
        new = _anchors(curve, definitions[name], after)
        ends = zip(old, new, curve.points[:1] + curve.points[-1:], strict=False)
        return any(at and at != was and dist(at, end) > SLIGHT for was, at, end in ends)

    bent = {
        name: replace(curve, is_bent=True)
        for name, curve in after.curves.items()
        if name in definitions and curve is before.curves.get(name) and is_bent(name, curve)
    }
    if not bent:
        return after
    return replace(
        after, curves=without(after.curves, *bent), suggested_curves={**after.suggested_curves, **bent}
    )


def bent_curves(instance: Instance) -> dict[str, Curve]:
    """A person's work, though it waits among the suggestions. No model may replace it."""
    return {name: curve for name, curve in instance.suggested_curves.items() if curve.is_bent}
