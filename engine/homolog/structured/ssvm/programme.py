"""The small quadratic programme inside each cutting-plane step, by a primal-dual interior-point method.

SciPy has no solver that uses its structure: the slacks are eliminated here, so an iteration solves one
system of the weights' size, however many constraints there are.
"""

from collections.abc import Generator

import numpy as np

from homolog.arrays import Floats

MAX_ITERATIONS = 60
TOLERANCE = 1e-6


def solve_planes(slopes: Floats, offsets: Floats, regularisation: float) -> Generator[None, None, Floats]:
    """argmin_v λ‖v‖² + mean_i max(0, max_k offsets[i, k] − slopes[i, k]·v), for slopes (n, k, ℓ)."""
    count, _, size = slopes.shape
    slopes = np.concatenate([slopes, np.zeros((count, 1, size))], axis=1)  # the plane that is max(0, ·)
    offsets = np.pad(offsets, ((0, 0), (0, 1)))
    flat, ridge = slopes.reshape(-1, size), 2 * regularisation * count
    weights, slacks = np.zeros(size), offsets.max(axis=1, keepdims=True) + 1
    room, duals = slacks - offsets, np.full(offsets.shape, 1 / offsets.shape[1])
    centring, infeasibility = 0.3, 1.0
    for _ in range(MAX_ITERATIONS):
        gap = float(np.sum(room * duals))
        if gap < TOLERANCE * max(slacks.sum(), 1e-3 * count) and infeasibility < TOLERANCE:
            break
        stiffness, pull = duals / room, centring * gap / room.size / room
        total = stiffness.sum(axis=1, keepdims=True)
        mean_slope = np.einsum("ik,ikl->il", stiffness / total, slopes)
        centred = (slopes - mean_slope[:, None]).reshape(-1, size)
        rooted = centred * np.sqrt(stiffness).reshape(-1, 1)
        system = rooted.T @ rooted
        system[np.diag_indices(size)] += ridge + 1e-14 * system.trace()
        step = np.linalg.solve(system, pull.ravel() @ centred + mean_slope.sum(axis=0) - ridge * weights)
        slack_step = (pull.sum(axis=1, keepdims=True) - 1) / total - (mean_slope @ step)[:, None]
        room_step = slack_step + (flat @ step).reshape(room.shape)
        dual_step = pull - duals - stiffness * room_step
        length = 0.99 / max(0.99, np.max(-room_step / room), np.max(-dual_step / duals))
        weights, slacks = weights + length * step, slacks + length * slack_step
        room, duals = room + length * room_step, duals + length * dual_step
        centring, infeasibility = max(0.05, (1 - length) ** 2), infeasibility * (1 - length)
        yield
    return weights
