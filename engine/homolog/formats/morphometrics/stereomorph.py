"""StereoMorph's shape files, one for each image. They look like XML but are not."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from homolog.errors import SaveError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.outlines import SAME_PLACE, curve_points
from homolog.formats.common.output import Output, column_names, shifted, stem_of
from homolog.formats.spreadsheet import number_text
from homolog.formats.text import json_values as values
from homolog.formats.text.source import Source
from homolog.images.calibration import unit_symbol
from homolog.project import Instance, Keypoint, Project, Scale, image_title

_OPENING = re.compile(r"<([^/].*?) type=(\w+)([^>]*)>(?:(.*)</.*>)?")
_SHAPES_FOLDER = re.compile(r"shapes?([\W_]?2d)?", re.IGNORECASE)
_Rows = list[tuple[str, list[str]]]  # where each line is, and its cells
_Points = Sequence[Sequence[float] | None]


def _blocks(source: Source) -> dict[tuple[str, ...], _Rows]:
    """The rows within each tag, by the tags that lead to it."""
    blocks: dict[tuple[str, ...], _Rows] = {}
    path: list[str] = []
    has_titles = False
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        where = f"line {number}"
        if opening := _OPENING.fullmatch(line):
            blocks[*path[1:], opening[1]] = [] if opening[4] is None else [(where, [opening[4]])]
            path += [opening[1]] if opening[4] is None else []
            has_titles = "colnames=TRUE" in opening[3]
        elif line.startswith("</"):
            path = path[:-1]
        elif line and has_titles:
            has_titles = False
        elif line:
            cells = line.split("\t") if "\t" in line else line.rsplit(maxsplit=2)
            blocks.setdefault(tuple(path[1:]), []).append((where, [cell.strip() for cell in cells]))
    if path:
        raise source.error(f"ends before “{path[-1]}” is closed. Save it again in StereoMorph.")
    return blocks


def _position(source: Source, where: str, cells: list[str]) -> tuple[float, float] | None:
    with values.reading(source, where):
        if len(cells) not in (2, 3):
            raise ValueError("a point must be a name, x and y. Use the shape file of one camera's view.")
        return None if values.number(cells[-1]) is None else values.position(*cells[-2:])


def _image_folders(folder: Path) -> list[Path]:
    """StereoMorph keeps “Images” beside “Shapes 2D”, each with a subfolder for every camera."""
    folders = [folder]
    for above in (folder, folder.parent):
        below = folder.relative_to(above)
        names = (_SHAPES_FOLDER.sub("Images", above.name), "Images", "images")
        folders += (above.parent / name / below for name in names)
    return folders


def _read(source: Source, found: Findings) -> Iterator[None]:
    blocks = _blocks(source)
    if ("landmarks",) in blocks and ("landmarks.pixel",) not in blocks:
        raise source.error("holds StereoMorph's 3D landmarks. Use the shape file of one camera's view.")
    image = found.only_image(_image_folders(source.folder), usual=".jpg")
    draft = found.instance(image)
    for number, (where, cells) in enumerate(blocks.get(("landmarks.pixel",), []), 1):
        name = cells[0] if len(cells) == 3 else str(number)
        found.declare([name])
        if position := _position(source, where, cells):
            found.add(draft, name, Keypoint(*position), where)
    for path, rows in blocks.items():
        if len(path) == 2 and path[0] == "curves.pixel" and rows:
            points = [point for where, cells in rows if (point := _position(source, where, cells))]
            found.add_curve(draft, path[1], points, rows[0][0])
        yield
    for where, cells in blocks.get(("scaling",), []):
        with values.reading(source, where):
            length = values.number(cells[0])
        unit = "".join(cells[0] for _, cells in blocks.get(("scaling.units",), []))
        if length and length > 0:
            found.scales[image] = Scale(length, unit_symbol(unit.replace("NA", "")))


def _write(project: Project, out: Output) -> Iterator[None]:
    instances = [each for each in project.instances.values() if each.is_labelled]
    tags = _curve_tags(project.curves, out)
    for name in column_names(project):
        if re.search(r"[\x00-\x1f<>]", name):
            raise SaveError(
                f"Could not write {out.path}: StereoMorph cannot hold the name {name!r}. Rename it."
            )
    for path, instance in zip(
        out.paths_for([stem_of(each.image) for each in instances]), instances, strict=True
    ):
        out.file(path).extend(
            ["<shapes type=list>\n", *_shape_lines(project, instance, tags, out), "</shapes>\n"]
        )
        if path.stem != stem_of(instance.image):
            out.omit("Which image a file is for, where it could not be given the image's name")
        yield


def _curve_tags(names: Iterable[str], out: Output) -> dict[str, str]:
    """A curve's name becomes a tag, which StereoMorph reads only if it is letters, digits and _ . -"""
    tags = {name: re.sub(r"[^\w.-]", "_", name) for name in names}
    for name, tag in tags.items():
        while tag != name and sum(other == tags[name] for other in tags.values()) > 1:
            tags[name] += "_"
        if tag != name:
            out.advise(f"The curve “{name}” is written as “{tags[name]}”, so that StereoMorph can read it.")
    return tags


