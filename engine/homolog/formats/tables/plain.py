"""The plain table: one row for each keypoint."""

from collections.abc import Generator, Iterator

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.output import Output, in_order, name_ranks
from homolog.formats.spreadsheet import csv_line
from homolog.formats.text.numbers import MISSING
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, find_columns
from homolog.images.listing import is_image_name
from homolog.project import Keypoint, Project

COLUMNS = {
    "image": (
        *("image", "imagepath", "imagefile", "imagefilename", "imagename", "filepath", "path"),
        *("filename", "file", "img", "images", "photo", "picture"),
    ),
    "keypoint": ("keypoint", "keypointname", "keypoints", "landmark", "bodypart", "point", "name", "label"),
    "x": ("x", "xcoordinate", "xcoord", "xposition"),
    "y": ("y", "ycoordinate", "ycoord", "yposition"),
    "instance": ("instance", "individual"),
    "visible": ("visible", "visibility"),
    "occluded": ("occluded",),
    "confidence": ("confidence", "likelihood", "score"),
}
_YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "ja", "oui"}
_NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"}


def find_table(source: Source) -> Table | None:
    def is_header(cells: list[str]) -> bool:
        columns = find_columns(cells, COLUMNS)
        return {"x", "y", "keypoint"} <= columns.keys() and not is_imagej_header(cells)

    return Table.find(source, is_header)


def is_imagej_header(cells: list[str]) -> bool:
    """ImageJ's untitled first column numbers the points, and its "Label" is the image."""
    columns = find_columns(cells, COLUMNS)
    if not {"x", "y"} <= columns.keys() or "image" in columns:
        return False
    return "keypoint" not in columns or (not cells[0] and cells[columns["keypoint"]].lower() == "label")


def columns_of(table: Table) -> dict[str, int]:
    columns = table.columns(COLUMNS)
    if "image" not in columns and (image := table.column_of_images(columns.values())) is not None:
        columns["image"] = image
    return columns


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(find_table(source), source, "the columns image, keypoint, x and y")
    columns = columns_of(table)
    images = yield from locate_column(table, columns.get("image"), found)
    for row in table.rows():
        position = table.position(row, columns["x"], columns["y"])
        written, name = table.text(row, columns.get("image")), table.text(row, columns["keypoint"])
        if position is None:
            if is_image_name(written):
                found.instance(images[written], table.text(row, columns.get("instance")))
            if name or not is_image_name(written):
                found.remark("Rows skipped for having no x and y", row.where)
        elif not name or written not in images:
            raise table.error(f"a point has no {'image' if name else 'keypoint name'}. Fill it in.", row)
        else:
            draft = found.instance(images[written], table.text(row, columns.get("instance")))
            found.add(draft, name, keypoint(table, row, position, columns), row.where)
        yield
    found.remark_on_table(table, columns.values())


def locate_column(table: Table, column: int | None, found: Findings) -> Generator[None, None, dict[str, str]]:
    """The image for each path in a column."""
    if column is None:
        return {"": found.only_image()}
    written: dict[str, None] = {}
    for row in table.rows():
        written[row.cell(column)] = None
        yield
    return (yield from found.locate(filter(None, written)))


def keypoint(table: Table, row: Row, position: tuple[float, float], columns: dict[str, int]) -> Keypoint:
    visible = yes_or_no(table, row, columns.get("visible"), True)
    occluded = yes_or_no(table, row, columns.get("occluded"), False)
    confidence = table.number(row, columns["confidence"]) if "confidence" in columns else None
    return Keypoint(*position, visible and not occluded, confidence)


def yes_or_no(table: Table, row: Row, column: int | None, default: bool) -> bool:
    text = row.cell(column).lower()
    if text in MISSING:
        return default
    if text in ("visible", "occluded"):
        return (text == "visible") == default
    if text not in _YES and text not in _NO:
        raise table.error(f"“{text[:40]}” is neither yes nor no. Write 1 or 0, or true or false.", row)
    return text in _YES


def optional_columns(project: Project) -> Generator[None, None, list[str]]:
    """Those of instance, visible and confidence that would hold something."""
    needed = dict.fromkeys(["instance", "visible", "confidence"], False)
    for key, instance in project.instances.items():
        needed["instance"] |= bool(key.name)
        needed["visible"] |= not all(point.visible for point in instance.labels.values())
        needed["confidence"] |= any(point.confidence is not None for point in instance.labels.values())
        yield
    return [column for column, is_needed in needed.items() if is_needed]


def _write(project: Project, out: Output) -> Iterator[None]:
    extras = yield from optional_columns(project)
    lines, ranks = out.file(), name_ranks(project)
    lines.append(csv_line(["image", "keypoint", "x", "y", *extras]))
    for key, instance in project.instances.items():
        image = out.relative(key.image)
        for name in in_order(instance, ranks):
            x, y, visible, confidence, *_ = instance.labels[name]
            values = {"instance": key.name, "visible": int(visible), "confidence": confidence}
            lines.append(csv_line([image, name, x, y, *(values[column] for column in extras)]))
        yield


FORMAT = Format(
    key="csv",
    title="Plain CSV",
    suffix=".csv",
    description="One row for each keypoint: image, keypoint, x, y. For spreadsheets, R and Python.",
    holds=Holds.NAMED_ROWS,
    recognises=find_table,
    read=_read,
    write=_write,
)
