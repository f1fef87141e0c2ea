"""The `.homolog` project file: a zip archive of JSON and model files. docs/formats.md describes it.

Instances and pairs are one JSON line each, so that no single call holds the interpreter for long.
"""

import io
import json
import math
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from homolog.atomic import atomic_write
from homolog.errors import FormatError, SaveError
from homolog.formats.paths import portable, resolved
from homolog.limits import MAX_LABEL_FILE_BYTES, MAX_MODEL_BYTES, MAX_PROJECT_BYTES
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, Run

SUFFIX = ".homolog"
VERSION = 1

_KIND = "homolog project"
_MAX_RECORD_BYTES = 64 * 2**20
_LINES_AT_ONCE = 500
_BYTES_AT_ONCE = 2**22
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
)
_T = TypeVar("_T")


def save_project(project: Project, path: str | os.PathLike[str]) -> None:
    """Write the whole project, or raise `SaveError` and leave the file as it was."""
    ProjectWriter().save(project, path)


class ProjectWriter:
    """For saving again and again: only the instances that changed since the last save are encoded."""

    def __init__(self) -> None:
        self._folder = ""
        self._lines: dict[InstanceKey, tuple[Instance, bytes]] = {}

    def save(self, project: Project, path: str | os.PathLike[str]) -> None:
        folder = os.path.dirname(os.path.abspath(path))
        with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
            _store(archive, "project.json", [_line(_heading(project, folder))])
            _store(archive, "instances.jsonl", self._instance_lines(project, folder))
            _store(archive, "pairs.jsonl", _pair_lines(project))
            _store(archive, "runs.jsonl", (_line(_run_record(run)) for run in project.runs))
            for number, run in enumerate(project.runs):
                _store(archive, f"models/{number}.npz", [run.model])
            if excess := _excess(archive):  # what is saved must open again
                raise SaveError(f"Could not write {path}: {excess}. Delete old runs, or split the project.")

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


def is_project_file(path: str | os.PathLike[str]) -> bool:
    if os.fspath(path).lower().endswith(SUFFIX):
        return True
    if not os.path.isfile(path):  # peeking at a pipe would use up its start
        return False
    try:
        with open(path, "rb") as file:
            start = file.read(64)
    except OSError:
        return False
    return start.startswith(b"PK") and b"project.json" in start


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


def _store(archive: zipfile.ZipFile, name: str, pieces: Iterable[bytes]) -> None:
    remaining = iter(pieces)
    with archive.open(zipfile.ZipInfo(name), "w") as member:  # undated: equal projects give equal files
        while block := memoryview(b"".join(islice(remaining, _LINES_AT_ONCE))):
            for start in range(0, len(block), _BYTES_AT_ONCE):
                member.write(block[start : start + _BYTES_AT_ONCE])


def _line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":"), default=_plain).encode() + b"\n"


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.tolist()  # NumPy scalars and arrays


def _heading(project: Project, folder: str) -> dict[str, object]:
    return {
        "kind": _KIND,
        "version": VERSION,
        "folder": folder.replace(os.sep, "/"),
        "names": project.names,
        "colours": project.colours,
        "skeleton": project.skeleton,
        "sizes": [
            (number, *project.sizes[key.image])
            for number, key in enumerate(project.instances)
            if key.image in project.sizes
        ],
    }


def _instance_record(instance: Instance, folder: str) -> dict[str, object]:
    record = {
        "image": portable(instance.image, folder),
        "instance": instance.key.name,
        "labels": _point_records(instance.labels),
        "suggestions": _point_records(instance.suggestions),
        "notes": instance.notes,
    }
    return {field: value for field, value in record.items() if value}


def _point_records(points: Mapping[str, Keypoint]) -> dict[str, tuple[object, ...]]:
    return {
        name: point[:2] if point.visible and point.confidence is None else point[:4]
        for name, point in points.items()
        if math.isfinite(point.x + point.y)
    }


