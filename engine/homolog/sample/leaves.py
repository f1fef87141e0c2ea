"""Drawn leaves on paper, with twelve named landmarks."""

import os
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path

from homolog.arrays import Floats, Pixels
from homolog.errors import SaveError
from homolog.geometry.curves import resample
from homolog.geometry.positions import as_points
from homolog.images.loading import write_image
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Pair,
    Project,
    Scale,
    image_key,
)
from homolog.sample.paint import blade_mask, paint_leaf
from homolog.sample.shape import NAMES, SKELETON, LeafShape, grow_leaf

SIZE = 512
TRAIN, TEST, UNLABELLED = range(12), range(12, 20), range(20, 24)
_OPENING = (12, 14)  # the untrained model gets this test pair wrong, so training shows on the first screen
# Saved projects point at these files, so leaves drawn differently need a folder of another name.
_FOLDER = "synthetic-leaves-1"
_SPECIMENS = range(10)  # those that come labelled
_CURVES = {
    "midrib": CurveDefinition(start="base", end="apex", semilandmarks=10),
    "outline": CurveDefinition(closed=True, semilandmarks=80, snap="edge"),
}


def draw_leaf(seed: int, size: int = SIZE) -> tuple[Pixels, dict[str, tuple[float, float]]]:
    """A square picture of a leaf, and its landmarks. Tips that were eaten away are absent."""
    shape = grow_leaf(seed)
    return paint_leaf(shape, seed, size), landmarks(shape, size)


def sample_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """24 leaves: 12 to train on, 8 to test on and 4 to label.

    Those that are missing from `folder`, by default in the user's cache, are drawn into it.
    """
    root = sample_folder(folder, _FOLDER)
    leaves = [_instance(root, seed) for seed in (*TRAIN, *TEST, *UNLABELLED)]
    keys = [leaf.key for leaf in leaves]
    tested = sorted(combinations(TEST, 2), key=lambda ends: ends != _OPENING)
    pairs = [Pair(keys[a], keys[b], "test") for a, b in tested]
    pairs += [Pair(keys[a], keys[b]) for a, b in combinations(TRAIN, 2) if b - a <= 4]
    pairs += [Pair(keys[a], keys[b]) for a, b in zip(TRAIN, UNLABELLED, strict=False)]
    return Project(
        instances={leaf.key: leaf for leaf in leaves},
        pairs=tuple(pairs),
        names=NAMES,
        skeleton=SKELETON,
        sizes={key.image: (SIZE, SIZE) for key in keys},
    )


def specimens_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """The same leaves as a morphometrician has them: no pairs, a scale, and ten with landmarks and curves."""
    project, leaves = sample_project(folder), {}
    for seed, key in enumerate(project.instances):
        leaves[key] = Instance(key)
        if seed in _SPECIMENS:
            curves = {
                name: Curve(tuple(map(tuple, line.tolist()))) for name, line in leaf_curves(seed).items()
            }
            leaves[key] = replace(project.instances[key], curves=curves)
    scales = dict.fromkeys(project.sizes, Scale(0.25, "mm"))
    return replace(project, instances=leaves, pairs=(), scales=scales, curves=_CURVES)


def leaf_curves(seed: int, size: int = SIZE) -> dict[str, Floats]:
    """The outline, clockwise from the base, and the midrib unless the apex is eaten, as (n, 2) pixels."""
    shape, fineness = grow_leaf(seed), 2
    mask = np.asarray(blade_mask(shape, fineness * size) > 127, np.uint8)
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    outline = (contour[::-1, 0] + 0.5) / fineness - 0.5
    base = np.linalg.norm(outline - landmarks(shape, size)["base"], axis=1).argmin()
    curves = {"outline": resample(np.roll(outline, -base, axis=0), 400, closed=True)}
    if "apex" in shape.landmarks:
        curves["midrib"] = resample(as_points(shape.main_veins[2]) * size - 0.5, 24)
    return {name: line.round(2) for name, line in curves.items()}


def sample_folder(folder: str | os.PathLike[str] | None, name: str) -> Path:
    """The folder to draw a sample into: the one given, or else `name` in the user's cache."""
    root = Path(folder) if folder is not None else user_cache_path("homolog", appauthor=False) / name
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SaveError(
            f"Could not make the folder {root} for the sample: {error.strerror}. "
            "Check that it can be written to."
        ) from error
    return root


def _instance(root: Path, seed: int) -> Instance:
    shape = grow_leaf(seed)
    path = root / f"leaf-{seed + 1:02}.jpg"
    if not path.exists():
        write_image(path, paint_leaf(shape, seed, SIZE))
    points = {} if seed in UNLABELLED else landmarks(shape, SIZE)
    return Instance(InstanceKey(image_key(path)), {name: Keypoint(*xy) for name, xy in points.items()})


def landmarks(shape: LeafShape, size: int) -> dict[str, tuple[float, float]]:
    return {
        name: (round(z.real * size - 0.5, 2), round(z.imag * size - 0.5, 2))
        for name, z in shape.landmarks.items()
    }
