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
from homolog.learning.calibration import chance
from homolog.project import InstanceKey, Project, Tracks, frame_key, split_frame
from homolog.project.positions import positions_of
from homolog.project.tracks import diagonal
from homolog.tasks.tracking.flow import flowed

REACH = 30  # frames, each way
WEIGHTS = np.array([2.3, -11.4])  # of the `cues`, from `python -m benchmarks DATA tracking_confidence`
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
    confidence: float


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
    """Labels, which have a confidence of 1, stay."""
    changed: dict[int, dict[str, Floats]] = {}
    for frame, track, keypoint, x, y, confidence in carried:
        if keypoint in tracks.names:
            poses, row = changed.setdefault(frame, tracks.at(frame)), tracks.names.index(keypoint)
            pose = poses[track].copy() if track in poses else tracks.poses(track, frame, frame + 1)[0]
            if pose[row, 2] != 1:
                pose[row] = x, y, confidence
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
    labelled: Pixels | None = None
    for frame in range(start + way, start + way * (REACH + 1), way):
        if not names or not tracks.is_searched(frame) or _jumps(tracks, key.name, frame - way, frame, size):
            break
        yield
        try:
            labelled = read_frame(video, start) if labelled is None else labelled
            before, picture = read_frame(video, frame - way), read_frame(video, frame)
        except ImageError:
            break
        points = flowed(before, picture, points, WINDOW * size)
        predicted = tracks.poses(key.name, frame, frame + 1)[0, list(map(tracks.names.index, names)), :2]
        goes_on = np.isfinite(points[:, 0]) & ~(np.linalg.norm(points - predicted, axis=1) <= AGREED * size)
        there = project.instances.get(InstanceKey(frame_key(video, frame), key.name))
        if there and there.labels:  # what a finished animal lacks is hidden
            goes_on &= [name in there.suggestions for name in names]
        names, points = [name for name, kept in zip(names, goes_on, strict=True) if kept], points[goes_on]
        origins = as_points(positions_of(labels, names))
        sure = chance(cues(labelled, origins, picture, points, WINDOW * size), WEIGHTS)
        rows = zip(names, points.tolist(), sure.tolist(), strict=True)
        carried += (Carried(frame, key.name, name, x, y, confidence) for name, (x, y), confidence in rows)
    return carried


def _jumps(tracks: Tracks, track: str, first: int, second: int, size: float) -> bool:
    """Whether the track passes to another animal, as at a swap that is yet to be mended."""
    before, after = (tracks.poses(track, frame, frame + 1)[0, :, :2] for frame in (first, second))
    moves = np.linalg.norm(after - before, axis=1)
    return bool(np.isfinite(moves).any() and np.nanmin(moves) > JUMP * size)


def cues(labelled: Pixels, labels: Floats, picture: Pixels, points: Floats, window: float) -> Floats:
    """(points, 2): 1, and how unlike the label's each point's patch is. Time adds nothing to that."""
    size, unlike = (max(7, round(window)),) * 2, []
    for label, point in zip(labels.tolist(), points.tolist(), strict=True):
        first, second = cv2.getRectSubPix(labelled, size, label), cv2.getRectSubPix(picture, size, point)
        unlike.append(1 - cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED).item())
    return np.column_stack([np.ones(len(unlike)), unlike])
