"""Edits of all the points of an instance at once."""

from collections.abc import Mapping
from dataclasses import replace

from homolog.project import edits, suggestions
from homolog.project.records import Curve, Instance, InstanceKey, Keypoint, Project


def copy_points(project: Project, source: Instance, key: InstanceKey) -> Project:
    """The copies are suggestions, so that nothing is learned from them until they are put right."""
    points = {**source.suggestions, **source.labels}
    return suggestions.suggest(project, {key: {name: Keypoint(*p[:3]) for name, p in points.items()}})


def move_points(project: Project, key: InstanceKey, turn: complex, shift: complex) -> Project:
    """With every point z of the instance, curves included, at turn · z + shift."""

    def to(x: float, y: float) -> tuple[float, float]:
        z = turn * complex(x, y) + shift
        return round(z.real, 3), round(z.imag, 3)

    def curves(old: Mapping[str, Curve]) -> dict[str, Curve]:
        return {name: replace(c, points=tuple(to(*p) for p in c.points)) for name, c in old.items()}

    old = project.instances[key]
    instance = replace(
        old,
        suggestions={name: Keypoint(*to(p.x, p.y), p.visible) for name, p in old.suggestions.items()},
        curves=curves(old.curves),
        suggested_curves=curves(old.suggested_curves),
    )
    labelled = Project({key: instance}, names=project.names)
    for name, point in old.labels.items():
        labelled = edits.set_label(labelled, key, name, Keypoint(*to(point.x, point.y), point.visible))
    return replace(project, instances={**project.instances, **labelled.instances})
