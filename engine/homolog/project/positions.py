"""Named points as arrays of positions x + iy, with NaN for a name that is missing."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from homolog.arrays import Complex
from homolog.project.records import Instance, Keypoint


def positions_of(points: Mapping[str, Keypoint | tuple[float, float]], names: Iterable[str]) -> Complex:
    """(names,) positions. `geometry.positions.as_points` makes them rows of x and y."""
    missing = complex(np.nan, np.nan)
    return np.array([complex(at[0], at[1]) if (at := points.get(n)) else missing for n in names], complex)


def shapes_of(instances: Iterable[Instance], names: Sequence[str], *, occluded: bool = True) -> Complex:
    """(instances, names) labels, with or without the `occluded` ones."""
    rows = [
        positions_of(each.labels if occluded else {n: p for n, p in each.labels.items() if p.visible}, names)
        for each in instances
    ]
    return np.array(rows, complex).reshape(len(rows), len(names))
