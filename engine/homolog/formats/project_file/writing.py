"""Writing a project. A JSON line for each instance and pair, so that no call holds the interpreter long."""

import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.formats.common.findings import size_if_readable
from homolog.formats.paths import portable
from homolog.formats.project_file.archive import KIND, POSE_TYPE, VERSION, excess
from homolog.project import Curve, Instance, InstanceKey, Keypoint, Project, Run, file_of, split_frame
from homolog.project.resizing import Size, marked_images

_LINES_AT_ONCE = 500
_BYTES_AT_ONCE = 2**22
_PLAIN_POINT = Keypoint(0, 0)[2:]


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
            _store(archive, "project.json", [_line(_heading(self._with_sizes(project), folder))])
            _store(archive, "instances.jsonl", self._instance_lines(project, folder))
            _store(archive, "pairs.jsonl", _pair_lines(project))
            _store(archive, "runs.jsonl", (_line(_run_record(run)) for run in project.runs))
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
    records = (
        {
            "video": portable(video, folder),
            "names": tracks.names,
            "searched": tracks.searched,
            "blocks": list(tracks.blocks),
        }
        for video, tracks in project.tracks.items()
    )
    _store(archive, "tracks.jsonl", map(_line, records))
    for number, tracks in enumerate(project.tracks.values()):
        with archive.open(zipfile.ZipInfo(f"tracks/{number}.f32"), "w", force_zip64=True) as member:
            for poses in tracks.blocks.values():
                member.write(poses.astype(POSE_TYPE, copy=False).tobytes())


def _line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":"), default=_plain).encode() + b"\n"


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.tolist()  # NumPy scalars and arrays


def _heading(project: Project, folder: str) -> dict[str, object]:
    numbers = {file_of(key.image): number for number, key in enumerate(project.instances)}
    return {
        "kind": KIND,
        "version": VERSION,
        "folder": folder.replace(os.sep, "/"),
        "names": project.names,
        "colours": project.colours,
        "skeleton": project.skeleton,
        "sizes": [(numbers[file], *size) for file, size in project.sizes.items() if file in numbers],
        "scales": [(numbers[file], *scale) for file, scale in project.scales.items() if file in numbers],
        "curves": {name: asdict(definition) for name, definition in project.curves.items()},
        "measures": project.measures,
        "workflow": project.workflow,
    }


def _instance_record(instance: Instance, folder: str) -> dict[str, object]:
    file, frame = split_frame(instance.image)
    record = {
        "image": portable(file, folder),
        "frame": frame,
        "instance": instance.key.name,
        "labels": _point_records(instance.labels),
        "suggestions": _point_records(instance.suggestions),
        "curves": _curve_records(instance.curves),
        "suggested_curves": _curve_records(instance.suggested_curves),
        "notes": instance.notes,
    }
    return {field: value for field, value in record.items() if value or value == 0}


def _point_records(points: Mapping[str, Keypoint]) -> dict[str, tuple[object, ...]]:
    return {
        name: point[:2] if point[2:] == _PLAIN_POINT else point
        for name, point in points.items()
        if math.isfinite(point.x + point.y)
    }


def _curve_records(curves: Mapping[str, Curve]) -> dict[str, object]:
    return {
        name: (curve.points, curve.handles, curve.confidence, curve.origin)
        for name, curve in curves.items()
        if math.isfinite(sum(map(sum, curve.points)))
    }


def _pair_lines(project: Project) -> Iterator[bytes]:
    numbers = {key: number for number, key in enumerate(project.instances)}
    for pair in project.pairs:
        unfinished = "true" if pair.unfinished else "false"
        yield f'[{numbers[pair.a]},{numbers[pair.b]},"{pair.split}",{unfinished}]\n'.encode()


def _run_record(run: Run) -> dict[str, object]:
    fields = ("id", "title", "created", "settings", "curves", "report", "labels_digest")
    return {field: getattr(run, field) for field in fields}
