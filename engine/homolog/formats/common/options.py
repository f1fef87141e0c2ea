"""What a label file may leave unsaid, and how a reader or writer asks for it."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

from homolog.errors import FormatError, InputError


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
        try:
            " ".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{self.encoding!r} is not a text encoding. Try cp1251 or shift_jis.") from None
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
