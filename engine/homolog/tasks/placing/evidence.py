"""What each label says about a model's error. Only a person's own points measure it.

A point that a person clicked or corrected is where the keypoint is. One that they accepted is a model's
output, and says at most that the keypoint is within their tolerance of it: a censored observation. It says
that only beside a point that they placed, as a whole instance may have been accepted without a look. Those
bounds must count, or the corrected points, which are the worst cases, would stand for all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools
from homolog.project import Instance


class Observed(NamedTuple):
    """(instances, names), of visible labels. The others are no evidence."""

    exact: Bools  # a person put it there
    bounded: Bools  # a person left it there


def observed(instances: Sequence[Instance], names: Sequence[str]) -> Observed:
    exact, bounded = np.zeros((2, len(instances), len(names)), bool)
    for row, instance in enumerate(instances):
        for column, name in enumerate(names if is_own(instance) else ()):
            if (point := instance.labels.get(name)) and point.visible:
                (bounded if point.origin == "accepted" else exact)[row, column] = True
    return Observed(exact, bounded)


def is_own(instance: Instance) -> bool:
    """Whether a person placed any of its labels."""
    return any(point.origin != "accepted" for point in instance.labels.values())
