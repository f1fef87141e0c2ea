"""What every format provides, and what a reader or writer may be told."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from numbers import Real
from typing import TYPE_CHECKING

from homolog.errors import FormatError, InputError

if TYPE_CHECKING:
    from homolog.formats.findings import Findings
    from homolog.formats.output import Output
    from homolog.formats.source import Source
    from homolog.project import Project


@dataclass(frozen=True)
class Options:
    """What a label file may leave unsaid."""

    format: str | None = None  # recognised from the content unless given
    images_folder: str | os.PathLike[str] | None = None
    images: Sequence[str | os.PathLike[str]] = ()  # BigWarp: moving, then fixed. A list of points: its image
    image_width: int | None = None  # for images that are not at hand
    image_height: int | None = None
    pixel_size: float | Sequence[float] | None = None  # BigWarp: one for both images, or moving and fixed
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.images, str | os.PathLike):
            object.__setattr__(self, "images", (self.images,))
        for size in (self.image_width, self.image_height, *self.pixel_sizes):
            if size is not None and not (isinstance(size, Real) and 0 < float(size) < math.inf):
                raise InputError(f"An image size or a pixel size must be a number above zero, not {size!r}.")
        if len(self.pixel_sizes) != 2:
            raise InputError("Give one pixel size for both images, or two: the moving and the fixed image's.")

    @property
    def pixel_sizes(self) -> tuple[float, ...]:
        given = 1.0 if self.pixel_size is None else self.pixel_size
        sizes = tuple(given) if isinstance(given, Iterable) else (given,)
        return sizes * 2 if len(sizes) == 1 else sizes


class Question(FormatError):
    """The work can go on once one of `options` is given. The window asks `text` and shows their fields."""

    def __init__(self, path: object, text: str, *options: str, images: Sequence[str] = ()) -> None:
        flags = ", ".join("--" + option.replace("_", "-") for option in options)
        keywords = ", ".join(f"{option}=" for option in options)
        super().__init__(f"{path}: {text} Use homolog convert with {flags}; in Python, {keywords}.")
        self.text = text
        self.options = options
        self.images = images  # what each of `Options.images` is


class Holds(Flag):
    """The parts of a project that a format has room for, besides positions."""

    NAMES = auto()
    UNUSED_NAMES = auto()
    TIE_POINTS = auto()
    INSTANCE_NAMES = auto()
    EMPTY_INSTANCES = auto()
    OCCLUSION = auto()
    CONFIDENCE = auto()
    SKELETON = auto()
    PAIRS = auto()


@dataclass(frozen=True)
class Format:
    """Readers and writers are generators that yield after each record, where they can be stopped."""

    key: str
    title: str
    suffix: str
    description: str
    holds: Holds
    recognises: Callable[["Source"], bool]
    read: Callable[["Source", "Findings"], Iterator[None]]
    write: Callable[["Project", "Output"], Iterator[None]]
    note_prefix: str | None = None  # it writes back the instance notes whose keys start with this
    file_for_each: str | None = None  # "image" or "pair", where one file does not hold a whole project
