"""Edits to curves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.project.anchors import anchored_points, with_bent_curves_reopened
from homolog.project.edits import is_name_used
from homolog.project.palette import with_palette_of
from homolog.project.provenance import drawn_curve
from homolog.project.records import Curve, CurveDefinition, Instance, InstanceKey, Project
from homolog.project.renamings import Renaming
from homolog.project.rewriting import with_curves_replaced, with_instances, without

FEWEST_SEMILANDMARKS, MOST_SEMILANDMARKS = 3, 500


def curve_of(points: Floats, handles: Iterable[int] = ()) -> Curve:
    """A record of (n, 2) points, to a thousandth of a pixel."""
    return Curve(tuple((x, y) for x, y in points.round(3).tolist()), tuple(handles))


def has_length(curve: Curve) -> bool:
    return any(point != curve.points[0] for point in curve.points)


def drawn_curves(project: Project, instance: Instance, *, suggested: bool = False) -> dict[str, Floats]:
    """The instance's curves by `anchored_points`, in the project's order; suggested ones too, if asked."""
    curves = {**instance.suggested_curves, **instance.curves} if suggested else instance.curves
    return {
        name: anchored_points(curves[name], definition, instance)
        for name, definition in project.curves.items()
        if name in curves
    }


# Definitions


def new_curve_name(project: Project, word: str) -> str:
    names = (f"{word} {number}" for number in count(1))
    return next(name for name in names if name not in project.curves and not is_name_used(project, name))


def define_curve(project: Project, name: str, definition: CurveDefinition, old: str | None = None) -> Project:
    """Add a curve, or change the one named `old`, in every instance."""
    name = name.strip()
    if not name:
        raise InputError("A curve needs a name.")
    if name != old and (name in project.curves or is_name_used(project, name)):
        raise InputError(f"There is already a curve or a landmark named “{name}”. Choose another name.")
    if definition.closed:
        definition = replace(definition, end=None)
    for anchor in filter(None, (definition.start, definition.end)):
        if anchor not in project.names:
            raise InputError(f"There is no landmark named “{anchor}” to anchor “{name}” at.")
    if definition.start and definition.start == definition.end:
        raise InputError("A curve that ends where it starts is an outline. Make it a closed one.")
    if not FEWEST_SEMILANDMARKS <= definition.semilandmarks <= MOST_SEMILANDMARKS:
        raise InputError(f"A curve has {FEWEST_SEMILANDMARKS} to {MOST_SEMILANDMARKS} semilandmarks.")
    if old is not None and old != name:
        renamings = (*project.renamings, Renaming(old, name, is_curve=True))
        project = replace(with_curves_replaced(project, {old: name}), renamings=renamings)
    definitions, earlier = {**project.curves, name: definition}, project.curves
    if name in earlier:
        drawn = (each for each in project.instances.values() if name in each.curves)
        project = with_instances(
            project, (with_bent_curves_reopened(each, each, definitions, earlier) for each in drawn)
        )
    elif old is None:
        begun = (each for each in project.instances.values() if not each.is_empty)
        project = with_instances(
            project, (replace(each, unlooked_curves=each.unlooked_curves | {name}) for each in begun)
        )
    return replace(project, curves=definitions)


def remove_definition(project: Project, name: str) -> Project:
    """Delete a curve from the project and from every instance."""
    return with_palette_of(project, with_curves_replaced(project, {name: None}))


# One instance's curves


def set_curve(project: Project, key: InstanceKey, name: str, curve: Curve) -> Project:
    """Draw or change a curve. It takes the place of a suggestion, and is then a corrected one."""
    if not has_length(curve):
        raise InputError(f"“{name}” has no length. Click at two different places or more.")
    instance = project.instances[key]
    curves = {**instance.curves, name: drawn_curve(curve, instance, name, project.observer)}
    return with_instances(project, [curves_decided(instance, curves, name)])


def remove_curve(project: Project, key: InstanceKey, name: str) -> Project:
    instance = project.instances[key]
    return with_instances(project, [curves_decided(instance, without(instance.curves, name), name)])


def curves_decided(instance: Instance, curves: Mapping[str, Curve], *names: str) -> Instance:
    """With these curves, after a person has looked at those called `names`."""
    suggested, unlooked = (
        without(instance.suggested_curves, *names),
        instance.unlooked_curves.difference(names),
    )
    return replace(instance, curves=curves, suggested_curves=suggested, unlooked_curves=unlooked)


def reversed_curve(curve: Curve, closed: bool) -> Curve:
    """The same line run the other way. An outline keeps its first point."""
    order = np.roll(np.arange(len(curve.points))[::-1], int(closed)).tolist()
    handles = sorted(order[each] for each in curve.handles)
    return replace(curve, points=tuple(curve.points[each] for each in order), handles=tuple(handles))
