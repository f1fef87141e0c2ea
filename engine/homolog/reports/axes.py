"""The ranges and ticks of a chart's axes."""

import math
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats


class Axes(NamedTuple):
    """The corners and ticks of a chart, after `scaled`."""

    low: Floats
    high: Floats
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    is_log: bool

    @classmethod
    def around(cls, points: Floats, *, may_be_log: bool = False, from_zero: bool = False) -> "Axes":
        """Lengths go on a logarithmic axis if the first steps would otherwise flatten the rest."""
        least, most = points[:, 1].min(), points[:, 1].max()
        is_log = bool(may_be_log and 0 < 6 * least < most)
        (left, low), (right, high) = points.min(axis=0), points.max(axis=0)
        low, high = np.log10([low, high]) if is_log else (min(low, 0) if from_zero else low, high)
        room = max(0.1 * (high - low), 0.01 * abs(high)) or 0.1
        low, high, right = low - room, high + room, max(right, left + 1)
        # The room around a curve is not marked 100.5%, or with a negative loss.
        floor, ceiling = (0 if least >= 0 else low), (100 if most <= 100 else high)
        y_ticks = (
            log_ticks(low, high)
            if is_log
            else [t for t in round_ticks(low, high) if floor <= t[0] <= ceiling]
        )
        return cls(
            np.array([left, low]),
            np.array([right, high]),
            round_ticks(left, right, 1 if (points[:, 0] % 1 == 0).all() else 0.5),
            y_ticks,
            is_log,
        )

    def scaled(self, points: Floats) -> Floats:
        return np.column_stack([points[:, 0], np.log10(points[:, 1])]) if self.is_log else points


def round_ticks(low: float, high: float, least_step: float = 0.0) -> list[tuple[float, str]]:
    """Up to six round values between `low` and `high`, with their texts."""
    rough = max((high - low) / 5, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [(n * step, f"{n * step:.4g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def log_ticks(low: float, high: float) -> list[tuple[float, str]]:
    factors = (1, 2, 5) if high - low < 1.6 else (1, 3) if high - low < 2.6 else (1,)
    values = (
        factor * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for factor in factors
    )
    return [(math.log10(value), f"{value:.4g}") for value in values if low <= math.log10(value) <= high]
