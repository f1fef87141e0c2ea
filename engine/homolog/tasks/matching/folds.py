"""Which training pairs a run studies, and how they are divided for validation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from homolog.arrays import Bools
from homolog.project import Pair

Item = TypeVar("Item")
MOST_FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """Folds are numbered from 1. Subset k is the pairs that fold k leaves to learn from; subset 0 is all."""

    pairs: tuple[Pair, ...]
    held_out: tuple[int, ...]  # the fold that validates on each pair, or 0
    subsets: Bools  # (folds + 1, pairs)
    by_image: (
        bool  # False where the pairs are so entangled that a held-out pair shares an image with the rest
    )


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def image_folds(pairs: Sequence[Pair], others: Sequence[str] = ()) -> dict[str, int]:
    """Divide the images so that paired ones, and neighbours in order such as video frames, stay together."""
    partners: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        partners[pair.a.image].append(pair.b.image)
        partners[pair.b.image].append(pair.a.image)
    walk: dict[str, None] = {}
    for first in partners:
        stack = [first]
        while stack:
            image = stack.pop()
            if image not in walk:
                walk[image] = None
                stack.extend(reversed(partners[image]))
    unpaired = [image for image in dict.fromkeys(others) if image not in walk]
    count = max(min(MOST_FOLDS, (len(walk) + len(unpaired)) // 2), 2)
    folds: dict[str, int] = {}
    for images in (list(walk), unpaired):
        # Cutting at even places keeps separate pairs whole.
        step = 2 if len(images) >= 2 * count else 1
        blocks = max(len(images) // step, 1)
        folds |= {
            image: 1 + min(index // step, blocks - 1) * count // blocks for index, image in enumerate(images)
        }
    return folds


def choose_pairs(pairs: Sequence[Pair], folds: dict[str, int], most: int, rng: np.random.Generator) -> Folds:
    """At most `most` of the pairs, with those that can validate well represented."""
    ends = np.array([(folds[pair.a.image], folds[pair.b.image]) for pair in pairs])
    inside = ends[:, 0] == ends[:, 1]
    chosen = np.sort(np.lexsort((rng.random(len(pairs)), ~inside))[:most])
    ends, inside, kept = ends[chosen], inside[chosen], tuple(pairs[index] for index in chosen)
    numbers = np.arange(max(folds.values()) + 1)
    subsets = (ends[None] != numbers[:, None, None]).all(axis=2)
    held_out = np.where(inside & subsets.any(axis=1)[ends[:, 0]], ends[:, 0], 0)
    if len(set(held_out[held_out > 0])) >= 2:
        return Folds(kept, tuple(held_out.tolist()), subsets, by_image=True)
    count = min(MOST_FOLDS, len(kept)) if len(kept) > 1 else 0
    held_out = 1 + np.arange(len(kept)) * count // len(kept) if count else np.zeros(1, int)
    subsets = (held_out != np.arange(count + 1)[:, None]) | (np.arange(count + 1) == 0)[:, None]
    return Folds(kept, tuple(held_out.tolist()), subsets, by_image=False)
