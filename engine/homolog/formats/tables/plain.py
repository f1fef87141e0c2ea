"""The plain table: one row for each keypoint."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import UNSAID, Columns
from homolog.formats.common.output import Output
from homolog.formats.common.pixels import placeholders_among
from homolog.formats.common.poses import InstancePoints, all_poses
from homolog.formats.paths import portable
from homolog.formats.specimens.among_labels import FactReader
from homolog.formats.specimens.writing import FactColumns
from homolog.formats.spreadsheet import csv_line, write_steps
from homolog.formats.tables.columns import (
    COLUMNS,
    ask_for_columns,
    assigned_columns,
    guess_keypoint_column,
    image_of,
    keypoint,
    locate_column,
    note_unit,
    origin_of,
    titles_of,
    with_origin,
)
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table, find_columns, title_key
from homolog.images.listing import is_image_name
from homolog.learning.progress import finish
from homolog.project import InstanceKey, Project, is_video_name, split_frame
from homolog.project.tracks import FILLED

EXTRAS = ("frame", "instance", "visible", "confidence", "origin", "observer", "filled")


def find_table(source: Source) -> Table | None:
    def is_header(cells: list[str]) -> bool:
        columns = find_columns(cells, COLUMNS)
        if not {"x", "y"} <= columns.keys() or is_imagej_header(cells):
            return False
        return "keypoint" in columns or cells[columns["x"]][0].isalpha()  # "#_x" is a wide table's

    return Table.find(source, is_header)


def is_imagej_header(cells: list[str]) -> bool:
    """ImageJ's untitled first column numbers the points, and its "Label" is the image."""
    columns = find_columns(cells, COLUMNS)
    if not {"x", "y"} <= columns.keys() or "image" in columns:
        return False
    return not cells[0] and cells[columns.get("keypoint", 0)].lower() in ("", "label")


def columns_of(table: Table) -> dict[str, int]:
    columns = table.columns(COLUMNS)
    others = [column for role, column in columns.items() if role != "frame"]
    if "image" not in columns and (image := table.column_of_images(others)) is not None:
        columns = {role: column for role, column in columns.items() if column != image} | {"image": image}
    return columns


def _layout(source: Source, found: Findings) -> tuple[Table, dict[str, int]]:
    assigned = found.options.columns
    table = find_table(source) or (Table.any(source) if assigned else None)
    table = Table.required(table, source, "the columns image, keypoint, x and y")
    columns = assigned_columns(table, assigned)
    if table.has_titles:
        titled = (
            table.columns({r: t for r, t in COLUMNS.items() if r not in assigned})
            if assigned
            else columns_of(table)
        )
        columns |= {role: column for role, column in titled.items() if column not in columns.values()}
    if not {"x", "y"} <= columns.keys():
        raise ask_for_columns(table, "The columns of x and y are not known.", columns)
    if (
        "keypoint" not in columns
        and not assigned
        and (column := guess_keypoint_column(table, columns, found)) is not None
    ):
        columns["keypoint"] = column
    found.columns = Columns(titles_of(table), columns)
    note_unit(table.header.cells[columns["x"]], found)
    return table, columns


def _read(source: Source, found: Findings) -> Iterator[None]:
    table, columns = _layout(source, found)
    if "origin" in columns:  # only Homolog writes that, and it gives an absent point no row
        found.convention = found.convention._replace(placeholders=False)
    images = yield from locate_column(table, columns, found)
    if not any(is_video_name(image) or image in found.videos for image in images.values()):
        columns.pop("frame", None)
    who = table.columns({"observer": ("observer",)}).get("observer") if table.has_titles else None
    used = list(columns.values())
    who = None if who in used else who
    facts = FactReader(table, used if who is None else [*used, who])
    used += facts.columns
    rows_seen: Counter[InstanceKey] = Counter()
    for row in table.rows(int(table.has_titles)):
        position = table.position(row, columns["x"], columns["y"])
        written, name = table.text(row, columns.get("image")), table.text(row, columns.get("keypoint"))
        if position is None and (
            written not in images or "image" not in columns or not is_image_name(written)
        ):
            found.remark("Rows skipped for having no x and y", row.where)
            if written not in images or "keypoint" in columns:
                continue
        if written not in images:
            raise table.error("a point has no image. Fill it in.", row)
        image = image_of(table, row, images[written], columns, found)
        draft = found.instance(image, table.text(row, columns.get("instance")))
        facts.read(row, draft)
        if "keypoint" not in columns:
            rows_seen[draft.key] += 1
            name = str(rows_seen[draft.key])
        if position and not name:
            raise table.error("a point has no keypoint name. Fill it in.", row)
        if position:
            point = with_origin(keypoint(table, row, position, columns), table, row, columns.get("origin"))
            if observer := table.text(row, who):
                point = point._replace(observer=observer)
            found.add(draft, name, point, row.where)
        elif name and is_image_name(written):
            found.remark("Rows skipped for having no x and y", row.where)
        yield
    found.remark_on_table(table, used if who is None else [*used, who])


