"""Harder copies of training pairs. New pairs will vary more than a few labelled ones do."""

from dataclasses import replace

import numpy as np

from homolog.features import polar
from homolog.geometry.positions import as_points, normalised, tilted
from homolog.tasks.matching.links import Linking

_TILT = 0.15
_POINTS_PER_SWAP = 6


def harder(pair: Linking, rng: np.random.Generator) -> Linking:
    """B is tilted, and some of its points swap names with a neighbour.

    An atlas names nearly all of its training images right. Without such mistakes, a learner would
    trust names alone, and could not mend a wrong one.
    """
    b, names = pair.cloud, pair.names
    if names is not None and len(b) >= 3:
        order = np.arange(len(b))
        for point in rng.permutation(len(b))[: max(len(b) // _POINTS_PER_SWAP, 1)]:
            neighbour = np.argsort(abs(b.points - b.points[point]))[rng.integers(1, 3)]
            order[[point, neighbour]] = order[[neighbour, point]]
        names = names[0], names[1]._replace(beliefs=names[1].beliefs[order])
    if b.mirrored is None:
        points = normalised(tilted(b.points, _TILT * np.exp(2j * np.pi * rng.random())))
        b = replace(b, points=points, polar=polar.moved(b.polar, as_points(points)))
    return Linking(pair.a, b, names)
