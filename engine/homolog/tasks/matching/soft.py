"""Soft partial assignments, and fitting link weights so that they explain known links.

A link's score is a weighted sum of its features; leaving a point unmatched scores nothing. The soft
assignment is P[i, j] = u[i] exp(score[i, j]) v[j], where u and v are the beliefs in "unmatched".
"""

from collections.abc import Sequence

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.tasks.matching.recipe import MATCHING_RECIPE

_NEWTON_STEPS = 12


def soft_assign(scores: Floats, sweeps: int = MATCHING_RECIPE.search.sweeps) -> tuple[Floats, Floats]:
    """Sinkhorn's beliefs for (..., n, m) scores, and each problem's soft maximum of the total score."""
    odds, u, v = _balance(scores, sweeps)
    belief = u[..., :, None] * odds * v[..., None, :]
    total = belief.sum(axis=(-2, -1)) + (u - np.log(u) - 1).sum(axis=-1) + (v - np.log(v) - 1).sum(axis=-1)
    return belief, total


def _balance(scores: Floats, sweeps: int) -> tuple[Floats, Floats, Floats]:
    odds = np.exp(np.clip(scores, -60, 60), dtype=np.float64)
    *batch, n, m = odds.shape
    # A last row and column of ones stand for "unmatched", so half a sweep is one product and one reciprocal.
    padded = np.ones((*batch, n + 1, m + 1))
    padded[..., :n, :m] = odds
    all_u, all_v = np.ones((*batch, n + 1, 1)), np.ones((*batch, m + 1, 1))
    u, v, rows, columns = all_u[..., :n, :], all_v[..., :m, :], padded[..., :n, :], padded[..., :m].mT
    # Starting both sides from the square root keeps them level, which the sweeps are slowest to do.
    v /= np.sqrt(columns @ all_u)
    for _ in range(sweeps):
        np.reciprocal(rows @ all_v, out=u)
        np.reciprocal(columns @ all_u, out=v)
    return odds, u[..., 0], v[..., 0]


class _Likelihood:
    """The convex loss of known links: a Poisson regression with a free effect for each row and column."""

    def __init__(self, features: Sequence[Floats], partners: Sequence[Ints]) -> None:
        self.rows, self.columns = (max(each.shape[axis] for each in features) for axis in (1, 2))
        self.features = np.zeros((len(features), len(features[0]), self.rows, self.columns), np.float32)
        self.padding = np.full((len(features), self.rows, self.columns), -60.0)
        self.truth = np.zeros(self.features.shape[:2])
        for index, (each, partner) in enumerate(zip(features, partners, strict=True)):
            _, n, m = each.shape
            self.features[index, :, :n, :m], self.padding[index, :n, :m] = each, 0
            self.truth[index] = each[:, partner >= 0, partner[partner >= 0]].sum(axis=1)
        self.flat = self.features.reshape(*self.truth.shape, -1)

    def scores(self, weights: Floats) -> Floats:
        return (weights.astype(np.float32) @ self.flat).reshape(self.padding.shape) + self.padding

    def value(self, weights: Floats, effects: Floats) -> tuple[float, Floats]:
        logs = self.scores(weights) + effects[:, : self.rows, None] + effects[:, None, self.rows :]
        belief = np.exp(np.clip(logs, -60, 60))
        unmatched = np.exp(np.minimum(effects, 60))
        return float(belief.sum() + (unmatched - effects).sum() - (self.truth @ weights).sum()), belief

    def derivatives(self, belief: Floats, effects: Floats) -> tuple[Floats, Floats, Floats]:
        """Each example's gradient and Hessian with the effects eliminated, and how the effects follow."""
        weighted = self.features * np.where(belief > 1e-12, belief, 0).astype(np.float32)[:, None]
        across, down = weighted @ np.ones(self.columns, np.float32), np.ones(self.rows, np.float32) @ weighted
        sums = np.concatenate([belief.sum(axis=2), belief.sum(axis=1)], axis=1) + np.exp(effects)
        coupling = (sums + 1e-6)[:, :, None] * np.eye(sums.shape[1])
        coupling[:, : self.rows, self.rows :] = belief
        coupling[:, self.rows :, : self.rows] = belief.swapaxes(1, 2)
        mixed = np.concatenate([across, down], axis=2).astype(np.float64)
        follow = np.linalg.solve(
            coupling, np.concatenate([mixed.swapaxes(1, 2), (sums - 1)[..., None]], axis=2)
        )
        through = mixed @ follow
        hessians = weighted.reshape(self.flat.shape) @ self.flat.swapaxes(1, 2) - through[..., :-1]
        return across.sum(axis=2) - self.truth - through[..., -1], hessians, follow


def fit_weights(
    features: Sequence[Floats], partners: Sequence[Ints], prior: Floats, stiffness: float, subsets: Bools
) -> Floats:
    """Weights for (F, n, m) features: one row for each row of the (S, examples) mask `subsets`.

    They minimise the loss plus stiffness · (w - prior)² / 2. Newton's method runs on all examples; its
    last step is taken for each subset alone, which leaves the others out for the price of one solve.
    That takes each example's Hessian, with its points' free effects eliminated. `fit_likeliest` sees only
    a summed gradient, so it would need a whole fit for each subset, and Sinkhorn's iteration at each step.
    """
    loss = _Likelihood(features, partners)
    weights, ridge = prior.astype(np.float64), stiffness * np.eye(len(prior))
    _, u, v = _balance(loss.scores(weights), MATCHING_RECIPE.search.sweeps)
    effects = np.log(np.concatenate([u, v], axis=1))
    value, belief = loss.value(weights, effects)
    for remaining in reversed(range(_NEWTON_STEPS)):
        gradients, hessians, follow = loss.derivatives(belief, effects)
        pull = stiffness * (weights - prior)
        step = -np.linalg.solve(hessians.sum(axis=0) + ridge, gradients.sum(axis=0) + pull)
        if not remaining or -step @ (gradients.sum(axis=0) + pull) < 0.3:
            break
        moves = -follow @ np.append(step, 1)
        for length in 0.5 ** np.arange(12):
            tried = weights + length * step, effects + length * moves
            tried_value, tried_belief = loss.value(*tried)
            tried_value += stiffness * float(np.sum((tried[0] - prior) ** 2)) / 2
            if tried_value < value:
                (weights, effects), value, belief = tried, tried_value, tried_belief
                break
    curvature = np.tensordot(subsets.astype(float), hessians, 1) + ridge
    steps = np.linalg.solve(curvature, (subsets @ gradients + pull)[..., None])[..., 0]
    return np.asarray(weights - steps)
