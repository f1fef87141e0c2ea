"""Point a project at images that have moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from homolog.project.recordings import videos_of
from homolog.project.records import Project
from homolog.project.references import file_of, folded, in_file, respellings
from homolog.project.rewriting import with_file_facts_moved, with_keys_replaced


def missing_images(project: Project) -> list[str]:
    """The files, of images and of videos, that are not where the project has them."""
    folders = set(filter(os.path.isdir, videos_of(project)))
    return [file for file in project.files() if file not in folders and not os.path.isfile(file)]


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
    """Replace the paths of files. A move onto a file of the project that stays is left out."""
    while True:
        staying = {file for file in project.files() if file not in moves}
        staying.update(respellings([*staying, *moves.values()]))
        possible = {old: new for old, new in moves.items() if new != old and new not in staying}
        if len(possible) == len(moves):
            return with_files_replaced(project, moves)
        moves = possible


def with_files_replaced(project: Project, moves: Mapping[str, str]) -> Project:
    """Replace paths wherever they are named, unchecked."""
    keys = {
        key: key._replace(image=in_file(key.image, moves[file]))
        for key in (project.instances if moves else ())
        if (file := file_of(key.image)) in moves
    }
    return with_file_facts_moved(with_keys_replaced(project, keys), moves)
