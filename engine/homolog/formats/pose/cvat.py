"""CVAT's XML, for images or for a video. Points stand alone, share a `group_id`, or lie in a skeleton."""

import os
import re
from collections import Counter
from collections.abc import Generator, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import unused
from homolog.formats.common.options import Convention
from homolog.formats.common.provenance import with_provenance
from homolog.formats.pose import cvat_writing
from homolog.formats.text import json_values as values
from homolog.formats.text.markup import attribute, parse_xml, root_tag
from homolog.formats.text.source import Source
from homolog.project import Keypoint, file_of, frame_key, is_video_name

_FRAME_NAME = re.compile(r"frame_([0-9]{1,12})")
_ORIGINS = {"auto": "predicted", "semi-auto": "corrected"}  # by a shape's source


class _CvatTask(NamedTuple):
    video: str | None
    offset: int = 0  # what the file adds to the numbers of its frames

    def frame(self, written: str, found: Findings) -> str:
        number = values.number(written)
        if number is None or number < self.offset:
            raise ValueError(f"a frame of its task must be a whole number from {self.offset}. Correct it.")
        return frame_key(self.video or found.only_image(video=True), int(number) - self.offset)


def _read(source: Source, found: Findings) -> Iterator[None]:
    root = parse_xml(source)
    tasks, records = (yield from _tasks(root, found)), root.findall("image")
    with values.reading(source, "an image"):
        paths = [_path(record) for record in records]
        frames = [_frame(record, tasks, found) for record in records]
    stills = (path for path, frame in zip(paths, frames, strict=True) if frame is None)
    images = yield from found.locate(stills, loosely=True)
    for record, path, frame in zip(records, paths, frames, strict=True):
        image, name = frame or images[path], record.attrib["name"]
        with values.reading(source, name):
            if size := values.size(record.attrib, "width", "height"):
                found.sizes[file_of(image)] = size
            _read_image(record, image, found, name)
        yield
    for number, track in enumerate(root.findall("track"), 1):
        with values.reading(source, f"track {number}"):
            _read_track(track, _task_of(track, tasks), found, number)
        yield
    used = dict.fromkeys(name for draft in found.drafts.values() for name in draft.labels)
    labels = {
        (each.findtext("name") or "").strip(): each.findtext("type") for each in root.iterfind("meta//label")
    }
    found.declare(
        [*(name for name, kind in labels.items() if name in used or (name and kind == "points")), *used]
    )


def _tasks(root: Element, found: Findings) -> Generator[None, None, dict[str, _CvatTask]]:
    """By id. In a project's file, the frames of one subset run on from task to task."""
    records = root.findall("meta/project/tasks/task") or root.findall("meta")
    written = [(record.findtext(".//source") or "").strip() for record in records]
    videos = yield from found.locate(filter(is_video_name, written), loosely=True)
    if len(videos) == 1 and found.options.images:
        videos = dict.fromkeys(videos, found.only_image(video=True))
    tasks, offsets = {}, Counter[str]()
    for record, name in zip(records, written, strict=True):
        key, subset = ((record.findtext(tag) or "").strip() for tag in ("id", "subset"))
        tasks[key] = _CvatTask(videos.get(name), offsets[subset])
        with values.reading(found.source, f"task {key}"):
            start, size = (values.number(record.findtext(tag)) or 0 for tag in ("start_frame", "size"))
            step = values.number((record.findtext("frame_filter") or "").partition("=")[2]) or 1
        offsets[subset] += int(start + step * size)
    return tasks


def _task_of(record: Element, tasks: dict[str, _CvatTask]) -> _CvatTask:
    if len(tasks) <= 1:
        return next(iter(tasks.values()), _CvatTask(None))
    if (key := attribute(record, "task_id")) not in tasks:
        raise ValueError(f"no task has the id {key}. Export the project again.")
    if tasks[key].video is None and record.tag == "track":
        raise ValueError("its task names no video. Export the project as “CVAT for images 1.1”.")
    return tasks[key]


