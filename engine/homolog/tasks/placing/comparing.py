"""Whether one placing is worse than another of the same labels, on the same held-out images."""

import numpy as np

from homolog.features.dense import Positions
from homolog.geometry.positions import as_positions
from homolog.learning.noise import is_beyond_noise
from homolog.project import InstanceKey
from homolog.tasks.placing.records import Placing
from homolog.tasks.placing.validation import miss_cost


def is_worse(learned: Placing, first: Placing) -> bool:
    """Whether the held-out labels are missed by more than before, beyond noise. Copies cannot tell."""
    if not (first.training and first.training.folds):
        return False
    before, after = _costs(first), _costs(learned)
    return is_beyond_noise([after[key] - cost for key, cost in before.items() if key in after])


def share_right(placing: Placing) -> float:
    """Of the held-out labels, on instances that are evidence."""
    assert placing.training is not None
    off = np.abs(list(_offsets(placing).values()))
    return float(np.sum(off <= placing.training.recipe.decoding.tolerance) / max(np.isfinite(off).sum(), 1))


def _costs(placing: Placing) -> dict[InstanceKey, float]:
    assert placing.training is not None
    tolerance = placing.training.recipe.decoding.tolerance
    return {key: float(miss_cost(each, tolerance).mean()) for key, each in _offsets(placing).items()}


def _offsets(placing: Placing) -> dict[InstanceKey, Positions]:
    """In units; far for a keypoint that was dropped, and NaN for one without a label."""
    training, held_out = placing.training, placing.held_out
    assert training is not None and held_out is not None
    examples, placed = {each.key: each for each in training.examples}, as_positions(held_out.points)
    return {
        key: (np.nan_to_num(points, nan=1e9) - examples[key].targets) / abs(examples[key].pose.turn)
        for key, points in zip(held_out.keys, placed, strict=True)
        if examples[key].is_own
    }
