"""Edits, as pure functions from a project to a project."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import TypeVar

from homolog.errors import InputError
from homolog.limits import MAX_KEYPOINTS
from homolog.project.records import CurveDefinition, Instance, InstanceKey, Keypoint, Pair, Project
from homolog.project.references import file_of, frame_key, image_key, is_video_name, respellings

_T = TypeVar("_T")


def _with_instances(project: Project, changed: Iterable[Instance]) -> Project:
    instances = dict(project.instances)
    instances.update((instance.key, instance) for instance in changed)
    return replace(project, instances=instances)


def _without(items: Mapping[str, _T], *names: str) -> Mapping[str, _T]:
    gone = items.keys() & names
    return {name: item for name, item in items.items() if name not in gone} if gone else items


def _renamed(points: Mapping[str, Keypoint], names: Mapping[str, str]) -> Mapping[str, Keypoint]:
    if points.keys().isdisjoint(names):
        return points
    return {names.get(name, name): point for name, point in points.items()}


def _users_of(project: Project, name: str) -> list[Instance]:
    return [each for each in project.instances.values() if name in each.labels or name in each.suggestions]


# Images, instances and pairs


def add_images(project: Project, images: Iterable[str]) -> Project:
    """Add one empty instance for each image that the project lacks. A video comes in as its first frame."""
    images, files = list(map(image_key, images)), project.files()
    known = {*files, *(key.image for key in project.instances), *respellings([*files, *images])}
    lacking = (image for image in images if image not in known)
    new = [Instance(InstanceKey(frame_key(image, 0) if is_video_name(image) else image)) for image in lacking]
    return _with_instances(project, new) if new else project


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
    """A file's size, scale and tracks go with its last instance."""
    gone = set(keys)
    instances = {key: instance for key, instance in project.instances.items() if key not in gone}
    files = {file_of(key.image) for key in gone} - {file_of(key.image) for key in instances}
    return replace(
        project,
        instances=instances,
        pairs=tuple(pair for pair in project.pairs if pair.a not in gone and pair.b not in gone),
        sizes=_without(project.sizes, *files),
        scales=_without(project.scales, *files),
        tracks=_without(project.tracks, *files),
    )


def add_pairs(project: Project, sides: Iterable[tuple[InstanceKey, InstanceKey]]) -> Project:
    """Add the pairs that the project lacks in either direction."""
    known = {frozenset((pair.a, pair.b)) for pair in project.pairs}
    new = []
    for a, b in sides:
        if a != b and frozenset((a, b)) not in known:
            known.add(frozenset((a, b)))
            new.append(Pair(a, b))
    return replace(project, pairs=(*project.pairs, *new)) if new else project


def replace_pairs(project: Project, changes: Mapping[int, Pair | None]) -> Project:
    """Replace the pairs at these positions; None removes one."""
    pairs = (changes.get(position, pair) for position, pair in enumerate(project.pairs))
    return replace(project, pairs=tuple(pair for pair in pairs if pair is not None))


# Keypoints


def set_label(project: Project, key: InstanceKey, name: str, point: Keypoint) -> Project:
    """Place or move a label. It takes the place of a suggestion of that name, and notes its origin."""
    instance = project.instances[key]
    if name not in instance.labels and len(instance.labels) >= MAX_KEYPOINTS:
        raise InputError(f"An instance can have {MAX_KEYPOINTS:,} keypoints at most. Delete one first.")
    labels = {**instance.labels, name: _with_origin(point, instance, name)}
    suggestions = _without(instance.suggestions, name)
    return _with_instances(project, [replace(instance, labels=labels, suggestions=suggestions)])


def _with_origin(point: Keypoint, instance: Instance, name: str) -> Keypoint:
    before = instance.labels.get(name)
    if before is None and name in instance.suggestions:
        before = instance.suggestions[name]._replace(origin="accepted")
    if before is None or before.origin == "clicked":
        return point
    if point[:2] == before[:2]:
        return point._replace(origin=before.origin, error=before.error)
    return point._replace(origin="corrected", error=None)


def remove_keypoint(project: Project, key: InstanceKey, name: str) -> Project:
    return _with_instances(project, [_stripped(project.instances[key], name)])


def _stripped(instance: Instance, name: str) -> Instance:
    labels, suggestions = _without(instance.labels, name), _without(instance.suggestions, name)
    return replace(instance, labels=labels, suggestions=suggestions)


def reassign(project: Project, key: InstanceKey, name: str, other: str) -> Project:
    """Give one label another name. If the instance has that name already, the two swap."""
    instance = project.instances[key]
    labels = _renamed(instance.labels, {name: other, other: name})
    return _with_instances(
        project, [replace(instance, labels=labels, suggestions=_without(instance.suggestions, other))]
    )


