"""The .pts files of face datasets: one image's points between braces, with pixels counted from 1."""

import re
from collections.abc import Iterator

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.output import shifted
from homolog.formats.text import json_values as values
from homolog.formats.text.source import Source
from homolog.project import Keypoint

_COUNT = re.compile(r"\s*n_points\s*:\s*([0-9]{1,9})\s*", re.IGNORECASE)


def _count(source: Source) -> re.Match[str] | None:
    return next(filter(None, map(_COUNT.fullmatch, source.head)), None)


def _read(source: Source, found: Findings) -> Iterator[None]:
    lines = {f"line {number}": line.split() for number, line in enumerate(source.lines(), 1) if line.strip()}
    rows, count = list(lines.values()), _count(source)
    if count is None or ["{"] not in rows:
        raise source.error(
            "has no “n_points:” line and braces, so it is not a .pts file. Choose another format."
        )
    points = [(where, row) for where, row in list(lines.items())[rows.index(["{"]) + 1 :] if row != ["}"]]
    if len(points) != int(count[1]):
        raise source.error(
            f"has n_points: {count[1]}, but {len(points)} points. Correct the one or the other."
        )
    draft = found.instance(found.only_image(usual=".jpg"))
    found.declare(str(number + 1) for number in range(len(points)))
    for number, (where, row) in enumerate(points, 1):
        with values.reading(source, where):
            if len(row) != 2:
                raise ValueError("a point must be x and y, as Homolog works in 2D. Correct it.")
            x, y = map(values.number, row)
        if x is None or y is None or (x, y) in ((0, 0), (-1, -1)):
            found.remark("Points skipped for having no position", where)
        else:
            found.add(draft, str(number), Keypoint(shifted(x - 1), shifted(y - 1)), where)
        yield


FORMAT = Format(
    key="pts",
    title="Landmarks (.pts)",
    suffix=".pts",
    description="A file of numbered points for each image, as in iBUG's and Menpo's datasets.",
    holds=Holds(0),
    recognises=_count,
    read=_read,
    file_for_each="image",
)
