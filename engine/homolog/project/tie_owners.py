"""A tie point belongs to the pair that holds its two ends. So one image can be in many pairs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from homolog.project.records import Instance, InstanceKey, Project
from homolog.project.rewriting import changed, with_instances, without

Owners: TypeAlias = Mapping[str, Sequence[InstanceKey]]
"""The two instances that hold each tie point, by its name."""


def suggested_owners(project: Project, keys: Iterable[InstanceKey]) -> Owners:
    """Of the suggested tie points that have an end on these instances.

    A name that is labelled somewhere, or suggested on more than two instances, was carried over from image to
    image as a landmark is, and belongs to no pair.
    """
    names = set[str]().union(*(project.instances[key].suggestions for key in keys)).difference(project.names)
    holders: dict[str, list[InstanceKey]] = {}
    labelled: set[str] = set()
    for key, each in project.instances.items() if names else ():
        for name in names.intersection(each.suggestions):
            holders.setdefault(name, []).append(key)
        labelled.update(names.intersection(each.labels))
    return {name: ends for name, ends in holders.items() if len(ends) == 2 and name not in labelled}


def suggested_elsewhere(project: Project, keys: Collection[InstanceKey]) -> set[str]:
    """The suggested tie points with one end on these instances and the other beyond them."""
    owners = suggested_owners(project, keys)
    return {name for name, (a, b) in owners.items() if a not in keys or b not in keys}


def without_suggested(project: Project, owners: Owners) -> Project:
    """Remove both ends of these suggested tie points."""
    holders = (project.instances[key] for key in {key for ends in owners.values() for key in ends})
    return with_instances(
        project, (replace(each, suggestions=without(each.suggestions, *owners)) for each in holders)
    )


def as_paired(project: Project, sides: Sequence[InstanceKey]) -> list[Instance]:
    """The two sides as this pair sees them: without the tie points that they have with other images."""
    a, b = sides
    seen = []
    for key, across in ((a, b), (b, a)):
        instance, partner = project.instances[key], project.instances[across]
        unlinked = {*instance.labels, *instance.suggestions}.difference(
            project.names, partner.labels, partner.suggestions
        )
        others: set[str] = set()
        for pair in project.pairs if unlinked else ():
            if key in (pair.a, pair.b):
                other = project.instances[pair.b if pair.a == key else pair.a]
                others.update(unlinked.intersection([*other.labels, *other.suggestions]))
        labels, suggestions = without(instance.labels, *others), without(instance.suggestions, *others)
        seen.append(changed(instance, labels=labels, suggestions=suggestions))
    return seen
