"""Which training pairs a run learns from, and how they are divided for validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from homolog.arrays import Bools
from homolog.learning.folds import MOST_FOLDS, make_folds
from homolog.project import Pair


@dataclass(frozen=True)
class Splits:
    """Folds are numbered from 1. Subset k is the pairs that fold k leaves to learn from; subset 0 is all."""

    pairs: tuple[Pair, ...]
    held_out: tuple[int, ...]  # the fold that validates on each pair, or 0
    subsets: Bools  # (folds + 1, pairs)
    by_image: bool  # False where a held-out pair has to share an image with the rest

    def halved(self) -> "Splits":
        """The same with alternate folds merged into two, for what is too slow to fit once for each."""
        used = np.unique([fold for fold in self.held_out if fold])
        halves = [half for half in (used[::2], used[1::2]) if len(half)]
        numbers = {0: 0} | {fold: number for number, half in enumerate(halves, 1) for fold in half}
        subsets = np.array([self.subsets[0], *(self.subsets[half].all(axis=0) for half in halves)])
        return Splits(self.pairs, tuple(numbers[fold] for fold in self.held_out), subsets, self.by_image)


def image_folds(pairs: Sequence[Pair], others: Sequence[str] = ()) -> dict[str, int]:
    """The fold of each image of the pairs, and of the `others`. A fold has room for a pair."""
    ends = [(pair.a.image, pair.b.image) for pair in pairs]
    images = list({*chain(*ends), *others})
    folds = make_folds(images, ends, int(np.clip(len(images) // 2, 2, MOST_FOLDS)))
    return dict(zip(images, (1 + folds).tolist(), strict=True))


def choose_pairs(pairs: Sequence[Pair], folds: dict[str, int], most: int, rng: np.random.Generator) -> Splits:
    """At most `most` of the pairs, with those that can validate well represented."""
    ends = np.array([(folds[pair.a.image], folds[pair.b.image]) for pair in pairs])
    inside = ends[:, 0] == ends[:, 1]
    chosen = np.sort(np.lexsort((rng.random(len(pairs)), ~inside))[:most])
    ends, inside, kept = ends[chosen], inside[chosen], tuple(pairs[index] for index in chosen)
    numbers = np.arange(max(folds.values()) + 1)
    subsets = (ends[None] != numbers[:, None, None]).all(axis=2)
    held_out = np.where(inside & subsets.any(axis=1)[ends[:, 0]], ends[:, 0], 0)
    if len(set(held_out[held_out > 0])) >= 2:
        return Splits(kept, tuple(held_out.tolist()), subsets, by_image=True)
    count = min(MOST_FOLDS, len(kept)) if len(kept) > 1 else 0
    held_out = 1 + np.arange(len(kept)) * count // len(kept) if count else np.zeros(1, int)
    subsets = (held_out != np.arange(count + 1)[:, None]) | (np.arange(count + 1) == 0)[:, None]
    return Splits(kept, tuple(held_out.tolist()), subsets, by_image=False)
