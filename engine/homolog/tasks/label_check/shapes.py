"""How a set of points varies, and which points of one instance do not fit that.

A shape is a row of complex numbers x + iy, NaN where a point is absent. Once aligned, it is taken as
Gaussian about the mean, with a covariance over the interleaved x and y of its points.
"""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Bools, Floats

Shapes: TypeAlias = NDArray[np.complexfloating[Any, Any]]

FEWEST_POINTS = 4  # a similarity takes up two, and one more cannot say which is wrong
_PRIOR_WEIGHT = 4  # the prior counts as this many instances
_LEAST_SPREAD = 0.002  # of the shape's radius: no click is more exact
_TAILS = 4  # degrees of freedom of the Student t that lets a whole instance be unusual
_SWAP_SURPRISE = 8
_STRAY_SURPRISE = 20
_MOST_FAULTS = 4


class Poses(NamedTuple):
    """For each shape, z = factor·aligned + offset, conjugated where mirrored."""

    factor: Shapes
    offset: Shapes
    mirrored: Bools

    def undo(self, shapes: Shapes) -> Shapes:
        upright = np.where(self.mirrored[:, None], shapes.conj(), shapes)
        return (upright - self.offset[:, None]) / self.factor[:, None]

    def redo(self, row: int, aligned: complex) -> complex:
        point = complex(self.factor[row] * aligned + self.offset[row])
        return point.conjugate() if self.mirrored[row] else point


class Fault(NamedTuple):
    kind: Literal["swap", "stray"]
    points: tuple[int, ...]
    surprise: float  # the fall in squared Mahalanobis distance when it is mended
    expected: complex  # where the first point belongs


def normalised(shape: Shapes) -> Shapes:
    centred: Shapes = shape - np.nanmean(shape)
    centred /= np.sqrt(np.nanmean(abs(centred) ** 2)) or 1
    return centred


def find_poses(shapes: Shapes, mean: Shapes) -> Poses:
    """The similarity from the mean to each shape, unmoved by a few wrong points."""
    (factor, offset, error), (factor_m, offset_m, error_m) = (
        _robust_similarity(each, mean) for each in (shapes, shapes.conj())
    )
    mirrored = error_m < error / 3
    return Poses(np.where(mirrored, factor_m, factor), np.where(mirrored, offset_m, offset), mirrored)


def _robust_similarity(shapes: Shapes, mean: Shapes) -> tuple[Shapes, Shapes, Floats]:
    known = ~np.isnan(shapes + mean)
    shapes, mean, weights = np.nan_to_num(shapes), np.nan_to_num(mean), known.astype(float)
    for _ in range(8):
        weights /= weights.sum(axis=1, keepdims=True) + 1e-12
        middle, centre = weights @ mean, (weights * shapes).sum(axis=1)
        source = mean - middle[:, None]
        factor = (weights * source.conj() * shapes).sum(axis=1)
        factor /= (weights * abs(source) ** 2).sum(axis=1) + 1e-12
        factor[abs(factor) < 1e-9] = 1
        offset = centre - factor * middle
        off = abs(shapes - factor[:, None] * mean - offset[:, None])
        usual = _row_medians(off, known) + 0.02 * abs(factor)
        weights = known / (1 + (off / usual[:, None]) ** 2)
    return factor, offset, (off * known).sum(axis=1) + 0.02 * abs(factor) * known.sum(axis=1)


