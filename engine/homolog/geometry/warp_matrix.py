"""The global part of a warp: a 3 × 3 matrix that acts on (x, y, 1)."""

from typing import Literal, TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.fits import fit_affine, fit_similarity
from homolog.geometry.positions import as_positions

Kind: TypeAlias = Literal["similarity", "affine", "homography", "smooth"]
KINDS: tuple[Kind, ...] = ("similarity", "affine", "homography", "smooth")

_HORIZON = 1e-3  # what lies beyond it is sent far away, instead of coming back upside down
_STEEPEST = 6.0  # the ratio of the depths of the farthest and the nearest link


def apply_matrix(matrix: Floats, points: Floats) -> Floats:
    """Where a 3 × 3 matrix takes (..., 2) points."""
    depth = np.maximum(points @ matrix[2, :2] + matrix[2, 2], _HORIZON)
    return np.asarray((points @ matrix[:2, :2].T + matrix[:2, 2]) / depth[..., None])


def square(matrix: Floats) -> Floats:
    """A 2 × 3 matrix as 3 × 3."""
    return np.vstack([matrix, [0.0, 0.0, 1.0]])


def fit_matrix(
    points_a: Floats, points_b: Floats, kind: Kind = "similarity", weights: Floats | float = 1.0
) -> Floats:
    """The matrix of a kind that best takes the (n, 2) points of A to those of B.

    Points that are too few for the kind, or lie in a row, get the next simpler kind. A similarity is
    mirrored if that is far better. "smooth" gives a homography if that is far better than an affine map.
    """
    share = np.broadcast_to(weights, len(points_a))
    simple = square(
        fit_similarity(as_positions(points_a), as_positions(points_b), share, mirror="if far better").matrix
    )
    if kind == "similarity" or not _spread_out(points_a) or not _spread_out(points_b):
        return simple
    affine = square(fit_affine(points_a, points_b, share))
    if abs(np.linalg.det(affine)) < 1e-3 * abs(np.linalg.det(simple)):
        return simple
    if kind == "affine" or len(points_a) < (4 if kind == "homography" else 12):
        return affine
    homography = _fit_homography(points_a, points_b, share)
    if homography is None:
        return affine
    flat, tilted = (share @ misses(each, points_a, points_b) for each in (affine, homography))
    return homography if kind == "homography" or tilted < 0.7 * flat else affine


def misses(matrix: Floats, points_a: Floats, points_b: Floats) -> Floats:
    """How far each point of B is from where the matrix puts its partner."""
    return np.asarray(np.linalg.norm(apply_matrix(matrix, points_a) - points_b, axis=-1))


def _spread_out(points: Floats) -> bool:
    sides = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(points) > 2 and bool(sides[1] > 0.02 * sides[0])


def _fit_homography(points_a: Floats, points_b: Floats, weights: Floats) -> Floats | None:
    """The direct linear transform: least squares on b · (h₃ · a) = (h₁ · a, h₂ · a), in normalised frames."""
    frames = [
        square(np.c_[np.eye(2), -each.mean(axis=0)] / each.std(axis=0).max()) for each in (points_a, points_b)
    ]
    a, b = np.c_[apply_matrix(frames[0], points_a), np.ones(len(points_a))], apply_matrix(frames[1], points_b)
    rows = np.block([[a, 0 * a, -b[:, :1] * a[:, :2]], [0 * a, a, -b[:, 1:] * a[:, :2]]])
    root = np.sqrt(np.tile(weights, 2))
    solution, _, rank, _ = np.linalg.lstsq(root[:, None] * rows, root * b.T.ravel(), rcond=1e-6)
    matrix = np.append(solution, 1).reshape(3, 3)
    depths = a @ matrix[2]
    if rank < 8 or depths.min() * _STEEPEST < depths.max() or abs(np.linalg.det(matrix)) < 1e-3:
        return None
    return np.asarray(np.linalg.solve(frames[1], matrix @ frames[0]))
