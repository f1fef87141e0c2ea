"""Reading SLEAP's .slp: HDF5 tables of frames, instances and points, with the skeleton and videos as JSON."""

import json
from collections.abc import Generator, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from homolog.formats.common.axes import FileAxes
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import distinct
from homolog.formats.common.options import Convention
from homolog.formats.common.output import numbered
from homolog.formats.common.pixels import uncropped
from homolog.formats.common.poses import TrackGatherer
from homolog.formats.pose import sleap_writing
from homolog.formats.pose.sleap_frames import NUMBERS_DIFFER, SleapFrames
from homolog.formats.pose.sleap_media import FOLDERS_NOTE, folder_of, is_stack
from homolog.formats.text import json_values as values
from homolog.formats.text.archives import unpacking
from homolog.formats.text.hdf5 import open_hdf5
from homolog.formats.text.numbers import LARGEST
from homolog.formats.text.source import Source
from homolog.images.listing import is_image_name
from homolog.project import InstanceKey, Keypoint, frame_key, image_title

_WHAT = "a SLEAP project"
_TABLES = ("frames", "instances", "points", "pred_points")
_BODY_EDGE = 1  # the other kind joins symmetric nodes
_Picture: TypeAlias = tuple[str, int | None]  # a file, and the frame if that is a video


class _Project(NamedTuple):
    tables: dict[str, NDArray[Any]]
    skeletons: list[list[str]]
    videos: list[str | list[str]]  # a file, or the images that stand for its frames
    tracks: list[str]
    shift: float  # from a person's points to pixel centres
    crops: dict[int, tuple[float, float]]  # by video: the corner of the part that its points count from
    sizes: dict[int, tuple[int, int]]  # by video, as SLEAP showed it
    folders: list[int]  # the videos that Homolog wrote for a folder of frames


class _Row(NamedTuple):
    """Of the table of instances."""

    number: int
    video: int
    is_predicted: bool


def _recognises(source: Source) -> bool:
    with open_hdf5(source, "an HDF5 file") as file:
        return all(name in file for name in ("metadata", "videos_json", *_TABLES))


def _load(source: Source, found: Findings) -> _Project:
    with open_hdf5(source, _WHAT) as file:
        attributes = file["metadata"].attrs
        metadata = json.loads(attributes["json"])
        nodes = [values.text(node["name"]) for node in metadata["nodes"]]
        videos = [json.loads(text) for text in file["videos_json"].array]
        crops = json.loads(file["video_crops"].array.item()) if "video_crops" in file else []
        return _Project(
            {name: file[name].array for name in _TABLES},
            [_skeleton(each.get("nx_graph", each), nodes, found) for each in metadata["skeletons"]],
            [_video(video, file, found) for video in videos],
            distinct(str(json.loads(text)[1]).strip() or "track" for text in file["tracks_json"].array),
            0.5 if attributes["format_id"] < 1.1 else 0.0,
            {int(each["video"]): values.position(*each["crop"][:2]) for each in crops},
            {number: size for number, video in enumerate(videos) if (size := _size(video["backend"]))},
            list((metadata.get("provenance") or {}).get(FOLDERS_NOTE, ())),
        )


def _size(backend: dict[str, Any]) -> tuple[int, int] | None:
    shape = dict(zip(("frames", "height_", "width_"), backend.get("shape") or (), strict=False))
    return values.size(shape | backend, "width_", "height_")


def _skeleton(graph: dict[str, Any], nodes: list[str], found: Findings) -> list[str]:
    """Points follow the skeleton's own order of nodes.

    Each kind of edge is spelled out once. SLEAP then refers to it by its turn, and sleap-io by its value.
    """
    names, kinds = [nodes[node["id"]] for node in graph["nodes"]], dict[int, int]()
    found.declare(names)
    for link in graph["links"]:
        if "py/reduce" in link["type"]:
            kind = kinds[len(kinds) + 1] = link["type"]["py/reduce"][1]["py/tuple"][0]
        else:
            kind = kinds.get(link["type"]["py/id"], link["type"]["py/id"])
        if kind == _BODY_EDGE:
            found.skeleton[nodes[link["source"]], nodes[link["target"]]] = None
    return names


def _video(video: dict[str, Any], file: Any, found: Findings) -> str | list[str]:
    backend = video["backend"]
    group = str(backend.get("dataset") or "").partition("/")[0]
    if group and f"{group}/source_video" in file:
        found.remark("The frames stored in the package are not read. The labels go to the original videos.")
        original = file[f"{group}/source_video"]
        backend = json.loads(original.attrs.get("json") or original["json"].array.item())["backend"]
    files = backend.get("filenames") or backend.get("filename") or video["filename"]
    if isinstance(files, list):
        return list(map(values.text, files))
    return [values.text(files)] if is_image_name(files) else values.text(files)


def _read(source: Source, found: Findings) -> Iterator[None]:
    project = _load(source, found)
    paths = (path for video in project.videos for path in ([video] if isinstance(video, str) else video))
    files = yield from found.locate(paths, loosely=True)
    names = tuple(dict.fromkeys(name for skeleton in project.skeletons for name in skeleton))
    predictions = TrackGatherer(names, found)
    if any(map(any, project.crops.values())):
        found.remark("Some videos are cropped in SLEAP. Their points are moved to the whole picture.")
    with unpacking(source, _WHAT):
        for (file, frame), rows in (yield from _rows_by_picture(project, files, found)).items():
            image = file if frame is None else frame_key(file, frame)
            where = image_title(image)
            placed, predicted = ([row for row in rows if row.is_predicted == kind] for kind in (False, True))
            for name, points in _instances(placed, project):
                for keypoint, point in points.items():
                    found.add(found.instance(image, name), keypoint, point, where)
            if frame is not None and predicted:
                predictions.add(file, frame, {n or "1": p for n, p in _instances(predicted, project)})
            elif placed and predicted:
                _add_unlabelled_parts(image, dict(_instances(predicted, project)), found, where)
            elif not placed:
                found.instance(image)
                for name, points in _instances(predicted, project):
                    found.instance(image, name).suggestions.update(points)
            yield
    predictions.finish()


