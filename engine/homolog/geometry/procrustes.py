"""Generalised Procrustes analysis: many shapes brought into the frame of their mean.

It lowers Σ_i ‖T_i⁻¹(z_i) − μ‖² by turns: each similarity T_i is fitted from the mean μ to its shape z_i,
then μ is averaged from the aligned shapes. Tasks differ in how they fit and average, and pass that in.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.positions import mean_of_known, normalised


class Superimposition(NamedTuple):
    mean: Complex  # (k,), NaN for a point that no aligned shape has
    poses: Similarity  # (n,), from the mean to each shape
    aligned: Complex  # (n, k), each shape in the mean's frame
    weights: Floats  # (k,), each point's say in the poses


def _fit_at_equal_size(mean: Complex, shapes: Complex, weights: Floats) -> Similarity:
    return fit_similarity(mean, shapes, weights, keep_size=True)


def _normalised_mean(aligned: Complex, poses: Similarity) -> Complex:
    return normalised(mean_of_known(aligned))


def superimpose(
    shapes: Complex,
    *,
    fit: Callable[[Complex, Complex, Floats], Similarity] = _fit_at_equal_size,
    average: Callable[[Complex, Similarity], Complex] = _normalised_mean,
    weigh: Callable[[Complex], Floats] | None = None,
    start: Callable[[Complex], Complex] = normalised,
    fewest_shared: int = 2,
    rounds: int = 50,
) -> Superimposition:
    """Align (n, k) shapes. The mean grows from the fullest one, so any point may be missing from any.

    By default this is partial Procrustes superimposition, to a mean of unit root-mean-square radius.

    Parameters
    ----------
    fit : the poses, from the mean, the shapes and the points' weights.
    average : the next mean, from the aligned shapes and their poses. It also fixes the frame.
    weigh : the points' weights, from the aligned shapes. Equal if not given.
    start : the first mean, from the fullest shape.
    fewest_shared : a shape that shares fewer points with the mean has no say in it.
    rounds : the most times that the mean is renewed; fewer if it stops moving.
    """
    mean = start(shapes[np.isfinite(shapes).sum(axis=1).argmax()])
    weights: Floats = np.ones(len(mean))
    for _ in range(rounds):
        usable = shapes[np.isfinite(shapes + mean).sum(axis=1) >= fewest_shared]
        poses = fit(mean, usable, weights)
        aligned = poses.undo(usable)
        last, mean = mean, average(aligned, poses)
        if weigh:
            weights = weigh(aligned)
        elif np.allclose(mean, last, rtol=0, atol=1e-10, equal_nan=True):
            break
    poses = fit(mean, shapes, weights)
    return Superimposition(mean, poses, poses.undo(shapes), weights)
