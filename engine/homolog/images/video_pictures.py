"""Videos whose frames are pictures that can each be read alone: a TIFF's, or a folder's."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.faults import explained
from homolog.images.video_contrast import sample_of, spread_frames
from homolog.images.video_folder import FolderFrames, folder_frames
from homolog.images.video_index import USUAL_RATE, Footage
from homolog.project.references import is_stack_name

if TYPE_CHECKING:
    from homolog.images.video_tiff import TiffFrames


@dataclass(frozen=True, eq=False)
class PictureFootage(Footage):
    frames: "TiffFrames | FolderFrames"

    def read(self, number: int) -> Pixels:
        with explained(self.path, f"Frame {number} of {self.path}"):
            return self.frames.shown(self.frames.values(number), lambda: self._contrast_sample)

    @cached_property
    def _contrast_sample(self) -> NDArray[Any]:
        def readable() -> Iterator[NDArray[Any]]:
            for number in spread_frames(len(self)):
                with suppress(ImageError), explained(self.path):
                    yield self.frames.values(number)

        return sample_of(readable())


def read_pictures(path: str) -> PictureFootage:
    frames: TiffFrames | FolderFrames
    with explained(path):
        if os.path.isdir(path):
            frames = folder_frames(path)
            frames.check_sizes(spread_frames(len(frames)))
            size, rate, promised = frames.size, None, 0
        else:
            from homolog.images.video_tiff import tiff_frames

            frames = tiff_frames(path)
            size, rate, promised = (
                (frames.page.imagewidth, frames.page.imagelength),
                frames.rate,
                frames.promised,
            )
            size = size[::-1] if 5 <= frames.orientation <= 8 else size
    times = np.arange(len(frames)) / (rate or USUAL_RATE)
    return PictureFootage(path, size, times, rate or USUAL_RATE, rate is not None, promised, frames)


def stack_frames(path: str) -> tuple[int, bool]:
    """How many frames a TIFF can give, and whether they are a time series. 0 for any other file."""
    with suppress(OSError, ValueError):
        if is_stack_name(path) and (status := os.stat(path)):
            return _stack_frames(path, status.st_mtime_ns, status.st_size)
    return 0, False


@cached(LRUCache(2**16), lock=threading.Lock())
def _stack_frames(path: str, *_stamp: int) -> tuple[int, bool]:
    from homolog.images.video_tiff import tiff_frames

    with suppress(ImageError), explained(path):
        frames = tiff_frames(path)
        return len(frames), frames.is_time and len(frames) > 1
    return 0, False
