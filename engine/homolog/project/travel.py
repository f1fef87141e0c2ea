"""Where one keypoint of a track went, how far and how fast."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.project.facts import Smoothing
from homolog.project.records import Project
from homolog.project.smoothing import TrackSeries, smoothed_path
from homolog.project.tracks import FILLED

# A move counts once it is longer than both: so many deviations of the jitter, and a share of the animal.
JITTERS, LEAST_SHARE = 5, 0.03
_MEDIAN_BEND = np.sqrt(6 * 2 * np.log(2))  # of the second differences of 2-D noise with a deviation of 1


class Travel(NamedTuple):
    path: Floats  # (frames, 3), as `smoothed_path` gives it
    distance: float  # in pixels. Nothing is counted across a gap that was not filled.
    speed: float | None  # the mean, in pixels a second; None if it was never seen in two frames in a row

    def shares(self, frames: int) -> tuple[float, float]:
        """Of so many frames: those in which the point was seen, and those in which it was filled in."""
        filled = int((self.path[:, 2] == FILLED).sum())
        return (int(np.isfinite(self.path[:, 0]).sum()) - filled) / frames, filled / frames


def unit_of(project: Project, video: str) -> tuple[float, str]:
    """The length of a pixel, and the unit that it is in."""
    scale = project.scale(video)
    return (scale.per_pixel, scale.unit) if scale and scale.unit else (1, "px")


def travel_of(series: TrackSeries, keypoint: int, smoothing: Smoothing, times: Floats) -> Travel:
    """`times` holds each frame's, in seconds."""
    path = smoothed_path(series, keypoint, smoothing)
    bends = np.hypot(*np.diff(series.poses[:, keypoint, :2], 2, axis=0).T)
    jitter = float(np.nanmedian(bends)) / _MEDIAN_BEND if np.isfinite(bends).any() else 0.0
    distance = _length(path[:, 0] + 1j * path[:, 1], max(JITTERS * jitter, LEAST_SHARE * series.size))
    seen = np.isfinite(path[: len(times), 0])
    seconds = float(np.diff(times[: len(seen)])[seen[1:] & seen[:-1]].sum())
    return Travel(path, distance, distance / seconds if seconds else None)


def _length(positions: Floats, least: float) -> float:
    """In steps of at least this length, since even smoothed jitter adds up to a journey."""
    total, start, anchor, last = 0.0, None, 0j, 0j
    for position in [*positions.tolist(), complex("nan")]:
        if position != position:
            total += abs(last - anchor) if start not in (None, total) else 0  # the end of a journey
            start = None
        elif start is None:
            start, anchor = total, position
        elif (step := abs(position - anchor)) > least:
            total, anchor = total + step, position
        last = position
    return total
