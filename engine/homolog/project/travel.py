"""Where one keypoint of a track went, how far and how fast."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.project.tracks import Tracks


class Travel(NamedTuple):
    path: Floats  # (frames, 2) from the first frame that was tracked; NaN where it was not seen
    seen: float  # the share of those frames
    distance: float  # in pixels. Nothing is counted across a gap.
    speed: float | None  # the mean, in pixels a second; None if it was never seen in two frames in a row


def travel_of(tracks: Tracks, track: str, keypoint: str, times: Floats) -> Travel:
    """`times` holds each frame's, in seconds."""
    column, first = tracks.names.index(keypoint), tracks.searched[0][0]
    path = tracks.poses(track, first, tracks.stop, np.s_[column : column + 1])[:, 0, :2]
    timed = times[first : first + len(path)]
    steps = np.hypot(*np.diff(path[: len(timed)], axis=0).T)
    distance, seconds = float(np.nansum(steps)), float(np.diff(timed)[np.isfinite(steps)].sum())
    return Travel(
        path, float(np.isfinite(path[:, 0]).mean()), distance, distance / seconds if seconds else None
    )
