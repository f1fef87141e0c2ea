"""ImageJ's Results table, and the ANHIR landmark files that follow it: numbered points of one image."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.output import Output, column_names
from homolog.formats.spreadsheet import csv_line
from homolog.formats.tables import plain
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table
from homolog.images.listing import IMAGE_SUFFIXES
from homolog.project import Keypoint, Project

_COLUMNS = {"x": plain.COLUMNS["x"], "y": plain.COLUMNS["y"], "label": ("label",)}
_LABELLED_IMAGE = re.compile(rf"(.+?({'|'.join(map(re.escape, IMAGE_SUFFIXES))}))(:.*)?", re.IGNORECASE)


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(Table.find(source, plain.is_imagej_header), source, "the columns X and Y")
    columns = table.columns(_COLUMNS)
    if "label" not in columns and (label := table.column_of_images()) is not None:
        columns["label"] = label
    written = dict.fromkeys(_labelled_image(row, columns) for row in table.rows()) or {"": None}
    images = yield from found.locate(filter(None, written))
    if "" in written or (found.options.images and len(written) == 1):
        images[next(iter(written)) if len(written) == 1 else ""] = found.only_image()
    # Over several images ImageJ's own numbers run on, so each image's points are counted afresh.
    is_numbered = len(images) == 1 and not table.header.cells[0] and columns.get("label") != 0
    rows_seen: Counter[str] = Counter()
    for image in images.values():
        found.instance(image)
    for row in table.rows():
        image = images[_labelled_image(row, columns)]
        rows_seen[image] += 1
        name = _number(table, row) if is_numbered and row.cells[0] else str(rows_seen[image])
        if position := table.position(row, columns["x"], columns["y"]):
            found.add(found.instance(image), name, Keypoint(*position), row.where)
        else:
            found.remark("Rows skipped for having no x and y", row.where)
        yield
    found.remark_on_table(table, columns.values())


def _number(table: Table, row: Row) -> str:
    """The first column numbers the points. R and pandas may have put names there instead."""
    text = table.text(row, 0)
    whole = re.fullmatch(r"([0-9]+)[.,]0*", text)
    return whole[1] if whole else text


def _labelled_image(row: Row, columns: dict[str, int]) -> str:
    match = _LABELLED_IMAGE.fullmatch(row.cell(columns.get("label")))
    return match[1] if match else ""


def _write(project: Project, out: Output) -> Iterator[None]:
    names = column_names(project)
    numbers = names if all(map(is_whole_number, names)) else range(1, len(names) + 1)
    instances = [instance for instance in project.instances.values() if instance.labels]
    for path, instance in zip(out.paths_for([Path(i.image).stem for i in instances]), instances, strict=True):
        points = [instance.labels.get(name) for name in names]
        rows = [(number, *point[:2]) for number, point in zip(numbers, points, strict=True) if point]
        out.file(path).extend(map(csv_line, [(" ", "X", "Y"), *rows]))
        if not all(points[: len(rows)]):
            out.advise("Absent keypoints leave gaps in the numbering, so match rows by number, not by order.")
        if path.stem != Path(instance.image).stem:
            out.omit("Which image a file is for, where it could not be given the image's name")
        yield


FORMAT = Format(
    key="imagej",
    title="ImageJ CSV",
    suffix=".csv",
    description="A table of numbered points for each image, named after it. For ImageJ, Fiji and ANHIR.",
    holds=Holds(0),
    recognises=lambda source: Table.find(source, plain.is_imagej_header) is not None,
    read=_read,
    write=_write,
    file_for_each="image",
)