def _pair_lines(project: Project) -> Iterator[bytes]:
    numbers = {key: number for number, key in enumerate(project.instances)}
    for pair in project.pairs:
        unfinished = "true" if pair.unfinished else "false"
        yield f'[{numbers[pair.a]},{numbers[pair.b]},"{pair.split}",{unfinished}]\n'.encode()


def _run_record(run: Run) -> dict[str, object]:
    fields = ("id", "title", "created", "settings", "curves", "report", "labels_digest")
    return {field: getattr(run, field) for field in fields}


def _excess(archive: zipfile.ZipFile) -> str | None:
    """Judged by the unpacked sizes that the archive declares; reading never yields more than those."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_PROJECT_BYTES:
        return f"it holds more than the limit of {MAX_PROJECT_BYTES >> 20} MB"
    for member in members:
        limit = MAX_MODEL_BYTES if member.filename.startswith("models/") else MAX_LABEL_FILE_BYTES
        if member.file_size > limit:
            return f"its {member.filename} is past the limit of {limit >> 20} MB"
    return None


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Project:
    if excess := _excess(archive):
        raise FormatError(f"{path} is too large to open: {excess}.")
    [heading] = _records(archive, "project.json")
    if heading["kind"] != _KIND:
        raise ValueError("not a project")
    if heading["version"] > VERSION:
        raise FormatError(
            f"{path} was saved by a newer Homolog (file version {heading['version']}; this one reads up to "
            f"{VERSION}). Update Homolog to open it. The file has not been changed."
        )
    folder, saved_in = os.path.dirname(os.path.abspath(path)), _typed(heading["folder"], str)
    instances = [_instance(record, folder, saved_in) for record in _records(archive, "instances.jsonl")]
    keys = [instance.key for instance in instances]
    return Project(
        instances=_by_key(instances),
        pairs=tuple(_pair(record, keys) for record in _records(archive, "pairs.jsonl")),
        names=tuple(_typed(name, str) for name in heading["names"]),
        colours=_texts(heading["colours"]),
        skeleton=tuple((_typed(a, str), _typed(b, str)) for a, b in heading["skeleton"]),
        sizes={keys[number].image: (int(width), int(height)) for number, width, height in heading["sizes"]},
        runs=tuple(
            _run(record, archive.read(f"models/{number}.npz"))
            for number, record in enumerate(_records(archive, "runs.jsonl"))
        ),
    )


def _records(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    with io.BufferedReader(archive.open(name)) as member:  # type: ignore[type-var]
        while line := member.readline(_MAX_RECORD_BYTES):
            yield json.loads(line)


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def _texts(mapping: Mapping[str, object]) -> dict[str, str]:
    return {key: _typed(value, str) for key, value in mapping.items()}


def _instance(record: Mapping[str, Any], folder: str, saved_in: str) -> Instance:
    image = resolved(record["image"], folder)
    if folder != saved_in and not os.path.exists(image):
        left_behind = resolved(record["image"], saved_in)  # the project file was moved without its images
        image = left_behind if os.path.exists(left_behind) else image
    return Instance(
        InstanceKey(image, _typed(record.get("instance", ""), str)),
        _points(record.get("labels", {})),
        _points(record.get("suggestions", {})),
        _texts(record.get("notes", {})),
    )


def _by_key(instances: list[Instance]) -> dict[InstanceKey, Instance]:
    by_key = {instance.key: instance for instance in instances}
    if len(by_key) < len(instances):
        raise ValueError("an instance is there twice")
    return by_key


def _points(records: Mapping[str, Any]) -> dict[str, Keypoint]:
    return {sys.intern(name): _point(*record) for name, record in records.items()}


def _point(x: float, y: float, visible: bool = True, confidence: float | None = None) -> Keypoint:
    if not math.isfinite(x + y):
        raise ValueError("not a position")
    return Keypoint(float(x), float(y), bool(visible), None if confidence is None else float(confidence))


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
