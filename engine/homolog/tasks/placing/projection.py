"""The directions in which a detector compares descriptors: Fisher's discriminants.

They tell places on the object apart, and shrink what differs between images of one place, such as the
colour of a leaf. They are the leading v of S_all v = μ (S_within + εI) v.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from homolog.arrays import Floats
from homolog.tasks.placing.detector import Samples
from homolog.tasks.placing.training_recipe import DetectorRecipe


class Scatter(NamedTuple):
    """Groups of descriptors, in a form that can be joined with others of the same groups."""

    counts: Floats  # (groups, 1)
    means: Floats  # (groups, d)
    within: Floats  # (d, d), summed around each group's mean

    @classmethod
    def of(cls, descriptors: Floats) -> "Scatter":
        """From (members, groups, d) descriptors, NaN where a group lacks that member."""
        known = np.isfinite(descriptors[..., :1])
        rows, counts = np.where(known, descriptors, np.float32(0)), known.sum(axis=0, dtype=np.float32)
        means = rows.sum(axis=0) / np.maximum(counts, 1)
        rows = (rows - means)[known[..., 0]]
        return cls(counts, means, rows.T @ rows)


def scatters(views: Sequence[Samples], located: bool) -> tuple[Scatter, Scatter]:
    """Of the descriptors at each place, and of all of them."""
    looks = slice(-2 if located else None)
    rows = np.concatenate([each.descriptors[::2, None, looks] for each in views], dtype=np.float32)
    return Scatter.of(np.array([each.places for each in views])[..., looks]), Scatter.of(rows)


def covariance(parts: Sequence[Scatter]) -> Floats:
    """Within the groups, when all the parts are taken together."""
    counts, means, within = map(np.array, zip(*parts, strict=True))
    between = np.sqrt(counts) * (means - (counts * means).sum(axis=0) / np.maximum(counts.sum(axis=0), 1))
    between = between.reshape(-1, means.shape[2])
    return np.asarray((within.sum(axis=0, dtype=float) + between.T @ between) / max(counts.sum(), 1))


def fit_projection(
    parts: Sequence[tuple[Scatter, Scatter]], recipe: DetectorRecipe, reach: float | None
) -> Floats:
    """(d, directions), from the `scatters` of each fold that may be seen.

    For descriptors that end with a place, `reach` is the distance that makes two of them unalike.
    """
    within, overall = map(covariance, zip(*parts, strict=True))
    within += (recipe.shrinkage * overall.trace() / len(overall) + 1e-6) * np.eye(len(overall))
    # SciPy would solve this in one call, but holds the interpreter's lock while the window waits.
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    variances, directions = np.linalg.eigh(whiten @ overall @ whiten.T)
    projection = whiten.T @ directions[:, -recipe.directions :]
    if reach is not None:
        spread = np.sqrt(max(variances[-recipe.directions :].sum(), 1e-4))
        projection = block_diag(projection, spread / reach * np.eye(2))
    return np.asarray(projection, np.float32)
