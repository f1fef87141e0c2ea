"""Reading SLEAP's .slp: HDF5 tables of frames, instances and points, with the skeleton and videos as JSON."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import distinct
from homolog.formats.common.options import Convention
from homolog.formats.common.output import numbered
from homolog.formats.common.poses import TrackGatherer
from homolog.formats.pose import sleap_writing
from homolog.formats.text import json_values as values
from homolog.formats.text.archives import unpacking
from homolog.formats.text.hdf5 import open_hdf5
from homolog.formats.text.numbers import LARGEST
from homolog.formats.text.source import Source
from homolog.images.listing import is_image_name
from homolog.project import InstanceKey, Keypoint, frame_key

_WHAT = "a SLEAP project"
_TABLES = ("frames", "instances", "points", "pred_points")
_BODY_EDGE = 1  # the other kind joins symmetric nodes


class _Project(NamedTuple):
    tables: dict[str, NDArray[Any]]
    skeletons: list[list[str]]
    videos: list[str | list[str]]  # a file, or the images that stand for its frames
    tracks: list[str]
    shift: float  # from a person's points to pixel centres


def _recognises(source: Source) -> bool:
    with open_hdf5(source, "an HDF5 file") as file:
        return all(name in file for name in ("metadata", "videos_json", *_TABLES))


def _load(source: Source, found: Findings) -> _Project:
    with open_hdf5(source, _WHAT) as file:
        attributes = file["metadata"].attrs
        metadata = json.loads(attributes["json"])
        nodes = [values.text(node["name"]) for node in metadata["nodes"]]
        return _Project(
            {name: file[name].array for name in _TABLES},
            [_skeleton(each.get("nx_graph", each), nodes, found) for each in metadata["skeletons"]],
            [_video(json.loads(text), file, found) for text in file["videos_json"].array],
            distinct(str(json.loads(text)[1]).strip() or "track" for text in file["tracks_json"].array),
            0.5 if attributes["format_id"] < 1.1 else 0.0,
        )


def _skeleton(graph: dict[str, Any], nodes: list[str], found: Findings) -> list[str]:
    """Points follow the skeleton's own order of nodes. Each kind of edge is spelled out only once."""
    names, kinds = [nodes[node["id"]] for node in graph["nodes"]], []
    found.declare(names)
    for link in graph["links"]:
        if "py/reduce" in link["type"]:
            kinds.append(link["type"]["py/reduce"][1]["py/tuple"][0])
        if kinds[link["type"].get("py/id", 0) - 1] == _BODY_EDGE:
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
    with unpacking(source, _WHAT):
        for video, frame, start, stop in project.tables["frames"][
            list(sleap_writing.FRAME.names or ())[1:]
        ].tolist():
            media = project.videos[video]
            image = frame_key(files[media], frame) if isinstance(media, str) else files[media[frame]]
            rows = project.tables["instances"][start:stop]
            placed, predicted = rows[rows["instance_type"] == 0], rows[rows["instance_type"] != 0]
            for name, points in _instances(placed, project):
                for keypoint, point in points.items():
                    found.add(found.instance(image, name), keypoint, point, f"frame {frame}")
            if isinstance(media, str) and len(predicted):
                predictions.add(files[media], frame, {n or "1": p for n, p in _instances(predicted, project)})
            elif len(placed) and len(predicted):
                _add_unlabelled_parts(image, dict(_instances(predicted, project)), found, f"frame {frame}")
            elif not len(placed):
                found.instance(image)
                for name, points in _instances(predicted, project):
                    found.instance(image, name).suggestions.update(points)
            yield
    predictions.finish()


def _add_unlabelled_parts(
    image: str, predicted: dict[str, dict[str, Keypoint]], found: Findings, where: str
) -> None:
    """SLEAP keeps the predictions that labels have replaced. Only one that adds to its instance is wanted."""
    for name, points in predicted.items():
        draft = found.drafts.get(InstanceKey(image, name))
        if draft and draft.labels.keys().isdisjoint(points):
            draft.suggestions.update(points)
        else:
            found.remark("Predictions skipped, as their image has labels", where)


def _instances(rows: NDArray[Any], project: _Project) -> Iterator[tuple[str, dict[str, Keypoint]]]:
    """Each is named after its track, or else numbered."""
    numbers = iter(numbered([""] * int((rows["track"] < 0).sum())))
    names = distinct(
        project.tracks[track] if track >= 0 else next(numbers) for track in rows["track"].tolist()
    )
    for row, name in zip(rows, names, strict=True):
        is_predicted = row["instance_type"] != 0
        table = project.tables["pred_points" if is_predicted else "points"]
        stored, shift = (
            table[row["point_id_start"] : row["point_id_end"]],
            0 if is_predicted else project.shift,
        )
        scores = np.nan_to_num(stored["score"]).tolist() if is_predicted else [None] * len(stored)
        columns = (stored[field].tolist() for field in ("x", "y", "visible"))
        points = zip(project.skeletons[row["skeleton"]], *columns, scores, strict=False)
        yield (
            name,
            {
                node: Keypoint(x - shift, y - shift, True, score)
                for node, x, y, visible, score in points
                if visible and abs(x) <= LARGEST and abs(y) <= LARGEST
            },
        )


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
