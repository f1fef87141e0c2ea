"""A project's points an instance at a time, with a model's predictions where they are asked for."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.formats.common.findings import Findings
from homolog.formats.common.output import in_order, name_ranks
from homolog.project import InstanceKey, Keypoint, Project, Tracks, file_of, frame_key, split_frame
from homolog.project.frames import frames_of

MAX_FRAME = 10**7
_FRAMES_AT_ONCE = 1024


class Pose(NamedTuple):
    key: InstanceKey
    points: Mapping[str, Keypoint]


def pose_rows(points: Mapping[str, Keypoint], names: Sequence[str]) -> Floats:
    """(names, 3): x, y and confidence, NaN where absent, as `Tracks` holds a pose."""
    return np.array([(p.x, p.y, p.confidence or 0) if p else (math.nan,) * 3 for p in map(points.get, names)])


class TrackGatherer:
    """Packs predictions into arrays as they are read, since an hour of them is too many for instances."""

    def __init__(self, names: tuple[str, ...], found: Findings) -> None:
        self._names, self._found = names, found
        self._waiting: dict[str, list[tuple[int, dict[str, Floats]]]] = {}

    def add(self, video: str, frame: int, poses: Mapping[str, Mapping[str, Keypoint]]) -> None:
        if frame > MAX_FRAME:
            raise self._found.source.error(
                f"has a frame past the limit of {MAX_FRAME:,}. Correct its number."
            )
        arrays = {track: pose_rows(points, self._names) for track, points in poses.items()}
        if video not in self._waiting:
            self._found.instance(frame_key(video, frame))  # which keeps the video in the project
        waiting = self._waiting.setdefault(video, [])
        waiting.append((frame, arrays))
        if len(waiting) == _FRAMES_AT_ONCE:
            self.finish()

    def finish(self) -> None:
        for video, waiting in self._waiting.items():
            tracks = self._found.tracks.get(video) or Tracks(self._names)
            self._found.tracks[video] = tracks.with_names(self._names).with_frames(waiting)
            waiting.clear()


def with_suggestions(project: Project) -> Project:
    """Suggestions as labels that keep their confidence, wherever the user has placed none."""
    instances = {
        key: replace(
            each,
            labels={**each.suggestions, **each.labels},
            curves={**each.suggested_curves, **each.curves},
            suggestions={},
            suggested_curves={},
        )
        if each.suggestions or each.suggested_curves
        else each
        for key, each in project.instances.items()
    }
    return replace(project, instances=instances)


def without_predictions(project: Project) -> Project:
    instances = {
        key: replace(each, suggestions={}, suggested_curves={})
        if each.suggestions or each.suggested_curves
        else each
        for key, each in project.instances.items()
    }
    return replace(project, instances=instances, tracks={})


def tracked_frames(project: Project) -> int:
    return sum(stop - start for tracks in project.tracks.values() for start, stop in tracks.searched)


def all_poses(project: Project) -> Iterator[Pose]:
    """The labels, and then each tracked video in order of frame. Memory stays flat."""
    ranks = name_ranks(project)
    labelled = (
        Pose(key, {name: each.labels[name] for name in in_order(each, ranks)})
        for key, each in project.instances.items()
        if file_of(key.image) not in project.tracks
    )
    return chain(labelled, *(video_poses(project, video) for video in project.tracks))


def video_poses(project: Project, video: str) -> Iterator[Pose]:
    """In order of frame. Where a frame's instances have points, they stand in for the predictions."""
    ranks = name_ranks(project)
    frames = {frame: own for frame, own in frames_of(project, video).items() if any(i.labels for i in own)}
    labelled = (
        Pose(InstanceKey(i.image, i.key.name or "1"), {name: i.labels[name] for name in in_order(i, ranks)})
        for instances in frames.values()
        for i in instances
    )
    known = {(i.image, i.key.name or "1") for own in frames.values() for i in own if i.labels}
    predicted = (pose for pose in predicted_poses(project, video) if pose.key not in known)
    return heapq.merge(labelled, predicted, key=lambda pose: split_frame(pose.key.image)[1] or 0)


def predicted_poses(project: Project, video: str) -> Iterator[Pose]:
    tracks = project.tracks.get(video)
    for frame, poses in tracks.frames() if tracks else ():
        image = frame_key(video, frame)
        for track, pose in poses.items():
            rows = zip(tracks.names if tracks else (), pose.astype(float).round(3).tolist(), strict=True)
            points = {name: Keypoint(x, y, True, sure) for name, (x, y, sure) in rows if math.isfinite(x)}
            yield Pose(InstanceKey(image, track), points)
