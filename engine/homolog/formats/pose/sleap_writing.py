"""Writing SLEAP's .slp, in the layout of its version 1.2, which old and new releases open."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Floats, Ints
from homolog.formats.common.findings import header_if_readable
from homolog.formats.common.output import Output, column_names, numbered
from homolog.formats.pose.sleap_frames import NUMBERS_DIFFER, SleapFrames
from homolog.formats.pose.sleap_media import FOLDERS_NOTE, backend_of
from homolog.project import Keypoint, Project, file_of, image_title, split_frame
from homolog.project.positions import pose_rows
from homolog.project.recordings import videos_of
from homolog.project.rewriting import without
from homolog.project.tracks import is_present

FRAME = np.dtype(
    [
        ("frame_id", "u8"),
        ("video", "u4"),
        ("frame_idx", "u8"),
        ("instance_id_start", "u8"),
        ("instance_id_end", "u8"),
    ]
)
_INSTANCE = np.dtype(
    [
        *(("instance_id", "i8"), ("instance_type", "u1"), ("frame_id", "u8"), ("skeleton", "u4")),
        *(("track", "i4"), ("from_predicted", "i8"), ("score", "f4")),
        *(("point_id_start", "u8"), ("point_id_end", "u8"), ("tracking_score", "f4")),
    ]
)
_POINT = [("x", "f8"), ("y", "f8"), ("visible", "?"), ("complete", "?")]
_OPENED = (".mp4", ".avi", ".mov", ".mj2", ".mkv", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


class _Poses(NamedTuple):
    """Instances of one kind and one track."""

    video: int
    frames: Ints
    is_predicted: bool
    track: int  # -1 for none
    points: Floats  # (frames, keypoints, 3): x, y and score, NaN where absent


def write(project: Project, out: Output) -> Iterator[None]:
    names = list(column_names(project)) or [name for each in project.tracks.values() for name in each.names]
    videos, places = _media(project, out)
    yield from _warn_of_media(project, out)
    tracks: dict[str, int] = {}
    poses, frames = [], {places[key.image] for key in project.instances}
    numbers = numbered([key.image for key in project.instances])
    named = {key.image for key, number in zip(project.instances, numbers, strict=True) if key.name != number}
    for each in project.instances.values():
        video, frame = places[each.image]
        has_track = (
            (each.key.name and each.image in named)
            if each.track is None
            else (each.key.name or project.tracks)
        )
        track = (
            tracks.setdefault(each.key.name or "1", len(tracks)) if has_track and not each.is_empty else -1
        )
        own = project.tracks.get(file_of(each.image))
        is_tracked = own is not None and own.is_searched(frame)
        labels = {name: point for name, point in each.labels.items() if not point.is_prediction}
        unchecked = {**({} if is_tracked else each.suggestions), **without(each.labels, *labels)}
        for is_predicted, chosen in ((False, labels), (True, unchecked)):
            if chosen:
                poses.append(_Poses(video, np.array([frame]), is_predicted, track, _array(chosen, names)))
        yield
    for file, predicted in project.tracks.items():
        predicted = predicted.with_names(tuple(names))
        for name in predicted.track_names:
            points = predicted.poses(name, 0, predicted.stop)
            present = np.flatnonzero(is_present(points))
            poses.append(
                _Poses(places[file][0], present, True, tracks.setdefault(name, len(tracks)), points[present])
            )
            yield
    by_file, folders = {file_of(image): place[0] for image, place in places.items()}, []
    for file in dict.fromkeys([*videos_of(project), *project.tracks]):
        if os.path.isdir(file):
            folders.append(by_file[file])
        elif (there := SleapFrames(file)).differ:
            poses, frames = _renumbered(poses, frames, by_file[file], there, image_title(file), out)
        yield
    metadata = _metadata(names, project.skeleton) | {"provenance": {FOLDERS_NOTE: folders}}
    out.files[out.path] = lambda: [_file(metadata, videos, list(tracks), _tables(poses, frames, len(names)))]


def _renumbered(
    poses: list[_Poses],
    listed: set[tuple[int, int]],
    video: int,
    numbers: SleapFrames,
    title: str,
    out: Output,
) -> tuple[list[_Poses], set[tuple[int, int]]]:
    """With SLEAP's numbers for one video's frames."""
    out.advise(f"{NUMBERS_DIFFER}.")
    converted, lost = [], {False: set[int](), True: set[int]()}
    for each in poses:
        frames = numbers.theirs(each.frames) if each.video == video else each.frames
        lost[each.is_predicted].update(each.frames[frames < 0].tolist())
        converted.append(each._replace(frames=frames[frames >= 0], points=each.points[frames >= 0]))
    if any(lost.values()):
        out.warn(
            f"SLEAP cannot show some frames of {title}, so {len(lost[False]):,} labelled and "
            f"{len(lost[True]):,} tracked ones are left out. The plain table has them all."
        )
    own = numbers.theirs(np.array([frame for number, frame in listed if number == video], int))
    others = {place for place in listed if place[0] != video}
    return converted, others | {(video, frame) for frame in own[own >= 0].tolist()}


def _warn_of_media(project: Project, out: Output) -> Iterator[None]:
    files = dict.fromkeys([*project.files(), *project.tracks])
    if closed := [file for file in files if not (file.lower().endswith(_OPENED) or os.path.isdir(file))]:
        out.warn(
            f"SLEAP does not open files such as {image_title(closed[0])}: {len(closed):,}. Save videos as "
            "MP4 with the same frames and images as PNG, and point SLEAP to those."
        )
    for file in files:
        if (header := header_if_readable(file)) and header.orientation != 1:
            out.warn(
                f"Some photos have an orientation tag, such as {image_title(file)}. Positions are for SLEAP "
                "1.5 and later, which ignore the tag. Up to 1.4 it turns the photo, and misplaces them."
            )
            break
        yield


def _media(project: Project, out: Output) -> tuple[list[dict[str, Any]], dict[str, tuple[int, int]]]:
    """SLEAP's videos, and the video and frame of each image. Still images of one size make up one video."""
    groups: dict[object, list[str]] = {}
    numbers: dict[object, int] = {}
    places = {}
    for image in dict.fromkeys([*(key.image for key in project.instances), *project.tracks]):
        file, frame = split_frame(image)
        is_video = frame is not None or file in project.tracks
        key = file if is_video else out.size(project, image)
        stills = groups.setdefault(key, [])
        places[image] = numbers.setdefault(key, len(numbers)), frame or len(stills)
        stills += [] if is_video else [image]
    videos: list[dict[str, Any]] = []
    for group, stills in groups.items():
        size = {"width_": group[0], "height_": group[1], "channels_": 3} if isinstance(group, tuple) else {}
        listed = {"filename": stills[0], "filenames": stills} | size if stills else None
        videos.append({"backend": listed or backend_of(str(group), project, out)})
    return videos, places


