"""Bring imported labels into a project, losing nothing that it already has."""

import math
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple, TypeVar

import numpy as np

from homolog.errors import InputError
from homolog.limits import MAX_KEYPOINTS
from homolog.project.anchors import bent_curves, with_bent_curves_reopened
from homolog.project.differences import (
    Difference,
    curve_difference,
    instance_differences,
    is_same_scale,
    project_differences,
)
from homolog.project.edits import with_new_pairs, with_unlooked
from homolog.project.facts import LandmarkGuide, Recording, Smoothing, SpecimenFacts, Tolerance
from homolog.project.frames import with_predictions_as_tracks, with_stills_as_frames
from homolog.project.keeping_both import set_aside
from homolog.project.observers import with_unnamed_as
from homolog.project.palette import with_palette_of
from homolog.project.provenance import accepted_point
from homolog.project.recordings import videos_of
from homolog.project.records import Curve, Instance, InstanceKey, Keypoint, Measure, Project
from homolog.project.references import image_title, respellings
from homolog.project.relinking import with_files_replaced
from homolog.project.renamings import backwards, renamings_between
from homolog.project.rewriting import with_instances, with_keys_replaced, without
from homolog.project.runs import Run
from homolog.project.tie_names import keep_tie_points_apart, spellings
from homolog.project.tracks import Tracks

_SAME_PLACE = 0.01  # pixels: what rounding in a file may move a point by
_LISTS = ("pairs", "names", "skeleton", "measures", "tracks", "false_tracks")
_T = TypeVar("_T")
_Facts = TypeVar("_Facts", LandmarkGuide, Recording, SpecimenFacts)


class Conflict(NamedTuple):
    key: InstanceKey
    name: str
    ours: Keypoint
    theirs: Keypoint


@dataclass(frozen=True)
class Rules:
    prefer_incoming: bool = False  # where labels, curves or tracks conflict
    suggest_predictions: bool = False  # a label file's predictions become suggestions, or else are accepted
    prefer_incoming_facts: bool = False  # such as scales and IDs, where both sides have one
    keep_both_as: str = ""  # a name, under which a labelling that conflicts is kept as a replicate
    observer: str = ""  # of the incoming labels that name none

    def filled(self, ours: _Facts, theirs: _Facts) -> _Facts:
        """The preferred side, with the other's value wherever it has left one unsaid."""
        first, second = (theirs, ours) if self.prefer_incoming_facts else (ours, theirs)
        blank = type(first)()
        unsaid = (
            each.name for each in fields(first) if getattr(first, each.name) == getattr(blank, each.name)
        )
        return replace(first, **{name: getattr(second, name) for name in unsaid})


@dataclass
class Merge:
    project: Project
    conflicts: list[Conflict] = field(default_factory=list)
    new_labels: int = 0
    known_labels: int = 0
    new_suggestions: int = 0
    new_curves: int = 0
    new_replicates: int = 0
    curve_conflicts: list[Difference] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)  # of facts
    images: set[str] = field(default_factory=set)  # the incoming ones, as the project spells them


def holds_all_of(project: Project, other: Project) -> bool:
    """Whether nothing that a user made or trained would be lost with `other`."""
    return (
        all(set(getattr(other, part)) <= set(getattr(project, part)) for part in _LISTS)
        and _has_items(project, other, "colours", "scales", "curves", "guides", "recordings")
        and {run.id for run in other.runs} <= {run.id for run in project.runs}
        and other.series in (None, project.series)
        and other.tolerance in (Tolerance(), project.tolerance)
        and other.smoothing in (Smoothing(), project.smoothing)
        and all(
            (ours := project.instances.get(key)) is not None
            and _has_items(ours, theirs, "labels", "curves", "replicates", "annotations")
            and theirs.specimen in (SpecimenFacts(), ours.specimen)
            for key, theirs in other.instances.items()
        )
    )


def _has_items(ours: object, theirs: object, *parts: str) -> bool:
    return all(getattr(theirs, part).items() <= getattr(ours, part).items() for part in parts)


