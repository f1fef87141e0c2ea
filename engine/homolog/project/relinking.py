"""Point a project at images that have moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from homolog.project.records import InstanceKey, Project


def missing_images(project: Project) -> list[str]:
    images = dict.fromkeys(key.image for key in project.instances)
    return [image for image in images if not os.path.isfile(image)]


def _parts(path: str) -> tuple[str, ...]:
    return tuple(path.replace("\\", "/").casefold().split("/"))


def find_moved(missing: Collection[str], candidates: Iterable[str]) -> dict[str, str]:
    """For each missing image, the candidate whose path ends most like its own.

    The same file name often occurs in several folders, so a tie is left unresolved and never guessed.
    """
    by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for candidate in candidates:
        parts = _parts(candidate)
        for start in range(len(parts)):
            by_ending[parts[start:]].append(candidate)
    best: dict[str, tuple[str, int]] = {}
    for image in missing:
        parts = _parts(image)
        ending = next((parts[start:] for start in range(len(parts)) if parts[start:] in by_ending), None)
        if ending is not None and len(by_ending[ending]) == 1:
            best[image] = (by_ending[ending][0], len(ending))
    claims = Counter(best.values())
    longest: dict[str, int] = {}
    for candidate, length in claims:
        longest[candidate] = max(length, longest.get(candidate, 0))
    return {
        image: candidate
        for image, (candidate, length) in best.items()
        if length == longest[candidate] and claims[candidate, length] == 1
    }


def relink(project: Project, moves: Mapping[str, str]) -> Project:
    """Replace image paths. A move onto another image of the project is left out."""
    present = {key.image for key in project.instances}
    moves = {old: new for old, new in moves.items() if new not in present}
    if not moves:
        return project

    def moved(key: InstanceKey) -> InstanceKey:
        return key._replace(image=moves.get(key.image, key.image))

    return replace(
        project,
        instances={moved(key): replace(each, key=moved(key)) for key, each in project.instances.items()},
        pairs=tuple(replace(pair, a=moved(pair.a), b=moved(pair.b)) for pair in project.pairs),
        sizes={moves.get(image, image): size for image, size in project.sizes.items()},
    )
