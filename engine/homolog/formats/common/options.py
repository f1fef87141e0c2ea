"""What a label file may leave unsaid, and how a reader or writer asks for it."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

from homolog.checks import checked_path, checked_switch
from homolog.errors import FormatError, InputError
from homolog.project.curves import FEWEST_SEMILANDMARKS, MOST_SEMILANDMARKS

COLUMN_ROLES = ("image", "keypoint", "x", "y", "instance", "frame", "visible", "confidence", "origin")


class Convention(NamedTuple):
    """How a tool's coordinates relate to the pixels that Homolog shows."""

    y: Literal["down", "up", "unsaid"] = "down"
    # "calibrated" is the image's own unit where it has one, as in ImageJ.
    units: Literal["pixels", "calibrated", "unsaid"] = "pixels"
    orientation_tag: Literal["obeyed", "ignored", "unsaid"] = "unsaid"
    placeholders: bool = False  # whether -1, -999 or several zeros stand for absent points


PIXELS = Convention()
UNSAID = Convention("unsaid", "unsaid", "unsaid", placeholders=True)


@dataclass(frozen=True)
class Options:
    """`read_labels` and `write_labels` say what each one means."""

    format: str | None = None
    images_folder: str | os.PathLike[str] | None = None
    images: Sequence[str | os.PathLike[str]] = ()
    image_width: int | None = None
    image_height: int | None = None
    pixel_size: float | Sequence[float] | None = None
    unit: str | None = None
    encoding: str | None = None
    y_up: bool = False
    ignore_orientation: bool = False
    columns: Mapping[str, str | int] = field(default_factory=dict)
    predictions: bool | None = None
    labelled_only: bool | None = None
    semilandmarks: int | None = None
    replicates: bool = False

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        known = [each.name for each in fields(cls)]
        if unknown := keywords.keys() - known:
            raise InputError(f"“{min(unknown)}” is not an option. Choose from {', '.join(known)}.")
        return cls(**keywords)

    def __post_init__(self) -> None:
        object.__setattr__(self, "images", path_list(self.images or (), "images"))
        if self.images_folder is not None:
            checked_path(self.images_folder, "images_folder")
        for name in ("y_up", "ignore_orientation", "predictions", "labelled_only", "replicates"):
            checked_switch(getattr(self, name), name)
        for name in ("format", "unit", "encoding"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be text, not {getattr(self, name)!r}.")
        try:
            " ".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"{self.encoding!r} is not a text encoding. Try cp1251 or shift_jis.") from None
        if not (isinstance(self.columns, Mapping) and set(self.columns) <= set(COLUMN_ROLES)):
            raise InputError(f"columns must give a title or a number for some of {', '.join(COLUMN_ROLES)}.")
        self._check_numbers()

    def _check_numbers(self) -> None:
        for size in (self.image_width, self.image_height, *self.pixel_sizes):
            if size is not None and not (isinstance(size, Real) and 0 < float(size) < math.inf):
                raise InputError(f"An image size or a pixel size must be a number above zero, not {size!r}.")
        if len(self.pixel_sizes) != 2:
            raise InputError("Give one pixel size for both images, or two: the moving and the fixed image's.")
        count, fewest, most = self.semilandmarks, FEWEST_SEMILANDMARKS, MOST_SEMILANDMARKS
        if count is not None and not (isinstance(count, Integral) and fewest <= int(count) <= most):
            raise InputError(f"A curve has {fewest} to {most} semilandmarks, not {count!r}.")

    @property
    def given(self) -> frozenset[str]:
        return frozenset(each.name for each in fields(self) if _is_set(getattr(self, each.name)))

    @property
    def pixel_sizes(self) -> tuple[float, ...]:
        given = 1.0 if self.pixel_size is None else self.pixel_size
        sizes = tuple(given) if isinstance(given, Iterable) else (given,)
        return sizes * 2 if len(sizes) == 1 else sizes


def _is_set(value: object) -> bool:
    return len(value) > 0 if isinstance(value, Sized) else bool(value)


def path_list(given: object, name: str) -> list[str]:
    """One path or several, as a list."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [checked_path(path, name) for path in several]


def least_confidence(accept: object) -> float | None:
    """Of the predictions to accept; None for none."""
    if accept is None or isinstance(accept, bool):
        return 0.0 if accept else None
    if not (isinstance(accept, Real) and 0 <= float(accept) <= 1):
        raise InputError(f"The least confidence to accept is a number from 0 to 1, not {accept!r}.")
    return float(accept)


def how_to_give(options: Iterable[str]) -> str:
    """For a terminal or a log. The window shows fields instead."""
    flags = ", ".join("--" + option.replace("_", "-") for option in options)
    return f"Use homolog convert with {flags}; in Python, {', '.join(f'{option}=' for option in options)}."


class Columns(NamedTuple):
    """A table's titles, and which column is taken to hold what."""

    titles: Sequence[str]
    roles: Mapping[str, int]  # counted from 0


class MissingOption(FormatError):
    """The work can go on once one of `options` is given. The window asks `text` and shows their fields."""

    def __init__(
        self,
        path: object,
        text: str,
        *options: str,
        images: Sequence[str] = (),
        columns: Columns | None = None,
        unit: str = "",
    ) -> None:
        super().__init__(f"{path}: {text} {how_to_give(options)}")
        self.path, self.text = path, text
        self.options = options
        self.images = images  # what each of `Options.images` is
        self.columns = columns
        self.unit = unit  # that the file's coordinates are in

    def leave_unadvised(self, given: frozenset[str]) -> None:
        """The message then names only the options that have not been tried."""
        untried = [option for option in self.options if option not in given]
        self.args = (f"{self.path}: {self.text} {how_to_give(untried) if untried else ''}".rstrip(),)