def merge_steps(project: Project, incoming: Project, rules: Rules) -> Generator[None, None, Merge]:
    """Instances are matched by image and name. Those that gain nothing stay the same objects."""
    incoming = with_files_replaced(incoming, _spelled_as(project, incoming))
    videos = {*videos_of(project), *videos_of(incoming)}
    project, incoming = with_stills_as_frames(project, videos), with_stills_as_frames(incoming, videos)
    for video in videos_of(incoming) if rules.suggest_predictions else ():
        incoming = with_predictions_as_tracks(incoming, video)
        yield
    if rules.observer:
        incoming = with_unnamed_as(incoming, rules.observer)
    project, incoming = yield from keep_tie_points_apart(project, incoming)
    project, incoming = _fill_placeholder(project, incoming), _fill_placeholder(incoming, project)
    project = with_unlooked(project, frozenset(incoming.names).difference(project.names))
    incoming = with_unlooked(incoming, frozenset(project.names).difference(incoming.names))
    merge, instances = (
        Merge(project, differences=list(project_differences(project, incoming))),
        dict(project.instances),
    )
    takes_facts, merge.images = rules.prefer_incoming_facts, {key.image for key in incoming.instances}
    for key, theirs in incoming.instances.items():
        ours = instances.get(key) or Instance(key, replicate=theirs.replicate)
        if rules.keep_both_as:
            trial = Merge(project)
            _merge_instance(ours, theirs, incoming.names, rules, trial)
            if trial.conflicts or trial.curve_conflicts:
                merge.conflicts += trial.conflicts
                merge.curve_conflicts += trial.curve_conflicts
                theirs = set_aside(theirs, rules.keep_both_as, rules.suggest_predictions)
        instances[key] = _merge_instance(ours, theirs, incoming.names, rules, merge)
        merge.new_replicates += len(instances[key].replicates) - len(ours.replicates)
        yield
    joined = {frozenset(edge) for edge in project.skeleton}
    run_ids = {run.id for run in project.runs}
    measures = _united(dict(project.measures), dict(incoming.measures), takes_facts)
    by_preference = (incoming, project)[:: 1 if takes_facts else -1]
    merge.project = replace(
        project,
        instances=instances,
        pairs=with_new_pairs(project, incoming.pairs).pairs,
        names=tuple(dict.fromkeys(project.names + incoming.names)),
        colours=_united(project.colours, incoming.colours, takes_facts),
        palette=project.palette if project.names or project.curves else incoming.palette,
        skeleton=project.skeleton + tuple(e for e in incoming.skeleton if frozenset(e) not in joined),
        sizes={**incoming.sizes, **project.sizes},
        runs=project.runs
        + tuple(_adopted(run, incoming, project) for run in incoming.runs if run.id not in run_ids),
        scales=_combined(
            project.scales, incoming.scales, lambda a, b: b if takes_facts and not is_same_scale(a, b) else a
        ),
        curves=_united(project.curves, incoming.curves, takes_facts),
        measures=tuple(map(Measure._make, measures.items())),
        tracks=_combined(project.tracks, incoming.tracks, lambda a, b: a.united(b, rules.prefer_incoming)),
        workflow=project.workflow or incoming.workflow,
        guides=_combined(project.guides, incoming.guides, rules.filled),
        table_columns=tuple(dict.fromkeys(project.table_columns + incoming.table_columns)),
        declined_images=tuple(dict.fromkeys(project.declined_images + incoming.declined_images)),
        recordings=_combined(project.recordings, incoming.recordings, rules.filled),
        false_tracks=_combined(project.false_tracks, incoming.false_tracks, _all_false_tracks),
        series=project.series or incoming.series,
        tolerance=_first_set([each.tolerance for each in by_preference], Tolerance()),
        smoothing=_first_set([each.smoothing for each in by_preference], Smoothing()),
        smooths_exports=project.smooths_exports or incoming.smooths_exports,
        due=_combined(project.due, incoming.due, min),
    )
    merge.project = with_palette_of(project, merge.project)
    edited = (each for key, each in instances.items() if each.curves and key in project.instances)
    reopened = (
        with_bent_curves_reopened(
            project.instances[each.key], each, merge.project.curves, {**incoming.curves, **project.curves}
        )
        for each in edited
    )
    merge.project = with_instances(merge.project, reopened)
    return merge


def _first_set(choices: list[_T], default: _T) -> _T:
    return next((each for each in choices if each != default), default)


def _adopted(run: Run, source: Project, project: Project) -> Run:
    """Its model is to follow the renamings of its own project so far, and then this one's."""
    due = renamings_between(run.renamings, source.renamings)
    return (
        replace(run, renamings=project.renamings + backwards(due))
        if due or run.renamings != project.renamings
        else run
    )


def _spelled_as(project: Project, incoming: Project) -> dict[str, str]:
    """The project's spelling of the incoming files that it has. Two never get the same one."""
    ours, theirs = dict.fromkeys(project.files()), dict.fromkeys(incoming.files())
    found = {first: file for file, first in respellings([*ours, *theirs]).items() if file not in ours}
    return {file: first for first, file in found.items() if first not in theirs}


