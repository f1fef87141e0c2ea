"""One contrast for all frames of a video that has more than 8 bits, so that it does not flicker."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homolog.learning.folds import evenly

_FRAMES, _SIDE = 8, 128


def spread_frames(count: int) -> list[int]:
    """The frames that the contrast is taken from."""
    return evenly(range(count), _FRAMES)


def sample_of(frames: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Pixels from all over these frames, for `to_pixels` to take as `like`."""
    return np.vstack(
        [each[:: -(-len(each) // _SIDE), :: -(-each.shape[1] // _SIDE)].copy() for each in frames]
    )
