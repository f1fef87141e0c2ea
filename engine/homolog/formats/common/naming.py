"""The order of keypoint names, and which of them are landmarks, where a file does not say."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from itertools import count, pairwise
from pathlib import Path

_TIE_POINT = re.compile(r"p[0-9]+")  # as the window names them


def merged_order(sequences: Iterable[Iterable[str]]) -> list[str]:
    """One order that agrees with every instance's, each of which may lack some names."""
    distinct = dict.fromkeys(map(tuple, sequences))
    names = list(dict.fromkeys(name for sequence in distinct for name in sequence))
    if all(map(is_whole_number, names)):
        return sorted(names, key=int)
    rank = {name: index for index, name in enumerate(names)}
    steps = {(rank[a], rank[b]) for sequence in distinct for a, b in pairwise(sequence)}
    followers = defaultdict(list)
    for before, after in steps:
        followers[before].append(after)
    waiting = Counter(after for _, after in steps)
    ready = [index for index in rank.values() if not waiting[index]]
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for after in followers[order[-1]]:
            waiting[after] -= 1
            if not waiting[after]:
                heapq.heappush(ready, after)
    return [names[index] for index in order] if len(order) == len(names) else names


def tie_points(instances: Sequence[Collection[str]]) -> set[str]:
    """The names that mean something only within one pair."""
    labelled = [names for names in instances if names]
    counts = Counter(name for names in labelled for name in names)
    rare = {name for name, holders in counts.items() if holders <= 2}
    # More rare names than one object could have cannot be one set of landmarks.
    largest = max(map(len, labelled), default=0)
    if len(labelled) >= 4 and len(rare) > (largest if len(rare) == len(counts) else 2 * largest):
        return rare
    unnamed = {name for name in counts if _TIE_POINT.fullmatch(name)}
    return unnamed if unnamed <= rare and len(unnamed) < len(counts) else set()


def set_names(files: Mapping[str, Collection[Path]]) -> dict[Path, str]:
    """Where an image has several files, what tells them apart: "edge" for ivy_edge.txt beside ivy_ribs.txt.

    Another image's only file gets the same name, if it is marked alike.
    """

    def added_words(path: Path, image: str) -> str:
        own = (re.escape(name) for name in (Path(image).name, Path(image).stem))
        return re.sub("|".join(own), " ", path.stem, count=1, flags=re.IGNORECASE).strip(" _-.")

    ways: list[Callable[[Path, str], str]] = [
        added_words,
        lambda path, _: path.absolute().parent.name,
        lambda path, image: f"{path.absolute().parent.name} {added_words(path, image)}".strip(),
        lambda path, image: f"{added_words(path, image)} {path.suffix[1:]}".strip(),
    ]
    shared = {image: paths for image, paths in files.items() if len(paths) > 1}
    for way in ways:
        names = {path: way(path, image) for image, paths in files.items() for path in paths}
        if all(len({names[path] for path in paths}) == len(paths) for paths in shared.values()):
            used = {names[path] for paths in shared.values() for path in paths}
            return {path: name for path, name in names.items() if name in used}
    return {}


def is_whole_number(name: str) -> bool:
    return name.isascii() and name.isdigit() and len(name) < 19


def unused(name: str, taken: Container[str]) -> str:
    """The name itself if it is free, or else "name (2)", "name (3)" and so on."""
    if name not in taken:
        return name
    return next(other for number in count(2) if (other := f"{name} ({number})") not in taken)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with "(2)", "(3)"... on those that repeat. Case is ignored, as on many disks."""
    taken: dict[str, int] = {}
    result = []
    for name in names:
        free = name
        while free.casefold() in taken:
            taken[name.casefold()] += 1
            free = f"{name} ({taken[name.casefold()]})"
        taken[free.casefold()] = 1
        result.append(free)
    return result
