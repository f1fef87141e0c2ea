"""Counting right links."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.project import Pair


class JudgedPair(NamedTuple):
    pair: Pair
    counts: Ints  # of `link_counts`
    errors: Floats  # of `link_errors`

    @classmethod
    def of(cls, pair: Pair, partner: Ints, truth: Ints, points_b: Floats) -> "JudgedPair":
        return cls(pair, link_counts(partner, truth), link_errors(partner, truth, points_b))


def true_partners(names_a: Iterable[str], names_b: Iterable[str]) -> Ints:
    index = {name: place for place, name in enumerate(names_b)}
    return np.array([index.get(name, -1) for name in names_a], dtype=int)


def link_counts(partner: Ints, truth: Ints) -> Ints:
    """Links that are right, that were made, and that are labelled."""
    return np.array([np.sum((partner == truth) & (truth >= 0)), np.sum(partner >= 0), np.sum(truth >= 0)])


def link_errors(partner: Ints, truth: Ints, points_b: Floats) -> Floats:
    """Pixels from each chosen partner to the labelled one; NaN where either is missing."""
    both, errors = (truth >= 0) & (partner >= 0), np.full(len(truth), np.nan)
    errors[both] = np.linalg.norm(points_b[partner[both]] - points_b[truth[both]], axis=1)
    return errors


def f1(counts: Sequence[Ints]) -> float:
    """F1 in % over all the pairs' links, which is plain accuracy where every point has a partner."""
    right, made, labelled = np.sum(np.reshape(counts, (-1, 3)), axis=0)
    return float(200 * right / (made + labelled)) if made + labelled else 100.0
