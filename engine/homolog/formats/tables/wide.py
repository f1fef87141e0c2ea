"""The wide table: one row for each instance, with columns such as `nose_x,nose_y` or `x1,y1`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import UNSAID
from homolog.formats.common.output import Output, column_names
from homolog.formats.specimens.among_labels import FactReader
from homolog.formats.specimens.writing import FactColumns
from homolog.formats.spreadsheet import csv_line
from homolog.formats.tables import plain
from homolog.formats.tables.columns import (
    COLUMNS,
    image_of,
    keypoint,
    locate_column,
    note_unit,
    origin_of,
    with_origin,
)
from homolog.formats.text.source import Source
from homolog.formats.text.table import UNIT, Table, find_columns
from homolog.images.listing import is_image_name
from homolog.project import Keypoint, Project, split_frame

_ROLES = "x|y|visible|occluded|confidence|likelihood|score|origin"
_TITLES = (
    re.compile(rf"(?P<name>.+?)([_.\- ]|(?<=[0-9]))(?P<role>{_ROLES})({UNIT})?", re.IGNORECASE | re.DOTALL),
    re.compile(rf"(?P<role>x|y)([_.\- ]|(?=[0-9]))(?P<name>.+?)({UNIT})?", re.IGNORECASE | re.DOTALL),
    re.compile(r"(?P<name>.*[a-z0-9])(?P<role>X|Y)"),
)
_ROW_COLUMNS = {role: COLUMNS[role] for role in ("image", "instance", "frame")}
_SPECIMEN = {"image": ("id", "specimen", "specimenid", "identifier", "name", "sample")}


def _named_columns(header: list[str]) -> Iterator[tuple[str, str, int]]:
    """(keypoint, role, column) for each title that has the form."""
    for column, title in enumerate(header):
        if match := next(filter(None, (pattern.fullmatch(title) for pattern in _TITLES)), None):
            role = match["role"].lower()
            yield match["name"], "confidence" if role in ("likelihood", "score") else role, column


def _table(source: Source) -> Table | None:
    def is_header(cells: list[str]) -> bool:
        titles = {(name, role) for name, role, _ in _named_columns(cells)}
        return any((name, "y") in titles for name, role in titles if role == "x")

    return Table.find(source, is_header)


def _keypoint_columns(table: Table) -> dict[str, dict[str, int]]:
    keypoints: dict[str, dict[str, int]] = {}
    for name, role, column in _named_columns(table.header.cells):
        if keypoints.setdefault(name, {}).setdefault(role, column) != column:
            raise table.error(f"“{name}” has two {role} columns. Rename or remove one.", table.header)
    for name, roles in keypoints.items():
        if ("x" in roles) != ("y" in roles):
            raise table.error(f"“{name}” needs both an x and a y column, spelled alike.", table.header)
    return {name: roles for name, roles in keypoints.items() if "x" in roles}


def _row_columns(table: Table) -> dict[str, int]:
    """The images' column is known by its title, by holding an image's name, or by naming specimens."""
    columns = table.columns(_ROW_COLUMNS)
    if "image" not in columns and (column := table.column_of_images()) is not None:
        return {role: other for role, other in columns.items() if other != column} | {"image": column}
    columns = find_columns(table.header.cells, _SPECIMEN) | columns
    if not {"image", "frame"} & columns.keys():
        if table.header.cells[0]:
            raise table.error(
                "no column holds the images. Title the column of file names “image”.", table.header
            )
        columns["image"] = 0  # R's row names
    return columns


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "columns such as image, nose_x and nose_y")
    keypoints = _keypoint_columns(table)
    found.declare(keypoints)
    if any("origin" in roles for roles in keypoints.values()):  # as in the plain table
        found.convention = found.convention._replace(placeholders=False)
    columns = _row_columns(table)
    note_unit(table.header.cells[next(iter(keypoints.values()))["x"]], found)
    used = [*columns.values(), *(column for roles in keypoints.values() for column in roles.values())]
    facts = FactReader(table, used)
    images = yield from locate_column(table, columns, found)
    for row in table.rows():
        written = table.text(row, columns.get("image"))
        points = {
            name: with_origin(keypoint(table, row, position, roles), table, row, roles.get("origin"))
            for name, roles in keypoints.items()
            if (position := table.position(row, roles["x"], roles["y"]))
        }
        if not points and not is_image_name(written):
            found.remark("Rows skipped for having no image and no points", row.where)
            continue
        if written not in images:
            raise table.error("the row has no image. Fill it in.", row)
        draft = found.instance(
            image_of(table, row, images[written], columns, found), table.text(row, columns.get("instance"))
        )
        facts.read(row, draft)
        for name, point in points.items():
            found.add(draft, name, point, row.where)
        yield
    found.remark_on_table(table, [*used, *facts.columns])


def _write(project: Project, out: Output) -> Iterator[None]:
    extras = yield from plain.optional_columns(replace(project, tracks={}))
    leading = ["image", *(extra for extra in extras if extra in _ROW_COLUMNS)]
    roles = ["x", "y", *(extra for extra in extras if extra in ("visible", "confidence", "origin"))]
    names, lines = column_names(project), out.file()
    facts = FactColumns(project, lambda title: plain.is_taken(title) or any(_named_columns([title])))
    lines.append(csv_line([*leading, *facts.titles, *(f"{name}_{role}" for name in names for role in roles)]))
    for key, instance in project.instances.items():
        cells = [cell for name in names for cell in _cells(instance.labels.get(name), roles)]
        file, frame = split_frame(key.image)
        values = {"image": out.relative(file), "frame": frame, "instance": key.name}
        lines.append(csv_line([*(values[column] for column in leading), *facts.cells(key), *cells]))
        yield


def _cells(point: Keypoint | None, roles: list[str]) -> list[object]:
    values = (
        {} if point is None else point._asdict() | {"visible": int(point.visible), "origin": origin_of(point)}
    )
    return [values.get(role) for role in roles]


FORMAT = Format(
    key="wide",
    title="Wide CSV",
    suffix=".csv",
    description="One row for each instance, with two columns for each keypoint: nose_x, nose_y.",
    holds=Holds.NAMED_COLUMNS | Holds.OCCLUSION | Holds.CONFIDENCE | Holds.FRAMES | Holds.SPECIMENS,
    convention=UNSAID,
    recognises=_table,
    read=_read,
    write=_write,
)
