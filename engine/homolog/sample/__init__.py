"""The built-in synthetic sample: drawn leaves with twelve named landmarks."""

import os
from itertools import combinations
from pathlib import Path

from platformdirs import user_cache_path

from homolog.arrays import Pixels
from homolog.errors import SaveError
from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, image_key
from homolog.sample.paint import paint_leaf
from homolog.sample.shape import NAMES, SKELETON, LeafShape, grow_leaf

__all__ = ["NAMES", "draw_leaf", "sample_project"]

SIZE = 512
TRAIN, TEST, UNLABELLED = range(12), range(12, 20), range(20, 24)
_OPENING = (12, 14)  # the untrained model gets this test pair wrong, so training shows on the first screen
# Saved projects point at these files, so leaves drawn differently need a folder of another name.
_FOLDER = "synthetic-leaves-1"


def draw_leaf(seed: int, size: int = SIZE) -> tuple[Pixels, dict[str, tuple[float, float]]]:
    """A square picture of a leaf, and its landmarks. Tips that were eaten away are absent."""
    shape = grow_leaf(seed)
    return paint_leaf(shape, seed, size), _landmarks(shape, size)


def sample_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """24 leaves: 12 to train on, 8 to test on and 4 to label.

    Those that are missing from `folder`, by default in the user's cache, are drawn into it.
    """
    root = Path(folder) if folder is not None else user_cache_path("homolog", appauthor=False) / _FOLDER
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SaveError(
            f"Could not make the folder {root} for the sample: {error.strerror}. "
            "Check that it can be written to."
        ) from error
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


def _instance(root: Path, seed: int) -> Instance:
    shape = grow_leaf(seed)
    path = root / f"leaf-{seed + 1:02}.jpg"
    if not path.exists():
        write_image(path, paint_leaf(shape, seed, SIZE))
    points = {} if seed in UNLABELLED else _landmarks(shape, SIZE)
    return Instance(InstanceKey(image_key(path)), {name: Keypoint(*xy) for name, xy in points.items()})


def _landmarks(shape: LeafShape, size: int) -> dict[str, tuple[float, float]]:
    return {
        name: (round(z.real * size - 0.5, 2), round(z.imag * size - 0.5, 2))
        for name, z in shape.landmarks.items()
    }
