"""MorphoJ's text table: an identifier, perhaps classifiers, and RawCoord1, RawCoord2... as x, y, x, y."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from homolog.errors import FormatError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import UNSAID
from homolog.formats.common.output import Output, column_names, numbered
from homolog.formats.morphometrics import specimens
from homolog.formats.specimens.writing import has_table
from homolog.formats.spreadsheet import csv_line
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, find_columns, read_table
from homolog.project import Keypoint, Project

_COORDINATE = re.compile(r"(Raw|Proc|Symm|Asymm)[ _]?Coord[ _]?([0-9]{1,6})", re.IGNORECASE)
_MISSING = -9999


def _table(source: Source) -> Table | None:
    return Table.find(source, lambda cells: sum(bool(_COORDINATE.fullmatch(cell)) for cell in cells) >= 2)


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the columns RawCoord1, RawCoord2 and so on")
    titles = {column: _COORDINATE.fullmatch(title) for column, title in enumerate(table.header.cells)}
    raw = {column: int(title[2]) for column, title in titles.items() if title and title[1].lower() == "raw"}
    columns, rows = sorted(raw, key=raw.__getitem__), list(table.rows())
    if not columns:
        raise source.error("holds MorphoJ's Procrustes coordinates, which fit no image. Export the raw ones.")
    if len(columns) % 2 or (rows and _has_the_size_of_3d(table, rows[0], columns)):
        raise source.error("holds 3D landmarks from MorphoJ, and Homolog works in 2D. Export them in 2D.")
    first = table.column_of_images() or 0
    written = [table.text(row, first) for row in rows]
    if "" in written:
        raise table.error("the row has no identifier. Fill in its image's name.", rows[written.index("")])
    named = _images_by_id(source.path)
    written = [named.get(each, each) for each in written]
    images = yield from found.specimen_images(written)
    found.declare(str(number + 1) for number in range(len(columns) // 2))
    for row, specimen, name in zip(rows, written, numbered([images[each] for each in written]), strict=True):
        draft = found.instance(images[specimen], name)
        for number, (x, y) in enumerate(zip(columns[::2], columns[1::2], strict=True), 1):
            if (position := table.position(row, x, y)) and position != (_MISSING, _MISSING):
                found.add(draft, str(number), Keypoint(*position), row.where)
        yield
    if not found.options.y_up:
        text = "MorphoJ keeps coordinates as they came. If that was from TPS, y counts up from the bottom."
        found.doubt(text, "y_up")
    found.remark_on_table(table, [first, *columns])


def _classifiers_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}-classifiers.txt")


def _images_by_id(path: Path) -> dict[str, str]:
    """From the classifiers that were exported with it, if they are still there."""
    try:
        titles, rows = read_table(_classifiers_path(path))
    except FormatError:
        return {}
    return {row[0]: row[1] for row in rows} if titles[:2] == ["ID", "image"] else {}


def _has_the_size_of_3d(table: Table, row: Row, columns: list[int]) -> bool:
    """Nothing else says how many axes there are."""
    stated = table.number(row, find_columns(table.header.cells, {"size": ("centroidsize",)}).get("size"))
    if not stated or len(columns) % 3:
        return False
    points = np.array([table.number(row, column) for column in columns], float).reshape(-1, 3)
    return math.isclose(np.linalg.norm(points - points.mean(axis=0)), stated, rel_tol=1e-4)


def _identifiers(project: Project, out: Output) -> list[str]:
    """Without a specimen table they are the images, by which the file can be read back."""
    if has_table(project):
        return specimens.identifiers(list(project.instances.values()), out)
    paths = (out.relative(key.image) for key in project.instances)
    return [os.path.basename(path) if os.path.dirname(path) == "images" else path for path in paths]


def _write(project: Project, out: Output) -> Iterator[None]:
    names, instances, lines = column_names(project), list(project.instances.values()), out.file()
    lines.append(csv_line(["Id", *(f"RawCoord{n + 1}" for n in range(2 * len(names)))], separator="\t"))
    specimens.warn_of_unlabelled(instances, out)
    ids = _identifiers(project, out)
    for instance, name in zip(instances, ids, strict=True):
        points = map(instance.labels.get, names)
        numbers = (value for point in points for value in (point[:2] if point else (_MISSING, _MISSING)))
        lines.append(csv_line([name, *numbers], separator="\t"))
        yield
    if has_table(project):
        specimens.write_columns(project, ids, path := _classifiers_path(out.path), out, "\t")
        out.advise(f"The specimen table is in {path.name}, for MorphoJ's Import Classifier Variables.")
    if len(set(ids)) < len(ids):
        out.warn("Specimens on one image share its name as their Id. TPS gives each its own.")
    out.advise(
        "Positions are in pixels with y down, and missing ones are -9999. For sizes in real units, and for "
        "semilandmarks, export TPS, which MorphoJ imports too."
    )


FORMAT = Format(
    key="morphoj",
    title="MorphoJ",
    suffix=".txt",
    description="A row of coordinates for each specimen, as MorphoJ imports and exports text.",
    holds=Holds.UNUSED_NAMES | Holds.EMPTY_INSTANCES | Holds.SPECIMENS,
    recognises=_table,
    read=_read,
    write=_write,
    convention=UNSAID,
    is_for_analysis=True,
)
