"""Edits to suggestions. None of them changes a label that exists."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from homolog.project.records import Instance, InstanceKey, Keypoint, Project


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


def accept(project: Project, keys: Iterable[InstanceKey], least: float = 0.0) -> tuple[Project, int]:
    """Make labels of the suggestions whose confidence is at least `least`, and count them."""
    instances, count = dict(project.instances), 0
    for key in keys:
        instance = instances[key]
        waiting = open_suggestions(instance)
        taken = {
            name: point._replace(confidence=None)
            for name, point in waiting.items()
            if (point.confidence or 0.0) >= least
        }
        if taken:
            left = {name: point for name, point in waiting.items() if name not in taken}
            instances[key] = replace(instance, labels={**instance.labels, **taken}, suggestions=left)
            count += len(taken)
    return replace(project, instances=instances), count


def discard(project: Project, keys: Iterable[InstanceKey]) -> Project:
    return suggest(project, {key: {} for key in keys})
