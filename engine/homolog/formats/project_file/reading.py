"""Reading a project, of any version up to this one. Every value's type is checked."""

import io
import json
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar, get_args

import numpy as np

from homolog.errors import FormatError
from homolog.formats.paths import resolved
from homolog.formats.project_file.archive import KIND, POSE_TYPE, VERSION, excess
from homolog.formats.project_file.migration import from_version_1
from homolog.project import (
    Instance,
    InstanceKey,
    Keypoint,
    Origin,
    Pair,
    Project,
    Run,
    Workflow,
    file_of,
    frame_key,
)
from homolog.project.records import Curve, CurveDefinition, Measure, Scale, Snap
from homolog.project.tracks import BLOCK_FRAMES, Block, Tracks, joined

_MAX_RECORD_BYTES = 64 * 2**20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
)
_ORIGINS = {origin: origin for origin in get_args(Origin)}
_T = TypeVar("_T")


def load_project(path: str | os.PathLike[str]) -> Project:
    """Read a project. Nothing in the file is ever run."""
    try:
        file = open(path, "rb")  # noqa: SIM115 (so that a missing file is not called damaged)
    except OSError as error:
        raise FormatError(f"{path} cannot be opened: {error.strerror}. Check its path.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive, path)
    except _DAMAGE as error:
        raise FormatError(
            f"{path} is damaged, incomplete or not a Homolog project. Copy it again, or open a backup."
        ) from error


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Project:
    if cause := excess(archive):
        raise FormatError(f"{path} is too large to open: {cause}.")
    [heading] = _records(archive, "project.json")
    if heading["kind"] != KIND:
        raise ValueError("not a project")
    if heading["version"] > VERSION:
        raise FormatError(
            f"{path} was saved by a newer Homolog (file version {heading['version']}; this one reads up to "
            f"{VERSION}). Update Homolog to open it. The file has not been changed."
        )
    folder, saved_in = os.path.dirname(os.path.abspath(path)), _typed(heading["folder"], str)
    locate = cache(partial(_located, folder=folder, saved_in=saved_in))
    instances = [_instance(record, locate) for record in _records(archive, "instances.jsonl")]
    keys = [instance.key for instance in instances]
    project = Project(
        instances=_by_key(instances),
        pairs=tuple(_pair(record, keys) for record in _records(archive, "pairs.jsonl")),
        names=tuple(_typed(name, str) for name in heading["names"]),
        colours=_texts(heading["colours"]),
        skeleton=tuple((_typed(a, str), _typed(b, str)) for a, b in heading["skeleton"]),
        sizes={file_of(keys[n].image): (int(width), int(height)) for n, width, height in heading["sizes"]},
        runs=tuple(
            _run(record, archive.read(f"models/{number}.npz"))
            for number, record in enumerate(_records(archive, "runs.jsonl"))
        ),
    )
    if heading["version"] == 1:
        return from_version_1(project)
    return replace(
        project,
        scales={file_of(keys[number].image): _scale(*scale) for number, *scale in heading["scales"]},
        curves={name: _definition(**record) for name, record in heading["curves"].items()},
        measures=tuple(_measure(*record) for record in heading["measures"]),
        tracks={
            locate(record["video"]): _tracks(record, archive.read(f"tracks/{number}.f32"))
            for number, record in enumerate(_records(archive, "tracks.jsonl"))
        },
        workflow=_one_of(heading["workflow"], (None, *get_args(Workflow))),
    )


def _records(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    with io.BufferedReader(archive.open(name)) as member:  # type: ignore[type-var]
        while line := member.readline(_MAX_RECORD_BYTES):
            yield json.loads(line)


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def _one_of(value: Any, allowed: tuple[object, ...]) -> Any:
    if value not in allowed:
        raise ValueError("not a known value")
    return value


def _texts(mapping: Mapping[str, object]) -> dict[str, str]:
    return {key: _typed(value, str) for key, value in mapping.items()}


def _located(written: str, folder: str, saved_in: str) -> str:
    file = resolved(written, folder)
    if folder != saved_in and not os.path.exists(file):
        left_behind = resolved(written, saved_in)  # the project file was moved without its images
        return left_behind if os.path.exists(left_behind) else file
    return file


def _instance(record: Mapping[str, Any], locate: Callable[[str], str]) -> Instance:
    image = locate(record["image"])
    if "frame" in record:
        image = frame_key(image, _typed(record["frame"], int))
    return Instance(
        InstanceKey(image, _typed(record.get("instance", ""), str)),
        _points(record.get("labels", {})),
        _points(record.get("suggestions", {})),
        _texts(record.get("notes", {})),
        {name: _curve(*curve) for name, curve in record.get("curves", {}).items()},
        {name: _curve(*curve) for name, curve in record.get("suggested_curves", {}).items()},
    )


def _by_key(instances: list[Instance]) -> dict[InstanceKey, Instance]:
    by_key = {instance.key: instance for instance in instances}
    if len(by_key) < len(instances):
        raise ValueError("an instance is there twice")
    return by_key


def _points(records: Mapping[str, Any]) -> dict[str, Keypoint]:
    return {sys.intern(name): _point(*record) for name, record in records.items()}


def _point(
    x: float,
    y: float,
    visible: bool = True,
    confidence: float | None = None,
    error: float | None = None,
    origin: str = "clicked",
) -> Keypoint:
    if not math.isfinite(x + y):
        raise ValueError("not a position")
    return Keypoint(float(x), float(y), bool(visible), _number(confidence), _number(error), _ORIGINS[origin])


def _number(value: float | None) -> float | None:
    return None if value is None else float(value)


def _curve(points: list[Any], handles: list[int], confidence: float | None, origin: str) -> Curve:
    line = tuple((float(x), float(y)) for x, y in points)
    if not math.isfinite(sum(map(sum, line))) or any(not 0 <= _typed(n, int) < len(line) for n in handles):
        raise ValueError("not a curve")
    return Curve(line, tuple(handles), _number(confidence), _ORIGINS[origin])


def _definition(closed: bool, start: Any, end: Any, semilandmarks: int, snap: str) -> CurveDefinition:
    start, end = (None if anchor is None else _typed(anchor, str) for anchor in (start, end))
    return CurveDefinition(bool(closed), start, end, int(semilandmarks), _one_of(snap, get_args(Snap)))


def _scale(per_pixel: float, unit: str) -> Scale:
    return Scale(float(per_pixel), _typed(unit, str))


def _measure(name: str, landmarks: list[str]) -> Measure:
    return Measure(_typed(name, str), tuple(_typed(landmark, str) for landmark in landmarks))


def _tracks(record: Mapping[str, Any], data: bytes) -> Tracks:
    names = tuple(_typed(name, str) for name in record["names"])
    blocks = [Block(_typed(track, str), _typed(number, int)) for track, number in record["blocks"]]
    poses = np.frombuffer(data, POSE_TYPE).reshape(len(blocks), BLOCK_FRAMES, len(names), 3)
    searched = joined((_typed(start, int), _typed(stop, int)) for start, stop in record["searched"])
    return Tracks(names, dict(zip(blocks, poses, strict=True)), searched)


def _pair(record: list[Any], keys: list[InstanceKey]) -> Pair:
    a, b, split, unfinished = record
    if split not in ("train", "test") or min(a, b) < 0:
        raise ValueError("not a pair")
    return Pair(keys[a], keys[b], split, bool(unfinished))


def _run(record: Mapping[str, Any], model: bytes) -> Run:
    return Run(
        id=_typed(record["id"], str),
        title=_typed(record["title"], str),
        created=_typed(record["created"], str),
        settings=_typed(record["settings"], dict),
        curves={name: [(float(x), float(y)) for x, y in curve] for name, curve in record["curves"].items()},
        report=_typed(record["report"], dict),
        labels_digest=_typed(record["labels_digest"], str),
        model=model,
    )
