"""Placing a specimen afresh. The points go into a replicate, where no model sees them."""

from dataclasses import replace
from itertools import count

from homolog.project.edits import decided
from homolog.project.records import Instance, InstanceKey, Keypoint, Project, Proposal, Replicate
from homolog.project.replicates import free_name, labellings, observer_of
from homolog.project.rewriting import with_instances, without

REPEAT = "repeat"


def blind_placing(project: Project, key: InstanceKey, name: str) -> Replicate:
    """The replicate so far. Its `unlooked` are the landmarks that are still to be placed or skipped."""
    found = project.instances[key].replicates.get(name)
    return Replicate(unlooked=frozenset(project.names)) if found is None else found


def repeat_name(instance: Instance, observer: str) -> str:
    """That of a repeat which this observer left unfinished, or else a new one."""
    for name, each in instance.replicates.items():
        if name.startswith(REPEAT) and each.unlooked and observer_of(each) == observer:
            return name
    return next(name for n in count(1) if (name := f"{REPEAT} {n}") not in labellings(instance))


def has_repeated(instance: Instance, observer: str) -> bool:
    repeats = (each for name, each in instance.replicates.items() if name.startswith(REPEAT))
    return any(not each.unlooked and observer_of(each) == observer for each in repeats)


def decide_blind(
    project: Project, key: InstanceKey, name: str, landmark: str, point: Keypoint | None
) -> Project:
    """Place or move a landmark of the replicate `name`. None judges it absent."""
    before = blind_placing(project, key, name)
    labels = without(before.labels, landmark) if point is None else {**before.labels, landmark: point}
    after = replace(before, labels=labels, unlooked=before.unlooked - {landmark})
    return with_replicate(project, key, name, after)


def reopen_blind(project: Project, key: InstanceKey, name: str, landmark: str) -> Project:
    before = blind_placing(project, key, name)
    after = replace(before, labels=without(before.labels, landmark), unlooked=before.unlooked | {landmark})
    return with_replicate(project, key, name, after)


def with_replicate(project: Project, key: InstanceKey, name: str, replicate: Replicate) -> Project:
    instance = project.instances[key]
    return with_instances(project, [replace(instance, replicates={**instance.replicates, name: replicate})])


def adopt_blind(project: Project, key: InstanceKey, name: str) -> Project:
    """Make labels of a finished replicate's points. The curves stay, and earlier labels become a replicate.

    Each point notes the suggestion that was hidden from the user, which makes it a fair test of the model.
    """
    instance = project.instances[key]
    placed = instance.replicates.get(name)
    if placed is None or placed.unlooked or not placed.labels:
        return project
    labels = {each: _beside_hidden(point, instance, each) for each, point in placed.labels.items()}
    ties = without(instance.labels, *project.names)
    others = dict(without(instance.replicates, name))
    if len(ties) < len(instance.labels):
        earlier = free_name(instance, "earlier")
        others[earlier] = Replicate(instance.labels, unlooked=instance.unlooked)
    instance = decided(project, replace(instance, replicates=others), {**labels, **ties}, *project.names)
    return with_instances(project, [instance])


def _beside_hidden(point: Keypoint, instance: Instance, name: str) -> Keypoint:
    if label := instance.labels.get(name):
        return point._replace(run=label.run, proposed=label.proposed)
    if hidden := instance.suggestions.get(name):
        return point._replace(run=hidden.run, proposed=Proposal(*hidden[:2], hidden.confidence, hidden.error))
    return point
