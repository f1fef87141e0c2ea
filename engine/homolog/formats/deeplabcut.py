"""DeepLabCut's CSV: a row for each image under three header rows, or four with several animals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from homolog.formats import plain
from homolog.formats.findings import Findings
from homolog.formats.interface import Format, Holds
from homolog.formats.naming import merged_order, unused
from homolog.formats.output import Output, by_image, column_names
from homolog.formats.source import Source
from homolog.formats.spreadsheet import csv_line
from homolog.formats.table import Row, Table
from homolog.project import Instance, Project
from homolog.vision.images import is_image_name

_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_ROLES = {"x": "x", "y": "y", "likelihood": "confidence"}
_SHARED = "single"  # the individual that holds landmarks which belong to no animal
FRAMES_FOLDER = "labeled-data"
_SCORER = "DeepLabCut scorer"


@dataclass
class _Header:
    rows: int
    width: int
    index_columns: int
    scorer: str
    keypoints: dict[tuple[str, str], dict[str, int]]  # (individual, body part) -> role -> column

    def path(self, row: Row) -> str:
        return "/".join(filter(None, row.cells[: self.index_columns]))


def _table(source: Source) -> Table | None:
    table = Table.find(source, lambda cells: len(cells) > 1 and cells[0].lower() in _LEVELS)
    return table if table and "coords" in _levels(table) else None


def _levels(table: Table) -> dict[str, Row]:
    levels: dict[str, Row] = {}
    for row in table.all_rows():
        if row.cells[0].lower() not in _LEVELS or "coords" in levels:
            break
        levels[row.cells[0].lower()] = row
    return levels


def _header(table: Table) -> _Header:
    levels = _levels(table)
    coords = levels["coords"]
    if "bodyparts" not in levels or len(coords.cells) < 3:
        raise table.error("the header names no body parts. Export the file again.", coords)
    start = next(column for column, cell in enumerate(coords.cells) if column and cell)
    keypoints: dict[tuple[str, str], dict[str, int]] = {}
    individual = part = ""
    for column in range(start, len(coords.cells)):
        if not coords.cells[column]:
            continue
        # A spreadsheet that merges equal header cells leaves all but the first blank.
        individual = levels.get("individuals", Row(0, [])).cell(column) or individual
        part = levels["bodyparts"].cell(column) or part
        role = _ROLES.get(coords.cells[column].lower())
        if role is None or not part:
            raise table.error(f"column {column + 1} is not a body part's x, y or likelihood.", coords)
        if keypoints.setdefault((individual, part), {}).setdefault(role, column) != column:
            raise table.error(f"“{part}” is there twice. Keep one scorer's columns.", levels["bodyparts"])
    for (_, part), roles in keypoints.items():
        if not {"x", "y"} <= roles.keys():
            raise table.error(f"“{part}” needs both an x and a y column, spelled alike.", coords)
    scorer = levels["scorer"].cell(start) if "scorer" in levels else ""
    return _Header(len(levels), len(coords.cells), start, scorer, keypoints)


def _project_root(folder: Path) -> Path:
    return folder.parent.parent if folder.parent.name == FRAMES_FOLDER else folder


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the rows scorer, bodyparts and coords")
    header = _header(table)
    found.declare(part for _, part in header.keypoints)
    plain.remark_on_surroundings(table, range(header.width), found)
    written: dict[str, None] = {}
    for row in table.rows(header.rows, header.width):
        if row.cells[0].lower() not in _LEVELS:
            written[header.path(row)] = None
        yield
    roots = [_project_root(source.folder), source.folder.parent.parent]
    images = yield from found.locate(written, roots, loosely=True)
    for row in table.rows(header.rows, header.width):
        if row.cells[0].lower() not in _LEVELS:
            _read_row(table, header, row, images[header.path(row)], found)
        elif row.cells != _levels(table).get(row.cells[0].lower(), row).cells:
            raise table.error("a second, different header starts here. Import each part by itself.", row)
        yield


def _read_row(table: Table, header: _Header, row: Row, image: str, found: Findings) -> None:
    points = {
        key: plain.keypoint(table, row, position, roles)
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
    holds=Holds.NAMES | Holds.UNUSED_NAMES | Holds.INSTANCE_NAMES | Holds.EMPTY_INSTANCES,
    recognises=lambda source: _table(source) is not None,
    read=_read,
    write=_write,
    note_prefix="DeepLabCut",
)
