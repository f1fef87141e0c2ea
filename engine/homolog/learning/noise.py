"""Telling a difference from chance."""

from collections.abc import Sequence

import numpy as np


def is_beyond_noise(gains: Sequence[float]) -> bool:
    """Whether the mean of paired differences is above twice its standard error. Two cannot tell."""
    return len(gains) > 2 and bool(np.mean(gains) > 2 * np.std(gains, ddof=1) / np.sqrt(len(gains)))
