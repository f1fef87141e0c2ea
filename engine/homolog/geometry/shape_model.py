"""How aligned shapes vary: a Gaussian N(μ, Σ) over (x0, y0, x1, y1, ...), and what it expects.

With the precision P = Σ⁻¹ and the residual r = z − μ, the points a given all others b are

    z_a | z_b ~ N(z_a − P_aa⁻¹ (P r)_a, P_aa⁻¹).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Bools, Complex, Floats, Ints
from homolog.geometry.positions import as_points, as_positions


def smooth_covariance(
    mean: Complex, reaches: Sequence[float], own_share: float, spread: Floats | float = 1.0
) -> Floats:
    """(k, k) prior between the points' moves along one axis: neighbours move together.

    s_i s_j [(1 − own_share) · mean over reaches l of exp(−|μ_i − μ_j|² / 2l²) + own_share · δ_ij]
    """
    apart = abs(mean[:, None] - mean)
    near = np.mean([np.exp(-(apart**2) / (2 * reach**2)) for reach in reaches], axis=0)
    return np.asarray(((1 - own_share) * near + own_share * np.eye(len(mean))) * np.outer(spread, spread))


def on_both_axes(covariance: Floats) -> Floats:
    """(k, k) to (2k, 2k), with x and y alike and independent."""
    return np.kron(covariance, np.eye(2))


@dataclass(frozen=True, eq=False)
class ShapeModel:
    mean: Complex  # (k,)
    covariance: Floats  # (2k, 2k)

    @classmethod
    def learned(
        cls, mean: Complex, residuals: Complex, prior: Floats, prior_weight: float, rounds: int = 2
    ) -> "ShapeModel":
        """Σ = (Σ_i r_i r_iᵀ + ν Σ₀) / (n + ν), from (n, k) residuals and a (2k, 2k) prior worth ν shapes.

        Missing points are inferred by `rounds` of expectation-maximisation.
        """
        absent = np.isnan(residuals).repeat(2, axis=1)
        rows, covariance = np.where(absent, 0, _flat(residuals)), prior
        for _ in range(rounds):
            rows, doubt = _conditioned(rows, absent, covariance)
            covariance = (rows.T @ rows + doubt + prior_weight * prior) / (len(rows) + prior_weight)
        return cls(mean, covariance)

    def with_loose_pose(self, slack: float) -> "ShapeModel":
        """The model of shapes whose shift, angle and log size are each wrong by about `slack`."""
        ones = np.ones_like(self.mean)
        moves = slack * _flat(np.array([ones, 1j * ones, self.mean, 1j * self.mean]))
        return ShapeModel(self.mean, self.covariance + moves.T @ moves)

    def of_points(self, chosen: Bools) -> "ShapeModel":
        """The marginal model of some of the points."""
        axes = chosen.repeat(2)
        return ShapeModel(self.mean[chosen], self.covariance[np.ix_(axes, axes)])

    def completed(self, shapes: Complex) -> Complex:
        """(n, k) aligned shapes, with each missing point where the known ones expect it."""
        absent = np.isnan(shapes).repeat(2, axis=1)
        rows, _ = _conditioned(np.where(absent, 0, _flat(shapes - self.mean)), absent, self.covariance)
        return self.mean + as_positions(rows.reshape(*shapes.shape, 2))

    def given(self, points: Ints, directions: Complex, positions: Complex, noise: Floats) -> "ShapeModel":
        """The model once m points were seen at `positions`, each only along its unit direction.

        With those readings as y = H z + ε and the gain K = Σ Hᵀ (H Σ Hᵀ + diag(noise))⁻¹,
        the mean moves by K (y − H μ) and the covariance falls by K H Σ.
        """
        cross = self._along(self.covariance, points, directions)
        gain = np.linalg.solve(self._along(cross.T, points, directions) + np.diag(noise), cross).T
        move = gain @ (directions.conj() * (positions - self.mean[points])).real
        return ShapeModel(self.mean + as_positions(move.reshape(-1, 2)), self.covariance - gain @ cross)

    def covariance_along(self, points: Ints, directions: Complex) -> Floats:
        """(m, m) H Σ Hᵀ: between the moves of m points, each along its unit direction."""
        return self._along(self._along(self.covariance, points, directions).T, points, directions)

    @staticmethod
    def _along(rows: Floats, points: Ints, directions: Complex) -> Floats:
        return rows[2 * points] * directions.real[:, None] + rows[2 * points + 1] * directions.imag[:, None]

    def expectations(self, shape: Complex, noise: Floats) -> tuple[Complex, Floats]:
        """Where the others expect each point of a whole (k,) shape, and the (k, 2, 2) covariance of that.

        `noise`, (k,), is the variance with which each position is known.
        """
        precision = np.linalg.inv(self.covariance + np.diag(np.repeat(noise, 2)))
        each = np.arange(len(shape))
        own = np.linalg.inv(precision.reshape(len(shape), 2, len(shape), 2)[each, :, each])
        pull = (precision @ _flat(shape - self.mean)).reshape(-1, 2, 1)
        return shape - as_positions((own @ pull)[..., 0]), own - noise[:, None, None] * np.eye(2)


def _flat(shapes: Complex) -> Floats:
    return as_points(shapes).reshape(*shapes.shape[:-1], 2 * shapes.shape[-1])


def _conditioned(rows: Floats, absent: Bools, covariance: Floats) -> tuple[Floats, Floats]:
    """The rows with their absent entries at the conditional mean, and the sum of the covariances left."""
    if not absent.any():
        return rows, np.zeros_like(covariance)
    precision, rows, total = np.linalg.inv(covariance), rows.copy(), np.zeros_like(covariance)
    for row in np.flatnonzero(absent.any(axis=1)):
        gaps = absent[row]
        doubt = np.linalg.inv(precision[gaps][:, gaps])
        rows[row, gaps] -= doubt @ (precision[gaps] @ rows[row])
        total[np.ix_(gaps, gaps)] += doubt
    return rows, total
