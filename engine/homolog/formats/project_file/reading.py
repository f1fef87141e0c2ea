"""Reading a project. Every value is checked against the type that its record declares."""

import io
import json
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Annotated, Any, BinaryIO, get_args, get_type_hints

import numpy as np
from msgspec import Meta, ValidationError, convert

from homolog.errors import FormatError, InputError
from homolog.formats.paths import resolved
from homolog.formats.project_file.archive import BY_INSTANCE, KIND, NOT_IN_HEADING, POSE_TYPE, VERSION, excess
from homolog.formats.project_file.migration import migrated_project, migrated_records
from homolog.project import ImageSeries, Instance, InstanceKey, Pair, Project, Run, file_of, frame_key, study
from homolog.project.replicates import labellings
from homolog.project.tracks import BLOCK_FRAMES, Block, Tracks, joined

_MAX_RECORD_BYTES = 64 * 2**20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError, ValidationError, InputError),
)
_Count = Annotated[int, Meta(ge=0)]
_TYPES = get_type_hints(Project)


def load_project(path: str | os.PathLike[str]) -> Project:
    """Read a project. Nothing in the file is ever run."""
    try:
        file = open(path, "rb")  # noqa: SIM115 (so that a missing file is not called damaged)
    except OSError as error:
        raise FormatError(f"{path} cannot be opened: {error.strerror}. Check its path.") from error
    try:
        with file:
            if _is_foreign(file):
                raise FormatError(f"{path} is not a Homolog project. If it holds labels, import it.")
            with zipfile.ZipFile(file) as archive:
                return _read(archive, path)
    except _DAMAGE as error:
        raise FormatError(f"{path} is damaged or incomplete. Copy it again, or open a backup.") from error


def _is_foreign(file: BinaryIO) -> bool:
    """A project's start names its first member. A crash leaves a part of that, or zeros."""
    start = file.read(64)
    if b"project.json" in start or not any(start):
        return False
    if zipfile.is_zipfile(file):
        return "project.json" not in zipfile.ZipFile(file).namelist()
    return not start.startswith(b"PK"[: len(start)])


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Project:
    if cause := excess(archive):
        raise FormatError(f"{path} is too large to open: {cause}.")
    [stamp] = _records(archive, "project.json")
    if stamp["kind"] != KIND:
        raise FormatError(f"{path} is another program's project. Export its labels there, and import those.")
    if (version := convert(stamp["version"], Annotated[int, Meta(ge=1)])) > VERSION:
        raise FormatError(
            f"{path} was saved by a newer Homolog (file version {version}; this one reads up to "
            f"{VERSION}). Update Homolog to open it. The file has not been changed."
        )
    records = partial(migrated_records, version, partial(_records, archive))
    [heading] = records("project.json")
    folder, saved_in = os.path.dirname(os.path.abspath(path)), convert(heading["folder"], str)
    locate = cache(partial(_located, folder=folder, saved_in=saved_in))
    instances = [_instance(record, locate) for record in records("instances.jsonl")]
    keys = [instance.key for instance in instances]
    tracks: dict[bool, dict[str, Tracks]] = {False: {}, True: {}}
    for number, record in enumerate(records("tracks.jsonl")):
        poses = archive.read(f"tracks/{number}.f32")
        tracks[convert(record.get("false", False), bool)][locate(record["video"])] = _tracks(record, poses)
    project = Project(
        instances=_by_key(instances),
        pairs=tuple(
            convert(record | {side: _key(record[side], keys) for side in "ab"}, Pair)
            for record in records("pairs.jsonl")
        ),
        runs=tuple(
            convert(record | {"model": archive.read(f"models/{number}.npz")}, Run)
            for number, record in enumerate(records("runs.jsonl"))
        ),
        tracks=tracks[False],
        false_tracks=tracks[True],
        **{
            name: _part(name, value, keys)
            for name, value in heading.items()
            if name in _TYPES and name not in NOT_IN_HEADING
        },
    )
    _check_facts(project)
    return migrated_project(version, project)


def _records(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    with io.BufferedReader(archive.open(name)) as member:  # type: ignore[type-var]
        while line := member.readline(_MAX_RECORD_BYTES):
            yield json.loads(line)


def _located(written: str, folder: str, saved_in: str) -> str:
    file = resolved(written, folder)
    if folder != saved_in and not os.path.exists(file):
        left_behind = resolved(written, saved_in)  # the project file was moved without its images
        return left_behind if os.path.exists(left_behind) else file
    return file


def _key(number: object, keys: list[InstanceKey]) -> InstanceKey:
    key: InstanceKey = keys[convert(number, _Count)]
    return key


def _part(name: str, value: Any, keys: list[InstanceKey]) -> Any:
    """One field of the project, from the heading."""
    if name in BY_INSTANCE:
        kind = get_args(_TYPES[name])[1]
        return {file_of(_key(number, keys).image): convert(each, kind) for number, each in value}
    if name == "series":
        order = [_key(number, keys) for number in value["order"]]
        return convert(value | {"order": order, "reference": _key(value["reference"], keys)}, ImageSeries)
    return convert(value, _TYPES[name])


def _check_facts(project: Project) -> None:
    """What an edit would refuse cannot be in a sound file."""
    study.set_tolerance(project, project.tolerance)
    study.check_smoothing(project.smoothing)
    convert(project.due, dict[str, _Count])
    if series := project.series:
        study.set_series(project, series.order, series.reference)
    for recording in project.recordings.values():
        study.check_recording(recording)


def _instance(record: dict[str, Any], locate: Callable[[str], str]) -> Instance:
    image = locate(convert(record["image"], str))
    if "frame" in record:
        image = frame_key(image, convert(record["frame"], _Count))
    instance = convert(record | {"key": (image, record.get("instance", ""))}, Instance)
    _check_positions(instance)
    # Thousands of instances share their names.
    labels, suggestions = (
        dict(zip(map(sys.intern, points), points.values(), strict=True))
        for points in (instance.labels, instance.suggestions)
    )
    return replace(instance, labels=labels, suggestions=suggestions)


def _check_positions(instance: Instance) -> None:
    all_labellings = labellings(instance).values()
    points = [*instance.suggestions.values(), *(p for each in all_labellings for p in each.labels.values())]
    curves = [*instance.suggested_curves.values(), *(c for i in all_labellings for c in i.curves.values())]
    positions: Iterable[tuple[Any, ...]] = chain(
        points,
        (point.proposed for point in points if point.proposed),
        *(curve.points + curve.proposed for curve in curves),
        *(line for each in instance.annotations.values() for part in each.parts for line in part),
    )
    if not math.isfinite(sum(position[0] + position[1] for position in positions)):
        raise ValueError("not a position")
    if any(not 0 <= handle < len(curve.points) for curve in curves for handle in curve.handles):
        raise ValueError("not a curve")


def _by_key(instances: list[Instance]) -> dict[InstanceKey, Instance]:
    by_key = {instance.key: instance for instance in instances}
    if len(by_key) < len(instances):
        raise ValueError("an instance is there twice")
    return by_key


def _tracks(record: Mapping[str, Any], data: bytes) -> Tracks:
    names, blocks = convert(record["names"], tuple[str, ...]), convert(record["blocks"], list[Block])
    poses = np.frombuffer(data, POSE_TYPE).reshape(len(blocks), BLOCK_FRAMES, len(names), 3)
    searched = joined(convert(record["searched"], list[tuple[_Count, _Count]]))
    runs = convert(record.get("runs", ()), tuple[tuple[_Count, _Count, str], ...])
    return Tracks(names, dict(zip(blocks, poses, strict=True)), searched, runs)
