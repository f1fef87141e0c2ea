"""Where each keypoint may be, as weighted cells, and the position that is best under a loss."""

from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Positions, log

_STENCIL = (np.arange(-2, 3) + 1j * np.arange(-2, 3)[:, None]).ravel()


class Posterior(NamedTuple):
    cells: Positions  # (keypoints, n), in the object's frame
    alpha: Floats  # (..., keypoints, n)
    cell: float  # the side of the finest ones

    def zoomed(
        self, centres: Positions, steps: Ints, cell: float, evidence: Floats, temper: float
    ) -> "Posterior":
        """With a window of finer cells, `steps` along each axis from each keypoint's centre.

        `evidence`, (..., keypoints, window cells), is a log likelihood. It moves α within the window, and
        says nothing of the places outside: they keep their share. The earlier α is raised to `temper`.
        """
        away, blur = (self.cells - centres[:, None]).astype(np.complex64) / cell, 0.5 * self.cell / cell
        across, down = (_bells(steps, axis, blur) for axis in (away.real, away.imag))
        inside = self.alpha * np.minimum(across.sum(axis=1) * down.sum(axis=1), 1)
        before = (down * self.alpha[:, None].astype(np.float32)) @ across.swapaxes(1, 2)
        logs = temper * log(before.reshape(len(centres), -1) + np.float32(1e-12)) + evidence
        within = np.exp(logs - logs.max(axis=-1, keepdims=True))
        within *= inside.sum(axis=1, keepdims=True) / within.sum(axis=-1, keepdims=True)
        outside = np.broadcast_to(self.alpha - inside, (*within.shape[:-1], inside.shape[1]))
        window = centres[:, None] + cell * (steps + 1j * steps[:, None]).ravel()
        alpha = np.concatenate([within, outside], axis=-1, dtype=np.float32)
        return Posterior(np.hstack([window, self.cells], dtype=np.complex64), alpha, cell)

    def centre_near(self, start: Positions, radius: float) -> Positions:
        """The mean of what lies within `radius` of each start."""
        return self._mean(start, np.abs(self.cells - start[:, None]) < radius)

    def least_loss_near(self, start: Positions, prices: Floats, length: float, shifts: int) -> Positions:
        """The nearest minimum of Σ α_i Δ(y, cells_i), by means that weigh each cell by Δ′(d) / d.

        Where a loss is flat around zero, every nearby position is as good, so the pull is kept up there.
        """
        slopes = np.diff(prices, append=prices[-1]) / (np.arange(len(prices)) + 0.5)
        pulls = np.maximum.accumulate(slopes[::-1])[::-1]
        pulls = (pulls / max(pulls[0], 1e-12)).astype(np.float32)
        for _ in range(shifts):
            away = np.hypot(np.abs(self.cells - start.astype(np.complex64)[..., None]), self.cell / 2)
            start = self._mean(start, pulls[(np.minimum(away / length, 1) * (len(pulls) - 1)).astype(int)])
        return start

    def _mean(self, start: Positions, weights: Floats | Bools) -> Positions:
        weights = self.alpha * weights
        sums = np.vecdot(weights, self.cells.real) + 1j * np.vecdot(weights, self.cells.imag)
        return np.asarray((sums + 1e-12 * start) / (weights.sum(axis=-1) + 1e-12), complex)


def _bells(steps: Ints, centres: Floats, width: float) -> Floats:
    """(keypoints, steps, n): the normal density at each step, around each of (keypoints, n) centres."""
    squares = ((steps.astype(np.float32)[:, None] - centres[:, None]) / np.float32(width)) ** 2
    bells = cv2.exp(np.minimum(squares, 60).reshape(len(centres), -1) / -2).reshape(squares.shape)
    return np.asarray(bells / np.float32(np.sqrt(2 * np.pi) * width))


def likeliest(logs: Floats, most: int) -> tuple[Ints, Floats]:
    """Each keypoint's likeliest cells, the best one first, and its posterior over them."""
    count = min(most, logs.shape[1])
    support = np.argpartition(logs, -count, axis=1)[:, -count:]
    values = np.take_along_axis(logs, support, axis=1)
    order = np.argsort(-values, axis=1)
    values = np.take_along_axis(values, order, axis=1).astype(float)
    alpha = np.exp(values - values[:, :1])
    return np.take_along_axis(support, order, axis=1), alpha / alpha.sum(axis=1, keepdims=True)


def with_tail(logs: Floats, support: Ints, tail: int) -> tuple[Ints, Floats]:
    """The posterior over all cells: those of `likeliest`, and `tail` even quantiles of the others.

    Each of those is unlikely, but together they can hold most of α, and an unbounded loss feels them.
    """
    odds = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60))
    kept = np.take_along_axis(odds, support, axis=1)
    np.put_along_axis(odds, support, 0, axis=1)
    sums, quantiles = odds.cumsum(axis=1, dtype=float), (np.arange(tail) + 0.5) / tail
    drawn = np.array([np.searchsorted(each, quantiles * each[-1]) for each in sums])
    alpha = np.hstack([kept, np.repeat(sums[:, -1:] / tail, tail, axis=1)])
    return np.hstack([support, drawn]), alpha / alpha.sum(axis=1, keepdims=True)


def least_expected_loss(cells: Positions, alpha: Floats, prices: Floats, cell: float) -> Positions:
    """argmin_y Σ_i α_i Δ(y, cells_i) for each row of (keypoints, n) cells, which are sorted by α.

    Positions are in object lengths, as is the `cell`'s side. The search starts from the cells at evenly
    spaced quantiles of α and from its mean, and goes on over ever finer grids.
    """
    starts = (alpha.cumsum(axis=1)[:, None] < np.linspace(0, 0.96, 24)[:, None]).sum(axis=2)
    tried = np.column_stack([np.take_along_axis(cells, starts, axis=1), (alpha * cells).sum(axis=1)])
    xs, ys, slopes = cells.real[:, None], cells.imag[:, None], np.diff(prices, append=prices[-1])
    for zoom in range(4):
        tried = tried.astype(np.complex64)[..., None]
        squares = (tried.real - xs) ** 2 + (tried.imag - ys) ** 2 + np.float32(cell**2 / 4)
        steps = np.minimum(np.sqrt(squares), 1) * (len(prices) - 1)
        below = steps.astype(int)
        expected = ((prices[below] + slopes[below] * (steps - below)) @ alpha[..., None])[..., 0]
        best = tried[np.arange(len(cells)), expected.argmin(axis=1), 0]
        tried = best[:, None] + _STENCIL * cell * 0.6 / 3.5**zoom
    return np.asarray(best, complex)
