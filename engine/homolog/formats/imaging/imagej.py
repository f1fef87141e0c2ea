"""ImageJ's Results table, and the ANHIR landmark files that follow it: numbered points of one image."""

import re
from collections import Counter
from collections.abc import Collection, Generator, Iterator

from homolog.formats.common.axes import IDENTITY, FileAxes, imagej_properties
from homolog.formats.common.findings import Findings, header_if_readable
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.options import UNSAID, Convention
from homolog.formats.common.output import Output, column_names, stem_of
from homolog.formats.spreadsheet import csv_line
from homolog.formats.tables import plain
from homolog.formats.tables.columns import COLUMNS, note_unit
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table
from homolog.images.listing import IMAGE_SUFFIXES
from homolog.images.video_pictures import stack_frames
from homolog.project import InstanceKey, Keypoint, Project, file_of, frame_key, is_video_name

_COLUMNS = {
    "x": COLUMNS["x"],
    "y": COLUMNS["y"],
    "label": ("label",),
    "slice": ("slice",),
    "frame": ("frame",),
}
_MEASUREMENTS = {
    "X",
    "Y",
    "Label",
    "Area",
    "Mean",
    "StdDev",
    "Min",
    "Max",
    "Ch",
    "Slice",
    "Frame",
    "Counter",
    "Count",
}
_SUFFIXES = "|".join(map(re.escape, (*IMAGE_SUFFIXES, ".avi")))
_LABELLED_IMAGE = re.compile(rf"(.+?({_SUFFIXES}))(:.*)?", re.IGNORECASE)


def _table(source: Source) -> Table | None:
    """Text that is copied from the Results window has no title over the row numbers, or no such column."""

    def is_header(cells: list[str]) -> bool:
        return plain.is_imagej_header(cells) or ({"X", "Y"} < set(cells) and set(cells) <= _MEASUREMENTS)

    return Table.find(source, is_header)


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = Table.required(_table(source), source, "the columns X and Y")
    columns = table.columns(_COLUMNS)
    if "label" not in columns and (label := table.column_of_images()) is not None:
        columns["label"] = label
    note_unit(table.header.cells[columns["x"]], found)
    # R and pandas leave the first title out, where ImageJ writes a space.
    if table.header.cells[columns["x"]] != "X" and not source.head[table.header.line - 1].startswith(" "):
        found.convention = UNSAID
    labels = dict.fromkeys(row.cell(columns.get("label")) for row in table.rows()) or {"": None}
    images = yield from _images(labels, found)
    planes: dict[str, set[int]] = {}
    for row in table.rows():
        planes.setdefault(images[row.cell(columns.get("label"))], set()).add(_plane(table, row, columns))
    # Over several images or slices ImageJ's own numbers run on, so there the points are counted afresh.
    is_numbered = (
        sum(map(len, planes.values())) == 1 and not table.header.cells[0] and columns.get("label") != 0
    )
    rows_seen: Counter[InstanceKey] = Counter()
    for image in images.values() if not planes else ():
        found.instance(image)
    for row in table.rows():
        image = images[row.cell(columns.get("label"))]
        draft = found.instance(*plane_of(image, _plane(table, row, columns), len(planes[image]) > 1, found))
        rows_seen[draft.key] += 1
        name = _number(table, row) if is_numbered and row.cells[0] else str(rows_seen[draft.key])
        if position := table.position(row, columns["x"], columns["y"]):
            found.add(draft, name, Keypoint(*position), row.where)
        else:
            found.remark("Rows skipped for having no x and y", row.where)
        yield
    found.remark_on_table(table, columns.values())


def plane_of(image: str, plane: int, has_others: bool, found: Findings) -> InstanceKey:
    """The instance for a slice of a stack, counted from 1: a video's frame, or else one of its own."""
    if is_video_name(image) or stack_frames(image)[1]:
        return InstanceKey(frame_key(image, max(plane, 1) - 1))
    if has_others:
        found.remark(
            "The slices of a stack are shown as one picture, with an instance for each slice's points."
        )
    return InstanceKey(image, f"slice {plane}" if has_others else "")


def _plane(table: Table, row: Row, columns: dict[str, int]) -> int:
    return int(table.number(row, columns.get("frame")) or table.number(row, columns.get("slice")) or 1)


def _images(labels: Collection[str], found: Findings) -> Generator[None, None, dict[str, str]]:
    """A label is the image's title, or "folder:image" in a stack. A selection may follow."""
    written = {}
    for label in labels:
        parts = label.split(":")
        match = next(filter(None, map(_LABELLED_IMAGE.fullmatch, (*parts[:0:-1], label))), None)
        written[label] = (
            match[1] if match else next(filter(None, map(found.image_named, reversed(parts))), "")
        )
    names = set(written.values())
    if found.options.images and len(names) == 1:
        return dict.fromkeys(labels, found.only_image())
    images = yield from found.locate(filter(None, written.values()))
    if "" in names:
        images[""] = found.only_image()
    return {label: images[name] for label, name in written.items()}


def _number(table: Table, row: Row) -> str:
    """The first column numbers the points. R and pandas may have put names there instead."""
    text = table.text(row, 0)
    whole = re.fullmatch(r"([0-9]+)[.,]0*", text)
    return whole[1] if whole else text


def _write(project: Project, out: Output) -> Iterator[None]:
    names = column_names(project)
    numbers = names if all(map(is_whole_number, names)) else range(1, len(names) + 1)
    instances = [instance for instance in project.instances.values() if instance.labels]
    for path, instance in zip(out.paths_for([stem_of(i.image) for i in instances]), instances, strict=True):
        points = [instance.labels.get(name) for name in names]
        axes = _axes(instance.image, out)
        rows = [(n, *axes.from_pixels(*p[:2])) for n, p in zip(numbers, points, strict=True) if p]
        out.file(path).extend(map(csv_line, [(" ", "X", "Y"), *rows]))
        if not all(points[: len(rows)]):
            out.advise("Absent keypoints leave gaps in the numbering, so match rows by number, not by order.")
        if path.stem != stem_of(instance.image):
            out.omit("Which image a file is for, where it could not be given the image's name")
        yield


def _axes(image: str, out: Output) -> FileAxes:
    if out.options.pixel_size is not None or not (header := header_if_readable(image)):
        return FileAxes(out.options.pixel_sizes[0], out.options.pixel_sizes[0])
    if (axes := imagej_properties(file_of(image)).measuring(header.height)) != IDENTITY:
        out.advise("Positions on calibrated images follow their unit and origin, as ImageJ measures them.")
    return axes


FORMAT = Format(
    key="imagej",
    title="ImageJ CSV",
    suffix=".csv",
    description="A table of numbered points for each image, named after it. For ImageJ, Fiji and ANHIR.",
    holds=Holds(0),
    recognises=_table,
    read=_read,
    write=_write,
    convention=Convention("unsaid", "calibrated", "ignored"),
    file_for_each="image",
)
