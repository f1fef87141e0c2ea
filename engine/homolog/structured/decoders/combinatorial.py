"""Decoders that solve a small combinatorial problem: histograms, assignments and rankings."""

from dataclasses import dataclass, field, replace
from math import isqrt
from typing import Any

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.errors import InputError
from homolog.structured.decoders.base import Decoder, Outputs, numeric
from homolog.structured.losses import Loss, as_loss
from homolog.structured.losses.kinds import Histogram

MAX_EXACT_RANKING = 10


@dataclass(frozen=True)
class Histograms(Decoder):
    """The best of all histograms whose bins are multiples of 1/`steps`, by dynamic programming."""

    loss: Loss | str = "squared-hellinger"
    steps: int = 50

    def _per_bin(self, chosen: Floats, right: Floats) -> Floats:
        loss = as_loss(self.loss)
        if not isinstance(loss, Histogram) or self.steps < 1:
            raise InputError(
                "Histograms needs steps ≥ 1 and the hellinger, squared-hellinger or chi-square loss. "
                "Finite takes any other loss."
            )
        return loss.per_bin(chosen, right)

    def encode(self, outputs: Outputs) -> Floats:
        histograms = numeric(outputs, 2)
        if (histograms < 0).any() or not np.allclose(histograms.sum(axis=1), 1, atol=1e-4):
            raise InputError("Each histogram must sum to 1 and have no negative bin.")
        levels = np.linspace(0.0, 1.0, max(self.steps, 0) + 1)
        return self._per_bin(levels, histograms[:, :, None]).reshape(len(outputs), -1)

    def decode(self, expected: Floats) -> Outputs:
        prices = expected.reshape(len(expected), -1, self.steps + 1).transpose(1, 2, 0).copy()
        # least[b, s]: the lowest price at which bins 0 to b hold s steps in all
        least = np.full_like(prices, np.inf)
        least[0] = prices[0]
        for b in range(1, len(prices)):
            for held in range(self.steps + 1):
                total = least[b - 1, : self.steps + 1 - held] + prices[b, held]
                np.minimum(least[b, held:], total, out=least[b, held:])
        levels = np.arange(self.steps + 1)[:, None]
        counts = np.zeros((len(prices), len(expected)), dtype=int)
        counts[0] = self.steps
        for b in range(len(prices) - 1, 0, -1):
            before = np.take_along_axis(least[b - 1], (counts[0] - levels).clip(min=0), axis=0)
            counts[b] = np.where(levels <= counts[0], before + prices[b], np.inf).argmin(axis=0)
            counts[0] -= counts[b]
        return counts.T / self.steps

    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        return self._per_bin(chosen, right).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Assignments(Decoder):
    """Outputs give each slot a different item, by number. The loss is the mean over the slots.

    With the items' `points` (m, 2), and `names` for a table, the loss is the one for keypoints.
    Without them it compares the items' numbers.
    """

    loss: Loss | str = "hamming"
    points: Any = None
    names: Any = None
    table: Any = field(default=None, kw_only=True, repr=False)

    def fitted(self, outputs: Outputs) -> "Assignments":
        if outputs.ndim != 2 or outputs.dtype.kind not in "iu" or outputs.min(initial=0) < 0:
            raise InputError("Assignments needs outputs that are rows of item numbers, from 0.")
        if (np.diff(np.sort(outputs, axis=1)) == 0).any():
            raise InputError("Assignments needs a different item in each slot, but an output repeats one.")
        loss, needed = as_loss(self.loss), max(int(outputs.max(initial=0)) + 1, outputs.shape[1])
        if self.points is None:
            return replace(self, table=loss.pairwise(np.arange(needed), np.arange(needed)).T)
        if len(self.points) < needed:
            raise InputError(f"The outputs use {needed} items, but only {len(self.points)} have points.")
        return replace(self, table=loss.table(self.points, self.names))

    def encode(self, outputs: Outputs) -> Floats:
        return self.table[outputs].reshape(len(outputs), -1)

    def decode(self, expected: Floats) -> Outputs:
        from scipy.optimize import linear_sum_assignment

        return np.array([linear_sum_assignment(row.reshape(-1, len(self.table)))[1] for row in expected])

    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        return self.table[right, chosen].mean(axis=1)


@dataclass(frozen=True)
class Rankings(Decoder):
    """Learns from rows of ratings (NaN for unrated) and predicts the items' order, best first.

    The pairwise loss charges rating[j] − rating[i] whenever i is put before a better-rated j, as a share
    of the most that any order could be charged. Up to 10 items the order is the exact best; beyond, no
    move of one item improves it.
    """

    def encode(self, outputs: Outputs) -> Floats:
        ratings = numeric(outputs, 2)
        regret = np.fmax(ratings[:, None, :] - ratings[:, :, None], 0.0).reshape(len(ratings), -1)
        return regret / np.maximum(regret.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def decode(self, expected: Floats) -> Outputs:
        items = isqrt(expected.shape[1])
        regrets = expected.reshape(-1, items, items) * (1 - np.eye(items))
        return (
            _exact_orders(regrets)
            if items <= MAX_EXACT_RANKING
            else np.array(list(map(_good_order, regrets)))
        )

    def losses(self, chosen: Outputs, right: Outputs) -> Floats:
        places = chosen.argsort(axis=1)
        before = places[:, :, None] < places[:, None, :]
        return np.sum(self.encode(right) * before.reshape(len(right), -1), axis=1)


def _exact_orders(regrets: Floats) -> Ints:
    """Minimum feedback arc sets of (q, m, m) weights, by dynamic programming over subsets."""
    queries, items, _ = regrets.shape
    regrets = regrets.transpose(1, 2, 0).copy()
    least, first = np.zeros((2**items, queries)), np.zeros((2**items, queries), dtype=int)
    for subset in range(1, 2**items):
        members = np.flatnonzero(subset >> np.arange(items) & 1)
        prices = regrets[members[:, None], members].sum(axis=1) + least[subset - (1 << members)]
        least[subset], first[subset] = prices.min(axis=0), members[prices.argmin(axis=0)]
    orders, left = np.empty((queries, items), dtype=int), np.full(queries, 2**items - 1)
    for place in range(items):
        orders[:, place] = first[left, np.arange(queries)]
        left -= 1 << orders[:, place]
    return orders


def _good_order(regret: Floats) -> Ints:
    """Sort by net regret, then move one item at a time while that helps."""
    net = regret - regret.T
    order = np.argsort(net.sum(axis=1), kind="stable")
    while True:
        passed = np.pad(net[np.ix_(order, order)].cumsum(axis=1), ((0, 0), (1, 0)))
        gains = passed - passed.diagonal()[:, None]  # [a, b]: of moving the item at a into the gap before b
        source, gap = np.unravel_index(gains.argmax(), gains.shape)
        if gains[source, gap] <= 1e-12 * np.abs(net).max():
            return order
        order = np.insert(np.delete(order, source), gap - (gap > source), order[source])
