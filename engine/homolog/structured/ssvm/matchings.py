"""Searching the matchings of an array of link scores: by Algorithm 1, or all of them."""

from functools import cache
from itertools import accumulate, combinations, permutations
from math import comb, perm

import numpy as np

from homolog.arrays import Bools, Floats, Ints

MAX_ENUMERATED = 2000


def sample_matchings(
    scores: Floats,
    count: int,
    rng: np.random.Generator,
    *,
    neighbours: Ints | None = None,
    partial: bool = False,
) -> tuple[Ints, Ints]:
    """Algorithm 1: draw (y, h) uniformly, then swap two entries of y or move h while the score rises.

    Parameters
    ----------
    scores : (H, n, m), of linking i to j under each latent value. An unmatched point scores 0.
    neighbours : (H, k), the latent values that are one change away from each; by default all are.
    partial : drop the links that score below 0. Otherwise the smaller side is matched in full.

    Returns
    -------
    partners : (count, n), −1 for none
    latents : (count,)
    """
    values, n, m = scores.shape
    size = max(n, m)
    square = np.zeros((values, size, size), dtype=scores.dtype)
    square[:, :n, :m] = scores.clip(min=0) if partial else scores
    moves = np.tile(np.arange(values), (values, 1)) if neighbours is None else neighbours
    orders = rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
    latents = rng.integers(values, size=count)
    least_gain = 64 * np.finfo(square.dtype).eps * np.abs(square).max(initial=0)
    climbing = np.arange(count if size else 0)
    while len(climbing):
        order, latent = orders[climbing], latents[climbing]
        changed = _swap(square, order, latent, least_gain)
        changed |= _move(square, order, latent, moves, size * least_gain)
        orders[climbing], latents[climbing] = order, latent
        climbing = climbing[changed]
    partners = orders[:, :n]
    linked = partners < m
    if partial:
        linked &= square[latents[:, None], np.arange(n), partners] > 0
    return np.where(linked, partners, -1), latents


def _swap(square: Floats, orders: Ints, latents: Ints, least_gain: float) -> Bools:
    """Swap, in place, all two entries that are each other's best swap. They are disjoint, so gains add."""
    entries = np.arange(orders.shape[1])
    crossed = square[latents[:, None], :, orders]  # [k, j, i]: i takes the partner of j
    change = crossed - crossed[:, entries, entries][:, None, :]
    gains = change + change.swapaxes(1, 2)
    best = gains.argmax(axis=2)
    draws = np.arange(len(orders))[:, None]
    swapped = (best[draws, best] == entries) & (gains[draws, entries, best] > least_gain)
    orders[:] = orders[draws, np.where(swapped, best, entries)]
    return swapped.any(axis=1)


def _move(square: Floats, orders: Ints, latents: Ints, moves: Ints, least_gain: float) -> Bools:
    """Step, in place, to the best neighbouring latent value."""
    options = np.column_stack([latents, moves[latents]])
    totals = square[options[:, :, None], np.arange(orders.shape[1]), orders[:, None, :]].sum(axis=2)
    totals[:, 0] += least_gain
    best = totals.argmax(axis=1)
    latents[:] = options[np.arange(len(options)), best]
    return best > 0


@cache
def all_matchings(n: int, m: int, partial: bool = False) -> Ints | None:
    """Every matching of n to m points as (k, n) partners, or None if they exceed MAX_ENUMERATED."""
    fewest = 0 if partial else min(n, m)
    sizes = range(fewest, min(n, m) + 1)
    if any(total > MAX_ENUMERATED for total in accumulate(comb(n, k) * perm(m, k) for k in sizes)):
        return None
    found = [
        [dict(zip(rows, columns, strict=True)).get(i, -1) for i in range(n)]
        for links in sizes
        for rows in combinations(range(n), links)
        for columns in permutations(range(m), links)
    ]
    partners = np.array(found, dtype=int).reshape(len(found), n)
    partners.flags.writeable = False
    return partners
