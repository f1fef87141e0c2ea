"""Files of versions 1 and 2, turned into today's state. Only this and `frame_migration` know of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from homolog.formats.common.findings import size_if_readable
from homolog.formats.morphometrics.tps_lines import read_curves, read_scale
from homolog.formats.project_file.frame_migration import find_renumberings, renumbered
from homolog.project import Curve, CurveDefinition, Instance, Project, Recording, Scale
from homolog.project.recordings import videos_of

_SCALE, _CURVES, _HEIGHT = "TPS SCALE", "TPS curves", "TPS image height"


def migrated_records(version: int, records: Callable[[str], Iterable[Any]], member: str) -> Iterable[Any]:
    """The records of one member of the archive, as they would be written today."""
    if version == 1 and member == "tracks.jsonl":
        return ()
    change = _BEFORE_VERSION_3.get(member) if version < 3 else None
    return map(change, records(member)) if change else records(member)


def migrated_project(version: int, project: Project) -> Project:
    if version < 2:
        project = _from_version_1(project)
    if version < 3:
        project = _from_version_2(project)
    return renumbered(project, find_renumberings(project))


# Version 2 had curves and pairs as arrays, and did not always note what came from a model.


def _heading(record: dict[str, Any]) -> dict[str, Any]:
    by_file = {part: [(n, value) for n, *value in record.get(part, ())] for part in ("sizes", "scales")}
    return record | by_file


def _instance(record: dict[str, Any]) -> dict[str, Any]:
    fields = ("points", "handles", "confidence", "origin")
    return record | {
        part: {name: dict(zip(fields, curve, strict=True)) for name, curve in record.get(part, {}).items()}
        for part in ("curves", "suggested_curves")
    }


def _pair(record: list[Any]) -> dict[str, Any]:
    return dict(zip(("a", "b", "split", "unfinished"), record, strict=True))


_BEFORE_VERSION_3: dict[str, Callable[[Any], Any]] = {
    "project.json": _heading,
    "instances.jsonl": _instance,
    "pairs.jsonl": _pair,
}


def _from_version_2(project: Project) -> Project:
    return replace(
        project,
        instances={key: _with_origins(each) for key, each in project.instances.items()},
        recordings={video: Recording(animals="any", awaits_renumbering=True) for video in videos_of(project)},
    )


def _with_origins(instance: Instance) -> Instance:
    """A label or a curve that still has a confidence came from a model."""
    labels = {
        name: each if each.confidence is None else each._replace(origin="accepted")
        for name, each in instance.labels.items()
    }
    curves = {
        name: each if each.confidence is None else replace(each, origin="accepted")
        for name, each in instance.curves.items()
    }
    return replace(instance, labels=labels, curves=curves)


# Version 1 had no scales or curves, and kept those of a TPS file as text in each instance's notes.


def _from_version_1(project: Project) -> Project:
    """Move what can be understood out of the notes. The rest stays there, to be written back as it was."""
    instances = dict(project.instances)
    scales: dict[str, Scale] = {}
    definitions: dict[str, CurveDefinition] = {}
    for key, instance in project.instances.items():
        moved = set()
        if (scale := read_scale(instance.notes.get(_SCALE, ""))) and scales.setdefault(
            key.image, scale
        ) == scale:
            moved.add(_SCALE)
        if curves := _curves(instance.notes):
            moved.add(_CURVES)
        for name, curve in curves.items():
            definitions.setdefault(
                name, CurveDefinition(name.startswith("outline"), None, None, len(curve.points))
            )
        if moved:
            notes = {name: text for name, text in instance.notes.items() if name not in moved}
            instances[key] = replace(instance, notes=notes, curves=curves)
    return replace(project, instances=instances, scales=scales, curves=definitions, sizes=_sizes(project))


def _sizes(project: Project) -> dict[str, tuple[int, int]]:
    """The height that a TPS file was read with shows whether its image has been resized since."""
    sizes = {}
    for key, instance in project.instances.items():
        height = instance.notes.get(_HEIGHT, "")
        if height.isdecimal() and (now := size_if_readable(key.image)):
            sizes[key.image] = round(now[0] * int(height) / now[1]), int(height)
    return sizes | dict(project.sizes)


def _curves(notes: Mapping[str, str]) -> dict[str, Curve]:
    try:
        lines, height = read_curves(notes.get(_CURVES, "").splitlines()), int(notes[_HEIGHT])
    except (ValueError, KeyError):
        return {}
    if any(None in line for line in lines.values()):  # a curve cannot hold a missing point
        return {}
    return {
        name: Curve(tuple((x, height - y) for x, y in filter(None, line)))
        for name, line in lines.items()
        if line
    }
