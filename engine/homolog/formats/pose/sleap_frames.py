"""SLEAP's numbers for a video's frames, which are not ours once a camera has dropped some.

SLEAP shows a frame through OpenCV, which finds it by time: it goes to a keyframe at least 16 frames earlier,
numbers that one as its time × the frame rate, and counts on from there.
"""

from collections.abc import Set

import numpy as np

from homolog.arrays import Ints
from homolog.errors import ImageError
from homolog.images.video import index_of
from homolog.images.video_index import Index

NUMBERS_DIFFER = (
    "Videos whose frames are unevenly spaced, as when a camera drops some. SLEAP numbers frames by time, "
    "so the numbers were converted"
)
_RUN_UP = 16
_MOST_NUMBERS = 10**7


class SleapFrames:
    """The same numbers as ours if the frames are evenly spaced, or the video cannot be read."""

    def __init__(self, video: str) -> None:
        self._shown = self._numbers = np.zeros(0, int)
        self.differ = False
        try:
            index = index_of(video)
        except ImageError:
            return
        if isinstance(index, Index):
            by_time = np.floor(index.times * index.nominal_rate + 0.5).astype(int)
            if (by_time != np.arange(len(index))).any() and by_time[-1] < _MOST_NUMBERS:
                self._shown = _frames_shown(index, by_time)
                self._numbers = _numbers_that_show(self._shown, by_time)
                self.differ = bool((self._shown != np.arange(len(self._shown))).any())

    def ours(self, number: int) -> int:
        """The frame that SLEAP shows under its number."""
        beyond = max(number - len(self._shown) + 1, 0)
        return int(self._shown[number - beyond]) + beyond if self.differ else number

    def theirs(self, frames: Ints) -> Ints:
        """The number under which SLEAP shows each frame; -1 for one that it never shows."""
        if not self.differ:
            return frames
        return np.where(frames < len(self._numbers), self._numbers.take(frames, mode="clip"), -1)

    def predicted(self, numbers: Set[int]) -> dict[int, int]:
        """The frame of each prediction. Of several for one frame, only one is kept.

        To predict a whole video, SLEAP does not seek, and so counts the frames as we do.
        """
        if not self.differ or numbers == set(range(len(self._numbers))):
            return {number: number for number in numbers}
        exported = set(self._numbers.tolist())
        by_frame = {self.ours(number): number for number in sorted(numbers, key=exported.__contains__)}
        return {number: frame for frame, number in by_frame.items()}


def _frames_shown(index: Index, by_time: Ints) -> Ints:
    is_mp4 = index.container.startswith("mov")
    numbers = np.arange(len(index) if is_mp4 else max(by_time[-1] + 1, len(index)))
    keys, places = index.keyframes.T if len(index.keyframes) else np.zeros((2, 1), int)
    key_times = index.times[keys]
    if is_mp4:  # it is searched by the time of decoding
        key_times = (index.packets.dts[places] - index.packets.dts[places[0]]) * index.tick + key_times[0]
    # In AVI, a frame takes the time of the packet after which the decoder lets it go.
    delay = min(index.reorder_depth, len(index) - 1) if index.container == "avi" else 0
    timed = np.minimum(keys + delay, len(index) - 1)
    key_numbers = by_time[timed] - by_time[delay] - (timed - delay - keys)
    sought = np.maximum(numbers - _RUN_UP, 0) / index.nominal_rate + index.tick / 2
    key = np.searchsorted(key_times, sought, "right") - 1
    key = np.minimum(key, np.searchsorted(key_numbers, numbers) - 1).clip(0)  # it goes back if it overshoots
    return np.asarray(keys[key] + numbers - key_numbers[key])


def _numbers_that_show(shown: Ints, by_time: Ints) -> Ints:
    """Of several, the one that goes by time, which SLEAP's other readers take too."""
    numbers, within = np.full(len(by_time), -1), np.flatnonzero(shown < len(by_time))
    numbers[shown[within]] = within
    agrees = (by_time < len(shown)) & (shown.take(by_time, mode="clip") == np.arange(len(by_time)))
    return np.where(agrees, by_time, numbers)
