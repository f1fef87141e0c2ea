"""Unchecked changes that reach every place where a name, an instance or a file is mentioned.

A new field that mentions one of those is added here, and every edit then carries it along.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from homolog.project.records import ImageSeries, Instance, InstanceKey, Project, Replicate
from homolog.project.references import file_of
from homolog.project.tracks import Tracks

Names: TypeAlias = Mapping[str, str | None]
"""The new name of each old one. None removes it."""

BY_FILE = ("sizes", "scales", "recordings", "tracks", "false_tracks", "due")
_T = TypeVar("_T")
_Labelling = TypeVar("_Labelling", Instance, Replicate)


def with_instances(project: Project, changed: Iterable[Instance]) -> Project:
    by_key = {instance.key: instance for instance in changed}
    return replace(project, instances={**project.instances, **by_key}) if by_key else project


def without(items: Mapping[str, _T], *names: str) -> Mapping[str, _T]:
    gone = set(names)
    return (
        items if gone.isdisjoint(items) else {name: item for name, item in items.items() if name not in gone}
    )


def rekeyed(items: Mapping[str, _T], names: Names) -> Mapping[str, _T]:
    if items.keys().isdisjoint(names):
        return items
    return {new: item for name, item in items.items() if (new := names.get(name, name)) is not None}


def changed(record: _T, **fields: Any) -> _T:
    """As `replace`, but the record stays the same object if its fields do."""
    for name, value in fields.items():
        if getattr(record, name) is not value:
            return replace(record, **fields)  # type: ignore[type-var]
    return record


def with_labellings(instance: Instance, change: Callable[[Any], Any]) -> Instance:
    """Apply `change` to the labelling that is in use, which is the instance itself, and to each replicate."""
    result: Instance = change(_with_replicates(instance, change))
    return result


def _with_replicates(instance: Instance, change: Callable[[Replicate], Replicate]) -> Instance:
    if not instance.replicates:
        return instance
    replicates = {name: change(each) for name, each in instance.replicates.items()}
    is_same = all(each is instance.replicates[name] for name, each in replicates.items())
    return instance if is_same else replace(instance, replicates=replicates)


# Names of keypoints and curves


def with_names_replaced(project: Project, names: Names) -> Project:
    """Rename or remove keypoints. Measures and edges go with their landmark, and curves lose it as anchor."""

    def kept(old: Iterable[str]) -> tuple[str, ...]:
        return tuple(new for name in old if (new := names.get(name, name)) is not None)

    def tracks(old: Tracks) -> Tracks:
        left = old.with_names(tuple(name for name in old.names if names.get(name, name) is not None))
        return left.renamed(dict(zip(left.names, kept(left.names), strict=True)))

    def labelling(each: _Labelling, **others: Any) -> _Labelling:
        return changed(
            each, labels=rekeyed(each.labels, names), unlooked=_renamed(each.unlooked, names), **others
        )

    instances = {
        key: labelling(_with_replicates(each, labelling), suggestions=rekeyed(each.suggestions, names))
        for key, each in project.instances.items()
    }
    return replace(
        project,
        instances=instances,
        names=kept(project.names),
        colours=rekeyed(project.colours, names),
        palette=rekeyed(project.palette, names),
        guides=rekeyed(project.guides, names),
        skeleton=tuple(edge for edge in map(kept, project.skeleton) if len(edge) == 2),
        curves={
            name: replace(each, start=_anchor(each.start, names), end=_anchor(each.end, names))
            for name, each in project.curves.items()
        },
        measures=tuple(
            each._replace(landmarks=landmarks)
            for each in project.measures
            if len(landmarks := kept(each.landmarks)) == len(each.landmarks)
        ),
        tracks={video: tracks(each) for video, each in project.tracks.items()},
        false_tracks={video: tracks(each) for video, each in project.false_tracks.items()},
    )


def _renamed(old: frozenset[str], names: Names) -> frozenset[str]:
    return old if old.isdisjoint(names) else frozenset(rekeyed(dict.fromkeys(old), names))


def _anchor(name: str | None, names: Names) -> str | None:
    return name and names.get(name, name)


def with_curves_replaced(project: Project, names: Names) -> Project:
    """Rename or remove curves."""

    def labelling(each: _Labelling) -> _Labelling:
        return changed(each, curves=rekeyed(each.curves, names))

    instances = {
        key: changed(
            with_labellings(each, labelling),
            suggested_curves=rekeyed(each.suggested_curves, names),
            unlooked_curves=_renamed(each.unlooked_curves, names),
        )
        for key, each in project.instances.items()
    }
    named = {
        part: rekeyed(getattr(project, part), names) for part in ("curves", "colours", "palette", "guides")
    }
    return changed(project, instances=instances, **named)


# Instances and files


def with_keys_replaced(project: Project, keys: Mapping[InstanceKey, InstanceKey]) -> Project:
    """Give instances other keys. Their order stays."""
    if not keys:
        return project
    instances = (
        replace(each, key=keys[key]) if key in keys else each for key, each in project.instances.items()
    )
    pairs = tuple(
        changed(pair, a=keys.get(pair.a, pair.a), b=keys.get(pair.b, pair.b)) for pair in project.pairs
    )
    series = project.series and replace(
        project.series,
        order=tuple(keys.get(key, key) for key in project.series.order),
        reference=keys.get(project.series.reference, project.series.reference),
    )
    return replace(project, instances={each.key: each for each in instances}, pairs=pairs, series=series)


def with_only(project: Project, instances: Mapping[InstanceKey, Instance]) -> Project:
    """With just these instances, and without the pairs and the places in the series of the others."""
    pairs = tuple(pair for pair in project.pairs if pair.a in instances and pair.b in instances)
    return replace(
        project,
        instances=instances,
        pairs=project.pairs if len(pairs) == len(project.pairs) else pairs,
        series=project.series and _series_within(project.series, instances),
    )


def _series_within(series: ImageSeries, keys: Collection[InstanceKey]) -> ImageSeries | None:
    order = tuple(key for key in series.order if key in keys)
    if len(order) == len(series.order):
        return series
    if len(order) < 2:
        return None
    return replace(series, order=order, reference=series.reference if series.reference in keys else order[0])


def with_file_facts_moved(project: Project, files: Names) -> Project:
    """File what is known of these files under other paths, or forget it."""
    return changed(project, **{part: rekeyed(getattr(project, part), files) for part in BY_FILE})


def files_of(keys: Iterable[InstanceKey]) -> set[str]:
    return {file_of(key.image) for key in keys}
