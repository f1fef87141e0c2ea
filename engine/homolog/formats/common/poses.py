"""A project's points an instance at a time, with a model's predictions where they are asked for."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
    is_video_name,
    split_frame,
)
from homolog.project.frames import frames_of, with_predictions_as_tracks
from homolog.project.positions import pose_rows
from homolog.project.rewriting import without

MAX_FRAME = 10**7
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
    """Suggestions among the labels, marked as predicted, wherever the user has placed none."""
    instances = {
        key: replace(
            each,
            labels={
                **{n: p._replace(unchecked=True) for n, p in each.suggestions.items()},
                **each.labels,
            },
            curves={**each.suggested_curves, **each.curves},
            suggestions={},
            suggested_curves={},
        )
        if each.suggestions or each.suggested_curves
        else each
        for key, each in project.instances.items()
    }
    return replace(project, instances=instances)


def with_predictions_apart(project: Project) -> Project:
    """The reverse of `with_suggestions`: the points that a file marks as predicted are no labels.

    A video's go into its tracks, since a frame that has only suggestions is not kept.
    """
    if not predicted_points(project):
        return project
    for video in filter(is_video_name, project.files()):
        project = with_predictions_as_tracks(project, video)
    instances = dict(project.instances)
    for key, each in project.instances.items():
        predicted = {n: p._replace(unchecked=False) for n, p in each.labels.items() if p.unchecked}
        if predicted:
            labels = without(each.labels, *predicted)
            instances[key] = replace(each, labels=labels, suggestions={**each.suggestions, **predicted})
    return replace(project, instances=instances)


def predicted_points(project: Project) -> int:
    """How many of the points among the labels are marked as predicted."""
    return sum(p.unchecked for each in project.instances.values() for p in each.labels.values())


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
