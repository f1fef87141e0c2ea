"""Where a curve crosses each row of a band, given the response and how curves vary.

The offsets o_j form a Markov chain with the prior's variances and neighbouring correlations, and

    p(o) ∝ p(o_0) Π_j p(o_j | o_j−1) (softmax(response_j)(o_j) + unseen / offsets)^trust.

The forward-backward algorithm gives each row's marginal. Its mean follows the best path where one stands
out, and stays near the guess where the image says little.
"""

import numpy as np
from scipy.special import softmax

from homolog.arrays import Floats
from homolog.tasks.curves.response import OFFSETS

_TAILS = 20.0  # degrees of freedom of each step's Student distribution, which lets a curve turn a corner
_LEAST_STEP = 0.4  # cells
_TRUST = 0.35  # in the response, as neighbouring rows see much the same pixels
_UNSEEN = 1.0  # the odds that a row does not show the curve, so that no stronger line nearby is decisive
_LAP = 12  # rows by which an outline is followed past its start, so that its ends agree


def follow(response: Floats, covariance: Floats, closed: bool) -> tuple[Floats, Floats]:
    """Each row's mean offset and variance, in cells, from the response and a (rows, rows) prior."""
    count, lap = len(response), _LAP * closed
    rows = np.arange(-lap, count + lap) % count
    variance, shared = (
        covariance[rows, rows] + _LEAST_STEP**2,
        covariance[rows[:-1], rows[1:]] + _LEAST_STEP**2,
    )
    slopes = shared / variance[:-1]
    spreads = np.maximum(variance[1:] - slopes * shared, 0) + _LEAST_STEP**2
    moves = OFFSETS - slopes[:, None, None] * OFFSETS[:, None]
    steps = _student(moves**2 / spreads[:, None, None])
    steps /= steps.sum(axis=2, keepdims=True)
    likelihood = ((softmax(response, axis=1) + _UNSEEN / len(OFFSETS)) ** _TRUST)[rows]
    forward, backward = np.empty_like(likelihood), np.ones_like(likelihood)
    forward[0] = _student(OFFSETS**2 / variance[0]) * likelihood[0]
    for row in range(1, len(rows)):
        forward[row] = forward[row - 1] / forward[row - 1].sum() @ steps[row - 1] * likelihood[row]
        behind = steps[-row] @ (likelihood[-row] * backward[-row])
        backward[-row - 1] = behind / behind.sum()
    marginals = (forward * backward)[lap : lap + count]
    marginals /= marginals.sum(axis=1, keepdims=True)
    means = marginals @ OFFSETS
    return means, np.maximum(marginals @ OFFSETS**2 - means**2, 0)


def _student(squares: Floats) -> Floats:
    return np.asarray((1 + squares / _TAILS) ** (-(_TAILS + 1) / 2))
