"""A video's frames in a project: between its tracks, which cover every frame, and the few instances.

A frame has instances while it is labelled, chosen for labelling or on screen. They are then the truth about
it, and the tracks follow them.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.project.positions import pose_rows
from homolog.project.records import Instance, InstanceKey, Keypoint, Project
from homolog.project.references import frame_key, split_frame
from homolog.project.rewriting import with_file_facts_moved, with_keys_replaced, with_only
from homolog.project.tracks import Tracks, is_present, natural_order

Labels: TypeAlias = dict[int, dict[str, dict[str, tuple[float, float]]]]


def frames_of(project: Project, video: str) -> dict[int, list[Instance]]:
    """The instances of each of the video's frames that has any, in order of frame."""
    frames: dict[int, list[Instance]] = {}
    for key, instance in project.instances.items():
        if key.image.startswith(video):
            file, frame = split_frame(key.image)
            if file == video and frame is not None:
                frames.setdefault(frame, []).append(instance)
    return dict(sorted(frames.items()))


def labels_of(project: Project, video: str) -> Labels:
    """Positions by frame, track and keypoint, as the tracker takes them."""
    return {
        frame: {i.key.name: {name: p[:2] for name, p in i.labels.items()} for i in instances if i.labels}
        for frame, instances in frames_of(project, video).items()
        if any(instance.labels for instance in instances)
    }


def pose_of(instance: Instance, names: tuple[str, ...]) -> Floats:
    """(keypoints, 3): its labels, with confidence 1, and its suggestions where it has no label."""
    pose = pose_rows({**instance.suggestions, **instance.labels}, names).astype(np.float32)
    pose[[name in instance.labels for name in names], 2] = 1
    return pose


def with_tracks(project: Project, video: str, tracks: Tracks) -> Project:
    return replace(project, tracks={**project.tracks, video: tracks})


def with_frames(project: Project, video: str, frames: Iterable[int]) -> Project:
    """Give these frames an instance for each track, with its pose as suggestions, or else one empty one."""
    present, tracks = frames_of(project, video), project.tracks.get(video)
    changed = {}
    for frame in frames:
        image, before = frame_key(video, frame), present.get(frame, [])
        after = before
        if tracks is not None and tracks.is_searched(frame):
            after = _suggested(image, before, tracks, frame)
        after = after or [Instance(InstanceKey(image))]
        if after != before:
            changed[frame] = after
    return _with_instances(project, video, present | changed) if changed else project


def _suggested(image: str, before: list[Instance], tracks: Tracks, frame: int) -> list[Instance]:
    poses, run = tracks.at(frame), tracks.run_at(frame)
    known = {each.key.name: each for each in before if each.holds_work or each.key.name in poses}
    for track, pose in poses.items():
        instance = known.get(track) or Instance(InstanceKey(image, track))
        is_finished = instance.is_labelled and instance.suggestions.keys() <= instance.unlooked
        suggestions = {
            name: Keypoint(x, y, True, confidence, run=run)
            for name, (x, y, confidence) in zip(
                tracks.names, pose.astype(float).round(3).tolist(), strict=True
            )
            if np.isfinite(x) and (name in instance.unlooked if is_finished else name not in instance.labels)
        }
        known[track] = (
            instance if suggestions == instance.suggestions else replace(instance, suggestions=suggestions)
        )
    return [known[track] for track in natural_order(known)]


def without_frame(project: Project, video: str, frame: int) -> Project:
    """Drop a frame's instances, unless it holds work or is paired, or is all that keeps the video here."""
    present, image = frames_of(project, video), frame_key(video, frame)
    instances = present.pop(frame, [])
    is_paired = any(image in (pair.a.image, pair.b.image) for pair in project.pairs)
    if not (instances and present) or is_paired or any(each.holds_work for each in instances):
        return project
    return _with_instances(project, video, present)


def _with_instances(project: Project, video: str, frames: Mapping[int, list[Instance]]) -> Project:
    """Replace all instances of a video. They stay where its first one was, in order of frame."""
    others = [each for each in project.instances.values() if split_frame(each.image)[0] != video]
    place = next(
        (n for n, key in enumerate(project.instances) if split_frame(key.image)[0] == video), len(others)
    )
    ordered = [
        *others[:place],
        *(each for frame in sorted(frames) for each in frames[frame]),
        *others[place:],
    ]
    return with_only(project, {each.key: each for each in ordered})


def with_stills_as_frames(project: Project, videos: Container[str]) -> Project:
    """A TIFF that was opened as a still showed its first page. That becomes frame 0 of the video."""
    stills = {key.image: frame_key(key.image, 0) for key in project.instances if key.image in videos}
    return _with_images_replaced(project, stills)