def _merge_instance(
    ours: Instance, theirs: Instance, their_names: Collection[str], rules: Rules, merge: Merge
) -> Instance:
    labels, offered = dict(ours.labels), dict(theirs.suggestions)
    for name, point in theirs.labels.items():
        known, is_suggestion = labels.get(name), rules.suggest_predictions and point.is_prediction
        if point.is_prediction and not is_suggestion:
            point = accepted_point(point, merge.project.observer)
        if known is not None and _is_same(known, point):
            merge.known_labels += 1
        elif is_suggestion:
            offered[name] = point._replace(unchecked=False)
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
    curves, offered_curves = _merge_curves(ours, theirs, rules, merge)
    merge.differences += instance_differences(ours, theirs)
    # One side's look at a landmark is enough.
    unlooked = frozenset(
        name
        for name in (ours.unlooked | theirs.unlooked).difference(labels)
        if not ours.is_absent(name) and not (name in their_names and _judges(theirs, name, rules))
    )
    columns = _united(ours.specimen.columns, theirs.specimen.columns, rules.prefer_incoming_facts)
    merged = replace(
        ours,
        labels=labels,
        suggestions=suggestions,
        notes=_united(ours.notes, theirs.notes, rules.prefer_incoming_facts),
        curves=curves,
        suggested_curves=offered_curves,
        unlooked=unlooked,
        unlooked_curves=(ours.unlooked_curves if ours.is_labelled else theirs.unlooked_curves).difference(
            curves
        ),
        replicates=_side_by_side(ours.replicates, theirs.replicates, taken=ours.replicate),
        specimen=replace(rules.filled(ours.specimen, theirs.specimen), columns=columns),
        annotations=_side_by_side(ours.annotations, theirs.annotations),
    )
    return ours if merged == ours else merged


def _merge_curves(
    ours: Instance, theirs: Instance, rules: Rules, merge: Merge
) -> tuple[Mapping[str, Curve], Mapping[str, Curve]]:
    """The drawn and the suggested ones. One of ours that waits because it was bent counts as drawn."""
    bent = bent_curves(ours)
    drawn = {**bent, **ours.curves}
    differing = [
        name for name, curve in drawn.items() if curve.points != theirs.curves.get(name, curve).points
    ]
    merge.new_curves += len(theirs.curves.keys() - drawn.keys())
    merge.curve_conflicts += (
        curve_difference(ours.key.title, name, drawn[name], theirs.curves[name]) for name in differing
    )
    kept = drawn.keys() - differing if rules.prefer_incoming else drawn
    curves = {**ours.curves, **without(theirs.curves, *kept)}
    return curves, without({**ours.suggested_curves, **theirs.suggested_curves, **bent}, *curves)


def _judges(theirs: Instance, name: str, rules: Rules) -> bool:
    """That a model found nothing is no judgement."""
    is_unchecked = rules.suggest_predictions and any(each.is_prediction for each in theirs.labels.values())
    return theirs.is_absent(name) and not is_unchecked


def _united(ours: Mapping[str, _T], theirs: Mapping[str, _T], prefer_theirs: bool = False) -> dict[str, _T]:
    """Ours first in order, whichever side wins."""
    return {**ours, **theirs} if prefer_theirs else {**ours, **theirs, **ours}


def _combined(
    ours: Mapping[str, _T], theirs: Mapping[str, _T], both: Callable[[_T, _T], _T]
) -> dict[str, _T]:
    return {
        **ours,
        **{name: both(ours[name], each) if name in ours else each for name, each in theirs.items()},
    }


def _side_by_side(
    ours: Mapping[str, _T], theirs: Mapping[str, _T], taken: str | None = None
) -> dict[str, _T]:
    """Where one name stands for two different things, theirs gets another."""
    both = dict(ours)
    for name, each in theirs.items():
        both[next(new for new in spellings(name) if new != taken and both.get(new, each) == each)] = each
    return both


def _all_false_tracks(ours: Tracks, theirs: Tracks) -> Tracks:
    for track in theirs.track_names:
        poses = theirs.with_names(ours.names).poses(track, 0, theirs.stop)
        if not any(np.array_equal(ours.poses(n, 0, theirs.stop), poses, True) for n in ours.track_names):
            ours = ours.with_track(
                next(n for n in spellings(track) if n not in ours.track_names), theirs, track
            )
    return ours


def _is_same(a: Keypoint, b: Keypoint) -> bool:
    return a.visible == b.visible and math.dist(a[:2], b[:2]) <= _SAME_PLACE


def _fill_placeholder(project: Project, other: Project) -> Project:
    """An image's empty unnamed instance becomes the other side's first instance on that image."""
    firsts = {key.image: key for key in reversed(list(other.instances))}
    moves = {
        key: firsts[key.image]
        for key, instance in project.instances.items()
        if key.image in firsts and key not in other.instances and firsts[key.image] not in project.instances
        if instance.is_empty and not key.name
    }
    return with_keys_replaced(project, moves)
