"""Edits, as pure functions from a project to a project."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from homolog.errors import InputError
from homolog.limits import MAX_KEYPOINTS
from homolog.project.anchors import with_bent_curves_reopened
from homolog.project.palette import with_palette_of
from homolog.project.provenance import placed_point, renamed_point
from homolog.project.records import Instance, InstanceKey, Keypoint, Pair, Project, Replicate, Side
from homolog.project.references import frame_key, image_key, is_video_name, respellings
from homolog.project.renamings import Renaming
from homolog.project.replicates import labellings
from homolog.project.rewriting import (
    changed,
    files_of,
    rekeyed,
    with_file_facts_moved,
    with_instances,
    with_labellings,
    with_names_replaced,
    with_only,
    without,
)
from homolog.project.tie_owners import suggested_owners, without_suggested


def _users_of(project: Project, name: str) -> list[Instance]:
    return [
        each
        for each in project.instances.values()
        if name in each.labels
        or name in each.suggestions
        or (each.replicates and any(name in other.labels for other in each.replicates.values()))
    ]


# Images, instances and pairs


def add_images(project: Project, images: Iterable[str], videos: Container[str] = ()) -> Project:
    """Add one empty instance for each image that the project lacks. A video comes in as its first frame.

    `videos` are those of the images that are videos without being named so: TIFFs and folders.
    """
    images, files = list(map(image_key, images)), project.files()
    known = {*files, *(key.image for key in project.instances), *respellings([*files, *images])}
    lacking = (image for image in images if image not in known)
    firsts = (frame_key(each, 0) if is_video_name(each) or each in videos else each for each in lacking)
    return with_instances(project, [Instance(InstanceKey(image)) for image in firsts])


def add_instance(project: Project, image: str) -> tuple[Project, InstanceKey]:
    """Add an object to an image of the project, next to those that it has."""
    keys = list(project.instances)
    siblings = [position for position, key in enumerate(keys) if key.image == image]
    candidates = (InstanceKey(image, str(number)) for number in count(len(siblings) + 1))
    key = next(key for key in candidates if key not in project.instances)
    ordered = list(project.instances.items())
    ordered.insert(siblings[-1] + 1, (key, Instance(key)))
    return replace(project, instances=dict(ordered)), key


def remove_instances(project: Project, keys: Iterable[InstanceKey]) -> Project:
    """What is known of a file, such as its scale and its tracks, goes with its last instance."""
    gone = project.instances.keys() & keys
    project = without_suggested(project, suggested_owners(project, gone))
    instances = {key: instance for key, instance in project.instances.items() if key not in gone}
    files = files_of(gone) - files_of(instances)
    return with_file_facts_moved(with_only(project, instances), dict.fromkeys(files))


def add_pairs(
    project: Project, sides: Iterable[tuple[InstanceKey, InstanceKey]], moving: Side = "a"
) -> Project:
    return with_new_pairs(project, (Pair(a, b, moving=moving) for a, b in sides))


def with_new_pairs(project: Project, pairs: Iterable[Pair]) -> Project:
    """Add the pairs that the project lacks in either direction."""
    known = {frozenset((pair.a, pair.b)) for pair in project.pairs}
    new = []
    for pair in pairs:
        if len(ends := frozenset((pair.a, pair.b))) == 2 and ends not in known:
            known.add(ends)
            new.append(pair)
    return replace(project, pairs=(*project.pairs, *new)) if new else project


def replace_pairs(project: Project, changes: Mapping[int, Pair | None]) -> Project:
    """Replace the pairs at these positions. None removes one, and its suggested tie points; labels stay."""
    gone = {frozenset((project.pairs[n].a, project.pairs[n].b)) for n, new in changes.items() if new is None}
    owners = suggested_owners(project, frozenset().union(*gone))
    project = without_suggested(project, {n: ends for n, ends in owners.items() if frozenset(ends) in gone})
    pairs = (changes.get(position, pair) for position, pair in enumerate(project.pairs))
    return replace(project, pairs=tuple(pair for pair in pairs if pair is not None))


def set_moving(project: Project, position: int, moving: Side) -> Project:
    """Say which side of the pair at this position is warped onto the other."""
    return replace_pairs(project, {position: replace(project.pairs[position], moving=moving)})


# Keypoints


def set_label(project: Project, key: InstanceKey, name: str, point: Keypoint) -> Project:
    """Place or move a label. It takes the place of a suggestion of that name, and notes its origin."""
    instance = project.instances[key]
    if name not in instance.labels and len(instance.labels) >= MAX_KEYPOINTS:
        raise InputError(f"An instance can have {MAX_KEYPOINTS:,} keypoints at most. Delete one first.")
    labels = {**instance.labels, name: placed_point(point, instance, name, project.observer)}
    return with_instances(project, [decided(project, instance, labels, name)])


def remove_keypoint(project: Project, key: InstanceKey, name: str) -> Project:
    """Delete a label or a suggestion. On a labelled instance, the landmark is then judged absent."""
    instance = project.instances[key]
    return with_instances(project, [decided(project, instance, without(instance.labels, name), name)])


def decided(project: Project, instance: Instance, labels: Mapping[str, Keypoint], *names: str) -> Instance:
    """With these labels, after a person has looked at the keypoints `names`."""
    unlooked, suggestions = instance.unlooked, without(instance.suggestions, *names)
    if unlooked:
        unlooked = unlooked.difference(names) if labels or instance.curves or suggestions else frozenset()
    edited = replace(instance, labels=labels, suggestions=suggestions, unlooked=unlooked)
    return with_bent_curves_reopened(instance, edited, project.curves)


def reassign(project: Project, key: InstanceKey, name: str, other: str) -> Project:
    """Give one label another name. If the instance has that name already, the two swap."""
    instance = project.instances[key]
    labels = dict(rekeyed(instance.labels, {name: other, other: name}))
    for landmark in labels.keys() & {name, other} & {*project.names}:
        labels[landmark] = renamed_point(labels[landmark], instance, landmark, project.observer)
    return with_instances(project, [decided(project, instance, labels, other)])


def is_name_used(project: Project, name: str) -> bool:
    return name in project.names or bool(_users_of(project, name))


def used_names(project: Project) -> set[str]:
    used = set(project.names)
    for instance in project.instances.values():
        used.update(instance.labels, instance.suggestions)
        for replicate in instance.replicates.values():
            used.update(replicate.labels)
    return used


def new_tie_name(project: Project, key: InstanceKey) -> str:
    """A name that links a new point of this instance to nothing."""
    first = len(project.instances[key].labels) + 1
    if not is_name_used(project, f"p{first}"):
        return f"p{first}"
    used = used_names(project)
    return next(name for number in count(first) if (name := f"p{number}") not in used)


def link(project: Project, name: str, other: str) -> Project:
    """Make two names one, in every instance, so that each keeps the links it had. A landmark's name wins."""
    if other in project.names:
        name, other = other, name
    if other in project.names:
        raise InputError(f"“{other}” and “{name}” are different landmarks, so they cannot be linked.")
    users = _users_of(project, other)
    for instance in users:
        if any({name, other} <= each.labels.keys() for each in labellings(instance).values()):
            raise InputError(
                f"These two points are different points of {instance.image}. Unlink one there first."
            )

    def linked(each: Instance | Replicate) -> Instance | Replicate:
        if other not in each.labels:
            return each
        return replace(each, labels=rekeyed(each.labels, {other: name}), unlooked=each.unlooked - {name})

    cleared = (replace(each, suggestions=without(each.suggestions, name, other)) for each in users)
    return with_instances(project, (with_labellings(each, linked) for each in cleared))


