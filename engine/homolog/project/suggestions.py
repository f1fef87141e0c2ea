"""Edits to suggestions. None changes a label that exists, or one end of a suggested tie point alone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from homolog.project.anchors import as_seen, bent_curves
from homolog.project.curves import curves_decided
from homolog.project.edits import add_instance, decided
from homolog.project.provenance import accepted_curve, accepted_point
from homolog.project.records import Curve, CurveDefinition, Instance, InstanceKey, Keypoint, Project
from homolog.project.rewriting import with_instances
from homolog.project.tie_owners import suggested_elsewhere, suggested_owners

_T = TypeVar("_T", Keypoint, Curve)


def open_suggestions(instance: Instance) -> dict[str, Keypoint]:
    """The suggestions that no label has overtaken."""
    return {name: point for name, point in instance.suggestions.items() if name not in instance.labels}


def suggest(project: Project, found: Mapping[InstanceKey, Mapping[str, Keypoint]], run: str = "") -> Project:
    """Replace the suggestions of these instances. One that has been removed meanwhile is passed over.

    `run` is the id of the run that made them. Without it, each point keeps the run that it has.
    """
    keys = {key for key in found if key in project.instances}
    elsewhere, changed = suggested_elsewhere(project, keys), []
    for key in keys:
        instance = project.instances[key]
        fresh = {name: point for name, point in instance.suggestions.items() if name in elsewhere}
        for name, point in found[key].items():
            if name not in instance.labels and name not in fresh:
                fresh[name] = point._replace(run=run) if run else point
        if fresh != instance.suggestions:
            changed.append(replace(instance, suggestions=fresh))
    return with_instances(project, changed)


def note_unknown(project: Project, keys: Iterable[InstanceKey], known: Collection[str]) -> Project:
    """A model that knows only these landmarks has not looked for the others, nor does accepting its work."""
    unknown = frozenset(project.names).difference(known)
    suggested = (project.instances[key] for key in keys if unknown and key in project.instances)
    return with_instances(
        project,
        (
            replace(each, unlooked=each.unlooked | unknown)
            for each in suggested
            if each.suggestions and not each.is_labelled and not unknown <= each.unlooked
        ),
    )


def suggest_objects(
    project: Project, image: str, found: Sequence[Mapping[str, Keypoint]], run: str = ""
) -> tuple[Project, list[InstanceKey]]:
    """Give each object found on an image an instance: first those that have no labels, then new ones.

    Also returns each object's instance. Unlabelled instances that are left over lose their suggestions.
    """
    free = [key for key, each in project.instances.items() if key.image == image and not each.is_labelled]
    while len(free) < len(found):
        project, key = add_instance(project, image)
        free.append(key)
    return suggest(
        project, {key: found[n] if n < len(found) else {} for n, key in enumerate(free)}, run
    ), free[: len(found)]


def suggest_curves(
    project: Project, found: Mapping[InstanceKey, Mapping[str, Curve]], run: str = ""
) -> Project:
    """As `suggest`, for curves. A bent one stays."""
    changed = []
    for key, curves in found.items():
        if instance := project.instances.get(key):
            fresh = {n: replace(c, run=run or c.run) for n, c in curves.items() if n not in instance.curves}
            fresh |= bent_curves(instance)
            if fresh != instance.suggested_curves:
                changed.append(replace(instance, suggested_curves=fresh))
    return with_instances(project, changed)


def accept(
    project: Project,
    keys: Iterable[InstanceKey],
    least: float = 0.0,
    *,
    points: Collection[str] | None = None,
    curves: Collection[str] | None = None,
) -> tuple[Project, int]:
    """Make labels of the suggested points and curves whose confidence is at least `least`, and count them.

    `points` and `curves` each narrow their kind to those names. A tie point is accepted if both its ends are.
    """
    chosen = {key: project.instances[key] for key in keys}
    sure = {key: _sure(each.suggestions, each.labels, least, points) for key, each in chosen.items()}
    for name, ends in suggested_owners(project, chosen).items():
        if not all(name in sure.get(key, ()) for key in ends):
            for key in chosen.keys() & ends:
                sure[key].pop(name, None)
    changed, count = [], 0
    for key, instance in chosen.items():
        drawn = {
            name: accepted_curve(
                as_seen(each, project.curves.get(name, CurveDefinition()), instance), project.observer
            )
            for name, each in _sure(instance.suggested_curves, instance.curves, least, curves).items()
        }
        if drawn:
            instance = curves_decided(instance, {**instance.curves, **drawn}, *instance.curves, *drawn)
        if taken := {name: accepted_point(each, project.observer) for name, each in sure[key].items()}:
            instance = decided(project, instance, {**instance.labels, **taken}, *instance.labels, *taken)
        changed.append(instance)
        count += len(taken) + len(drawn)
    return with_instances(project, changed), count


def _sure(
    suggested: Mapping[str, _T], labelled: Mapping[str, _T], least: float, only: Collection[str] | None
) -> dict[str, _T]:
    return {
        name: each
        for name, each in suggested.items()
        if name not in labelled and (each.confidence or 0.0) >= least and (only is None or name in only)
    }


def discard(project: Project, keys: Iterable[InstanceKey]) -> Project:
    """Take back what a model suggested. That judges nothing: a landmark that nobody looked for stays so."""
    keys = list(keys)
    return suggest_curves(suggest(project, {key: {} for key in keys}), {key: {} for key in keys})
