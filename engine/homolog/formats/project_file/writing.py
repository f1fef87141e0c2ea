"""Writing a project. A JSON line for each instance and pair, so that no call holds the interpreter long."""

import base64
import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.formats.common.findings import size_if_readable
from homolog.formats.paths import portable
from homolog.formats.project_file.archive import BY_INSTANCE, KIND, NOT_IN_HEADING, POSE_TYPE, VERSION, excess
from homolog.images.video_changes import fingerprinted
from homolog.project import (
    Curve,
    Instance,
    InstanceKey,
    Keypoint,
    Pair,
    Project,
    Replicate,
    file_of,
    split_frame,
)
from homolog.project.resizing import Size, marked_images

_LINES_AT_ONCE = 500
_BYTES_AT_ONCE = 2**22
_PLAIN_POINT = Keypoint(0, 0)
_PLAIN_ENDS = [(length, _PLAIN_POINT[length:]) for length in (2, 4, 6, 9)]  # where the usual kinds end


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    """Write the whole project, or raise `SaveError` and leave the file as it was."""
    ProjectWriter().save(project, path)


class ProjectWriter:
    """For saving again and again: only the instances that changed since the last save are encoded."""

    def __init__(self) -> None:
        self._folder = ""
        self._sizes: dict[str, Size] = {}
        self._lines: dict[InstanceKey, tuple[Instance, bytes]] = {}

    def save(self, project: Project, path: str | os.PathLike[str]) -> None:
        folder = os.path.dirname(os.path.abspath(path))
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            _store(
                archive, "project.json", [_line(_heading(fingerprinted(self._with_sizes(project)), folder))]
            )
            _store(archive, "instances.jsonl", self._instance_lines(project, folder))
            _store(archive, "pairs.jsonl", _pair_lines(project))
            _store(archive, "runs.jsonl", (_line(_said(run, "model")) for run in project.runs))
            for number, run in enumerate(project.runs):
                _store(archive, f"models/{number}.npz", [run.model])
            _store_tracks(archive, project, folder)
            if cause := excess(archive):  # what is saved must open again
                raise SaveError(f"Could not write {path}: {cause}. Delete old runs, or split the project.")

    def _with_sizes(self, project: Project) -> Project:
        """An image's size is noted at the first save after it is labelled, so that resizing can be told."""
        marked = marked_images(project)
        for file, image in marked.items():
            if file not in project.sizes and file not in self._sizes and (size := size_if_readable(image)):
                self._sizes[file] = size
        self._sizes = {file: size for file, size in self._sizes.items() if file in marked}
        return replace(project, sizes={**self._sizes, **project.sizes})

    def _instance_lines(self, project: Project, folder: str) -> Iterator[bytes]:
        before = self._lines if folder == self._folder else {}
        now = {}
        for key, instance in project.instances.items():
            known = before.get(key)
            if known is None or known[0] is not instance:
                known = instance, _line(_instance_record(instance, folder))
            now[key] = known
            yield known[1]
        self._folder, self._lines = folder, now


def _store(archive: zipfile.ZipFile, name: str, pieces: Iterable[bytes]) -> None:
    remaining = iter(pieces)
    with archive.open(zipfile.ZipInfo(name), "w") as member:  # undated: equal projects give equal files
        while block := memoryview(b"".join(islice(remaining, _LINES_AT_ONCE))):
            for start in range(0, len(block), _BYTES_AT_ONCE):
                member.write(block[start : start + _BYTES_AT_ONCE])


