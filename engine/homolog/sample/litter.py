"""The harder sample: leaves on a forest floor, with stray points and some wrong labels."""

import os
from functools import cache
from itertools import combinations

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.random import Generator

from homolog.arrays import Pixels
from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, image_key
from homolog.sample.leaves import landmarks, sample_folder
from homolog.sample.paint import blur, cut_out_leaf, noise
from homolog.sample.shape import NAMES, SKELETON, grow_leaf

SIZE = 448
TRAIN, TEST = range(100, 114), range(114, 124)
STRAY_POINTS = 10  # on each image; none has a partner
WRONG_SHARE = 0.15  # of the training labels
_FOLDER = "leaf-litter-1"
_SOIL = np.array([70, 54, 40], np.float32)
_LIGHT = np.exp(0.8j)


def litter_project(folder: str | os.PathLike[str] | None = None) -> Project:
    """24 cluttered leaves: 14 to train on, with wrong labels among them, and 10 to test on, with none."""
    root, leaves = sample_folder(folder, _FOLDER), {}
    for number, seed in enumerate((*TRAIN, *TEST), 1):
        path = root / f"litter-{number:02}.jpg"
        if not path.exists():
            write_image(path, paint_litter(seed))
        leaves[seed] = Instance(InstanceKey(image_key(path)), _labels(seed, number))
    pairs = [Pair(leaves[a].key, leaves[b].key, "test") for a, b in combinations(TEST, 2) if b - a <= 3]
    pairs += [Pair(leaves[a].key, leaves[b].key) for a, b in combinations(TRAIN, 2) if b - a <= 3]
    return Project(
        instances={leaf.key: leaf for leaf in leaves.values()},
        pairs=tuple(pairs),
        names=NAMES,
        skeleton=SKELETON,
        sizes={leaf.image: (SIZE, SIZE) for leaf in leaves.values()},
    )


def paint_litter(seed: int) -> Pixels:
    random = np.random.default_rng([seed, 2])
    picture: MatLike = _SOIL * (1 + 0.12 * noise(random, SIZE, 60))[..., None]
    for depth in np.linspace(0.45, 0.9, 16):
        picture = _laid_on(picture, *_scattered(random, random.uniform(0.35, 0.7)), depth)
    picture = _laid_on(picture, *cut_out_leaf(random, grow_leaf(seed), SIZE, _LIGHT), 1.0)
    picture = _laid_on(picture, *_scattered(random, 0.3), 1.0)
    dapple = 1 + 0.14 * noise(random, SIZE, 6) + 0.025 * noise(random, SIZE, SIZE // 2)
    return np.clip(picture * dapple[..., None], 0, 255).astype(np.uint8)


def _labels(seed: int, number: int) -> dict[str, Keypoint]:
    random = np.random.default_rng([seed, 3])
    points = {name: np.array(xy) for name, xy in landmarks(grow_leaf(seed), SIZE).items()}
    low, high = np.min([*points.values()], axis=0), np.max([*points.values()], axis=0)
    for name in points if seed in TRAIN else ():
        if random.random() < WRONG_SHARE:
            points[name] = random.uniform(low, high)
    points |= {f"x{number}.{index + 1}": random.uniform(low, high) for index in range(STRAY_POINTS)}
    return {name: Keypoint(*xy.round(2).tolist()) for name, xy in points.items()}


@cache
def _fallen(kind: int) -> tuple[MatLike, MatLike]:
    return cut_out_leaf(np.random.default_rng([kind, 4]), grow_leaf(200 + kind), SIZE // 2, _LIGHT)


def _scattered(random: Generator, size: float) -> tuple[MatLike, MatLike]:
    """One of a few fallen leaves, anywhere and at any angle. `size` is a share of the picture's side."""
    move = cv2.getRotationMatrix2D((SIZE / 4, SIZE / 4), random.uniform(0, 360), 2 * size)
    move = move + np.column_stack([np.zeros((2, 2)), random.uniform(0, SIZE, 2) - SIZE / 4])
    colours, cover = (cv2.warpAffine(layer, move, (SIZE, SIZE)) for layer in _fallen(int(random.integers(8))))
    return colours, cover


def _laid_on(ground: MatLike, colours: MatLike, cover: MatLike, brightness: float) -> MatLike:
    shaded = ground * (1 - 0.5 * blur(cover, 0.015))[..., None]
    return cv2.blendLinear(colours * np.float32(brightness), shaded, cover, 1 - cover)
