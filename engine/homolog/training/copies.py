"""Measuring a placer that has learned from images which were accepted whole.

Their labels copy those that taught their model, so through them a held-out image teaches its own detectors.
Where they are many, the figures come from learning again without them.
"""

from collections.abc import Generator, Sequence

import numpy as np

from homolog.learning.progress import yielding
from homolog.project import Instance
from homolog.settings import Settings
from homolog.tasks.placing import HeldOut, Placing, learn_placing
from homolog.tasks.placing.evidence import is_own

_MANY = 0.25  # of the examples


def has_many_copies(placing: Placing) -> bool:
    examples = placing.training.examples if placing.training else []
    return sum(not each.is_own for each in examples) > _MANY * len(examples)


def held_out_without_copies(
    instances: Sequence[Instance], names: tuple[str, ...], settings: Settings
) -> Generator[None, None, HeldOut | None]:
    """With a column for each of `names`. None if the other images are too few to hold any out."""
    own = yield from yielding(None, learn_placing(list(filter(is_own, instances)), names, settings))
    if own.held_out is None or own.measured_on:
        return None
    keys, learned, *arrays = own.held_out
    columns = [learned.index(name) if name in learned else -1 for name in names]
    padded = (np.concatenate([each, np.full_like(each[:, :1], np.nan)], axis=1) for each in arrays)
    return HeldOut(keys, names, *(each[:, columns] for each in padded))
