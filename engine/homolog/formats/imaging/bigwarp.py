"""BigWarp's landmarks: name, active, moving x and y, fixed x and y, in each image's physical units."""

import re
from collections.abc import Iterator

from homolog.errors import InputError, SaveError
from homolog.formats.common.axes import IDENTITY, FileAxes, imagej_properties
from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import merged_order, unused
from homolog.formats.common.options import Convention, MissingOption, Options
from homolog.formats.common.output import Output, pairs_to_write, stem_of
from homolog.formats.common.pixels import likeliest
from homolog.formats.spreadsheet import csv_line, number_text
from homolog.formats.tables.columns import yes_or_no
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table
from homolog.project import Instance, Keypoint, Pair, Project, file_of, image_key
from homolog.project.tie_owners import as_paired

_PIXEL_SIZE = "BigWarp pixel size"  # one number, or all of the axes, to write them back as they were read
_UNNAMED = re.compile(r"Pt-[0-9]+( \([0-9]+\))?", re.IGNORECASE)
_APART = " (inactive)"  # on the fixed side, so that a pair that was switched off is no link
_UNPLACED = ("infinity", "inf", "∞")
_FLAGS = ("true", "false", "wahr", "falsch", "vrai", "faux")


def _table(source: Source) -> Table | None:
    return Table.find(source, lambda cells: len(cells) in (6, 8) and cells[1].lower() in _FLAGS)


def _read(source: Source, found: Findings) -> Iterator[None]:
    table = _table(source)
    if table is None:
        raise source.error("has no rows of name, true or false, and four numbers. Choose another format.")
    if len(table.header.cells) == 8:
        raise source.error("holds 3D landmarks (8 columns), and Homolog works in 2D. Export a 2D set.")
    if found.several_files:
        raise source.error("does not name its images. Import BigWarp files one at a time.")
    if len(found.options.images) != 2:
        text = "BigWarp does not name its images. Which is the moving image, and which the fixed one?"
        raise MissingOption(source.path, text, "images", "pixel_size", images=["Moving image", "Fixed image"])
    drafts = [found.instance(image_key(image)) for image in found.options.images]
    if drafts[0] is drafts[1]:
        raise InputError("The moving and the fixed image are the same file. Choose two images.")
    found.pairs[drafts[0].key, drafts[1].key] = Pair(drafts[0].key, drafts[1].key)
    names: dict[str, None] = {}
    for row in table.all_rows():
        name = unused(table.text(row, 0) or f"Pt-{len(names)}", names)
        names[name] = None
        _add(name, drafts, _points(table, row, found), row, found)
        yield
    found.declare(name for name in names if not _UNNAMED.fullmatch(name))
    for side, draft in enumerate(drafts):
        _note_axes(draft, _axes(draft.key.image, side, found.options), found)
    if found.options.pixel_size is None and set(found.axes.values()) == {IDENTITY}:
        text = "Coordinates are taken as pixels. If the images are calibrated, give their pixel size."
        found.doubt(text, "pixel_size")
    elif found.options.pixel_size is None:
        found.doubt("Coordinates are taken to be in the unit that each image is calibrated in.", "pixel_size")
    found.remark_on_table(table, range(6))


def _note_axes(draft: FoundInstance, axes: FileAxes, found: Findings) -> None:
    if any(axes[2:]) and (header := found.header(draft.key.image)):
        axes = likeliest([axes, FileAxes(*axes[:2])], [draft], header)  # older versions pass over the origin
        text = "counted from their origin" if any(axes[2:]) else "whose points only fit without their origin"
        found.doubt(f"Images {text}", "pixel_size", draft.key.title)
    found.axes[file_of(draft.key.image)] = axes
    if axes != IDENTITY:
        numbers = axes[:1] if axes == FileAxes(axes.width, axes.width) else axes
        draft.notes[_PIXEL_SIZE] = " ".join(map(number_text, numbers))


def _add(
    name: str, drafts: list[FoundInstance], points: list[Keypoint | None], row: Row, found: Findings
) -> None:
    names = [name, name]
    if all(point and not point.visible for point in points):
        if _UNNAMED.fullmatch(name):
            names[1] += _APART
            found.remark("Inactive pairs, kept as two points that are not linked", row.where)
        else:
            found.remark("Inactive named landmarks, marked as occluded (they still train)", row.where)
    for draft, own, point in zip(drafts, names, points, strict=True):
        if point:
            found.add(draft, own, point, row.where)


def _points(table: Table, row: Row, found: Findings) -> list[Keypoint | None]:
    if len(row.cells) != 6 or not row.cells[1]:
        raise table.error("a row must be a name, true or false, and four numbers. Correct it.", row)
    positions = [
        None if row.cells[x].lower().lstrip("+-") in _UNPLACED else table.position(row, x, x + 1)
        for x in (2, 4)
    ]
    # BigWarp itself makes a row inactive until both sides are placed, so there the flag says nothing.
    active = yes_or_no(table, row, 1, True) or not all(positions)
    if not any(positions):
        found.remark("Rows skipped for having no position on either image", row.where)
    return [Keypoint(*position, active) if position else None for position in positions]


def _write(project: Project, out: Output) -> Iterator[None]:
    pairs = [pair.moving_and_fixed for pair in pairs_to_write(project)]
    if not pairs:
        raise SaveError(f"Could not write {out.path}: BigWarp holds pairs, and there are none. Pair images.")
    stems = [f"{stem_of(moving.image)}_to_{stem_of(fixed.image)}" for moving, fixed in pairs]
    for path, pair in zip(out.paths_for(stems), pairs, strict=True):
        sides = as_paired(project, pair)
        axes = [_noted_axes(side, out) or _axes(side.image, n, out.options) for n, side in enumerate(sides)]
        lines = out.file(path)
        for name, points, is_active in _rows(*sides):
            cells: list[object] = [name, "true" if is_active else "false"]
            for point, own in zip(points, axes, strict=True):
                cells += own.from_pixels(*point[:2]) if point else ["Infinity"] * 2
            lines.append(csv_line(cells, quote_all=True))
        yield
    out.omit("Names of the images (the first of each pair is the moving one)")


def _rows(moving: Instance, fixed: Instance) -> Iterator[tuple[str, list[Keypoint | None], bool]]:
    apart = {name + _APART: name for name in moving.labels if name not in fixed.labels}
    partners = {apart.get(name, name): point for name, point in fixed.labels.items()}
    for name in merged_order([moving.labels, partners]):
        points = [moving.labels.get(name), partners.get(name)]
        yield name, points, name in fixed.labels and all(point and point.visible for point in points)


def _axes(image: str, side: int, options: Options) -> FileAxes:
    if options.pixel_size is None:
        return imagej_properties(file_of(image)).warping()
    return FileAxes(options.pixel_sizes[side], options.pixel_sizes[side])


def _noted_axes(instance: Instance, out: Output) -> FileAxes | None:
    if _PIXEL_SIZE not in instance.notes or out.options.pixel_size is not None:
        return None
    width, *others = map(float, instance.notes[_PIXEL_SIZE].split())
    return FileAxes(width, *(others or [width]))


FORMAT = Format(
    key="bigwarp",
    title="BigWarp",
    suffix=".csv",
    description="A landmark table for each pair, for Fiji's BigWarp. Occluded links become inactive.",
    holds=Holds.NAMES | Holds.TIE_POINTS | Holds.OCCLUSION | Holds.PAIRS,
    recognises=_table,
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="ignored"),
    note_prefix="BigWarp",
    file_for_each="pair",
)
