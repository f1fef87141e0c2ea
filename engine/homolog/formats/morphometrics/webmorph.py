"""The templates of WebMorph and Psychomorph: a count, one face's points, and then lines that join them."""

import re
from collections.abc import Iterator

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.text import json_values as values
from homolog.formats.text.numbers import is_number
from homolog.formats.text.source import Source
from homolog.project import Keypoint

_Rows = list[tuple[str, list[str]]]  # where each line is, and its cells


def _rows(source: Source) -> _Rows:
    lines = (re.split(r"[\s;]+", line.strip("\n\t ;")) for line in source.lines())
    return [(f"line {number}", cells) for number, cells in enumerate(lines, 1) if cells[0]]


def _count(cells: list[str]) -> int | None:
    return int(cells[0]) if len(cells) == 1 and is_whole_number(cells[0]) else None


def _recognises(source: Source) -> bool:
    """Without the lines it is a plain list of points."""
    if not (count := _count(next((line.split() for line in source.head if line.strip()), []))):
        return False
    rows = [cells for _, cells in _rows(source)]
    has_points = all(len(cells) == 2 and all(map(is_number, cells)) for cells in rows[1 : count + 1])
    return has_points and len(rows) > count + 1 and _count(rows[count + 1]) is not None


def _read(source: Source, found: Findings) -> Iterator[None]:
    rows = _rows(source)
    count = _count(rows[0][1]) if rows else None
    if count is None or count >= len(rows):
        raise source.error("does not start with a count and that many points. Choose another format.")
    draft = found.instance(found.only_image(usual=".jpg"))
    found.declare(str(number + 1) for number in range(count))
    for number, (where, cells) in enumerate(rows[1 : count + 1], 1):
        with values.reading(source, where):
            if len(cells) != 2:
                raise ValueError("a point must be x and y, as Homolog works in 2D. Correct it.")
            found.add(draft, str(number), Keypoint(*values.position(*cells)), where)
        yield
    if rows[count + 2 :]:
        found.remark("The template's lines are not read, only its points. They are numbered from 1.")


FORMAT = Format(
    key="webmorph",
    title="WebMorph template",
    suffix=".tem",
    description="A file of numbered points for each image, from WebMorph or Psychomorph.",
    holds=Holds(0),
    recognises=_recognises,
    read=_read,
    file_for_each="image",
)
