"""Other ways to match points. Each returns, for every point of A, an index into B or -1."""

from functools import partial

import numpy as np
import pygmtools
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats, Ints


def _assign(scores: Floats) -> Ints:
    partner = np.full(len(scores), -1)
    rows, columns = linear_sum_assignment(scores, maximize=True)
    partner[rows] = columns
    return partner


def by_position(points_a: Floats, points_b: Floats) -> Ints:
    """One assignment on centred, scaled positions."""
    a, b = ((each - each.mean(axis=0)) / np.sqrt(each.var(axis=0).sum()) for each in (points_a, points_b))
    return _assign(-np.sum((a[:, None] - b) ** 2, axis=2))


def rrwm(points_a: Floats, points_b: Floats) -> Ints:
    """pygmtools' reweighted random walks on the complete graphs, with an affinity between edge lengths."""
    graphs = []
    for points in (points_a, points_b):
        lengths = np.linalg.norm(points[:, None] - points, axis=2)
        edges, features = pygmtools.utils.dense_to_sparse(lengths / lengths.mean())
        graphs += [None, features, edges]
    affinity = pygmtools.utils.build_aff_mat(
        *graphs, edge_aff_fn=partial(pygmtools.utils.gaussian_aff_fn, sigma=0.1)
    )
    return _assign(pygmtools.rrwm(affinity, len(points_a), len(points_b)))
