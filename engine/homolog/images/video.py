"""A video's frames by exact number, counted from 0 as the decoder gives them. Nothing goes to disk.

A video is a video file, a TIFF of several pictures, or a folder of numbered ones.
"""

import atexit
import logging
import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from homolog.arrays import Floats, Pixels
from homolog.errors import ImageError
from homolog.images.video_fingerprint import refuse_unexpected
from homolog.images.video_index import Index, read_index
from homolog.images.video_packets import explained
from homolog.images.video_pictures import PictureFootage, read_pictures, stack_frames
from homolog.images.video_stream import decode, upright
from homolog.project.references import is_stack_name, is_video_name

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


def is_video(path: str | os.PathLike[str]) -> bool:
    """Whether it is a video file, a TIFF time series or a folder. For a project's, see `videos_of`."""
    return is_video_name(path) or stack_frames(os.fspath(path))[1] or os.path.isdir(path)


def can_be_video(path: str | os.PathLike[str]) -> bool:
    """As `is_video`, but the slices of a z-stack count as frames too."""
    return is_video(path) or stack_frames(os.fspath(path))[0] > 1


def index_of(video: str | os.PathLike[str]) -> Index | PictureFootage:
    path = os.path.abspath(video)
    with explained(path):
        status = os.stat(path)
        if not status.st_size and not os.path.isdir(path):
            raise ImageError(f"{path} is empty (0 bytes). Copy or export it again.")
        refuse_unexpected(path)
        return _index(path, status.st_mtime_ns, status.st_size)


@cached(LRUCache(16), condition=threading.Condition())  # threads that ask together wait for one reading
def _index(path: str, *_stamp: int) -> Index | PictureFootage:
    return read_pictures(path) if os.path.isdir(path) or is_stack_name(path) else read_index(path)


def probe(video: str | os.PathLike[str]) -> VideoInfo:
    """What a video holds. The first call for a file lists its frames, and decodes only a few."""
    index = index_of(video)
    problem = (
        f"{index.path} is cut off after {len(index):,} of its {index.promised:,} frames. "
        "Copy it again to get the rest."
    )
    return VideoInfo(*index.size, len(index), index.rate, problem if index.promised > len(index) else "")


def frame_times(video: str | os.PathLike[str]) -> Floats:
    """When each frame is shown, in seconds from the first. The steps differ if the frame rate varies."""
    return index_of(video).times


def stated_times(video: str | os.PathLike[str]) -> Floats:
    """As `frame_times`, but empty where the file states no frame rate: a guess serves only for playing."""
    index = index_of(video)
    return index.times if index.is_rate_stated else index.times[:0]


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
        with closing(_readable_frames(index, start, end)) as frames:
            for numbered in frames:
                left -= 1
                yield numbered
    if left:
        _log.warning(f"{index.path} is damaged: {left:,} of its frames could not be read, and were skipped.")
    if (stop is None or stop > len(index)) and (problem := probe(video).problem):
        _log.warning(problem)


def _readable_frames(
    index: Index | PictureFootage, start: int, end: int
) -> Generator[tuple[int, Pixels], None, None]:
    if isinstance(index, PictureFootage):
        for number in range(max(start, 0), end):
            with suppress(ImageError):
                yield number, index.read(number)
        return
    with closing(decode(index, start)) as frames:
        for number, frame in frames:
            if start <= number < end:
                yield number, upright(index, frame)
            if number >= end - 1:
                break


def read_frame(video: str | os.PathLike[str], number: int) -> Pixels:
    """One frame, as upright (height, width, 3) RGB. Reading near the last one read is quick."""
    index = index_of(video)
    if not 0 <= number < len(index):
        cause = probe(video).problem or f"{index.path} has {len(index):,} frames, counted from 0."
        raise ImageError(f"There is no frame {number}. {cause}")
    if isinstance(index, PictureFootage):
        return index.read(number)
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
    pixels = upright(index, frame)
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