def _path(record: Element) -> str:
    name, subset = attribute(record, "name"), record.get("subset", "").strip()
    return record.get("path") or (f"images/{subset}/{name}" if subset else name)


def _frame(record: Element, tasks: dict[str, _CvatTask], found: Findings) -> str | None:
    """A video that is exported as images has them named by number, and with no ending."""
    number = None if "path" in record.attrib else _FRAME_NAME.fullmatch(attribute(record, "name"))
    if number is None:
        return None
    task, folder = _task_of(record, tasks), found.source.folder / os.path.dirname(_path(record))
    if not (task.video and os.path.isfile(task.video)) and (saved := found.image_named(number[0], [folder])):
        return saved
    return task.frame(number[1], found) if task.video or found.options.images else None


def _read_image(record: Element, image: str, found: Findings, where: str) -> None:
    found.instance(image)
    skeletons = record.findall("skeleton")
    groups = {shape.get("group_id", "") for shape in record.findall("points")}
    for shape in record:
        if shape.tag == "points":
            group = shape.get("group_id", "")
            _read_points(
                shape, "", found.instance(image, "" if group == "0" else group.strip()), found, where
            )
        elif shape.tag == "skeleton":
            name = str(skeletons.index(shape) + 1) if len(skeletons) > 1 or groups else ""
            draft = found.instance(image, unused(name, groups))
            for part in shape.findall("points"):
                part.attrib.setdefault("source", shape.get("source", ""))
                _read_points(part, "", draft, found, where)
        else:
            found.remark("Shapes skipped for not being points", where)


def _read_track(track: Element, task: _CvatTask, found: Findings, number: int) -> None:
    """Frames between key frames are CVAT's straight lines, which nobody placed."""
    for shape in track:
        where = f"track {number}"
        parts = [shape] if shape.tag == "points" else shape.findall("points")
        keyed = [part for part in parts if part.get("keyframe", shape.get("keyframe")) != "0"]
        if not keyed:
            found.remark(
                "Shapes skipped for " + ("being interpolated" if parts else "not being points"), where
            )
            continue
        image = task.frame(attribute(shape, "frame"), found)
        name = str(number) if shape.tag == "skeleton" else track.get("group_id", "")
        for part in keyed:
            part.attrib.setdefault("source", track.get("source", ""))
            if part.get("outside") != "1":
                draft = found.instance(image, name)
                _read_points(part, track.get("label", ""), draft, found, where)


def _read_points(shape: Element, label: str, draft: FoundInstance, found: Findings, where: str) -> None:
    if shape.get("outside") == "1":
        return
    label, pairs = values.text(shape.get("label", label)), attribute(shape, "points").split(";")
    facts = {each.get("name"): each.text for each in shape.findall("attribute")}
    for number, pair in enumerate(pairs, 1):
        x, _, y = pair.partition(",")
        name = f"{label} {number}" if len(pairs) > 1 else label
        if name in draft.labels:
            found.remark("Points renamed, as another in their group has the same label", where)
        point = Keypoint(*values.position(x, y), shape.get("occluded") != "1")
        point = with_provenance(point, _ORIGINS.get(shape.get("source", "")), None)
        point = with_provenance(point, facts.get("origin"), facts.get("observer"))
        found.add(draft, unused(name, draft.labels), point, where)


FORMAT = Format(
    key="cvat",
    title="CVAT XML",
    suffix=".xml",
    description="One XML file with a point for each keypoint, grouped by instance. For CVAT.",
    holds=Holds.NAMED_COLUMNS | Holds.TIE_POINTS | Holds.OCCLUSION | Holds.ORIGINS | Holds.FRAMES,
    recognises=lambda source: root_tag(source) == "annotations",
    read=_read,
    write=cvat_writing.write,
    convention=Convention(orientation_tag="obeyed"),
    kinds=("xml",),
)