def _row_medians(values: Floats, known: Bools) -> Floats:
    """Zero where a row has no known value. NumPy's masked median is several times slower."""
    ordered, counts = np.sort(np.where(known, values, np.inf), axis=1), known.sum(axis=1)
    middles = np.take_along_axis(ordered, np.column_stack([(counts - 1) // 2, counts // 2]), axis=1)
    return np.where(counts > 0, middles.mean(axis=1), 0)


def mean_shape(shapes: Shapes) -> Shapes:
    """The median of the aligned shapes, centred and of radius 1."""
    mean = normalised(shapes[np.isnan(shapes).sum(axis=1).argmin()])
    for _ in range(4):
        usable = shapes[(~np.isnan(shapes + mean)).sum(axis=1) >= 2]
        aligned = np.ma.masked_invalid(find_poses(usable, mean).undo(usable))
        x, y = (np.ma.median(part, axis=0).filled(np.nan) for part in (aligned.real, aligned.imag))
        mean = normalised(x + 1j * y)
    return mean


def smooth_covariance(mean: Shapes, rough_share: float) -> Floats:
    """Unit variance, of which all but `rough_share` is shared by neighbouring points."""
    apart = abs(mean[:, None] - mean)
    smooth = (np.exp(-2 * apart**2) + np.exp(-0.5 * apart**2)) / 2
    return np.kron((1 - rough_share) * smooth + rough_share * np.eye(len(mean)), np.eye(2))


def learn_covariance(residuals: Shapes, mean: Shapes) -> Floats:
    """The covariance of the rows, drawn towards smooth variation. Absent points are inferred."""
    sizes = np.ma.masked_invalid(abs(residuals))
    overall = float(np.ma.median(sizes)) if sizes.count() else 0.0
    own = np.sqrt(
        (np.ma.minimum(sizes, 3 * np.ma.median(sizes, axis=0)) ** 2).mean(axis=0).filled(overall**2)
    )
    spread = np.maximum(own, (own + overall) / 2) + _LEAST_SPREAD
    prior = smooth_covariance(mean, 0.3) * np.outer(spread.repeat(2), spread.repeat(2))
    # Shortening the longest residuals keeps one mistake from excusing the next.
    rows = (residuals / np.maximum(1, sizes.filled(0) / (5 * spread))).view(float)
    absent = np.isnan(residuals).repeat(2, axis=1)
    rows[absent], covariance = 0, prior
    for _ in range(2):
        scatter = _PRIOR_WEIGHT * prior
        precision = np.linalg.inv(covariance)
        for row in np.flatnonzero(absent.any(axis=1)):
            gaps = absent[row]
            doubt = np.linalg.inv(precision[gaps][:, gaps])
            rows[row, gaps] -= doubt @ (precision[gaps] @ rows[row])
            scatter[np.ix_(gaps, gaps)] += doubt
        covariance = (rows.T @ rows + scatter) / (len(rows) + _PRIOR_WEIGHT)
    return covariance


def find_faults(
    aligned: Shapes, mean: Shapes, covariance: Floats, tails: float = _TAILS, caution: float = 1.0
) -> list[Fault]:
    """Mend the shape greedily, by swapping two points or leaving one out, while that helps greatly.

    `caution` divides every surprise, for a covariance that is itself uncertain.
    """
    shape = aligned.copy()
    faults: list[Fault] = []
    # Any similarity is free, which makes up for an imperfect alignment.
    motions = np.array([mean, 1j * mean, np.ones_like(mean), np.full_like(mean, 1j)]).view(float)
    covariance = covariance + motions.T @ motions
    while len(faults) < _MOST_FAULTS and len(present := np.flatnonzero(~np.isnan(shape))) >= FEWEST_POINTS:
        columns = (2 * present[:, None] + [0, 1]).ravel()
        precision = np.linalg.inv(covariance[np.ix_(columns, columns)])
        fault = _worst_fault(shape[present], mean[present], precision, tails, caution)
        if fault is None:
            break
        points = present[list(fault.points)]
        faults.append(fault._replace(points=tuple(points.tolist())))
        shape[points] = shape[points[::-1]] if fault.kind == "swap" else np.nan
    return faults


def _worst_fault(
    shape: Shapes, mean: Shapes, precision: Floats, tails: float, caution: float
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
    if surprise(stray_gains[stray]) > _STRAY_SURPRISE:
        return Fault("stray", (stray,), surprise(stray_gains[stray]), shape[stray] - complex(*errors[stray]))
    if surprise(gain) > _SWAP_SURPRISE:
        return Fault("swap", (first, second), surprise(gain), shape[second])
    return None
