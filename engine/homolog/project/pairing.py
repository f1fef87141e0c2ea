"""Ways to pair images that came without pairs."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from homolog.errors import InputError
from homolog.limits import MAX_AUTOMATIC_PAIRS
from homolog.project.records import InstanceKey, Pair, Project


class Partners(NamedTuple):
    sides: list[tuple[InstanceKey, InstanceKey]]
    rule: str  # "by name", "by number" or "in order"
    left_over: list[InstanceKey]


def two_by_two(keys: Sequence[InstanceKey]) -> Partners:
    """The two images that share a number, as a1 and b1 do, if most have such a partner. Else in order."""
    groups: dict[Hashable, list[InstanceKey]] = defaultdict(list)
    for key in keys:
        groups[_numbers(key)].append(key)
    sides = [(group[0], group[1]) for mark, group in groups.items() if mark and len(group) == 2]
    if 4 * len(sides) > len(keys):
        return _partners(sides, "by number", keys)
    return _partners(list(zip(keys[::2], keys[1::2], strict=False)), "in order", keys)


def by_folder(keys: Sequence[InstanceKey]) -> dict[str, list[InstanceKey]]:
    folders = defaultdict(list)
    for key in keys:
        folders[os.path.dirname(key.image)].append(key)
    return folders


def across_folders(keys: Sequence[InstanceKey]) -> Partners:
    """Each image of one folder with its namesake in the other, or with the one of its number or its place."""
    if len(folders := by_folder(keys)) != 2:
        raise InputError(f"Choose images of exactly two folders, not of {len(folders)}.")
    left, right = folders.values()
    for rule, mark in (("by name", _stem), ("by number", _numbers)):
        ours, theirs = _unique(left, mark), _unique(right, mark)
        sides = [(key, theirs[each]) for each, key in ours.items() if each in theirs]
        if 2 * len(sides) > min(len(left), len(right)):
            return _partners(sides, rule, keys)
    if len(left) != len(right):
        first, second = (os.path.basename(folder) for folder in folders)
        raise InputError(
            f"{first} has {len(left):,} images and {second} has {len(right):,}, and their names do not say "
            "which belong together. Give partners the same name or number, or remove the images without one."
        )
    return _partners(list(zip(left, right, strict=True)), "in order", keys)


def _stem(key: InstanceKey) -> Hashable:
    return os.path.splitext(os.path.basename(key.image))[0].casefold(), key.name


def _numbers(key: InstanceKey) -> Hashable:
    """None for a name that has none."""
    numbers = re.findall("[0-9]+", os.path.splitext(os.path.basename(key.image))[0])
    return (*map(int, numbers), key.name) if numbers else None


def _unique(
    keys: Sequence[InstanceKey], mark: Callable[[InstanceKey], Hashable]
) -> dict[Hashable, InstanceKey]:
    counts = Counter(marks := [mark(key) for key in keys])
    return {each: key for each, key in zip(marks, keys, strict=True) if each and counts[each] == 1}


def _partners(
    sides: list[tuple[InstanceKey, InstanceKey]], rule: str, keys: Sequence[InstanceKey]
) -> Partners:
    paired = {key for ends in sides for key in ends}
    return Partners(sides, rule, [key for key in keys if key not in paired])


def automatic_pairs(project: Project, cap: int = MAX_AUTOMATIC_PAIRS) -> tuple[Pair, ...]:
    """Pair the instances that share a name: all such pairs up to `cap`, nearest in order first."""
    holders: dict[str, list[int]] = defaultdict(list)
    keys: list[InstanceKey] = list(project.instances)
    for index, instance in enumerate(project.instances.values()):
        for name in instance.labels:
            holders[name].append(index)
    groups = sorted({tuple(group) for group in holders.values() if len(group) > 1})

    found: set[tuple[int, int]] = set()
    gap = 1
    while groups and len(found) < cap:
        fresh = sorted({ends for group in groups for ends in zip(group, group[gap:], strict=False)} - found)
        room = min(cap - len(found), len(fresh))
        # When not all fit, they are taken evenly, so that the end of a large set is not left out.
        found.update(fresh[step * len(fresh) // room] for step in range(room))
        gap += 1
        groups = [group for group in groups if len(group) > gap]
    return tuple(Pair(keys[a], keys[b]) for a, b in sorted(found))
