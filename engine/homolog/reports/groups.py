"""What is known about each specimen, to colour it by: its folder, or the columns of the user's table."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

import numpy as np

from homolog.arrays import Floats
from homolog.errors import FormatError
from homolog.formats.text.numbers import NumberReader
from homolog.formats.text.table import find_columns, read_table
from homolog.project import InstanceKey

Column = Sequence[str] | Floats
"""A value for each specimen: groups' names, empty where unknown; or numbers, NaN where unknown."""

MOST_NUMBERED_GROUPS = 8  # a column with more different numbers than this is a quantity


def folders(specimens: Sequence[InstanceKey]) -> list[str]:
    """Each specimen's folder, without the part that all share."""
    places = [key.image.replace("\\", "/").rpartition("/")[0] for key in specimens]
    paths = {place: PurePosixPath(place).parts for place in set(places)}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths.values(), strict=False))))
    titles = {place: "/".join(path[shared:] or path[-1:]) for place, path in paths.items()}
    return [titles[place] for place in places]


def read_columns(path: str | os.PathLike[str], specimens: Sequence[InstanceKey]) -> dict[str, Column]:
    """The columns of a table in which one column names the images, with or without folder and suffix."""
    titles, rows = read_table(path)
    instance = find_columns(titles, {"instance": ["instance"]}).get("instance")
    spellings = [_spellings(key.image) for key in specimens]

    def rows_by(column: int) -> list[list[list[str]]]:
        index: dict[tuple[str, str], list[list[str]]] = {}
        for row in rows:
            index.setdefault((_folded(row[column]), "" if instance is None else row[instance]), []).append(
                row
            )
        return [
            next(
                (index[at] for name in names for each in (key.name, "") if (at := (name, each)) in index), []
            )
            for key, names in zip(specimens, spellings, strict=True)
        ]

    naming = max(range(len(titles)), key=lambda column: sum(map(bool, rows_by(column))))
    matched = rows_by(naming)
    if not any(matched):
        raise FormatError(
            f"{path} names none of the specimens. One column must hold names such as {specimens[0].title}."
        )
    for key, own in zip(specimens, matched, strict=True):
        if any(row != own[0] for row in own):
            raise FormatError(f"{path} has two different rows for {key.title}. Keep one.")
    return {
        title: _typed([own[0][column] if own else "" for own in matched])
        for column, title in enumerate(titles)
        if title and column not in (naming, instance)
    }


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.replace("\\", "/").casefold()).lstrip("./")


def _spellings(image: str) -> list[str]:
    """From the whole path down to the bare name."""
    parts = _folded(image).split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return [spelling for tail in tails for spelling in (tail, os.path.splitext(tail)[0])]


def _typed(cells: list[str]) -> Column:
    try:
        numbers = np.array(list(map(NumberReader(cells).read, cells)), float)
    except ValueError:
        return cells
    return numbers if len(np.unique(numbers[np.isfinite(numbers)])) > MOST_NUMBERED_GROUPS else cells
