"""The text that a writer produces, held until all of it is known to be good."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from homolog.formats.common.findings import size_if_readable
from homolog.formats.common.naming import merged_order, unused
from homolog.formats.common.options import Options
from homolog.formats.paths import portable
from homolog.project import Instance, Pair, Project
from homolog.project.pairing import automatic_pairs


class Output:
    def __init__(self, path: str | os.PathLike[str], suffix: str, options: Options) -> None:
        self.path = Path(os.path.abspath(path))
        self.options = options
        self.files: dict[Path, list[str]] = {}
        self.left_out: dict[str, None] = {}
        self.advice: dict[str, None] = {}
        self._suffix = suffix

    def file(self, path: Path | None = None) -> list[str]:
        """The list to append the file's text to."""
        return self.files.setdefault(path or self.path, [])

    def omit(self, what: str) -> None:
        self.left_out[what] = None

    def advise(self, text: str) -> None:
        self.advice[text] = None

    def relative(self, image: str, folder: Path | None = None) -> str:
        return portable(image, folder or self.path.parent)

    def paths_for(self, stems: Sequence[str]) -> list[Path]:
        """For a format with a file for each image or pair: the path itself for one, or else a folder."""
        names_a_file = self.path.suffix.lower() == self._suffix and not self.path.is_dir()
        if names_a_file and len(stems) == 1:
            return [self.path]
        folder = self.path.with_suffix("") if names_a_file else self.path
        taken: set[str] = set()
        paths = []
        for stem in stems:
            free = unused(stem.casefold(), taken)  # many file systems ignore case
            taken.add(free)
            paths.append(folder / f"{stem}{free.removeprefix(stem.casefold())}{self._suffix}")
        return paths

    def size(self, project: Project, image: str) -> tuple[int, int] | None:
        width, height = self.options.image_width, self.options.image_height
        given = (width, height) if width and height else None
        return size_if_readable(image) or project.sizes.get(image) or given


def column_names(project: Project) -> Sequence[str]:
    """For formats that give every instance the same keypoints: the landmarks, or else the tie points."""
    return project.names or merged_order(instance.labels for instance in project.instances.values())


def in_order(instance: Instance, ranks: dict[str, int]) -> list[str]:
    """The instance's names: landmarks by their rank, then tie points as they were placed."""
    return sorted(instance.labels, key=lambda name: ranks.get(name, len(ranks)))


def name_ranks(project: Project) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(project.names)}


def by_image(project: Project) -> dict[str, list[Instance]]:
    images: dict[str, list[Instance]] = {}
    for instance in project.instances.values():
        images.setdefault(instance.image, []).append(instance)
    return images


def pairs_to_write(project: Project) -> tuple[Pair, ...]:
    return project.pairs or automatic_pairs(project)


def numbered(images: Sequence[str]) -> Iterable[str]:
    """Instance names for a file that has none: "" for an image's only instance, or else "1", "2"..."""
    totals, seen = Counter(images), Counter[str]()
    for image in images:
        seen[image] += 1
        yield str(seen[image]) if totals[image] > 1 else ""


def shifted(value: float) -> float:
    """Drop the last digits that moving the origin there and back leaves behind."""
    return round(float(value), 10)
