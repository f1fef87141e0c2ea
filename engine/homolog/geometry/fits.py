"""Similarities and affine maps fitted to corresponding points.

With weights p, and source z and target w centred on their weighted means, the least-squares turn is

    t = (Σ p z̄ w + λ t₀) / (Σ p |z|² + λ),

where a prior of weight λ holds it to a usual turn t₀. Least squares shrinks |t| when the points agree
badly; `keep_size` takes |t|² = Σ p |w|² / Σ p |z|² instead, as Procrustes superimposition does.
"""

from typing import Literal, NamedTuple

import numpy as np

from homolog.arrays import Bools, Complex, Floats
from homolog.geometry.positions import as_points, as_positions, median_of_known

Mirror = Literal["never", "if better", "if far better"]

_TINY = 1e-12
_MIRROR_FLOOR = 0.02  # stops two points, or points in a row, from choosing the mirror by their noise


class Similarity(NamedTuple):
    """w = turn · z + shift, after z is flipped from left to right where `mirrored`.

    Every field has the shape of the batch: () for a single fit.
    """

    turn: Complex
    shift: Complex
    mirrored: Bools
    misfit: Floats  # the share of the target's variance that the best turn leaves unexplained

    def apply(self, source: Complex) -> Complex:
        """Where (..., k) positions of the source's frame lie in the target's."""
        return np.asarray(self.turn[..., None] * _flipped(source, self.mirrored) + self.shift[..., None])

    def undo(self, target: Complex) -> Complex:
        """The inverse of `apply`."""
        return _flipped((target - self.shift[..., None]) / self.turn[..., None], self.mirrored)

    @property
    def matrix(self) -> Floats:
        """(..., 2, 3), acting on (x, y, 1)."""
        columns = np.where(self.mirrored, -self.turn, self.turn), 1j * self.turn, self.shift
        return as_points(np.stack(columns, axis=-1)).swapaxes(-1, -2)

    def where(self, chosen: Bools, other: "Similarity") -> "Similarity":
        """This fit where `chosen`, and the other elsewhere."""
        return Similarity._make(np.where(chosen, *both) for both in zip(self, other, strict=True))


def fit_similarity(
    source: Complex,
    target: Complex,
    weights: Floats | float = 1.0,
    *,
    mirror: Mirror = "never",
    usual: Complex | complex = 1,
    least_spread: float = 0.0,
    keep_size: bool = False,
) -> Similarity:
    """The similarity that takes `source` nearest to `target`.

    Parameters
    ----------
    source, target, weights : (..., k), broadcast together. A point that is NaN on either side is left out.
    mirror : when the source is flipped. "if far better" asks that it halve the error.
    usual : the turn where the points do not tell it, as when there is one, or they coincide.
    least_spread : a source of less variance than this is held to `usual` by the difference.
    keep_size : match the sizes of the two sets, and fit only the angle.
    """
    known = np.isfinite(source) & np.isfinite(target)
    share = known * weights
    share = share / np.maximum(share.sum(axis=-1, keepdims=True), 1e-300)
    source, target = np.where(known, source, 0), np.where(known, target, 0)
    here, there = (share * source).sum(axis=-1), (share * target).sum(axis=-1)
    source, target = source - here[..., None], target - there[..., None]
    spread, target_spread = ((share * abs(each) ** 2).sum(axis=-1) for each in (source, target))

    def misfit(product: Complex) -> Floats:
        return np.asarray(np.maximum(1 - abs(product) ** 2 / np.maximum(spread * target_spread, _TINY**2), 0))

    product = (share * source.conj() * target).sum(axis=-1)
    mirrored = np.zeros(np.shape(product), bool)
    if mirror != "never":
        flipped = -(share * source * target).sum(axis=-1)
        plain_error, error = np.sqrt(misfit(product)), np.sqrt(misfit(flipped))
        # Two points fit both ways alike, and rounding must not decide.
        limit = plain_error - 1e-6 if mirror == "if better" else (plain_error - _MIRROR_FLOOR) / 2
        mirrored = np.asarray(error < limit)
        product, here = np.where(mirrored, flipped, product), np.where(mirrored, -np.conj(here), here)
    hold = np.maximum(least_spread - spread, 0)
    turn = (product + hold * usual) / np.maximum(spread + hold, _TINY)
    told = (spread + hold > _TINY) & (abs(turn) > 1e-9)
    if keep_size:
        turn = np.sqrt(target_spread / np.maximum(spread, _TINY)) * np.exp(1j * np.angle(turn))
    turn = np.where(told, turn, usual)
    return Similarity(turn, np.asarray(there - turn * here), mirrored, misfit(product))


def fit_robust_similarity(
    source: Complex,
    target: Complex,
    weights: Floats | float = 1.0,
    *,
    usual: Complex | complex = 1,
    reach: float = 2.0,
    floor: float = 1e-6,
    rounds: int = 6,
) -> Similarity:
    """`fit_similarity`, unmoved by a few wrong points: reweighting lowers the Cauchy loss.

    A point counts half when it is off by `reach` median errors plus `floor`, in the source's units.
    """
    fit = fit_similarity(source, target, weights, usual=usual)
    for _ in range(rounds - 1):
        off = abs(fit.apply(source) - target)
        width = reach * median_of_known(off) + floor * abs(fit.turn)
        trust = np.nan_to_num(weights / (1 + (off / width[..., None]) ** 2))
        fit = fit_similarity(source, target, trust, usual=fit.turn)
    return fit


def refit_to_beliefs(
    source: Complex, target: Complex, belief: Floats, turn: Complex, shift: Complex
) -> tuple[Complex, Complex]:
    """The next turn and shift, (H,), where (n,) or (H, n) sources may belong to any of (H, m) targets.

    `belief`, (H, n, m), weighs each link. Both sets are of about unit size. Sizes are kept, as vague
    beliefs would shrink them, and the result is held gently to the last `turn` and `shift`.
    """
    by_row, by_column = belief.sum(axis=2), belief.sum(axis=1)
    mass = by_row.sum(axis=1) + 1e-3
    here, there = np.vecdot(by_row, source) / mass, (np.vecdot(by_column, target) + 1e-3 * shift) / mass
    source, target = source - here[:, None], target - there[:, None]
    partners = (belief @ as_points(target)).view(complex)[..., 0]
    product = np.vecdot(source, partners) + 0.1 * turn
    spread, target_spread = np.vecdot(by_row, abs(source) ** 2), np.vecdot(by_column, abs(target) ** 2)
    turn = np.sqrt((target_spread + 0.1) / (spread + 0.1)) * np.exp(1j * np.angle(product))
    return turn, there - turn * here


def fit_affine(source: Floats, target: Floats, weights: Floats | float = 1.0) -> Floats:
    """The (2, 3) matrix M that minimises Σ p |M·(x, y, 1) − w|² over (k, 2) points.

    What the points leave open, as when they lie in a row, is taken from the best similarity.
    """
    share = np.broadcast_to(weights, len(source))
    start = fit_similarity(as_positions(source), as_positions(target), share).matrix
    centre, root = np.average(source, axis=0, weights=share), np.sqrt(share)[:, None]
    left = target - source @ start[:, :2].T - start[:, 2]
    change = np.linalg.lstsq(root * (source - centre), root * left, rcond=1e-9)[0].T
    return np.asarray(start + np.c_[change, -change @ centre])


def _flipped(positions: Complex, mirrored: Bools) -> Complex:
    return np.where(mirrored[..., None], -positions.conj(), positions)