def _rows_by_picture(
    project: _Project, files: dict[str, str], found: Findings
) -> Generator[None, None, dict[_Picture, list[_Row]]]:
    """Several of SLEAP's videos may be crops of one."""
    kinds = project.tables["instances"]["instance_type"].tolist()
    by_video: dict[int, dict[int, list[_Row]]] = {}
    for video, frame, start, stop in project.tables["frames"][
        list(sleap_writing.FRAME.names or ())[1:]
    ].tolist():
        rows = (_Row(n, video, kinds[n] != 0) for n in range(start, min(stop, len(kinds))))
        by_video.setdefault(video, {}).setdefault(frame, []).extend(rows)
    pictures: dict[_Picture, list[_Row]] = {}
    for video, frames in by_video.items():
        media = project.videos[video]
        source = files[media] if isinstance(media, str) else _as_video(video, frames, project, files)
        if isinstance(source, str):
            on_pictures = _on_frames(source, frames, found)
        else:
            on_pictures = _on_stills(source, frames, project.sizes.get(video), found)
        for picture, own in on_pictures:
            pictures.setdefault(picture, []).extend(own)
        yield
    return pictures


def _as_video(
    video: int, frames: Mapping[int, list[_Row]], project: _Project, files: dict[str, str]
) -> str | list[str]:
    """The stack or the folder that SLEAP's images stand for, or else those images."""
    images = [files[each] for each in project.videos[video]]
    if len(images) == 1 and is_stack(images[0], max(frames) + 1):
        return images[0]
    tracks = project.tables["instances"]["track"][[row.number for rows in frames.values() for row in rows]]
    return folder_of(images, video in project.folders, bool((tracks >= 0).any())) or images


def _on_frames(
    video: str, frames: Mapping[int, list[_Row]], found: Findings
) -> Iterator[tuple[_Picture, list[_Row]]]:
    numbers = SleapFrames(video)
    if numbers.differ:
        found.remark(NUMBERS_DIFFER, image_title(video))
    predicted = numbers.predicted(
        {number for number, rows in frames.items() if not rows or any(row.is_predicted for row in rows)}
    )
    for number, rows in frames.items():
        if placed := [row for row in rows if not row.is_predicted]:
            yield (video, numbers.ours(number)), placed
        if number in predicted:
            yield (video, predicted[number]), [row for row in rows if row.is_predicted]


def _on_stills(
    images: list[str], frames: Mapping[int, list[_Row]], seen_size: tuple[int, int] | None, found: Findings
) -> Iterator[tuple[_Picture, list[_Row]]]:
    for number, rows in frames.items():
        # SLEAP up to 1.4 turns a photo by its tag, and later does not. The size that it saw tells which.
        if (header := found.header(images[number])) and header.orientation != 1 and seen_size == header.size:
            found.sizes[images[number]] = header.size
        yield (images[number], None), rows


def _add_unlabelled_parts(
    image: str, predicted: dict[str, Mapping[str, Keypoint]], found: Findings, where: str
) -> None:
    """SLEAP keeps the predictions that labels have replaced. Only one that adds to its instance is wanted."""
    for name, points in predicted.items():
        draft = found.drafts.get(InstanceKey(image, name))
        if draft and draft.labels.keys().isdisjoint(points):
            draft.suggestions.update(points)
        else:
            found.remark("Predictions skipped, as their image has labels", where)


def _instances(chosen: list[_Row], project: _Project) -> Iterator[tuple[str, Mapping[str, Keypoint]]]:
    """Each is named after its track, or else numbered."""
    rows = project.tables["instances"][[each.number for each in chosen]]
    numbers = iter(numbered([""] * int((rows["track"] < 0).sum())))
    names = distinct(
        project.tracks[track] if track >= 0 else next(numbers) for track in rows["track"].tolist()
    )
    for row, (_, video, is_predicted), name in zip(rows, chosen, names, strict=True):
        table = project.tables["pred_points" if is_predicted else "points"]
        stored = table[row["point_id_start"] : row["point_id_end"]]
        left, top = (
            side - (0 if is_predicted else project.shift) for side in project.crops.get(video, (0, 0))
        )
        scores = np.nan_to_num(stored["score"]).tolist() if is_predicted else [None] * len(stored)
        columns = (stored[field].tolist() for field in ("x", "y", "visible"))
        points = zip(project.skeletons[row["skeleton"]], *columns, scores, strict=False)
        seen = {
            node: Keypoint(x, y, True, score)
            for node, x, y, visible, score in points
            if visible and abs(x) <= LARGEST and abs(y) <= LARGEST
        }
        yield name, uncropped(seen, FileAxes(left=left, top=top))


FORMAT = Format(
    key="sleap",
    title="SLEAP",
    suffix=".slp",
    description="A project with the skeleton, images, videos and tracks. Predictions stay apart from labels.",
    holds=Holds.NAMED_COLUMNS
    | Holds.SKELETON
    | Holds.CONFIDENCE
    | Holds.FRAMES
    | Holds.TRACKS
    | Holds.SUGGESTIONS,
    recognises=_recognises,
    read=_read,
    write=sleap_writing.write,
    convention=Convention(orientation_tag="ignored"),
    kinds=("hdf5",),
)
