"""A study's tracks as files: one for each recording, or a table of how far each animal went."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from homolog.formats.common.naming import distinct
from homolog.formats.common.options import Options
from homolog.formats.registry import FORMATS
from homolog.formats.spreadsheet import csv_line
from homolog.formats.writing import Export, prepare_export
from homolog.images.video import stated_times
from homolog.project import Project, frames
from homolog.project.recordings import titles_of
from homolog.project.rewriting import with_only
from homolog.project.smoothing import series_of, with_smoothed_tracks
from homolog.project.travel import travel_of, unit_of
from homolog.reports.video import write_drawn_video

DRAWN = "video"  # beside the formats' keys
TRAVEL_COLUMNS = "recording", "track", "keypoint", "frames", "seen", "filled", "distance", "speed", "unit"


def file_stems(videos: Sequence[str]) -> dict[str, str]:
    """Namesakes from several folders are told apart by those."""
    stems = {video: Path(video).stem for video in videos}
    counts, titles = Counter(stem.casefold() for stem in stems.values()), titles_of(videos)
    for video in (video for video in videos if counts[stems[video].casefold()] > 1):
        stems[video] = "-".join(Path(os.path.splitdrive(titles[video])[1]).with_suffix("").parts)
    return dict(zip(stems, distinct(stem.strip("-/\\") for stem in stems.values()), strict=True))


def write_tracks(
    path: Path, project: Project, video: str, key: str
) -> Generator[object, None, Export | None]:
    """One video's tracks, with the labels in their place, and smoothed if the project says so."""
    alone = _alone(project, video)
    if project.smooths_exports:
        alone = yield from with_smoothed_tracks(alone, project.smoothing)
    if key == DRAWN:
        yield from write_drawn_video(path, video, alone.tracks[video], project.skeleton)
        return None
    export = yield from prepare_export(alone, path, FORMATS[key], Options(predictions=True))
    yield from export.write_steps()
    return export


def travel_lines(project: Project, video: str, title: str) -> Iterator[str]:
    """A row of `TRAVEL_COLUMNS` for each track and keypoint."""
    alone, times, (per_pixel, unit) = _alone(project, video), stated_times(video), unit_of(project, video)
    tracks = alone.tracks[video]
    for track in tracks.track_names:
        series = series_of(alone, video, track)
        for keypoint, name in enumerate(tracks.names):
            travel = travel_of(series, keypoint, project.smoothing, times)
            shares = np.round(travel.shares(tracks.tracked), 4).tolist()
            speed = None if travel.speed is None else float(f"{travel.speed * per_pixel:.6g}")
            distance = float(f"{travel.distance * per_pixel:.6g}")
            yield csv_line([title, track, name, tracks.tracked, *shares, distance, speed, unit])


def _alone(project: Project, video: str) -> Project:
    present = frames.frames_of(project, video)
    labelled = {frame: each for frame, each in present.items() if any(i.labels for i in each)}
    tracks = project.tracks[video]
    names = tuple(dict.fromkeys(tracks.names + project.names))  # a landmark may be newer than the tracks
    tracks = frames.following_instances(tracks.with_names(names), labelled)
    instances = {each.key: each for own in labelled.values() for each in own if each.labels}
    return replace(with_only(project, instances), names=names, curves={}, measures=(), tracks={video: tracks})