# Landmark names


def _checked_name(project: Project, name: str) -> str:
    name = name.strip()
    if not name:
        raise InputError("A landmark needs a name.")
    if name in project.names:
        raise InputError(f"There is already a landmark named “{name}”. Choose another name.")
    if name in project.curves:
        raise InputError(f"There is already a curve named “{name}”. Choose another name.")
    return name


def add_names(project: Project, names: Iterable[str]) -> Project:
    """On the instances that are labelled or suggested already, nobody has looked for the new landmarks."""
    before, known = project, len(project.names)
    for name in names:
        if len(project.names) >= MAX_KEYPOINTS:
            raise InputError(f"A project can have {MAX_KEYPOINTS:,} landmarks at most.")
        project = replace(project, names=(*project.names, _checked_name(project, name)))
    return with_unlooked(with_palette_of(before, project), frozenset(project.names[known:]))


def with_unlooked(project: Project, names: frozenset[str]) -> Project:
    """Note that nobody has looked for these landmarks, in every labelling that lacks them."""

    def noted(each: Instance | Replicate) -> Instance | Replicate:
        if not (each.is_labelled or (isinstance(each, Instance) and each.suggestions)):
            return each
        lacking = names if each.labels.keys().isdisjoint(names) else names.difference(each.labels)
        return changed(each, unlooked=each.unlooked | lacking if each.unlooked else lacking)

    begun = (each for each in project.instances.values() if not each.is_empty or each.replicates)
    return with_instances(project, (with_labellings(each, noted) for each in begun)) if names else project


def new_landmark_name(project: Project) -> str:
    return next(str(n) for n in count(len(project.names) + 1) if not is_name_used(project, str(n)))


def rename(project: Project, old: str, new: str) -> Project:
    """Rename a landmark in every instance."""
    if new.strip() == old:
        return project
    new = _checked_name(project, new)
    if is_name_used(project, new):
        raise InputError(f"A tie point is already named “{new}”. Choose another name.")
    return replace(
        with_names_replaced(project, {old: new}), renamings=(*project.renamings, Renaming(old, new))
    )


def remove_name(project: Project, name: str) -> Project:
    """Delete a landmark, all its keypoints and the measures that need it. Curves lose it as an anchor."""
    return with_palette_of(project, with_names_replaced(project, {name: None}))


def move_name(project: Project, name: str, position: int) -> Project:
    names = [other for other in project.names if other != name]
    names.insert(max(position, 0), name)
    if tuple(names) == project.names:
        return project
    return with_palette_of(project, replace(project, names=tuple(names)))


def set_colour(project: Project, name: str, colour: str) -> Project:
    return replace(project, colours={**project.colours, name: colour})


def toggle_edge(project: Project, first: str, second: str) -> Project:
    """Join two landmarks in the skeleton, or part them if they are joined."""
    others: Sequence[tuple[str, str]] = [edge for edge in project.skeleton if set(edge) != {first, second}]
    added = [(first, second)] if len(others) == len(project.skeleton) else []
    return replace(project, skeleton=(*others, *added))