def _store_tracks(archive: zipfile.ZipFile, project: Project, folder: str) -> None:
    listed = [
        *((video, tracks, {}) for video, tracks in project.tracks.items()),
        *((video, tracks, {"false": True}) for video, tracks in project.false_tracks.items()),
    ]
    records = (
        {
            "video": portable(video, folder),
            "names": tracks.names,
            "searched": tracks.searched,
            "runs": tracks.runs,
            "blocks": list(tracks.blocks),
            **mark,
        }
        for video, tracks, mark in listed
    )
    _store(archive, "tracks.jsonl", map(_line, records))
    for number, (_, tracks, _) in enumerate(listed):
        with archive.open(zipfile.ZipInfo(f"tracks/{number}.f32"), "w", force_zip64=True) as member:
            for poses in tracks.blocks.values():
                member.write(poses.astype(POSE_TYPE, copy=False).tobytes())


def _line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":"), default=_plain).encode() + b"\n"


def _plain(value: Any) -> object:
    if isinstance(value, Replicate):
        return _with_marks(_said(value))
    if is_dataclass(value):
        return _said(value)
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return dict(value) if isinstance(value, Mapping) else value.tolist()  # NumPy scalars and arrays


def _said(record: Any, *apart_from: str) -> dict[str, Any]:
    """The fields that differ from their defaults. So a new field needs only a default to be stored."""
    return {
        name: value
        for name, default in _defaults(record.__class__).items()
        if name not in apart_from and (value := getattr(record, name)) != default
    }


@cache
def _defaults(kind: Any) -> dict[str, object]:
    return {f.name: f.default if f.default_factory is MISSING else f.default_factory() for f in fields(kind)}


def _heading(project: Project, folder: str) -> dict[str, object]:
    numbers = {file_of(key.image): number for number, key in enumerate(project.instances)}
    parts = _said(project, *NOT_IN_HEADING)
    for name in parts.keys() & BY_INSTANCE:
        parts[name] = [(numbers[file], each) for file, each in parts[name].items() if file in numbers]
    if series := project.series:
        number = {key: number for number, key in enumerate(project.instances)}
        order = [number[key] for key in series.order]
        parts["series"] = _said(series) | {"order": order, "reference": number[series.reference]}
    return {"kind": KIND, "version": VERSION, "folder": folder.replace(os.sep, "/"), **parts}


def _instance_record(instance: Instance, folder: str) -> dict[str, object]:
    file, frame = split_frame(instance.image)
    key = {"image": portable(file, folder), "frame": frame, "instance": instance.key.name}
    said = {name: value for name, value in key.items() if value not in (None, "")}
    return said | _with_marks(_said(instance, "key"))


def _with_marks(record: dict[str, Any]) -> dict[str, Any]:
    """Its points and curves as they are stored. One without a position could not be read back."""
    points = {part: _point_records(record[part]) for part in ("labels", "suggestions") if part in record}
    curves = {part: _placed_curves(record[part]) for part in ("curves", "suggested_curves") if part in record}
    return record | points | curves


def _point_records(points: Mapping[str, Keypoint]) -> dict[str, tuple[object, ...]]:
    """Without the defaults at their ends."""
    records: dict[str, tuple[object, ...]] = {}
    for name, point in points.items():
        if math.isfinite(point.x + point.y):
            for length, plain in _PLAIN_ENDS:
                if point[length:] == plain:
                    records[name] = point[:length]
                    break
            else:
                records[name] = point
    return records


def _placed_curves(curves: Mapping[str, Curve]) -> dict[str, Curve]:
    return {name: curve for name, curve in curves.items() if math.isfinite(sum(map(sum, curve.points)))}


def _pair_lines(project: Project) -> Iterator[bytes]:
    """Pairs are many, and differ little but for their sides."""
    numbers = {key: number for number, key in enumerate(project.instances)}
    marks_of = attrgetter(*(each.name for each in fields(Pair) if each.name not in ("a", "b")))
    endings: dict[object, bytes] = {}
    for pair in project.pairs:
        if (marks := marks_of(pair)) not in endings:
            said = _said(pair, "a", "b")
            endings[marks] = b"," * bool(said) + _line(said)[1:]
        yield b'{"a":%d,"b":%d%b' % (numbers[pair.a], numbers[pair.b], endings[marks])