def with_images_as_video(project: Project, video: str, files: Sequence[str]) -> Project:
    """Put the video in the place of the still images that are its frames. What is on them stays."""
    moves = {file: frame_key(video, frame) for frame, file in enumerate(files)}
    stills = [each for each in project.instances.values() if each.image in moves]
    spare = {each.key for each in stills[1:] if each.is_empty and not each.holds_work}
    project = with_only(project, {key: each for key, each in project.instances.items() if key not in spare})
    project = with_file_facts_moved(_with_images_replaced(project, moves), dict.fromkeys(files, video))
    return _with_instances(project, video, frames_of(project, video))


def with_frames_renumbered(project: Project, video: str, numbers: Mapping[int, int]) -> Project:
    """Move instances to other frames. The tracks stay as they are."""
    moves = {frame_key(video, old): frame_key(video, new) for old, new in numbers.items() if old != new}
    project = _with_images_replaced(project, moves)
    return _with_instances(project, video, frames_of(project, video)) if moves else project


def _with_images_replaced(project: Project, moves: Mapping[str, str]) -> Project:
    """An instance whose name is taken on its new image gets another."""
    taken, keys = {key for key in project.instances if key.image not in moves}, {}
    for key in (key for key in project.instances if key.image in moves):
        names = chain([key.name], (f"{key.name or 1} ({number})" for number in count(2)))
        keys[key] = next(new for name in names if (new := InstanceKey(moves[key.image], name)) not in taken)
        taken.add(keys[key])
    return with_keys_replaced(project, keys)


def following_instances(tracks: Tracks, frames: Mapping[int, list[Instance]]) -> Tracks:
    """The tracks with what these frames' instances say in place of what the model said."""
    poses = (
        (
            frame,
            {
                each.key.name or "1": pose
                for each in instances
                if is_present(pose := pose_of(each, tracks.names))
            },
        )
        for frame, instances in frames.items()
    )
    return tracks.with_frames(poses)


def with_predictions_as_tracks(project: Project, video: str) -> Project:
    """Move the frames in which every point is a prediction into the video's tracks."""
    present = frames_of(project, video)
    predicted = {
        frame: [replace(each, labels={}, suggestions=each.labels) for each in instances]
        for frame, instances in present.items()
        if all(each.labels and not each.curves for each in instances)
        and all(point.is_prediction for each in instances for point in each.labels.values())
    }
    if not predicted:
        return project
    names = dict.fromkeys(name for each in predicted.values() for one in each for name in one.suggestions)
    tracks = project.tracks.get(video) or Tracks(())
    tracks = tracks.with_names(
        tuple(dict.fromkeys([*tracks.names, *(n for n in project.names if n in names), *names]))
    )
    left = {frame: each for frame, each in present.items() if frame not in predicted}
    left = left or {(first := min(predicted)): [Instance(InstanceKey(frame_key(video, first)))]}
    return with_tracks(_with_instances(project, video, left), video, following_instances(tracks, predicted))


def swap_tracks(project: Project, video: str, first: str, second: str, start: int) -> Project:
    """Exchange two tracks from frame `start` on, labels included. A new name for `second` renames `first`."""
    later = (frame for frame in frames_of(project, video) if frame >= start)
    project = with_tracks_renamed(project, video, {frame: {first: second, second: first} for frame in later})
    tracks = project.tracks.get(video)
    return project if tracks is None else with_tracks(project, video, tracks.swapped(first, second, start))


def with_tracks_renamed(project: Project, video: str, names: Mapping[int, Mapping[str, str]]) -> Project:
    """Rename instances: `names` has the new name of each old one, by frame. The tracks stay as they are."""
    frames = frames_of(project, video)
    keys = {
        each.key: each.key._replace(name=new)
        for frame, renamed in names.items()
        for each in frames.get(frame, [])
        if (new := renamed.get(each.key.name, each.key.name)) != each.key.name
    }
    if not keys:
        return project
    project = with_keys_replaced(project, keys)
    frames = frames_of(project, video)
    for frame in names.keys() & frames.keys():
        by_name = {each.key.name: each for each in frames[frame]}
        frames[frame] = [by_name[name] for name in natural_order(by_name)]
    return _with_instances(project, video, frames)


def without_tracks(project: Project, video: str) -> Project:
    """Delete all of a video's predictions, and so its identities. Labels stay."""
    return replace(project, tracks={file: each for file, each in project.tracks.items() if file != video})


def remove_track(project: Project, video: str, track: str) -> Project:
    """Delete a track's predictions. Its labels stay; if it has none, it is kept among the false tracks."""
    tracks, present = project.tracks[video], frames_of(project, video)
    is_real = any(i.is_labelled and (i.key.name or "1") == track for each in present.values() for i in each)
    if not is_real and track in tracks.track_names:
        false = project.false_tracks.get(video) or Tracks(tracks.names)
        name = next(name for name in map(str, count(1)) if name not in false.track_names)
        false = false.with_track(name, tracks, track)
        project = replace(project, false_tracks={**project.false_tracks, video: false})
    return with_frames(with_tracks(project, video, tracks.without_track(track)), video, present)
