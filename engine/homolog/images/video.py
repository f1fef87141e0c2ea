"""A video's frames by exact number, counted from 0 in the order that they are shown. Nothing goes to disk."""

import atexit
import logging
import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.images.video_stream import Index, decode, index_of, upright

if TYPE_CHECKING:
    from av import VideoFrame

_KEPT_BYTES = 96 * 2**20  # of the frames just passed, so that stepping back need not start from a keyframe
_KEPT_READERS = 2

_log = logging.getLogger("homolog")


class VideoInfo(NamedTuple):
    width: int  # of an upright frame
    height: int
    frames: int  # those that the file really holds
    rate: float  # frames a second, on average
    problem: str = ""  # a sentence, if the file ends before it should


def probe(video: str | os.PathLike[str]) -> VideoInfo:
    """What a video holds. The first call for a file reads through it once, without decoding."""
    index = index_of(video)
    problem = (
        f"{index.path} is cut off after {len(index):,} of its {index.promised:,} frames. "
        "Copy it again to get the rest."
    )
    return VideoInfo(*index.size, len(index), index.rate, problem if index.promised > len(index) else "")


def frame_times(video: str | os.PathLike[str]) -> Floats:
    """When each frame is shown, in seconds from the first. The steps differ if the frame rate varies."""
    return index_of(video).times


def read_frames(
    video: str | os.PathLike[str], start: int = 0, stop: int | None = None
) -> Generator[tuple[int, Pixels], None, None]:
    """Yield each frame from `start` up to `stop` with its number, as upright (height, width, 3) RGB.

    Frames that are damaged, or cut off the file's end, are left out with a warning to the log.
    """
    index = index_of(video)
    end = len(index) if stop is None else min(stop, len(index))
    left = max(0, end - start)
    if left:
        with closing(decode(index, start)) as frames:
            for number, frame in frames:
                if start <= number < end:
                    left -= 1
                    yield number, upright(frame)
                if number >= end - 1:
                    break
    if left:
        _log.warning(f"{index.path} is damaged: {left:,} of its frames could not be read, and were skipped.")
    if (stop is None or stop > len(index)) and (problem := probe(video).problem):
        _log.warning(problem)


def read_frame(video: str | os.PathLike[str], number: int) -> Pixels:
    """One frame, as upright (height, width, 3) RGB. Reading near the last one read is quick."""
    index = index_of(video)
    if not 0 <= number < len(index):
        cause = probe(video).problem or f"{index.path} has {len(index):,} frames, counted from 0."
        raise ImageError(f"There is no frame {number}. {cause}")
    with _lock:
        idle = [reader for reader in _readers if reader.index is index and reader.is_near(number)]
        reader = idle[-1] if idle else _Reader(index, number)
        if idle:
            _readers.remove(reader)
    frame = reader.frame(number)
    if frame is None:
        raise ImageError(
            f"Frame {number} of {index.path} is damaged. Copy the video again, or skip the frame."
        )
    pixels = upright(frame)
    with _lock:
        _readers.append(reader)
    return pixels


class _Reader:
    """A decoder that stays where it stopped. One thread has it at a time."""

    def __init__(self, index: Index, start: int) -> None:
        self.index = index
        self._frames = decode(index, start)
        self._passed: deque[tuple[int, VideoFrame]] = deque(
            maxlen=int(np.clip(_KEPT_BYTES // (2 * index.size[0] * index.size[1]), 1, 64))
        )

    def is_near(self, number: int) -> bool:
        """Whether the frame is at hand, or going on to it is no slower than seeking."""
        return self._passed[0][0] <= number and self.index.keyframe_before(number) <= self._passed[-1][0] + 1

    def frame(self, number: int) -> "VideoFrame | None":
        for found, frame in chain(self._passed, self._more()):
            if found >= number:
                return frame if found == number else None
        return None

    def _more(self) -> Iterator[tuple[int, "VideoFrame"]]:
        for numbered in self._frames:
            self._passed.append(numbered)
            yield numbered


_readers: deque[_Reader] = deque(maxlen=_KEPT_READERS)
_lock = threading.Lock()
atexit.register(_readers.clear)  # a decoder must close while its library is still there
