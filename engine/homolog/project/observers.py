"""Who made each labelling of a specimen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from homolog.project.blind import REPEAT
from homolog.project.blind_check import BY_HAND
from homolog.project.records import Instance, Keypoint, Project, Replicate
from homolog.project.replicates import labellings, observer_of
from homolog.project.rewriting import with_instances, with_labellings

UNNAMED, MODEL = "Unnamed", "Homolog"
_Labelled = TypeVar("_Labelled", Instance, Replicate)


class Labelling(NamedTuple):
    name: str  # of the replicate
    observer: str  # one who was helped by a model counts as another observer
    points: Mapping[str, Keypoint]
    in_use: bool


def finished_labellings(instance: Instance) -> list[Labelling]:
    """The one in use first. A blind placing that was left half done is not among them."""
    found = []
    for name, each in labellings(instance).items():
        in_use = name == instance.replicate
        is_unfinished = not in_use and name.startswith((REPEAT, BY_HAND)) and each.unlooked
        if each.labels and not is_unfinished:
            found.append(Labelling(name, _observer(each), each.labels, in_use))
    return found


def peoples_labellings(instance: Instance) -> list[Labelling]:
    """Without a model's unchecked points, and without what the blind check itself compares."""
    if not instance.replicates:
        return []
    is_checked = instance.specimen.blind_check
    return [
        each
        for each in finished_labellings(instance)
        if each.observer != MODEL and not (is_checked and each.in_use and each.observer.endswith(MODEL))
    ]


def _observer(labelling: Replicate) -> str:
    points, name = labelling.labels.values(), observer_of(labelling) or UNNAMED
    if all(point.is_prediction for point in points):
        return MODEL
    is_own = all(point.origin == "clicked" and not point.is_prediction for point in points)
    return name if is_own else f"{name} with {MODEL}"


def unnamed_labels(project: Project) -> int:
    every = (each for instance in project.instances.values() for each in labellings(instance).values())
    return sum(
        not (point.observer or point.is_prediction) for each in every for point in each.labels.values()
    )


def with_unnamed_as(project: Project, observer: str) -> Project:
    """Name the observer of every label that has none."""

    def named(each: _Labelled) -> _Labelled:
        if all(mark.observer for marks in (each.labels, each.curves) for mark in marks.values()):
            return each
        labels = {
            name: point if point.observer or point.is_prediction else point._replace(observer=observer)
            for name, point in each.labels.items()
        }
        curves = {name: replace(c, observer=c.observer or observer) for name, c in each.curves.items()}
        return replace(each, labels=labels, curves=curves)

    return with_instances(project, (with_labellings(each, named) for each in project.instances.values()))
