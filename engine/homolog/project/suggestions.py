"""Edits to suggestions. None of them changes a label that exists."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from homolog.project.edits import add_instance
from homolog.project.records import Curve, Instance, InstanceKey, Keypoint, Project

_T = TypeVar("_T", Keypoint, Curve)


def open_suggestions(instance: Instance) -> dict[str, Keypoint]:
    """The suggestions that no label has overtaken."""
    return {name: point for name, point in instance.suggestions.items() if name not in instance.labels}


def suggest(project: Project, found: Mapping[InstanceKey, Mapping[str, Keypoint]]) -> Project:
    """Replace the suggestions of these instances. One that has been removed meanwhile is passed over."""
    instances = dict(project.instances)
    for key, points in found.items():
        if instance := instances.get(key):
            fresh = {name: point for name, point in points.items() if name not in instance.labels}
            if fresh != instance.suggestions:
                instances[key] = replace(instance, suggestions=fresh)
    return replace(project, instances=instances)


def suggest_objects(
    project: Project, image: str, found: Sequence[Mapping[str, Keypoint]]
) -> tuple[Project, list[InstanceKey]]:
    """Give each object found on an image an instance: first those that have no labels, then new ones.

    Also returns each object's instance. Unlabelled instances that are left over lose their suggestions.
    """
    free = [key for key, each in project.instances.items() if key.image == image and not each.is_labelled]
    while len(free) < len(found):
        project, key = add_instance(project, image)
        free.append(key)
    return suggest(project, {key: {} for key in free} | dict(zip(free, found, strict=False))), free[
        : len(found)
    ]


def suggest_curves(project: Project, found: Mapping[InstanceKey, Mapping[str, Curve]]) -> Project:
    """As `suggest`, for curves."""
    changed = {}
    for key, curves in found.items():
        if instance := project.instances.get(key):
            fresh = {name: curve for name, curve in curves.items() if name not in instance.curves}
            if fresh != instance.suggested_curves:
                changed[key] = replace(instance, suggested_curves=fresh)
    return replace(project, instances={**project.instances, **changed}) if changed else project


def accept(project: Project, keys: Iterable[InstanceKey], least: float = 0.0) -> tuple[Project, int]:
    """Make labels of the suggested points and curves whose confidence is at least `least`, and count them."""
    instances, count = dict(project.instances), 0
    for key in keys:
        instance = instances[key]
        points, left = _divided(instance.suggestions, instance.labels, least)
        if points:
            taken = {name: p._replace(confidence=None, origin="accepted") for name, p in points.items()}
            instance = replace(instance, labels={**instance.labels, **taken}, suggestions=left)
        curves, curves_left = _divided(instance.suggested_curves, instance.curves, least)
        if curves:
            drawn = {name: replace(c, confidence=None, origin="accepted") for name, c in curves.items()}
            instance = replace(instance, curves={**instance.curves, **drawn}, suggested_curves=curves_left)
        instances[key] = instance
        count += len(points) + len(curves)
    return replace(project, instances=instances), count


def _divided(
    suggested: Mapping[str, _T], labelled: Mapping[str, _T], least: float
) -> tuple[dict[str, _T], dict[str, _T]]:
    """The open suggestions that are sure enough, and the other open ones."""
    waiting = {name: each for name, each in suggested.items() if name not in labelled}
    sure = {name: each for name, each in waiting.items() if (each.confidence or 0.0) >= least}
    return sure, {name: each for name, each in waiting.items() if name not in sure}


def discard(project: Project, keys: Iterable[InstanceKey]) -> Project:
    keys = list(keys)
    return suggest_curves(suggest(project, {key: {} for key in keys}), {key: {} for key in keys})
