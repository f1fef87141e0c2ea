"""Counting right links."""

from collections.abc import Iterable, Sequence

import numpy as np

from homolog.arrays import Ints


def true_partners(names_a: Iterable[str], names_b: Iterable[str]) -> Ints:
    index = {name: place for place, name in enumerate(names_b)}
    return np.array([index.get(name, -1) for name in names_a], dtype=int)


def link_counts(partner: Ints, truth: Ints) -> Ints:
    """Links that are right, that were made, and that are labelled."""
    return np.array([np.sum((partner == truth) & (truth >= 0)), np.sum(partner >= 0), np.sum(truth >= 0)])


def f1(counts: Sequence[Ints]) -> float:
    """F1 in % over all the pairs' links, which is plain accuracy where every point has a partner."""
    right, made, labelled = np.sum(np.reshape(counts, (-1, 3)), axis=0)
    return float(200 * right / (made + labelled)) if made + labelled else 100.0
