"""What a writer produces, held until all of it is known to be good."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from homolog.formats.common.findings import size_if_readable
from homolog.formats.common.naming import distinct, merged_order
from homolog.formats.common.options import MissingOption, Options
from homolog.formats.paths import portable
from homolog.project import Instance, Pair, Project, image_title, split_frame
from homolog.project.pairing import automatic_pairs

Content = list[str] | Callable[[], Iterable[str | bytes]]
"""A file's text, or a call that gives it when it is written: for what is large or slow to make."""


class Output:
    def __init__(self, path: str | os.PathLike[str], suffix: str, options: Options) -> None:
        self.path = Path(os.path.abspath(path))
        self.options = options
        self.files: dict[Path, Content] = {}
        self.folder: Path | None = None  # to be made, if the files go into one
        self.left_out: dict[str, None] = {}
        self.advice: dict[str, None] = {}
        self.warnings: dict[str, None] = {}
        self._suffix = suffix

    def file(self, path: Path | None = None) -> list[str]:
        """A new file, as the list to append its text to."""
        lines = self.files[path or self.path] = list[str]()
        return lines

    def warn(self, text: str) -> None:
        """Of something that would make an analysis wrong."""
        self.warnings[text] = None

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
        folder = self.folder = self.path.with_suffix("") if names_a_file else self.path
        return [folder / f"{stem}{self._suffix}" for stem in distinct(stems)]

    def as_folder(self) -> Path:
        """For a format that is a whole folder."""
        self.folder = self.path
        return self.path

    def size(self, project: Project, image: str) -> tuple[int, int] | None:
        """The size that the labels refer to, even if the image has been resized since."""
        width, height = self.options.image_width, self.options.image_height
        given = (width, height) if width and height else None
        return project.size(image) or size_if_readable(image) or given

    def needed_size(self, project: Project, image: str, tool: str) -> tuple[int, int]:
        if size := self.size(project, image):
            return size
        text = f"{tool} needs each image's size, but {image_title(image)} cannot be read. What is it?"
        question = MissingOption(self.path, text, "image_width", "image_height")
        question.leave_unadvised(self.options.given)
        raise question


def stem_of(image: str) -> str:
    """A name for the files that go with an image, or with a frame of a video."""
    file, frame = split_frame(image)
    return Path(file).stem + ("" if frame is None else f"-{frame:06}")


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