def _ends_on_landmarks(name: str, points: list[list[float]], landmarks: _Points, out: Output) -> _Points:
    """geomorph finds a curve's ends among the landmarks by their very digits."""
    for end in (0, -1):
        if on := next((at for at in landmarks if at and math.dist(at, points[end]) <= SAME_PLACE), None):
            points[end] = list(on)
        else:
            out.warn(
                f"The curve “{name}” has an end that is no landmark, so geomorph's readland.shapes cannot "
                "make semilandmarks of it. Anchor its ends at landmarks, or export TPS."
            )
    return points


def _shape_lines(project: Project, instance: Instance, tags: dict[str, str], out: Output) -> Iterator[str]:
    names, scale = column_names(project), project.scale(instance.image)
    landmarks = [point[:2] if point else None for point in map(instance.labels.get, names)]
    curves = {
        tags[name]: _ends_on_landmarks(name, points, landmarks, out)
        for name, points in curve_points(project, instance, out.options.semilandmarks).items()
    }
    yield _value("image.name", image_title(instance.image), "FALSE")
    factors = {"pixel": (1.0, 1.0)}
    if scale:
        factors["scaled"] = scale.per_pixel, -scale.per_pixel  # StereoMorph's scaled y counts up
        yield _value("scaling", number_text(scale.per_pixel), "TRUE")
        yield from [_value("scaling.units", scale.unit, "FALSE")] if scale.unit else []
    for kind, factor in factors.items():
        yield from _matrix(f"landmarks.{kind}", landmarks, factor, names) if names else ()
        if curves:
            yield f"\t<curves.{kind} type=list>\n"
            for name, points in curves.items():
                yield from ("\t" + line for line in _matrix(name, points, factor))
            yield f"\t</curves.{kind}>\n"


def _value(tag: str, text: str, is_number: str) -> str:
    return f"\t<{tag} type=vector names=FALSE length=1 as.numeric={is_number} >{text}</{tag}>\n"


def _matrix(
    tag: str, points: _Points, factor: tuple[float, float], names: Sequence[str] = ()
) -> Iterator[str]:
    shape = f"rownames={str(bool(names)).upper()} colnames=FALSE nrow={len(points)} ncol=2"
    yield f"\t<{tag} type=matrix {shape} as.numeric=TRUE >\n"
    for row, point in enumerate(points):
        cells = [number_text(shifted(point[axis] * factor[axis])) if point else "NA" for axis in (0, 1)]
        yield "\t\t" + "\t".join([*names[row : row + 1], *cells]) + "\n"
    yield f"\t</{tag}>\n"


FORMAT = Format(
    key="stereomorph",
    title="StereoMorph",
    suffix=".txt",
    description="A shape file for each image, with named landmarks, curves and scale. For R's readShapes.",
    holds=Holds.NAMES | Holds.UNUSED_NAMES | Holds.CURVES | Holds.SCALE,
    recognises=lambda source: any(line.lstrip().startswith("<shapes type=") for line in source.head),
    read=_read,
    write=_write,
    file_for_each="image",
)
