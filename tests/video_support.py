"""A short film of two small beetles, and a model of them, made once for all tests."""

from functools import cache

import numpy as np

import homolog
from homolog.geometry.positions import as_points, as_positions
from homolog.images.video import read_frames
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.project import Tracks
from homolog.sample.beetles import NAMES, Arena
from sharing_support import made_once

ARENA = Arena(beetles=2, width=288, height=208, length=52)
FRAMES = 60
LABELLED = (0, 20, 40, 59)


@cache
def beetles(base):
    """The project and the model. `base` is pytest's temporary folder."""
    return made_once(base, "beetles", _beetles)


def _beetles(folder):
    ARENA.film(folder / "beetles.mp4", FRAMES)
    project = ARENA.project(folder / "beetles.mp4", LABELLED)
    return project, homolog.train(project)


def who(placement, keypoints):
    """Which of the (beetles, keypoints) positions a placement is on, or None."""
    errors = np.nanmedian(np.abs(as_positions(placement.points) - keypoints), axis=1)
    return int(errors.argmin()) if errors.min() < 0.05 * ARENA.length else None


@cache
def true_tracks():
    def poses(frame):
        points = enumerate(as_points(ARENA.keypoints(frame)), 1)
        return {str(number): np.c_[each, np.full(len(each), 0.95)] for number, each in points}

    return Tracks(NAMES).with_frames((frame, poses(frame)) for frame in range(FRAMES))


def trim(video):
    """Cut the first three frames off the file."""
    kept = [(frame / 25, pixels) for frame, pixels in read_frames(video, 3)]
    finish(write_video(video, kept, 25))
