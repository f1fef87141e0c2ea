"""Point a project at images that have moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from homolog.project.records import InstanceKey, Project
from homolog.project.references import file_of, folded, in_file, respellings


def missing_images(project: Project) -> list[str]:
    """The files, of images and of videos, that are not where the project has them."""
    return [file for file in project.files() if not os.path.isfile(file)]


def _parts(path: str) -> tuple[str, ...]:
    return tuple(folded(path).replace("\\", "/").split("/"))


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
    """Replace the paths of files. A move onto another file of the project is left out."""
    present = set(project.files())
    present.update(respellings([*present, *moves.values()]))
    return with_files_replaced(project, {old: new for old, new in moves.items() if new not in present})


def with_files_replaced(project: Project, moves: Mapping[str, str]) -> Project:
    """Replace paths wherever they are named, unchecked."""
    if not moves:
        return project

    def moved(key: InstanceKey) -> InstanceKey:
        file = file_of(key.image)
        return key._replace(image=in_file(key.image, moves[file])) if file in moves else key

    return replace(
        project,
        instances={moved(key): replace(each, key=moved(key)) for key, each in project.instances.items()},
        pairs=tuple(replace(pair, a=moved(pair.a), b=moved(pair.b)) for pair in project.pairs),
        sizes={moves.get(file, file): size for file, size in project.sizes.items()},
        scales={moves.get(file, file): scale for file, scale in project.scales.items()},
        tracks={moves.get(file, file): tracks for file, tracks in project.tracks.items()},
    )
