"""Tracks that are ready to analyse: doubtful points go, short gaps are filled, and jitter is smoothed."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import correlate1d, median_filter

from homolog.arrays import Bools, Floats, Ints
from homolog.project import frames
from homolog.project.facts import Smoothing
from homolog.project.records import Project
from homolog.project.tracks import BLOCK_FRAMES, FILLED, Block, Tracks, sizes_of

LEAST_KEPT = 0.001  # the lowest confidence that is written for a point which was seen
SPIKE_FRAMES = 5  # a median of so many passes over one or two wild points
# A spike is further from that median than all of these: a share of the animal's size, usual steps, pixels.
SPIKE_SHARE, SPIKE_STEPS, SPIKE_PIXELS = 0.1, 6, 3


class TrackSeries(NamedTuple):
    """One track from frame 0, with the labels in their place."""

    poses: Floats  # (frames, keypoints, 3)
    held: Bools  # (frames, keypoints): what must stay as it is, be it a label or an absence
    size: float  # the animal's usual one, in pixels


def series_of(project: Project, video: str, track: str) -> TrackSeries:
    tracks = project.tracks[video]
    poses = tracks.poses(track, 0, tracks.stop)
    held = np.ones(poses.shape[:2], bool)
    for start, stop in tracks.searched:
        held[start:stop] = False
    for frame, instances in frames.frames_of(project, video).items():
        for each in instances if tracks.is_searched(frame) else ():
            if each.labels and (each.key.name or "1") == track:
                held[frame] = decided = [not each.is_undecided(name) for name in tracks.names]
                poses[frame, decided] = frames.pose_of(each, tracks.names)[decided]
    sizes = sizes_of(poses)
    return TrackSeries(poses, held, float(np.nanmedian(sizes)) if np.isfinite(sizes).any() else 0.0)


def smoothed_path(series: TrackSeries, keypoint: int, smoothing: Smoothing) -> Floats:
    """(frames, 3): x, y and confidence, which is `FILLED` for the points that were filled in."""
    raw, held = series.poses[:, keypoint].astype(float), series.held[:, keypoint]
    kept = np.flatnonzero(np.isfinite(raw[:, 0]) & (held | ~(raw[:, 2].round(3) < smoothing.cut_off)))
    if smoothing.window > 1 and len(kept) >= SPIKE_FRAMES:
        kept = kept[held[kept] | ~_spikes(raw[kept, :2], series.size)]
    path = np.full_like(raw, np.nan)
    if len(kept):
        filled = _short_gaps(kept, smoothing.longest_gap)
        filled = filled[~held[filled]]
        for axis in range(2):
            path[filled, axis] = np.interp(filled, kept, raw[kept, axis])
        path[kept], path[filled, 2] = raw[kept], FILLED
        path[kept, 2] = np.fmax(raw[kept, 2], LEAST_KEPT)
        path[:, :2] = np.where(held[:, None], path[:, :2], _savitzky_golay(path[:, :2], smoothing.window))
    return path


def with_smoothed_tracks(project: Project, smoothing: Smoothing) -> Generator[None, None, Project]:
    """A copy to write to a file. The project itself keeps what the model predicted."""
    for video, tracks in project.tracks.items():
        blocks: dict[Block, Floats] = {}
        for track in tracks.track_names:
            series, count = series_of(project, video, track), -(-tracks.stop // BLOCK_FRAMES)
            poses = np.full((count * BLOCK_FRAMES, len(tracks.names), 3), np.nan, np.float32)
            for keypoint in range(len(tracks.names)):
                poses[: tracks.stop, keypoint] = smoothed_path(series, keypoint, smoothing)
                yield
            blocks |= {Block(track, number): rows for number, rows in enumerate(np.split(poses, count))}
        smoothed = Tracks(tracks.names, {}, tracks.searched, tracks.runs, is_smoothed=True).with_blocks(
            blocks
        )
        project = frames.with_tracks(project, video, smoothed)
        project = frames.with_frames(project, video, frames.frames_of(project, video))
    return project


def _spikes(points: Floats, size: float) -> Bools:
    """Hampel's test. A median leaves steady motion and a lasting jump as they are."""
    off = np.hypot(*(points - median_filter(points, (SPIKE_FRAMES, 1), mode="nearest")).T)
    step = np.median(np.hypot(*np.diff(points, axis=0).T))
    return np.asarray(off > max(SPIKE_SHARE * size, SPIKE_STEPS * step, SPIKE_PIXELS))


def _short_gaps(kept: Ints, longest: int) -> Ints:
    """The frames that are missing between the `kept` ones, for at most so many in a row."""
    missing = np.setdiff1d(np.arange(kept[0], kept[-1]), kept, assume_unique=True)
    after = np.searchsorted(kept, missing)
    return missing[kept[after] - kept[after - 1] - 1 <= longest]


def _savitzky_golay(points: Floats, window: int) -> Floats:
    """Each point moves onto the parabola that best fits the `window` around it, which stops at any gap.

    A stretch that is shorter than the window stays as it is.
    """
    ends = np.flatnonzero(np.diff(np.isfinite(points[:, 0]), prepend=False, append=False)).reshape(-1, 2)
    starts, stops = ends[np.diff(ends).ravel() >= window].T
    if window <= 3 or not len(starts):
        return points
    half, powers = window // 2, np.vander(np.linspace(-1, 1, window), 3)
    fit = powers @ np.linalg.pinv(powers)  # row n gives the fitted value at place n of a window
    smooth, windows = correlate1d(points, fit[half], axis=0), sliding_window_view(points, window, axis=0)
    for firsts, places in ((starts, np.arange(half)), (stops - window, np.arange(half + 1, window))):
        smooth[firsts[:, None] + places] = np.einsum("pw,saw->spa", fit[places], windows[firsts])
    return np.asarray(np.where(np.isfinite(smooth), smooth, points))
