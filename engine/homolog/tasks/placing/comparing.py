"""Whether one placing is worse than another of the same labels, on the same held-out images."""

import numpy as np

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


def _costs(placing: Placing) -> dict[InstanceKey, float]:
    training, held_out = placing.training, placing.held_out
    assert training is not None and held_out is not None
    examples, costs = {each.key: each for each in training.examples}, {}
    for key, points in zip(held_out.keys, np.nan_to_num(held_out.points @ [1, 1j], nan=1e9), strict=True):
        offsets = (points - examples[key].targets) / abs(examples[key].pose.turn)
        costs[key] = float(miss_cost(offsets, training.recipe.decoding.tolerance).mean())
    return costs
