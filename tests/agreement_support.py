"""Made-up specimens with known errors, and their statistics by the textbook."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from homolog.project import Instance, InstanceKey, Keypoint, Project

NAMES = ("tip", "base", "vein", "notch", "spot")
MEAN = np.array([[0, 0], [200, 10], [230, 90], [120, 150], [20, 80]], float)


def specimens(rng, count, spread=8.0):
    """(count, 5, 2), each a little turned and scaled."""
    turns = rng.uniform(0.8, 1.2, count) * np.exp(1j * rng.uniform(-0.4, 0.4, count))
    positions = (MEAN + rng.normal(0, spread, (count, 5, 2))) @ (1, 1j) * turns[:, None] + 200 + 200j
    return np.stack([positions.real, positions.imag], axis=-1)


def points_of(shape, **fields):
    return {name: Keypoint(*xy, **fields) for name, xy in zip(NAMES, shape.tolist(), strict=True)}


def project_of(shapes, folder="/study", **fields):
    keys = [InstanceKey(f"{folder}/wing{n}.png") for n in range(len(shapes))]
    instances = {key: Instance(key, points_of(s, **fields)) for key, s in zip(keys, shapes, strict=True)}
    return Project(instances, names=NAMES)


def textbook_superimposition(shapes):
    """Gower's rotations by SVD, at unit centroid size. A row of coordinates for each shape."""
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    shapes = shapes / np.linalg.norm(shapes, axis=(1, 2), keepdims=True)
    for turn in range(30):
        mean = shapes.mean(axis=0) if turn else shapes[0]
        shapes = np.array([each @ orthogonal_procrustes(each, mean)[0] for each in shapes])
    return shapes.reshape(len(shapes), -1)


def sequential_squares(rows, *factors):
    """The degrees of freedom and sum of squares of each factor in turn, and then of the residual."""
    design, fits = np.ones((len(rows), 1)), []
    for factor in (None, *factors):
        if factor is not None:
            design = np.hstack([design, np.equal.outer(factor, np.unique(factor))])
        left = rows - design @ np.linalg.pinv(design) @ rows
        fits.append((len(rows) - np.linalg.matrix_rank(design), (left**2).sum()))
    return np.vstack([-np.diff(fits, axis=0), fits[-1]])


def textbook_repeatability(rows, specimen):
    (df_among, among), (df_within, within) = sequential_squares(rows, specimen)
    counts = np.unique(specimen, return_counts=True)[1]
    component = (among / df_among - within / df_within) / (
        (counts.sum() - counts @ counts / counts.sum()) / df_among
    )
    return component / (component + within / df_within)
