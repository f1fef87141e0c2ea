"""Which frames of a video to label: a few that, between them, look like all the others."""

import os
from collections.abc import Collection, Generator

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from homolog.errors import ImageError
from homolog.images.video import read_frame
from homolog.images.video_stream import index_of
from homolog.learning.folds import evenly

MOST_COMPARED = 100
ENOUGH_KEYFRAMES = 40
NOISE = 4  # grey levels that compression alone changes
SIDE = 48  # pixels, of the copies that are compared


def pick_frames(
    video: str | os.PathLike[str], count: int, known: Collection[int] = ()
) -> Generator[float, None, list[int]]:
    """Up to `count` frames to add to the `known` ones, in order. Yields the fraction done.

    Each in turn is the frame that most lowers Σ_frames min_chosen ‖frame − chosen‖. That spreads them
    over what happens in the video, and passes over a lone flash, which stands for nothing else.
    """
    index = index_of(video)
    keyframes = [frame for frame in index.keyframes[:, 0].tolist() if frame < len(index)]
    # A keyframe is decoded alone, so a long video takes no longer than a short one.
    pool = keyframes if len(keyframes) >= ENOUGH_KEYFRAMES + len(known) else range(len(index))
    wanted = sorted({*evenly(pool, MOST_COMPARED), *evenly(sorted(known), MOST_COMPARED)})
    thumbnails = {}
    for done, frame in enumerate(wanted):
        yield done / len(wanted)
        try:
            pixels = read_frame(video, frame)
        except ImageError:
            continue
        thumbnails[frame] = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA).ravel()
    if not thumbnails:
        return []
    frames, rows = np.array(list(thumbnails)), np.array(list(thumbnails.values()), np.float32)
    rows -= np.median(rows, axis=0)
    rows -= rows.clip(-NOISE, NOISE)
    # Time breaks ties, as in a film where nothing moves.
    apart = cdist(rows, rows) + np.abs(frames[:, None] - frames) / len(index)
    taken = np.isin(frames, list(known))
    nearest = apart[taken].min(axis=0, initial=apart.max())
    chosen = []
    for _ in range(min(count, int((~taken).sum()))):
        best = int(np.where(taken, np.inf, np.minimum(apart, nearest).sum(axis=1)).argmin())
        chosen.append(int(frames[best]))
        taken[best], nearest = True, np.minimum(nearest, apart[best])
    return sorted(chosen)
