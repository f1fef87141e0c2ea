"""Further labellings of an instance. The one in use is the instance's own `labels` and `curves`."""

from collections import Counter
from dataclasses import replace

from homolog.errors import InputError
from homolog.project.records import Instance, InstanceKey, Project, Replicate
from homolog.project.rewriting import with_instances, without
from homolog.project.tie_names import spellings


def labellings(instance: Instance) -> dict[str, Replicate]:
    """All of them by name, the one in use first."""
    in_use = Replicate(instance.labels, instance.curves, instance.unlooked)
    return {instance.replicate: in_use, **instance.replicates}


def observer_of(labelling: Replicate) -> str:
    """Who placed most of its points. Empty if nobody is named."""
    counts = Counter(point.observer for point in labelling.labels.values())
    return counts.most_common(1)[0][0] if counts else ""


def free_name(instance: Instance, wanted: str) -> str:
    taken = labellings(instance)
    return next(name for name in spellings(wanted) if name not in taken)


def add_replicate(project: Project, key: InstanceKey, name: str, replicate: Replicate) -> Project:
    """Keep a labelling beside the one in use. To place an instance afresh, add an empty one and use it."""
    instance, name = project.instances[key], name.strip()
    if not name:
        raise InputError("A replicate needs a name.")
    if name in labellings(instance):
        raise InputError(f"{key.title} already has a replicate named “{name}”. Choose another name.")
    return with_instances(project, [replace(instance, replicates={**instance.replicates, name: replicate})])


def use_replicate(project: Project, key: InstanceKey, name: str) -> Project:
    """Put a replicate in use, and the labelling that was among the replicates."""
    instance = project.instances[key]
    if name == instance.replicate:
        return project
    chosen = instance.replicates[name]
    instance = replace(
        instance,
        labels=chosen.labels,
        curves=chosen.curves,
        unlooked=chosen.unlooked,
        replicate=name,
        replicates=without(labellings(instance), name),
    )
    return with_instances(project, [instance])


def remove_replicate(project: Project, key: InstanceKey, name: str) -> Project:
    instance = project.instances[key]
    if name == instance.replicate:
        raise InputError(f"This labelling of {key.title} is in use. Use another one first.")
    return with_instances(project, [replace(instance, replicates=without(instance.replicates, name))])
