"""Edits of all the points of an instance at once."""

from dataclasses import replace

from homolog.project import suggestions
from homolog.project.provenance import drawn_curve, placed_point
from homolog.project.records import Curve, Instance, InstanceKey, Keypoint, Project
from homolog.project.rewriting import with_instances, without
from homolog.project.tie_owners import suggested_owners


def copy_points(project: Project, source: Instance, key: InstanceKey) -> Project:
    """The copies are suggestions, so that nothing is learned from them until they are put right."""
    points = {**without(source.suggestions, *suggested_owners(project, [source.key])), **source.labels}
    return suggestions.suggest(project, {key: {name: Keypoint(*p[:3]) for name, p in points.items()}})


def move_points(project: Project, key: InstanceKey, turn: complex, shift: complex) -> Project:
    """With every point z of the instance, curves included, at turn · z + shift."""

    def to(x: float, y: float) -> tuple[float, float]:
        z = turn * complex(x, y) + shift
        return round(z.real, 3), round(z.imag, 3)

    def shifted(curve: Curve) -> Curve:
        return replace(curve, points=tuple(to(*point) for point in curve.points))

    old, observer = project.instances[key], project.observer
    instance = replace(
        old,
        labels={
            name: placed_point(Keypoint(*to(p.x, p.y), p.visible), old, name, observer)
            for name, p in old.labels.items()
        },
        suggestions={
            name: Keypoint(*to(p.x, p.y), p.visible, run=p.run) for name, p in old.suggestions.items()
        },
        curves={name: drawn_curve(shifted(curve), old, name, observer) for name, curve in old.curves.items()},
        suggested_curves={name: shifted(curve) for name, curve in old.suggested_curves.items()},
    )
    return with_instances(project, [instance])