def optional_columns(project: Project) -> Generator[None, None, list[str]]:
    """Those of `EXTRAS` that would hold something. `origin` is left out where no row needs it to tell.

    It also tells that a point which looks like a placeholder is real.
    """
    kinds = {("predicted", True)} if project.tracks else set()
    needed = dict.fromkeys(EXTRAS, bool(project.tracks)) | {"visible": False, "observer": False}
    needed["filled"] = any(tracks.is_smoothed for tracks in project.tracks.values())
    has_lookalikes = False
    for key, instance in project.instances.items():
        has_lookalikes |= bool(placeholders_among(instance.labels))
        needed["frame"] |= instance.track is not None
        needed["instance"] |= bool(key.name)
        needed["visible"] |= not all(point.visible for point in instance.labels.values())
        needed["confidence"] |= any(point.confidence is not None for point in instance.labels.values())
        needed["observer"] |= any(point.observer for point in instance.labels.values())
        kinds.update((origin_of(point), point.confidence is not None) for point in instance.labels.values())
        yield
    needed["origin"] = has_lookalikes or not (kinds <= {("clicked", False)} or kinds == {("predicted", True)})
    return [column for column, is_needed in needed.items() if is_needed]


def is_taken(title: str) -> bool:
    """Whether a reader would take a column of this title for a part of the labels."""
    return bool(find_columns([title], COLUMNS)) or title_key(title) in ("filled", "observer", "z")


def table_lines(
    poses: Iterable[InstancePoints],
    folder: str | Path,
    extras: Sequence[str],
    facts: FactColumns | None = None,
) -> Iterator[str]:
    """The table's text for a file in `folder`, a pose at a time. `extras` are some of `EXTRAS`."""
    relative = lru_cache(1)(partial(portable, folder=folder))
    chosen = list(map(EXTRAS.index, extras))
    yield csv_line(["image", "keypoint", "x", "y", *extras, *(facts.titles if facts else ())])
    for key, points in poses:
        file, frame = split_frame(key.image) if "frame" in extras else (key.image, None)
        image, rows, own = relative(file), [], facts.cells(key) if facts else []
        for name, point in points.items():
            filled = int(point.confidence == FILLED)
            source = origin_of(point), point.observer
            values = frame, key.name, int(point.visible), point.confidence, *source, filled
            rows.append([image, name, point.x, point.y, *[values[column] for column in chosen], *own])
        yield "".join(map(csv_line, rows))


def write_table(path: str | os.PathLike[str], poses: Iterable[InstancePoints], extras: Sequence[str]) -> None:
    """Write any number of poses in flat memory."""
    finish(write_steps(path, table_lines(poses, os.path.dirname(os.path.abspath(path)), extras)))


def _write(project: Project, out: Output) -> Iterator[None]:
    extras = yield from optional_columns(project)
    facts = FactColumns(project, is_taken)
    out.files[out.path] = lambda: table_lines(all_poses(project), out.path.parent, extras, facts)


FORMAT = Format(
    key="csv",
    title="Plain CSV",
    suffix=".csv",
    description="One row for each keypoint: image, keypoint, x, y. For spreadsheets, R and Python.",
    holds=Holds.NAMED_ROWS | Holds.FRAMES | Holds.TRACKS | Holds.SPECIMENS,
    convention=UNSAID,
    recognises=find_table,
    read=_read,
    write=_write,
)
