"""How a set of points varies, and which points of one instance do not fit that.

A shape is a row of complex numbers x + iy, NaN where a point is absent. Once aligned, it is taken as
Gaussian about the mean, with a covariance over the interleaved x and y of its points.
"""

from typing import Literal, NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import Similarity, fit_robust_similarity
from homolog.geometry.positions import median_of_known, normalised
from homolog.geometry.procrustes import superimpose
from homolog.geometry.shape_model import ShapeModel, on_both_axes, smooth_covariance

FEWEST_POINTS = 4  # a similarity takes up two, and one more cannot say which is wrong
_PRIOR_WEIGHT = 4  # the prior counts as this many instances
_LEAST_SPREAD = 0.002  # of the shape's radius: no click is more exact
_TAILS = 4  # degrees of freedom of the Student t that lets a whole instance be unusual
_SWAP_SURPRISE = 8
STRAY_SURPRISE = 20
_MOST_FAULTS = 4


class Fault(NamedTuple):
    kind: Literal["swap", "stray"]
    points: tuple[int, ...]
    surprise: float  # the fall in squared Mahalanobis distance when it is mended
    expected: complex  # where the first point belongs


def find_poses(shapes: Complex, mean: Complex) -> Similarity:
    """The similarity from the mean to each shape, unmoved by a few wrong points."""
    plain, flipped = (
        fit_robust_similarity(each, shapes, reach=1, floor=0.02, rounds=8) for each in (mean, -mean.conj())
    )
    flipped = flipped._replace(mirrored=~flipped.mirrored)
    plain_error, flipped_error = (
        np.nansum(abs(fit.apply(mean) - shapes) + 0.02 * abs(fit.turn)[:, None], axis=1)
        for fit in (plain, flipped)
    )
    return flipped.where(flipped_error < plain_error / 3, plain)


def mean_shape(shapes: Complex) -> Complex:
    """The median of the aligned shapes, centred and of radius 1."""
    return superimpose(
        shapes,
        fit=lambda mean, shapes, _: find_poses(shapes, mean),
        average=lambda aligned, _: normalised(
            median_of_known(aligned.real.T) + 1j * median_of_known(aligned.imag.T)
        ),
        rounds=4,
    ).mean


def assumed_covariance(mean: Complex, rough_share: float, spread: Floats | float) -> Floats:
    """Points vary by `spread`, of which all but `rough_share` is shared by their neighbours."""
    return on_both_axes(smooth_covariance(mean, (0.5, 1.0), rough_share, spread))


def learn_covariance(residuals: Complex, mean: Complex) -> Floats:
    """The covariance of the rows, drawn towards smooth variation. Absent points are inferred."""
    sizes = np.ma.masked_invalid(abs(residuals))
    overall = float(np.ma.median(sizes)) if sizes.count() else 0.0
    own = np.sqrt(
        (np.ma.minimum(sizes, 3 * np.ma.median(sizes, axis=0)) ** 2).mean(axis=0).filled(overall**2)
    )
    spread = np.maximum(own, (own + overall) / 2) + _LEAST_SPREAD
    # Shortening the longest residuals keeps one mistake from excusing the next.
    shortened = residuals / np.maximum(1, sizes.filled(0) / (5 * spread))
    return ShapeModel.learned(
        mean, shortened, assumed_covariance(mean, 0.3, spread), _PRIOR_WEIGHT
    ).covariance


def find_faults(
    aligned: Complex, mean: Complex, covariance: Floats, tails: float = _TAILS, caution: float = 1.0
) -> list[Fault]:
    """Mend the shape greedily, by swapping two points or leaving one out, while that helps greatly.

    `caution` divides every surprise, for a covariance that is itself uncertain.
    """
    shape = aligned.copy()
    faults: list[Fault] = []
    # Any similarity is free, which makes up for an imperfect alignment.
    model = ShapeModel(mean, covariance).with_loose_pose(1.0)
    while len(faults) < _MOST_FAULTS and len(present := np.flatnonzero(~np.isnan(shape))) >= FEWEST_POINTS:
        precision = np.linalg.inv(model.of_points(~np.isnan(shape)).covariance)
        fault = _worst_fault(shape[present], mean[present], precision, tails, caution)
        if fault is None:
            break
        points = present[list(fault.points)]
        faults.append(fault._replace(points=tuple(points.tolist())))
        shape[points] = shape[points[::-1]] if fault.kind == "swap" else np.nan
    return faults


def _worst_fault(
    shape: Complex, mean: Complex, precision: Floats, tails: float, caution: float
) -> Fault | None:
    count, residual = len(shape), (shape - mean).view(float)
    pull = (precision @ residual).reshape(count, 2)
    blocks = precision.reshape(count, 2, count, 2).swapaxes(1, 2)
    own = blocks[np.arange(count), np.arange(count)]
    # Leaving a point out is moving it to its mean given the others.
    errors = np.linalg.solve(own, pull[..., None])[..., 0]
    stray_gains = (errors * pull).sum(axis=1)
    # A swap adds d to one point and -d to the other, so the quadratic form changes in closed form.
    moves = (shape - shape[:, None]).view(float).reshape(count, count, 2)
    curvature = np.einsum("pqi,pqij,pqj->pq", moves, own[:, None] + own - 2 * blocks, moves)
    swap_gains = -2 * (moves * (pull[:, None] - pull)).sum(axis=2) - curvature

    def surprise(gain: float) -> float:
        rest = max(residual @ pull.ravel() - gain, 0)
        return float(gain * (tails + 2 * count - 4) / (tails + rest) / caution)

    stray = int(stray_gains.argmax())
    first, second = divmod(int(swap_gains.argmax()), count)
    gain = swap_gains[first, second]
    # A swap has no freedom to fit with, so it wins even when it explains somewhat less.
    if gain > 0.6 * stray_gains[stray] and surprise(gain) > _SWAP_SURPRISE:
        return Fault("swap", (first, second), surprise(gain), shape[second])
    if surprise(stray_gains[stray]) > STRAY_SURPRISE:
        return Fault("stray", (stray,), surprise(stray_gains[stray]), shape[stray] - complex(*errors[stray]))
    if surprise(gain) > _SWAP_SURPRISE:
        return Fault("swap", (first, second), surprise(gain), shape[second])
    return None