def _array(points: Mapping[str, Keypoint], names: Sequence[str]) -> Floats:
    return pose_rows({name: point for name, point in points.items() if point.visible}, names)[None]


def _metadata(names: list[str], skeleton: Sequence[tuple[str, str]]) -> dict[str, Any]:
    body = {"py/reduce": [{"py/type": "sleap.skeleton.EdgeType"}, {"py/tuple": [1]}]}
    edges = [(names.index(a), names.index(b)) for a, b in skeleton if a in names and b in names]
    links = [
        {"edge_insert_idx": n, "key": 0, "source": a, "target": b, "type": {"py/id": 1} if n else body}
        for n, (a, b) in enumerate(edges)
    ]
    graph = {
        "directed": True,
        "graph": {"name": "Skeleton-0", "num_edges_inserted": len(links)},
        "links": links,
    }
    return {
        "version": "2.0.0",
        "skeletons": [graph | {"multigraph": True, "nodes": [{"id": n} for n in range(len(names))]}],
        "nodes": [{"name": name, "weight": 1.0} for name in names],
        **{key: [] for key in ("videos", "tracks", "suggestions")},
        **{key: {} for key in ("negative_anchors", "provenance")},
    }


def _tables(poses: list[_Poses], listed: set[tuple[int, int]], count: int) -> dict[str, NDArray[Any]]:
    """Instances are in order of frame, and each points to its `count` rows in one of the tables of points."""
    columns = [np.broadcast_arrays(each.video, each.frames, each.is_predicted, each.track) for each in poses]
    rows = np.hstack([np.zeros((4, 0), int), *map(np.array, columns)]).T
    points = np.concatenate([np.zeros((0, count, 3), np.float32), *(each.points for each in poses)])
    order = np.lexsort((rows[:, 2], rows[:, 1], rows[:, 0]))
    rows, points = rows[order], points[order]
    places, owner = np.unique(np.vstack([rows[:, :2], *listed]), axis=0, return_inverse=True)
    owner, numbers = owner.ravel()[: len(rows)], np.arange(len(places))
    spans = [np.searchsorted(owner, numbers, side) for side in ("left", "right")]
    tables = {"frames": np.rec.fromarrays([numbers, *places.T, *spans], dtype=FRAME)}
    instances = np.zeros(len(rows), _INSTANCE)
    instances["instance_id"], instances["frame_id"] = np.arange(len(rows)), owner
    instances["instance_type"], instances["track"] = rows[:, 2:].T
    instances["from_predicted"], instances["score"] = -1, np.nan
    for kind, name in enumerate(("points", "pred_points")):
        own = rows[:, 2] == kind
        x, y, score = points[own].reshape(-1, 3).T
        fields = [x, y, np.isfinite(x), np.isfinite(x) & (not kind), score][: 4 + kind]
        tables[name] = np.rec.fromarrays(fields, dtype=[*_POINT, ("score", "f8")][: 4 + kind])
        instances["point_id_start"][own] = count * np.arange(own.sum())
    instances["point_id_end"] = instances["point_id_start"] + count
    scores = points[own, :, 2]
    instances["score"][own] = np.nansum(scores, axis=1) / np.maximum(np.isfinite(scores).sum(axis=1), 1)
    return {**tables, "instances": instances}


def _file(
    metadata: object, videos: Sequence[object], tracks: list[str], tables: dict[str, NDArray[Any]]
) -> bytes:
    import h5py

    data = io.BytesIO()
    with h5py.File(data, "w") as file:
        file.create_group("metadata").attrs.update(format_id=1.2, json=np.bytes_(json.dumps(metadata)))
        lists = {"videos_json": videos, "tracks_json": [[0, name] for name in tracks], "suggestions_json": []}
        for name, records in lists.items():
            file.create_dataset(
                name, data=[np.bytes_(json.dumps(each)) for each in records], maxshape=(None,)
            )
        for name, table in tables.items():
            file.create_dataset(name, data=table, maxshape=(None,))
    return data.getvalue()
