"""Points as complex numbers x + iy, so that turning and scaling is one product.

A shape is a row of positions, NaN where a point is missing. Leading axes are a batch.
"""

import numpy as np

from homolog.arrays import Complex, Floats


def as_positions(points: Floats) -> Complex:
    """(..., 2) to (...)."""
    return points[..., 0] + 1j * points[..., 1]


def as_points(positions: Complex) -> Floats:
    """(...) to (..., 2)."""
    return np.stack([positions.real, positions.imag], axis=-1)


def normalised(shapes: Complex) -> Complex:
    """Each shape centred, with its points at a root-mean-square distance of 1."""
    centred = shapes - np.nanmean(shapes, axis=-1, keepdims=True)
    radius = np.sqrt(np.nanmean(abs(centred) ** 2, axis=-1, keepdims=True))
    return np.asarray(centred / np.where(radius > 0, radius, 1))


def tilted(shapes: Complex, tilt: Complex | complex) -> Complex:
    """(z + t z̄) / √(1 − |t|²), for |t| < 1: a stretch and a squeeze that keep areas. −t undoes it.

    |t| = 0.15 is a flat object seen from about 40° aside.
    """
    return np.asarray((shapes + tilt * shapes.conj()) / np.sqrt(1 - np.abs(tilt) ** 2))


def roundest_tilt(shapes: Complex, weights: Floats, stiffness: float = 0.15) -> Complex:
    """(..., 1) tilts that make weighted (..., k) shapes of about unit size as wide as they are long.

    With q = Σ p z² / Σ p |z|² about the mean, t = −q / (1 + √(1 − |q|²)). A round blob, with `stiffness`
    times the shape's spread plus 1, is added first, so that a thin or faint shape is not torn apart.
    """
    centred = shapes - (np.vecdot(weights, shapes) / (weights.sum(axis=-1) + 1e-3))[..., None]
    spread = (1 + stiffness) * np.vecdot(weights, abs(centred) ** 2) + 1
    elongation = np.vecdot(weights, centred**2) / spread
    return np.asarray(-elongation / (1 + np.sqrt(1 - abs(elongation) ** 2)))[..., None]


def centroid_size(shapes: Complex) -> Floats:
    """√Σ|z − z̄|² over each shape's known points."""
    return np.sqrt(np.nansum(abs(shapes - np.nanmean(shapes, axis=-1, keepdims=True)) ** 2, axis=-1))


def mean_of_known(shapes: Complex) -> Complex:
    """Each point's mean over the shapes that have it; NaN where none has."""
    counts = np.isfinite(shapes).sum(axis=0)
    return np.where(counts > 0, np.nansum(shapes, axis=0) / np.maximum(counts, 1), np.nan)


def median_of_known(values: Floats) -> Floats:
    """Medians along the last axis without the NaNs; NaN for a row of nothing else.

    NumPy's own are several times slower, and warn about empty rows.
    """
    counts = np.isfinite(values).sum(axis=-1, keepdims=True)
    middles = np.concatenate([(counts - 1) // 2, counts // 2], axis=-1)
    return np.asarray(np.take_along_axis(np.sort(values, axis=-1), middles, axis=-1).mean(axis=-1))
