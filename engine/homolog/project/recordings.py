"""A study's videos: what each still needs, and how well its tracking went."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from homolog.project import study
from homolog.project.doubt import SURE
from homolog.project.records import Project
from homolog.project.references import image_title, split_frame
from homolog.project.tracks import BLOCK_FRAMES, Tracks, is_present

MOST_NAMED = 3


def videos_of(project: Project) -> list[str]:
    """The files and folders of which it has frames, in order."""
    places = (split_frame(key.image) for key in project.instances if "#" in key.image)
    return list(dict.fromkeys(file for file, frame in places if frame is not None))


def titles_of(videos: Sequence[str]) -> dict[str, str]:
    """Each one's name; if there are namesakes, its path from the folder that all share."""
    if len({Path(video).stem.casefold() for video in videos}) == len(videos):
        return {video: os.path.basename(video) for video in videos}
    try:
        shared = os.path.commonpath([os.path.dirname(video) for video in videos])
    except ValueError:  # there are none, or they are on several drives
        return {video: video for video in videos}
    return {video: os.path.relpath(video, shared) for video in videos}


def listed_titles(videos: Sequence[str]) -> str:
    """The first few by name."""
    more = f" and {len(videos) - MOST_NAMED:,} more" if videos[MOST_NAMED:] else ""
    return ", ".join(map(image_title, videos[:MOST_NAMED])) + more


def fullest_frame(project: Project) -> int:
    """The most animals that are labelled on one image."""
    return max(Counter(i.image for i in project.instances.values() if i.labels).values(), default=0)


def first_untracked(project: Project, video: str) -> int:
    """The frame that tracking would go on from. It is past the last one if nothing is left to do."""
    tracks = project.tracks.get(video)
    reached = tracks.searched[0][1] if tracks and tracks.is_searched(0) else 0
    return min(reached, project.due.get(video, reached))


def with_due(project: Project, videos: Iterable[str], frame: int | None) -> Project:
    """Note from which frame these are still to be tracked; None if they are done."""
    due = {**project.due, **dict.fromkeys(videos, frame)}
    left = {video: start for video, start in due.items() if start is not None}
    return project if left == project.due else replace(project, due=left)


def with_settings(project: Project, videos: Iterable[str], **settings: Any) -> Project:
    """Set `animals` or `region`. Tracks that were made under others are then due to be made again."""
    for video in videos:
        before = project.recording(video)
        if (after := replace(before, **settings)) != before:
            project = study.set_recording(project, video, replace(after, further=None))
            project = with_due(project, [video] * (video in project.tracks), 0)
    return project


def with_further(project: Project, video: str, frame: int | None) -> Project:
    """Note a frame in which tracking left an animal out, or with None that there is none."""
    if (recording := project.recording(video)).further == frame:
        return project
    return study.set_recording(project, video, replace(recording, further=frame))


def doubtful_share(tracks: Tracks, animals: int) -> float:
    """Of the tracked frames: those with fewer than so many animals, or with one that is not sure."""
    found = np.zeros((tracks.stop // BLOCK_FRAMES + 1, BLOCK_FRAMES), int)
    unsure = np.zeros(found.shape, bool)
    for block, poses in tracks.blocks.items():
        found[block.number] += is_present(poses)
        unsure[block.number] |= np.nansum(poses[..., 2] - SURE, axis=1) < 0
    doubtful = (unsure | (found < animals)).ravel()
    return sum(int(doubtful[start:stop].sum()) for start, stop in tracks.searched) / max(tracks.tracked, 1)
