"""Where a curve crosses each row of a band, given the response and how curves vary.

The offsets o_j form a Markov chain with the prior's variances and neighbouring correlations, and

    p(o) ∝ p(o_0) Π_j p(o_j | o_j−1) (softmax(response_j)(o_j) + unseen / offsets)^trust.

The forward-backward algorithm gives each row's marginal. Its mean follows the best path where one stands
out, and stays near the guess where the image says little.
"""

import numpy as np
from scipy.special import softmax

from homolog.arrays import Floats
from homolog.tasks.curves.recipe import CurveRecipe


def follow(response: Floats, covariance: Floats, closed: bool, recipe: CurveRecipe) -> tuple[Floats, Floats]:
    """Each row's mean offset and variance, in cells, from the response and a (rows, rows) prior."""
    count, lap, offsets, least = len(response), recipe.lap * closed, recipe.offsets, recipe.least_step**2
    rows = np.arange(-lap, count + lap) % count
    variance, shared = (covariance[rows, rows] + least, covariance[rows[:-1], rows[1:]] + least)
    slopes = shared / variance[:-1]
    spreads = np.maximum(variance[1:] - slopes * shared, 0) + least
    moves = offsets - slopes[:, None, None] * offsets[:, None]
    steps = _student(moves**2 / spreads[:, None, None], recipe.step_tails)
    steps /= steps.sum(axis=2, keepdims=True)
    likelihood = ((softmax(response, axis=1) + recipe.unseen / len(offsets)) ** recipe.trust)[rows]
    forward, backward = np.empty_like(likelihood), np.ones_like(likelihood)
    forward[0] = _student(offsets**2 / variance[0], recipe.step_tails) * likelihood[0]
    for row in range(1, len(rows)):
        forward[row] = forward[row - 1] / forward[row - 1].sum() @ steps[row - 1] * likelihood[row]
        behind = steps[-row] @ (likelihood[-row] * backward[-row])
        backward[-row - 1] = behind / behind.sum()
    marginals = (forward * backward)[lap : lap + count]
    marginals /= marginals.sum(axis=1, keepdims=True)
    means = marginals @ offsets
    return means, np.maximum(marginals @ offsets**2 - means**2, 0)


def _student(squares: Floats, tails: float) -> Floats:
    return np.asarray((1 + squares / tails) ** (-(tails + 1) / 2))
