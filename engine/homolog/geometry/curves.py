"""Polylines: (n, 2) points in order. A closed one does not repeat its first point."""

import numpy as np

from homolog.arrays import Complex, Floats


def arc_lengths(points: Floats, closed: bool = False) -> Floats:
    """The distance along the curve to each point; a closed curve has one more, back at the start."""
    steps = np.linalg.norm(np.diff(_walked(points, closed), axis=0), axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def curve_length(points: Floats, closed: bool = False) -> float:
    return float(arc_lengths(points, closed)[-1])


def points_along(points: Floats, distances: Floats, closed: bool = False) -> Floats:
    """The (..., 2) points at these distances along the curve. An open curve stops at its ends."""
    along = arc_lengths(points, closed)
    if closed and along[-1] > 0:
        distances = distances % along[-1]
    return np.stack([np.interp(distances, along, axis) for axis in _walked(points, closed).T], axis=-1)


def resample(points: Floats, count: int, closed: bool = False) -> Floats:
    """(count, 2) points evenly spaced along the curve from its first point; an open one keeps both ends."""
    distances = np.linspace(0, curve_length(points, closed), count, endpoint=not closed)
    return points_along(points, distances, closed)


def project_onto(points: Floats, queries: Floats, closed: bool = False) -> tuple[Floats, Floats]:
    """For (m, 2) queries: how far along the curve the nearest place is, and how far away."""
    walked = _walked(points, closed or len(points) == 1)
    steps, offsets = np.diff(walked, axis=0), queries[:, None] - walked[:-1]
    lengths = np.linalg.norm(steps, axis=1)
    shares = np.clip((offsets * steps).sum(axis=2) / np.maximum(lengths**2, 1e-18), 0, 1)
    gaps = np.linalg.norm(offsets - shares[..., None] * steps, axis=2)
    nearest = np.arange(len(queries)), gaps.argmin(axis=1)
    return (np.cumsum(lengths) - (1 - shares) * lengths)[nearest], gaps[nearest]


def normals(line: Complex, closed: bool) -> Complex:
    """Unit normals, from chords long enough to ignore the jitter of single points."""
    padded = np.pad(line, 2, "wrap" if closed else "edge")
    return np.asarray(1j * np.exp(1j * np.angle(padded[4:] + padded[3:-1] - padded[1:-3] - padded[:-4])))


def curve_gaps(points: Floats, other: Floats, closed: bool = False) -> Floats:
    """(2, n): from each point to the other curve, and back from as many places, evenly spaced along that.

    The second row shows what the first cannot: a part of the other that the curve never comes near.
    """
    places = resample(other, len(points), closed)
    return np.array([project_onto(other, points, closed)[1], project_onto(points, places, closed)[1]])


def _walked(points: Floats, closed: bool) -> Floats:
    return np.concatenate([points, points[:1]]) if closed else points


def subdivided(points: Floats, longest: float) -> Floats:
    """The same line, with each edge cut into equal pieces of at most `longest`, but no more than 1,000."""
    counts = np.ceil(np.hypot(*np.diff(points, axis=0).T) / longest).clip(1, 1000).astype(int)
    knots = np.r_[0, counts.cumsum()]
    return np.column_stack([np.interp(np.arange(knots[-1] + 1), knots, along) for along in points.T])
