"""After tracking, a labelled animal and its track must have one name.

A number that an instance was given while labelling may be mere order, so it takes its track's name.
New tracks first take the number that most of their labels have.
Any other name, such as "male", is an identity, and the track takes it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats
from homolog.project import Instance, Project, Tracks, edits, frames


def agree_names(project: Project, video: str, *, is_new: bool = False) -> Project:
    """Rename labelled instances or tracks, and give every tracked frame's instances their suggestions.

    `is_new` says that the video had no tracks before, so that nobody relies on their numbers yet.
    """
    tracks, renamed, met = project.tracks[video], {}, set[str]()
    present = {n: each for n, each in frames.frames_of(project, video).items() if tracks.is_searched(n)}
    labelled = {n: some for n, each in present.items() if (some := [i for i in each if i.is_labelled])}
    if is_new:
        tracks = _numbered_as_labelled(tracks, labelled)
    for frame, instances in labelled.items():
        for name in (each.key.name for each in instances if _is_identity(each.key.name)):
            owner = _owners(instances, tracks.at(frame), tracks.names).get(name, name)
            if owner != name:
                tracks = tracks.swapped(owner, name, frame if name in met else 0)
            met.add(name)
    for frame, instances in labelled.items():
        poses = tracks.at(frame)
        renamed[frame] = owners = _owners(instances, poses, tracks.names)
        used = {*poses, *(each.key.name for each in instances)}
        unused = (name for name in map(str, count(1)) if name not in used and name not in tracks.track_names)
        owners |= {
            i.key.name: next(unused) for i in instances if i.key.name not in owners and i.key.name in poses
        }
    spare = [each.key for frame in labelled for each in present[frame] if not each.is_labelled]
    project = frames.with_tracks_renamed(edits.remove_instances(project, spare), video, renamed)
    project = frames.with_frames(frames.with_tracks(project, video, tracks), video, present)
    now = frames.frames_of(project, video)
    return frames.with_tracks(
        project, video, frames.following_instances(tracks, {n: now[n] for n in labelled})
    )


def _numbered_as_labelled(tracks: Tracks, labelled: Mapping[int, Sequence[Instance]]) -> Tracks:
    votes = Counter(
        (track, name)
        for frame, instances in labelled.items()
        for name, track in _owners(instances, tracks.at(frame), tracks.names).items()
        if name.isdecimal()
    )
    chosen: dict[str, str] = {}
    for (track, name), _ in votes.most_common():
        if track not in chosen and name not in chosen.values():
            chosen[track] = name
    while chosen:
        track, name = chosen.popitem()
        if track != name:
            tracks = tracks.swapped(track, name, 0)
            if name in chosen:
                chosen[track] = chosen.pop(name)
    return tracks


def _is_identity(name: str) -> bool:
    return bool(name) and not name.isdecimal()


def _owners(
    instances: Sequence[Instance], poses: Mapping[str, Floats], names: tuple[str, ...]
) -> dict[str, str]:
    """The track of each instance that lies on one, by the instance's name."""
    gaps = np.full((len(instances), len(poses)), 1e9)
    for row, instance in enumerate(instances):
        own = frames.pose_of(instance, names)
        for column, pose in enumerate(poses.values()):
            apart = np.linalg.norm(own[:, :2] - pose[:, :2], axis=1)[own[:, 2] == 1]
            size = np.linalg.norm(np.nanmax(pose[:, :2], axis=0) - np.nanmin(pose[:, :2], axis=0))
            if np.isfinite(apart).any() and np.nanmedian(apart) <= size / 4:
                gaps[row, column] = np.nanmean(apart)
    rows, columns = linear_sum_assignment(gaps)
    return {
        instances[r].key.name: list(poses)[c] for r, c in zip(rows, columns, strict=True) if gaps[r, c] < 1e9
    }
