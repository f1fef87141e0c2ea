"""Bring imported labels into a project, losing nothing that it already has."""

import math
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import NamedTuple, TypeVar

from homolog.errors import InputError
from homolog.limits import MAX_KEYPOINTS
from homolog.project.edits import with_names_replaced
from homolog.project.frames import with_predictions_as_tracks
from homolog.project.records import Instance, InstanceKey, Keypoint, Project
from homolog.project.references import image_title, is_video_name, respellings
from homolog.project.relinking import with_files_replaced
from homolog.project.tracks import Tracks

_SAME_PLACE = 0.01  # pixels: what rounding in a file may move a point by
_Holders = dict[str, set[InstanceKey]]
_T = TypeVar("_T")


class Conflict(NamedTuple):
    key: InstanceKey
    name: str
    ours: Keypoint
    theirs: Keypoint


@dataclass(frozen=True)
class Rules:
    prefer_incoming: bool = False  # in a conflict
    suggest_predictions: bool = False  # points that come with a confidence become suggestions
    name_by_order: bool = False  # incoming landmarks 1, 2, 3... are the project's first, second, third...


@dataclass
class Merge:
    project: Project
    conflicts: list[Conflict] = field(default_factory=list)
    new_labels: int = 0
    known_labels: int = 0
    new_suggestions: int = 0
    new_curves: int = 0
    differing_curves: int = 0  # decided by `prefer_incoming`, as the conflicts are


def can_name_by_order(project: Project, incoming: Project) -> bool:
    """Whether the incoming landmarks are only numbered, and as many as the project's named ones."""
    numbers = tuple(str(number + 1) for number in range(len(project.names)))
    return bool(numbers) and incoming.names == numbers and set(project.names) != set(numbers)


def holds_all_of(project: Project, other: Project) -> bool:
    """Whether nothing that a user made or trained would be lost with `other`."""
    parts = ("pairs", "names", "skeleton", "measures")
    return (
        all(set(getattr(other, part)) <= set(getattr(project, part)) for part in parts)
        and all(
            getattr(other, part).items() <= getattr(project, part).items()
            for part in ("colours", "scales", "curves")
        )
        and {run.id for run in other.runs} <= {run.id for run in project.runs}
        and other.tracks.keys() <= project.tracks.keys()
        and all(
            (ours := project.instances.get(key)) is not None
            and theirs.labels.items() <= ours.labels.items()
            and theirs.curves.items() <= ours.curves.items()
            for key, theirs in other.instances.items()
        )
    )


def merge_steps(project: Project, incoming: Project, rules: Rules) -> Generator[None, None, Merge]:
    """Instances are matched by image and name. Those that gain nothing stay the same objects."""
    incoming = with_files_replaced(incoming, _spelled_as(project, incoming))
    for video in filter(is_video_name, incoming.files() if rules.suggest_predictions else ()):
        incoming = with_predictions_as_tracks(incoming, video)
        yield
    if rules.name_by_order and can_name_by_order(project, incoming):
        incoming = yield from _renamed(incoming, dict(zip(incoming.names, project.names, strict=True)))
    project, incoming = yield from _keep_tie_points_apart(project, incoming)
    project, incoming = _fill_placeholder(project, incoming), _fill_placeholder(incoming, project)
    merge, instances = Merge(project), dict(project.instances)
    for key, theirs in incoming.instances.items():
        instances[key] = _merge_instance(instances.get(key) or Instance(key), theirs, rules, merge)
        yield
    paired = {(pair.a, pair.b) for pair in project.pairs}
    joined = {frozenset(edge) for edge in project.skeleton}
    run_ids = {run.id for run in project.runs}
    measured = {measure.name for measure in project.measures}
    merge.project = Project(
        instances=instances,
        pairs=project.pairs + tuple(pair for pair in incoming.pairs if (pair.a, pair.b) not in paired),
        names=tuple(dict.fromkeys(project.names + incoming.names)),
        colours={**incoming.colours, **project.colours},
        skeleton=project.skeleton + tuple(e for e in incoming.skeleton if frozenset(e) not in joined),
        sizes={**incoming.sizes, **project.sizes},
        runs=project.runs + tuple(run for run in incoming.runs if run.id not in run_ids),
        scales=_united(project.scales, incoming.scales, rules.prefer_incoming),
        curves=_united(project.curves, incoming.curves),
        measures=project.measures + tuple(m for m in incoming.measures if m.name not in measured),
        tracks={
            **project.tracks,
            **{v: _both(project.tracks.get(v), t, rules) for v, t in incoming.tracks.items()},
        },
        workflow=project.workflow or incoming.workflow,
    )
    return merge


def _spelled_as(project: Project, incoming: Project) -> dict[str, str]:
    """The project's spelling of the incoming files that it has. Two never get the same one."""
    ours, theirs = dict.fromkeys(project.files()), dict.fromkeys(incoming.files())
    found = {first: file for file, first in respellings([*ours, *theirs]).items() if file not in ours}
    return {file: first for first, file in found.items() if first not in theirs}


