"""Which frames of the videos to label: a few that, between them, look like all the others."""

from bisect import insort
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import pdist, squareform

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.video import index_of, read_frame
from homolog.images.video_index import Index
from homolog.learning.folds import evenly

MOST_COMPARED, FEWEST_COMPARED = 100, 8  # frames in all, and of each video
ENOUGH_KEYFRAMES = 40
NOISE = 4  # grey levels that compression alone changes
SIDE = 48  # pixels, of the copies that are compared


class _FrameLook(NamedTuple):
    video: str
    frame: int
    time: float  # as a share of the video
    pixels: Pixels


def pick_frames(
    known: Mapping[str, Collection[int]], count: int
) -> Generator[float, None, dict[str, list[int]]]:
    """Up to `count` frames to add to the `known` ones of these videos. Yields the fraction done.

    Each in turn is the frame that most lowers Σ_frames min_chosen ‖frame − chosen‖. That spreads them
    over what happens in the videos, and passes over a lone flash, which stands for nothing else.
    A video that has no frame yet comes first, and one that cannot be read gets none.
    """
    most, looks = max(MOST_COMPARED // max(len(known), 1), FEWEST_COMPARED), list[_FrameLook]()
    for number, (video, frames) in enumerate(known.items()):
        for done, look in _looks(video, frames, most):
            yield (number + done) / len(known)
            looks.append(look)
    if not looks:
        return {}
    videos, rows = (
        np.array([each.video for each in looks]),
        np.array([each.pixels for each in looks], np.float32),
    )
    rows -= np.median(rows, axis=0)
    rows -= rows.clip(-NOISE, NOISE)
    # Time breaks ties, as in a film where nothing moves.
    times = np.array([[each.time] for each in looks])
    apart = squareform(pdist(rows)) + np.where(videos[:, None] == videos, np.abs(times - times.T), 1)
    taken = np.array([each.frame in known[each.video] for each in looks])
    nearest = apart[taken].min(axis=0, initial=apart.max())
    chosen: dict[str, list[int]] = {}
    for _ in range(min(count, int((~taken).sum()))):
        lacking = ~np.isin(videos, videos[taken])
        is_open = lacking if lacking.any() else ~taken
        best = int(np.where(is_open, np.minimum(apart, nearest).sum(axis=1), np.inf).argmin())
        insort(chosen.setdefault(looks[best].video, []), looks[best].frame)
        taken[best], nearest = True, np.minimum(nearest, apart[best])
    return chosen


def _looks(video: str, known: Collection[int], most: int) -> Iterator[tuple[float, _FrameLook]]:
    """Of the known frames and of `most` others, each with the fraction done."""
    try:
        index = index_of(video)
    except ImageError:
        return
    keyframes = (
        [n for n in index.keyframes[:, 0].tolist() if n < len(index)] if isinstance(index, Index) else []
    )
    # A keyframe is decoded alone, so a long video takes no longer than a short one.
    pool = keyframes if len(keyframes) >= min(ENOUGH_KEYFRAMES, most) + len(known) else range(len(index))
    wanted = sorted(
        {*evenly([n for n in pool if n not in known], most), *evenly(sorted(known), MOST_COMPARED)}
    )
    for done, frame in enumerate(wanted):
        with suppress(ImageError):
            pixels = cv2.resize(read_frame(video, frame), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
            yield (
                done / len(wanted),
                _FrameLook(video, frame, frame / len(index), np.asarray(pixels, np.uint8).ravel()),
            )
