"""The points of one image, from a bare list or from any label file."""

import os

import numpy as np

from homolog.arrays import Floats
from homolog.errors import FormatError
from homolog.formats.numbers import NumberReader
from homolog.formats.project_file import is_project_file
from homolog.formats.reading import FilePath, read_labels
from homolog.formats.source import Source
from homolog.formats.table import Table
from homolog.limits import MAX_KEYPOINTS


def read_points(path: FilePath, image: FilePath | None = None) -> tuple[list[str], Floats]:
    """The names and the (n, 2) positions. From a file that labels several images, those of `image`."""
    if not is_project_file(path) and (table := _bare_table(Source(path))):
        return _bare_points(table)
    # A list of points needs no image here, so the file itself stands in when none is given.
    project = read_labels(path, images=[image or path])
    labelled = [instance for instance in project.instances.values() if instance.labels]
    if len(labelled) > 1 and image is not None:
        labelled = [instance for instance in labelled if _is_same(instance.image, image)]
        if not labelled:
            raise FormatError(f"{path} has no points for {image}. Check that the two spell the same path.")
    if len(labelled) > 1:
        raise FormatError(f"{path} has points for {len(labelled)} instances. Keep one instance's rows.")
    return (list(labelled[0].labels), labelled[0].points()) if labelled else ([], np.empty((0, 2)))


def _is_same(a: FilePath, b: FilePath) -> bool:
    return os.path.realpath(a) == os.path.realpath(b)


def _bare_table(source: Source) -> Table | None:
    """A file that is two numbers a line from its very start."""
    table = Table.find(source, lambda cells: len(cells) == 2 and all(map(_is_number, cells)))
    return table if table and not table.title_lines else None


def _is_number(text: str) -> bool:
    try:
        return NumberReader(usual_mark=",").read(text) is not None
    except ValueError:
        return False


def _bare_points(table: Table) -> tuple[list[str], Floats]:
    points: list[tuple[float, float]] = []
    for row in table.all_rows():
        position = table.position(row, 0, 1)
        if position is None or len(row.cells) != 2:
            raise table.error("a line must hold x and y and nothing else. Correct it.", row)
        if len(points) == MAX_KEYPOINTS:
            raise table.error(f"there are more points than the limit of {MAX_KEYPOINTS:,}. Keep fewer.", row)
        points.append(position)
    return [str(number) for number in range(1, len(points) + 1)], np.array(points)
