"""A project's points an instance at a time, with a model's predictions where they are asked for."""

import heapq
import math
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from homolog.arrays import Floats
from homolog.formats.common.findings import Findings
from homolog.formats.common.output import in_order, name_ranks
from homolog.project import (
    InstanceKey,
    Keypoint,
    Project,
    Tracks,
    file_of,
    frame_key,
    split_frame,
)
from homolog.project.frames import frames_of
from homolog.project.positions import pose_rows

_FRAMES_AT_ONCE = 1024


class InstancePoints(NamedTuple):
    key: InstanceKey
    points: Mapping[str, Keypoint]


class TrackGatherer:
    """Packs predictions into arrays as they are read, since an hour of them is too many for instances."""

    def __init__(self, names: tuple[str, ...], found: Findings) -> None:
        self._names, self._found = names, found
        self._waiting: dict[str, list[tuple[int, dict[str, Floats]]]] = {}

    def add(self, video: str, frame: int, poses: Mapping[str, Mapping[str, Keypoint]]) -> None:
        self._found.check_frame(str(frame))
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


def tracked_frames(project: Project) -> int:
    return sum(stop - start for tracks in project.tracks.values() for start, stop in tracks.searched)


def all_poses(project: Project) -> Iterator[InstancePoints]:
    """The labels, and then each tracked video in order of frame. Memory stays flat."""
    ranks = name_ranks(project)
    labelled = (
        InstancePoints(key, {name: each.labels[name] for name in in_order(each, ranks)})
        for key, each in project.instances.items()
        if file_of(key.image) not in project.tracks
    )
    return chain(labelled, *(video_poses(project, video) for video in project.tracks))


def video_poses(project: Project, video: str) -> Iterator[InstancePoints]:
    """In order of frame. Where a frame's instances have points, they stand in for the predictions."""
    ranks = name_ranks(project)
    frames = {frame: own for frame, own in frames_of(project, video).items() if any(i.labels for i in own)}
    labelled = (
        InstancePoints(
            InstanceKey(i.image, i.key.name or "1"), {name: i.labels[name] for name in in_order(i, ranks)}
        )
        for instances in frames.values()
        for i in instances
    )
    known = {(i.image, i.key.name or "1") for own in frames.values() for i in own if i.labels}
    predicted = (pose for pose in predicted_poses(project, video) if pose.key not in known)
    return heapq.merge(labelled, predicted, key=lambda pose: split_frame(pose.key.image)[1] or 0)


def predicted_poses(project: Project, video: str) -> Iterator[InstancePoints]:
    tracks = project.tracks.get(video)
    for frame, poses in tracks.frames() if tracks else ():
        image = frame_key(video, frame)
        for track, pose in poses.items():
            rows = zip(tracks.names if tracks else (), pose.astype(float).round(3).tolist(), strict=True)
            points = {name: Keypoint(x, y, True, sure) for name, (x, y, sure) in rows if math.isfinite(x)}
            yield InstancePoints(InstanceKey(image, track), points)