def _merge_instance(ours: Instance, theirs: Instance, rules: Rules, merge: Merge) -> Instance:
    labels, offered = dict(ours.labels), dict(theirs.suggestions)
    for name, point in theirs.labels.items():
        known = labels.get(name)
        if known is not None and _is_same(known, point):
            merge.known_labels += 1
        elif rules.suggest_predictions and point.confidence is not None:
            offered[name] = point
        elif known is None:
            labels[name] = point
            merge.new_labels += 1
        else:
            merge.conflicts.append(Conflict(ours.key, name, known, point))
            labels[name] = point if rules.prefer_incoming else known
    if len(labels) > MAX_KEYPOINTS:
        image = image_title(ours.image)
        raise InputError(f"{image} would pass the limit of {MAX_KEYPOINTS:,} keypoints. Import fewer.")
    suggestions = {name: p for name, p in {**ours.suggestions, **offered}.items() if name not in labels}
    merge.new_suggestions += sum(ours.suggestions.get(name) != p for name, p in suggestions.items())
    merge.new_curves += len(theirs.curves.keys() - ours.curves.keys())
    merge.differing_curves += sum(
        curve.points != theirs.curves.get(name, curve).points for name, curve in ours.curves.items()
    )
    curves = _united(ours.curves, theirs.curves, rules.prefer_incoming)
    offered_curves = {**ours.suggested_curves, **theirs.suggested_curves}
    merged = Instance(
        ours.key,
        labels,
        suggestions,
        _united(ours.notes, theirs.notes, rules.prefer_incoming),
        curves,
        {name: curve for name, curve in offered_curves.items() if name not in curves},
    )
    return ours if merged == ours else merged


def _united(ours: Mapping[str, _T], theirs: Mapping[str, _T], prefer_theirs: bool = False) -> dict[str, _T]:
    """Ours first in order, whichever side wins."""
    return {**ours, **theirs} if prefer_theirs else {**ours, **theirs, **ours}


def _both(ours: Tracks | None, theirs: Tracks, rules: Rules) -> Tracks:
    """Frame by frame. Where both have tracked one, the preferred side's poses stay."""
    if ours is None:
        return theirs
    names = tuple(dict.fromkeys(ours.names + theirs.names))
    frames = theirs.with_names(names).frames()
    return ours.with_names(names).with_frames(
        each for each in frames if rules.prefer_incoming or not ours.is_searched(each[0])
    )


def _is_same(a: Keypoint, b: Keypoint) -> bool:
    return a.visible == b.visible and math.dist(a[:2], b[:2]) <= _SAME_PLACE


def _keep_tie_points_apart(
    project: Project, incoming: Project
) -> Generator[None, None, tuple[Project, Project]]:
    """Two files' tie points may share a name by chance. They are one only if on the same instances."""
    ours, theirs = (yield from _tie_holders(project)), (yield from _tie_holders(incoming))
    landmarks = {*project.names, *incoming.names}
    theirs_renamed = {}
    for name, holders in theirs.items():
        if not (name in project.names and _all_hold(project, holders, name)):
            theirs_renamed[name] = next(
                other
                for other in _spellings(name)
                if other not in landmarks
                and (other == name or other not in theirs)
                and (other not in ours or ours[other] <= holders or ours[other] >= holders)
            )
        yield
    # A file without room for the difference gives the project's own tie points back as landmarks.
    clashes = [name for name in incoming.names if name in ours]
    returned = {name for name in clashes if _all_hold(incoming, ours[name], name)}
    taken = {*landmarks, *ours, *theirs, *theirs_renamed.values()}
    ours_renamed = {
        name: next(other for other in _spellings(name) if other not in taken)
        for name in clashes
        if name not in returned
    }
    incoming = replace(incoming, names=tuple(name for name in incoming.names if name not in returned))
    return (yield from _renamed(project, ours_renamed)), (yield from _renamed(incoming, theirs_renamed))


def _spellings(name: str) -> Iterator[str]:
    return chain([name], (f"{name} ({number})" for number in count(2)))


def _all_hold(project: Project, keys: set[InstanceKey], name: str) -> bool:
    return all(key in project.instances and name in project.instances[key].labels for key in keys)


def _tie_holders(project: Project) -> Generator[None, None, _Holders]:
    holders: _Holders = {}
    landmarks = set(project.names)
    for key, instance in project.instances.items():
        for name in instance.labels.keys() - landmarks:
            holders.setdefault(name, set()).add(key)
        yield
    return holders


def _renamed(project: Project, names: Mapping[str, str]) -> Generator[None, None, Project]:
    names = {old: new for old, new in names.items() if old != new}
    yield
    return with_names_replaced(project, names) if names else project


def _fill_placeholder(project: Project, other: Project) -> Project:
    """An image's empty unnamed instance becomes the other side's first instance on that image."""
    firsts = {key.image: key for key in reversed(list(other.instances))}
    moves = {
        key: firsts[key.image]
        for key, instance in project.instances.items()
        if key.image in firsts and key not in other.instances and firsts[key.image] not in project.instances
        if instance.is_empty and not key.name
    }
    if not moves:
        return project
    instances = (replace(i, key=moves[key]) if key in moves else i for key, i in project.instances.items())
    return replace(
        project,
        instances={instance.key: instance for instance in instances},
        pairs=tuple(replace(p, a=moves.get(p.a, p.a), b=moves.get(p.b, p.b)) for p in project.pairs),
    )
