"""The blind check: a sample of specimens that a person places afresh, and that no model may learn from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, filterfalse, islice
from random import Random

from homolog.project.blind import adopt_blind
from homolog.project.records import Instance, InstanceKey, Keypoint, Project, Replicate
from homolog.project.replicates import free_name
from homolog.project.rewriting import rekeyed, with_instances, without
from homolog.project.sampling import is_by_hand, placeable, spread_order

BY_HAND, BY_MODEL = "blind check", "model alone"
"""The names of the two replicates that a specimen of the check has."""


def check_specimens(project: Project) -> list[Instance]:
    instances = project.instances.values()
    return [each for each in instances if each.specimen.blind_check and each.specimen.excluded is None]


def draw_check(
    project: Project, size: int, random: Random, is_barred: Callable[[InstanceKey], bool] = lambda _: False
) -> list[InstanceKey]:
    """Up to `size` more specimens, from those that a model has placed or will.

    If those run out, hand-labelled ones follow, though never more than leave half of them to learn from.
    """
    taken, pool = {each.key for each in check_specimens(project)}, placeable(project)
    by_hand = [each.key for each in pool if is_by_hand(each)]
    automatic = [each.key for each in pool if not is_by_hand(each)]
    spare = max(len(by_hand) // 2 - len(taken.intersection(by_hand)), 0)
    order = chain(
        spread_order(project, automatic, random, taken),
        islice(spread_order(project, by_hand, random, taken), spare),
    )
    return list(islice(filterfalse(is_barred, order), size))


def add_to_check(project: Project, keys: Iterable[InstanceKey]) -> Project:
    instances = (project.instances[key] for key in keys)
    return with_instances(
        project, (replace(each, specimen=replace(each.specimen, blind_check=True)) for each in instances)
    )


def with_model_points(project: Project, found: Mapping[InstanceKey, Mapping[str, Keypoint]]) -> Project:
    """Note what a model that never learned from these specimens finds, with no label to go by."""
    changed = []
    for each in check_specimens(project):
        if each.key in found:
            points = {name: point._replace(unchecked=True) for name, point in found[each.key].items()}
            if each.replicates.get(BY_MODEL) != Replicate(points):
                changed.append(replace(each, replicates={**each.replicates, BY_MODEL: Replicate(points)}))
    return with_instances(project, changed)


def is_due(instance: Instance) -> bool:
    """Whether a specimen of the check still has landmarks for the person to place."""
    return BY_HAND not in instance.replicates or bool(instance.replicates[BY_HAND].unlooked)


def hand_points(instance: Instance) -> Mapping[str, Keypoint]:
    """Empty until it is finished."""
    return {} if is_due(instance) else instance.replicates[BY_HAND].labels


def model_points(instance: Instance) -> Mapping[str, Keypoint] | None:
    return instance.replicates[BY_MODEL].labels if BY_MODEL in instance.replicates else None


def automatic_points(instance: Instance) -> Mapping[str, Keypoint] | None:
    """The landmarks in use, corrections included, if a model had a part in them. Or else the model's own."""
    in_use = {**instance.suggestions, **instance.labels}
    return in_use if in_use and not is_by_hand(instance) else model_points(instance)


def end_check(project: Project) -> Project:
    """Its specimens teach again. The blind points become their labels, or repeat a person's own."""
    for each in [each for each in project.instances.values() if each.specimen.blind_check]:
        name = free_name(each, "repeat 1")
        replicates = rekeyed(without(each.replicates, BY_MODEL), {BY_HAND: name})
        ended = replace(each, replicates=replicates, specimen=replace(each.specimen, blind_check=False))
        project = with_instances(project, [ended])
        if not is_by_hand(each):
            project = adopt_blind(project, each.key, name)
    return project
