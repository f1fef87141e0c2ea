"""A correction improves the frames around it: the corrected points are carried along by optical flow.

Only those points move. Placing the rest of the animal anew around them spoils more points than it mends.
"""

from collections.abc import Generator, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.geometry.positions import as_points
from homolog.images.video import read_frame
from homolog.project import InstanceKey, Project, Tracks, frame_key, split_frame
from homolog.project.positions import positions_of
from homolog.project.tracks import diagonal

REACH = 30  # frames, each way
SLIP = 0.5  # pixels: a point that does not come back to within this, when followed backwards, is lost
# As shares of the diagonal of the box around the animal.
AGREED = 0.03  # a prediction this close to the carried point needs no mending
JUMP = 0.25  # in one frame, by every point
WINDOW = 0.075  # the side of the patch that is followed


class Carried(NamedTuple):
    frame: int
    track: str
    keypoint: str
    x: float
    y: float


def carry_labels(project: Project, keys: Iterable[InstanceKey]) -> Generator[None, None, list[Carried]]:
    """Better positions, in the frames on both sides, for the points that the user placed in these instances.

    Each point goes on until the prediction agrees with it, the flow loses it, or it has a label again.
    """
    carried: list[Carried] = []
    for key in keys:
        for way in (1, -1):
            carried += yield from _carry(project, key, way)
    return carried


def with_carried(tracks: Tracks, carried: Iterable[Carried]) -> Tracks:
    """Carried points keep the confidence that the model gave that keypoint. Labels, which have 1, stay."""
    changed: dict[int, dict[str, Floats]] = {}
    for frame, track, keypoint, x, y in carried:
        if keypoint in tracks.names:
            poses, row = changed.setdefault(frame, tracks.at(frame)), tracks.names.index(keypoint)
            pose = poses[track].copy() if track in poses else tracks.poses(track, frame, frame + 1)[0]
            if pose[row, 2] != 1:
                pose[row] = x, y, np.nan_to_num(pose[row, 2])
            poses[track] = pose
    return tracks.with_frames(changed.items())


def _carry(project: Project, key: InstanceKey, way: int) -> Generator[None, None, list[Carried]]:
    (video, start), labels = split_frame(key.image), project.instances[key].labels
    tracks, carried = project.tracks[video], list[Carried]()
    names = [name for name in tracks.names if name in labels and labels[name].origin != "accepted"]
    if start is None or key.name not in tracks.at(start):
        return carried
    size = diagonal(tracks.at(start)[key.name])
    points = as_points(positions_of(labels, names))
    for frame in range(start + way, start + way * (REACH + 1), way):
        if not names or not tracks.is_searched(frame) or _jumps(tracks, key.name, frame - way, frame, size):
            break
        yield
        try:
            points = flowed(read_frame(video, frame - way), read_frame(video, frame), points, WINDOW * size)
        except ImageError:
            break
        predicted = tracks.poses(key.name, frame, frame + 1)[0, list(map(tracks.names.index, names)), :2]
        goes_on = np.isfinite(points[:, 0]) & ~(np.linalg.norm(points - predicted, axis=1) <= AGREED * size)
        there = project.instances.get(InstanceKey(frame_key(video, frame), key.name))
        if there and there.labels:  # what a finished animal lacks is hidden
            goes_on &= [name in there.suggestions for name in names]
        names, points = [name for name, kept in zip(names, goes_on, strict=True) if kept], points[goes_on]
        carried += (
            Carried(frame, key.name, name, *xy) for name, xy in zip(names, points.tolist(), strict=True)
        )
    return carried


def _jumps(tracks: Tracks, track: str, first: int, second: int, size: float) -> bool:
    """Whether the track passes to another animal, as at a swap that is yet to be mended."""
    before, after = (tracks.poses(track, frame, frame + 1)[0, :, :2] for frame in (first, second))
    moves = np.linalg.norm(after - before, axis=1)
    return bool(np.isfinite(moves).any() and np.nanmin(moves) > JUMP * size)


def flowed(before: Pixels, after: Pixels, points: Floats, window: float) -> Floats:
    """Where the (n, 2) points are in the next picture, by Lucas and Kanade's flow; NaN for those it loses."""
    side = max(7, round(window))
    corner = np.maximum(points.min(axis=0) - 6 * side, 0).astype(int)
    right, bottom = np.maximum(points.max(axis=0) + 6 * side, 0).astype(int)
    crops = [pixels[corner[1] : bottom, corner[0] : right] for pixels in (before, after)]
    if before.shape != after.shape or not crops[0].size:
        return np.full_like(points, np.nan)
    first, second = (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops)
    start = (points - corner).astype(np.float32)
    there, went, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, start.copy(), winSize=(side, side), maxLevel=1
    )
    back, came, _ = cv2.calcOpticalFlowPyrLK(
        second, first, there, there.copy(), winSize=(side, side), maxLevel=1
    )
    is_kept = np.logical_and(went, came).ravel() & (np.linalg.norm(back - start, axis=1) <= SLIP)
    return np.where(is_kept[:, None], there + corner, np.nan)
