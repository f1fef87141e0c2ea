"""DeepLabCut's CSV: a row for each image under three header rows, or four with several animals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, takewhile
from pathlib import Path

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import merged_order, unused
from homolog.formats.common.output import Output, by_image, column_names
from homolog.formats.spreadsheet import csv_line
from homolog.formats.tables.columns import keypoint
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table
from homolog.images.listing import is_image_name
from homolog.project import Instance, Project

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_ROLES = {"x": "x", "y": "y", "likelihood": "confidence"}
_SHARED = "single"  # the individual that holds landmarks which belong to no animal
FRAMES_FOLDER = "labeled-data"
_SCORER = "DeepLabCut scorer"
_NO_ROW = Row(0, [])


@dataclass
class _Header:
    levels: dict[str, Row]
    index: list[int]  # the columns that spell the image's path, in order
    keypoints: dict[tuple[str, str], dict[str, int]]  # (individual, body part) -> role -> column

    @property
    def used_columns(self) -> list[int]:
        return [*self.index, *(column for roles in self.keypoints.values() for column in roles.values())]

    @cached_property
    def scorer(self) -> str:
        columns = self.used_columns[len(self.index) :]
        return next(filter(None, map(self.levels.get("scorer", _NO_ROW).cell, columns)), "")

    def path(self, row: Row) -> str:
        return "/".join(filter(None, map(row.cell, self.index)))

    def rows(self, table: Table) -> Iterator[Row]:
        for row in table.rows(len(self.levels), max(len(level.cells) for level in self.levels.values())):
            level = self.levels.get(row.cell(self.index[0]).lower())
            if level is None:
                yield row
            elif row.cells != level.cells:
                raise table.error("a second, different header starts here. Import each part by itself.", row)


def _table(source: Source) -> Table | None:
    """A plain table may have a column called "scorer" too, but no "coords" row below it."""
    table = Table.find(source, lambda cells: len(cells) > 1 and any(c.lower() in _LEVELS for c in cells))
    return table if table and _title_column(table) is not None else None


def _title_column(table: Table) -> int | None:
    column = next(n for n, cell in enumerate(table.header.cells) if cell.lower() in _LEVELS)
    columns = [column, len(table.header.cells) - 1]
    for row in islice(table.all_rows(), 1, len(_LEVELS)):
        titles = [cell.lower() for cell in row.cells]
        for column in columns if "x" in titles else ():
            if row.cell(column).lower() == "coords" and not set(_LEVELS[:3]) & {titles[0]}:
                return column
    return None


def _header(table: Table) -> _Header:
    titles = _title_column(table) or 0
    levels: dict[str, Row] = {}
    for row in table.all_rows():
        level = row.cell(titles).lower()
        if level not in _LEVELS or (level == "coords" and "bodyparts" not in levels):
            cause = "the header's rows must be scorer, bodyparts and coords. Correct this row's title."
            raise table.error(cause, row)
        levels[level] = row
        if level == "coords":
            break
    # With the path in three cells, the header has two blank ones next to the titles.
    width = max(len(row.cells) for row in levels.values())
    blank = {column for column in range(width) if not any(row.cell(column) for row in levels.values())}
    step = 1 if titles + 1 in blank else -1
    index = [titles, *takewhile(blank.__contains__, count(titles + step, step))]
    return _Header(levels, index, _keypoint_columns(table, levels, titles))


def _keypoint_columns(
    table: Table, levels: dict[str, Row], titles: int
) -> dict[tuple[str, str], dict[str, int]]:
    keypoints: dict[tuple[str, str], dict[str, int]] = {}
    individual = part = ""
    coords = levels["coords"].cells
    for column in sorted(range(len(coords)), key=lambda column: abs(column - titles)):
        if role := _ROLES.get(coords[column].lower()):
            # A spreadsheet that merges equal header cells leaves all but the first blank.
            individual = table.text(levels.get("individuals", _NO_ROW), column) or individual
            part = table.text(levels["bodyparts"], column) or part
            if keypoints.setdefault((individual, part), {}).setdefault(role, column) != column:
                raise table.error(f"“{part}” is there twice. Keep one scorer's columns.", levels["bodyparts"])
    for (_, part), roles in keypoints.items():
        if not (part and {"x", "y"} <= roles.keys()):
            raise table.error(f"“{part}” needs both an x and a y column, spelled alike.", levels["bodyparts"])
    return keypoints


def _project_root(folder: Path) -> Path:
    return folder.parent.parent if folder.parent.name == FRAMES_FOLDER else folder


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the rows scorer, bodyparts and coords")
    header = _header(table)
    found.declare(part for _, part in header.keypoints)
    written: dict[str, None] = {}
    for row in header.rows(table):
        written[header.path(row)] = None
        yield
    roots = [_project_root(source.folder), source.folder.parent.parent]
    images = yield from found.locate(written, roots, loosely=True)
    for row in header.rows(table):
        _read_row(table, header, row, images[header.path(row)], found)
        yield
    found.remark_on_table(table, header.used_columns)


def _read_row(table: Table, header: _Header, row: Row, image: str, found: Findings) -> None:
    points = {
        key: keypoint(table, row, position, roles)
        for key, roles in header.keypoints.items()
        if (position := table.position(row, roles["x"], roles["y"]))
    }
    path = header.path(row)
    if not points and not is_image_name(path):
        found.remark("Rows skipped for having no image and no points", row.where)
        return
    if not path or path.isdigit():
        raise table.error("the row names no image. Rows of video frames need each frame's image file.", row)
    for (individual, part), point in points.items():
        draft = found.instance(image, individual)
        found.add(draft, part, point, row.where)
        if header.scorer:
            draft.notes[_SCORER] = header.scorer
    if not points:
        found.instance(image)


def _write(project: Project, out: Output) -> Iterator[None]:
    instances = list(project.instances.values())
    images = by_image(project)
    root = _project_root(out.path.parent)
    paths = {image: out.relative(image, root) for image in images}
    in_three = all(path.startswith(f"{FRAMES_FOLDER}/") and path.count("/") == 2 for path in paths.values())
    columns = _columns(instances, column_names(project))
    scorer = next((i.notes[_SCORER] for i in instances if _SCORER in i.notes), "homolog")
    lines = out.file()
    for level, titles in _header_rows(columns, scorer).items():
        lines.append(csv_line([level, *[""] * (2 * in_three), *titles]))
    for image, on_image in images.items():
        labels = {instance.key.name: instance.labels for instance in on_image}
        cells: list[object] = [*paths[image].split("/")] if in_three else [paths[image]]
        for individual, part in columns:
            point = labels.get(individual, {}).get(part)
            cells += point[:2] if point and point.visible else (None, None)
        lines.append(csv_line(cells))
        yield
    out.advise("DeepLabCut reads an H5 file: run deeplabcut.convertcsv2h5 on this CSV to make it.")


def _columns(instances: Sequence[Instance], names: Sequence[str]) -> list[tuple[str, str]]:
    on_image: dict[str, list[str]] = {}
    shared: set[str] = set()
    of_animals: set[str] = set()
    for instance in instances:
        if instance.labels:
            on_image.setdefault(instance.image, []).append(instance.key.name)
            (shared if instance.key.name == _SHARED else of_animals).update(instance.labels)
    animal_parts = [name for name in names if name in of_animals or name not in shared]
    animals = [name for name in merged_order(on_image.values()) if name != _SHARED] or [""]
    columns = [(animal, part) for animal in animals for part in animal_parts]
    return columns + [(_SHARED, name) for name in names if name in shared]


def _header_rows(columns: Sequence[tuple[str, str]], scorer: str) -> dict[str, list[str]]:
    individuals = [individual for individual, _ in columns for _ in "xy"]
    unnamed = unused("individual", individuals)
    rows = {
        "scorer": [scorer] * len(individuals),
        "individuals": [individual or unnamed for individual in individuals],
        "bodyparts": [part for _, part in columns for _ in "xy"],
        "coords": ["x", "y"] * len(columns),
    }
    if not any(individuals):
        del rows["individuals"]
    return rows


FORMAT = Format(
    key="deeplabcut",
    title="DeepLabCut CSV",
    suffix=".csv",
    description="A CollectedData table, for one animal or several. Occluded keypoints are left blank.",
    holds=Holds.NAMED_COLUMNS,
    recognises=_table,
    read=_read,
    write=_write,
    note_prefix="DeepLabCut",
)