def is_name_used(project: Project, name: str) -> bool:
    return name in project.names or bool(_users_of(project, name))


def new_tie_name(project: Project, key: InstanceKey) -> str:
    """A name that links a new point of this instance to nothing."""
    first = len(project.instances[key].labels) + 1
    if not is_name_used(project, f"p{first}"):
        return f"p{first}"
    used = set(project.names)
    for instance in project.instances.values():
        used.update(instance.labels, instance.suggestions)
    return next(name for number in count(first) if (name := f"p{number}") not in used)


def link(project: Project, name: str, other: str) -> Project:
    """Make two names one, in every instance, so that each keeps the links it had. A landmark's name wins."""
    if other in project.names:
        name, other = other, name
    if other in project.names:
        raise InputError(f"“{other}” and “{name}” are different landmarks, so they cannot be linked.")
    users = _users_of(project, other)
    for instance in users:
        if name in instance.labels and other in instance.labels:
            raise InputError(
                f"These two points are different points of {instance.image}. Unlink one there first."
            )
    cleared = (replace(each, suggestions=_without(each.suggestions, other)) for each in users)
    return _with_instances(
        project,
        (
            replace(
                each,
                labels=_renamed(each.labels, {other: name}),
                suggestions=_without(each.suggestions, name),
            )
            for each in cleared
        ),
    )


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
    for name in names:
        if len(project.names) >= MAX_KEYPOINTS:
            raise InputError(f"A project can have {MAX_KEYPOINTS:,} landmarks at most.")
        project = replace(project, names=(*project.names, _checked_name(project, name)))
    return project


def new_landmark_name(project: Project) -> str:
    return next(str(n) for n in count(len(project.names) + 1) if not is_name_used(project, str(n)))


def rename(project: Project, old: str, new: str) -> Project:
    """Rename a landmark in every instance."""
    if new.strip() == old:
        return project
    new = _checked_name(project, new)
    if is_name_used(project, new):
        raise InputError(f"A tie point is already named “{new}”. Choose another name.")
    return with_names_replaced(project, {old: new})


def with_names_replaced(project: Project, names: Mapping[str, str]) -> Project:
    """Rename keypoints wherever they are named, unchecked."""
    users = (
        replace(each, labels=_renamed(each.labels, names), suggestions=_renamed(each.suggestions, names))
        for each in project.instances.values()
        if any(name in names for name in chain(each.labels, each.suggestions))
    )
    return replace(
        _with_instances(project, users),
        names=tuple(names.get(name, name) for name in project.names),
        colours={names.get(name, name): colour for name, colour in project.colours.items()},
        skeleton=tuple((names.get(a, a), names.get(b, b)) for a, b in project.skeleton),
        curves={name: _anchored(curve, names) for name, curve in project.curves.items()},
        measures=tuple(
            measure._replace(landmarks=tuple(names.get(name, name) for name in measure.landmarks))
            for measure in project.measures
        ),
        tracks={video: tracks.renamed(names) for video, tracks in project.tracks.items()},
    )


def _anchored(curve: CurveDefinition, names: Mapping[str, str | None]) -> CurveDefinition:
    start, end = (anchor and names.get(anchor, anchor) for anchor in (curve.start, curve.end))
    return replace(curve, start=start, end=end)


def remove_name(project: Project, name: str) -> Project:
    """Delete a landmark, all its keypoints and the measures that need it. Curves lose it as an anchor."""
    return replace(
        _with_instances(project, (_stripped(each, name) for each in _users_of(project, name))),
        names=tuple(other for other in project.names if other != name),
        colours=_without(project.colours, name),
        skeleton=tuple(edge for edge in project.skeleton if name not in edge),
        curves={other: _anchored(curve, {name: None}) for other, curve in project.curves.items()},
        measures=tuple(measure for measure in project.measures if name not in measure.landmarks),
        tracks={
            video: tracks.with_names(tuple(other for other in tracks.names if other != name))
            for video, tracks in project.tracks.items()
        },
    )


def move_name(project: Project, name: str, position: int) -> Project:
    names = [other for other in project.names if other != name]
    names.insert(max(position, 0), name)
    return project if tuple(names) == project.names else replace(project, names=tuple(names))


def set_colour(project: Project, name: str, colour: str) -> Project:
    return replace(project, colours={**project.colours, name: colour})


def toggle_edge(project: Project, first: str, second: str) -> Project:
    """Join two landmarks in the skeleton, or part them if they are joined."""
    others: Sequence[tuple[str, str]] = [edge for edge in project.skeleton if set(edge) != {first, second}]
    added = [(first, second)] if len(others) == len(project.skeleton) else []
    return replace(project, skeleton=(*others, *added))
