"""A correction improves the frames around it: the corrected points are carried along by optical flow."""

from collections.abc import Generator, Iterable

import cv2
import numpy as np

from homolog.arrays import Complex, Floats, Pixels
from homolog.errors import ImageError
from homolog.geometry.positions import as_points, as_positions
from homolog.images.pyramid import Pyramid
from homolog.images.video import read_frame
from homolog.project import Project, Tracks, frames
from homolog.tasks.placing import Placer
from homolog.tasks.tracking import objects

REACH = 30  # frames, each way
# In object lengths.
AGREED = 0.03  # a prediction this close to the carried point needs no mending
WINDOW = 0.15  # the side of the patch that is followed
SLIP = 0.01  # a point that does not come back to within this, when followed backwards, is lost


def improve_around(
    placer: Placer, project: Project, video: str, frame: int, track: str
) -> Generator[None, None, dict[int, Floats]]:
    """Better poses of one track, by frame, before and after a frame in which it has labels.

    Each way, it goes on until the predictions agree with the labels as carried along, the flow loses them,
    or the track has labels again. Carried points keep the confidence that the model gave that keypoint.
    """
    tracks, labels = project.tracks[video], frames.labels_of(project, video)
    held = objects.positions_of(labels.get(frame, {}).get(track, {}), placer.names)
    improved: dict[int, Floats] = {}
    if tracks.names == placer.names and track in tracks.at(frame):
        for way in (1, -1):
            nearby = range(frame + way, frame + way * (REACH + 1), way)
            end = next(
                (n for n in nearby if track in labels.get(n, {}) or not tracks.is_searched(n)), nearby.stop
            )
            improved |= yield from _carry(
                placer, video, tracks, track, held, frame, range(nearby.start, end, way)
            )
    return improved


def _carry(
    placer: Placer, video: str, tracks: Tracks, track: str, held: Complex, start: int, nearby: Iterable[int]
) -> Generator[None, None, dict[int, Floats]]:
    improved: dict[int, Floats] = {}
    pose = placer.pose_of(as_positions(tracks.at(start)[track][:, :2].astype(float)))
    if pose is None:
        return improved
    before = read_frame(video, start)
    for frame in nearby:
        yield
        try:
            pixels = read_frame(video, frame)
        except ImageError:
            break
        length = abs(pose.turn)
        old = tracks.at(frame).get(track, np.full((len(held), 3), np.nan))
        held = flowed(before, pixels, held, length)
        is_wrong = np.isfinite(held) & ~(np.abs(held - as_positions(old[:, :2])) <= AGREED * length)
        if not is_wrong.any():
            break
        found = objects.look(placer, Pyramid(pixels), pose, fixed=objects.named(held, placer.names))
        improved[frame] = new = objects.pose_array(found.placement)
        new[np.isfinite(held), 2] = np.nan_to_num(old[np.isfinite(held), 2])
        before, pose = pixels, found.pose
    return improved


def flowed(before: Pixels, after: Pixels, positions: Complex, length: float) -> Complex:
    """Where the points are in the next picture, by Lucas and Kanade's flow; NaN for those that it loses."""
    moved, known = np.full(len(positions), np.nan, complex), np.flatnonzero(np.isfinite(positions))
    if len(known) and before.shape == after.shape:
        first, second = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (before, after))
        side = max(7, round(WINDOW * length))
        start = as_points(positions[known]).astype(np.float32)
        there, went, _ = cv2.calcOpticalFlowPyrLK(
            first, second, start, start.copy(), winSize=(side, side), maxLevel=2
        )
        back, came, _ = cv2.calcOpticalFlowPyrLK(
            second, first, there, there.copy(), winSize=(side, side), maxLevel=2
        )
        is_kept = np.logical_and(went, came).ravel() & (
            np.linalg.norm(back - start, axis=1) <= max(0.5, SLIP * length)
        )
        moved[known[is_kept]] = as_positions(there[is_kept].astype(float))
    return moved
