"""Named points as arrays of positions x + iy, with NaN for a name that is missing."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.project.records import Instance, Keypoint


def positions_of(points: Mapping[str, Keypoint | tuple[float, float]], names: Iterable[str]) -> Complex:
    """(names,) positions. `geometry.positions.as_points` makes them rows of x and y."""
    missing = complex(np.nan, np.nan)
    return np.array([complex(*points[n][:2]) if n in points else missing for n in names], complex)


def pose_rows(points: Mapping[str, Keypoint], names: Sequence[str]) -> Floats:
    """(names, 3): x, y and confidence, as `Tracks` holds a pose. A point without a confidence has 0."""
    positions = positions_of(points, names)
    confidence = [(points[name].confidence or 0) if name in points else np.nan for name in names]
    return np.array([positions.real, positions.imag, confidence]).T


def shapes_of(instances: Iterable[Instance], names: Sequence[str], *, occluded: bool = True) -> Complex:
    """(instances, names) labels, with or without the `occluded` ones."""
    rows = [
        positions_of(each.labels if occluded else {n: p for n, p in each.labels.items() if p.visible}, names)
        for each in instances
    ]
    return np.array(rows, complex).reshape(len(rows), len(names))
