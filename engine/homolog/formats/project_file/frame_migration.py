"""Keeping what files of versions 1 and 2 hold on the pictures that it was made on.

They numbered a frame by the rank of its timestamp, even where the decoder gave the frames in another order,
or gave none for it. Only the video can tell the new numbers, so one that is missing waits until it is found.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from homolog.arrays import Ints
from homolog.errors import ImageError
from homolog.images.video import index_of
from homolog.images.video_index import REORDERING, Index
from homolog.images.video_packets import RAW_FORMATS
from homolog.images.video_stream import decode
from homolog.project import Project, Tracks
from homolog.project.frames import frames_of, with_frames_renumbered, with_tracks
from homolog.project.tracks import BLOCK_FRAMES, Block, joined

if TYPE_CHECKING:
    from av import VideoFrame


class Renumbering(NamedTuple):
    """The new number of each old one that has changed."""

    instances: Mapping[int, int]
    tracks: Mapping[int, int]


def find_renumberings(project: Project) -> dict[str, Renumbering]:
    """For each video that still has its old numbers, and can be read. This may have to decode it."""
    found = {}
    for video in (video for video, each in project.recordings.items() if each.awaits_renumbering):
        with suppress(ImageError):
            index, tracks = index_of(video), project.tracks.get(video) or Tracks(())
            if isinstance(index, Index) and index.container not in RAW_FORMATS:
                found[video] = _renumbering(index, frames_of(project, video), tracks)
            else:  # these were not read, so their numbers are another program's
                found[video] = Renumbering({}, {})
    return found


def renumbered(project: Project, by_video: Mapping[str, Renumbering]) -> Project:
    for video, numbers in by_video.items():
        if (recording := project.recording(video)).awaits_renumbering:
            project = with_frames_renumbered(project, video, numbers.instances)
            if numbers.tracks and video in project.tracks:
                project = with_tracks(project, video, _moved(project.tracks[video], numbers.tracks))
            done = replace(recording, awaits_renumbering=False)
            project = replace(project, recordings={**project.recordings, video: done})
    return project


def _renumbering(index: Index, labelled: Iterable[int], tracks: Tracks) -> Renumbering:
    packets = index.packets
    listed = np.flatnonzero(~packets.is_corrupt)
    shown = listed[~packets.is_hidden[listed]]
    by_stamp = shown[np.argsort(packets.pts[shown])]
    is_finite = np.isfinite(packets.pts[listed]).all()
    if index.container != "avi" and is_finite and (np.diff(packets.pts[by_stamp]) > 0).all():
        tracked = (frame for start, stop in tracks.searched for frame in range(start, min(stop, len(shown))))
        numbers = _by_packet(index, by_stamp, {*labelled, *tracked})
        return Renumbering(numbers, numbers)
    # Frames were counted: in tracking, from the first that the decoder gave; after a seek, from the first
    # packet. The window sought any frame that was well past the second keyframe.
    ranks = (np.cumsum(index.gives_frame) - 1)[listed]
    lacking = int((~index.gives_frame[listed[: 2 * REORDERING]]).sum())
    sought_from = min(np.flatnonzero(packets.is_key[listed])[1:], default=len(listed)) + REORDERING
    if lacking >= REORDERING and not index.gives_frame[-2:].all():  # fields, which it counted as frames
        return Renumbering({}, {})
    after_seek = dict(enumerate(ranks.tolist()))
    in_tracking = dict(enumerate(ranks[index.gives_frame[listed]].tolist()))
    instances = {old: (in_tracking if old < sought_from else after_seek).get(old, old) for old in labelled}
    return Renumbering(_changed(instances), _changed(in_tracking))


def _by_packet(index: Index, places: Ints, wanted: Iterable[int]) -> dict[int, int]:
    """`places` has the packet of each old number."""
    old = np.array([n for n in sorted(wanted) if n < len(places) and index.gives_frame[places[n]]], int)
    if index.stamps is not None:
        new = np.searchsorted(index.stamps, index.packets.pts[places[old]]).tolist()
    else:
        new = (np.cumsum(index.gives_frame) - 1)[places[old]].tolist()
        if index.reorder_depth:
            numbers = _numbers_by_rank(index, new)
            new = [numbers.get(rank, rank) for rank in new]
    return _changed(dict(zip(old.tolist(), new, strict=True)))


def _numbers_by_rank(index: Index, ranks: Iterable[int]) -> dict[int | None, int]:
    """Decodes around these packets only."""
    found: dict[int | None, int] = {}
    frames: Iterator[tuple[int, VideoFrame]] = iter(())
    number = -1
    for rank in (rank for rank in sorted(ranks) if rank not in found):
        if index.keyframe_before(start := max(rank - REORDERING, 0)) > number:
            frames = decode(index, start)
        for number, frame in frames:
            found[frame.pts] = number
            if rank in found or number > rank + REORDERING:
                break
    return found


def _changed(numbers: Mapping[int, int]) -> dict[int, int]:
    return {old: new for old, new in numbers.items() if old != new}


def _moved(tracks: Tracks, numbers: Mapping[int, int]) -> Tracks:
    searched = [frame for start, stop in tracks.searched for frame in range(start, stop)]
    moved = {numbers[frame]: frame for frame in searched if frame in numbers}
    sources = {frame: frame for frame in searched if frame not in numbers} | moved
    new, old = np.array(list(sources.items()), int).reshape(-1, 2).T
    blocks = {}
    for track in tracks.track_names:
        poses = tracks.poses(track, 0, tracks.stop)
        for number in np.unique(new // BLOCK_FRAMES).tolist():
            within = new // BLOCK_FRAMES == number
            rows = blocks[Block(track, number)] = np.full(
                (BLOCK_FRAMES, *poses.shape[1:]), np.nan, np.float32
            )
            rows[new[within] % BLOCK_FRAMES] = poses[old[within]]
    spans = joined((frame, frame + 1) for frame in sources)
    return replace(tracks, blocks={}, searched=spans).with_blocks(blocks)
