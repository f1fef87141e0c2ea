"""Divide pairs into train and test so that no image is on both sides."""

import random
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from homolog.errors import InputError
from homolog.project.edits import replace_pairs
from homolog.project.records import Pair, Project, Split

ATTEMPTS = 20
_SPLITS: dict[int, Split] = {0: "train", 2: "test"}  # by how many of a pair's sides are held out


def leaked_images(project: Project) -> set[str]:
    """The images that are in both a train pair and a test pair."""
    sides: dict[str, set[str]] = {"train": set(), "test": set()}
    for pair in project.pairs:
        sides[pair.split].update((pair.a.image, pair.b.image))
    return sides["train"] & sides["test"]


def with_test_images(project: Project, images: Collection[str]) -> Project:
    """Pairs within these images become test pairs.

    Training pairs that reach into them are removed, unless that would leave none, as with one reference.
    """
    changes: dict[int, Pair | None] = {}
    crossing, is_any_left = [], False
    for position, pair in enumerate(project.pairs):
        if (count := _held_sides(pair, images)) == 2:
            changes[position] = replace(pair, split="test")
        elif pair.split == "train":
            crossing += [position] * count
            is_any_left |= count == 0
    return replace_pairs(project, changes | dict.fromkeys(crossing if is_any_left else ()))


def split_pairs(project: Project, test_share: float = 0.3, seed: int = 0) -> Project:
    """Hold out about `test_share` of the labelled pairs' images. Pairs that would cross are removed.

    The held-out images are grown along the pairs, so that few pairs cross: none where the pairs fall into
    separate groups, and one or two in a chain.
    """
    labelled = [pair for pair in project.pairs if project.is_labelled(pair)]
    pairs = labelled if len(labelled) >= 2 else list(project.pairs)
    neighbours: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        neighbours[pair.a.image].append(pair.b.image)
        neighbours[pair.b.image].append(pair.a.image)
    generator = random.Random(seed)
    target = max(2, round(test_share * len(neighbours)))
    choices = [_grow(neighbours, target, generator) for _ in range(ATTEMPTS if len(pairs) < 1000 else 2)]
    usable = [held for held in choices if {0, 2} <= {_held_sides(pair, held) for pair in pairs}]
    if not usable:
        raise InputError(
            "These pairs cannot be split, because no two of them are free of a shared image. "
            "Pair more images, for example neighbours in order."
        )
    held = min(usable, key=lambda held: sum(_held_sides(pair, held) == 1 for pair in pairs))
    changes = {
        position: None if (count := _held_sides(pair, held)) == 1 else replace(pair, split=_SPLITS[count])
        for position, pair in enumerate(project.pairs)
    }
    return replace_pairs(project, changes)


def _held_sides(pair: Pair, held: Collection[str]) -> int:
    return (pair.a.image in held) + (pair.b.image in held)


def _grow(neighbours: dict[str, list[str]], target: int, generator: random.Random) -> set[str]:
    held: set[str] = set()
    for start in generator.sample(list(neighbours), len(neighbours)):
        if len(held) >= target:
            break
        if start in held:
            continue
        group, seen = [start], {start}
        for image in group:
            fresh = [other for other in dict.fromkeys(neighbours[image]) if other not in seen]
            seen.update(fresh)
            group.extend(fresh)
        # A small group is taken whole, even if that overshoots.
        held.update(group if len(group) <= target else group[: target - len(held)])
    return held
