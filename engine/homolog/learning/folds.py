"""Dividing images for cross-validation, so that no fold is judged by its near copies in another."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from homolog.arrays import Ints

Item = TypeVar("Item")
Image = TypeVar("Image", bound=Hashable)
MOST_FOLDS = 5


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of the items, evenly spaced and in order."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def make_folds(
    images: Sequence[Image], pairs: Iterable[tuple[Image, Image]] = (), most: int = MOST_FOLDS
) -> Ints:
    """The fold of each entry of `images`, from 0 up. There are `most` folds, or one for each image if fewer.

    A fold is a run of neighbours in the order of the names, in which frame 9 comes before frame 10.
    An image may be listed many times, once for each of its instances. Images in `pairs` follow their
    partners, and paired and unpaired images are each spread over all the folds.
    """
    ordered = sorted(dict.fromkeys(images), key=_natural)
    paired = _walk(ordered, pairs)
    unpaired = [image for image in ordered if image not in paired]
    count = min(most, len(ordered))
    # Cutting at even places keeps separate pairs whole.
    folds = _cut(list(paired), count, 2 if len(paired) >= 2 * count else 1) | _cut(unpaired, count, 1)
    return np.unique([folds[image] for image in images], return_inverse=True)[1]


def _natural(image: Hashable) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(image)))]


def _walk(images: Sequence[Image], pairs: Iterable[tuple[Image, Image]]) -> dict[Image, None]:
    """The paired images, depth first along the pairs."""
    partners: dict[Image, list[Image]] = defaultdict(list)
    for a, b in pairs:
        partners[a].append(b)
        partners[b].append(a)
    walk: dict[Image, None] = {}
    stack = [image for image in reversed(images) if image in partners]
    while stack:
        image = stack.pop()
        if image not in walk:
            walk[image] = None
            stack.extend(reversed(partners[image]))
    return walk


def _cut(images: Sequence[Image], count: int, step: int) -> dict[Image, int]:
    blocks = max(len(images) // step, 1)
    return {image: min(index // step, blocks - 1) * count // blocks for index, image in enumerate(images)}
