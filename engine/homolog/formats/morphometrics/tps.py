"""TPS, as tpsDig writes it: unnamed landmarks in a fixed order, with y counted up from the bottom."""

import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

from homolog.formats.common.findings import Draft, Findings, size_if_readable
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.options import Question
from homolog.formats.common.output import Output, column_names, numbered, shifted
from homolog.formats.morphometrics.tps_lines import CURVE_KEYWORDS, read_curves, read_point, read_scale
from homolog.formats.paths import resolved
from homolog.formats.spreadsheet import number_text
from homolog.formats.text.source import Source
from homolog.limits import MAX_KEYPOINTS
from homolog.project import Curve, CurveDefinition, Instance, Keypoint, Project

_START = re.compile(r"\s*LM3?\s*=", re.IGNORECASE)
_KEYWORD = re.compile(r"([A-Za-z][A-Za-z0-9]*)\s*=(.*)")
_PREFIX = "TPS "
_SCALE = "TPS SCALE"
_CURVES, _HEIGHT, _NO_IMAGE = "TPS curves", "TPS image height", "TPS record without an image"


@dataclass
class _Record:
    line: int
    count: int
    points: list[tuple[float, float] | None] = field(default_factory=list)
    curves: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return f"line {self.line}"


def _read(source: Source, found: Findings) -> Iterator[None]:
    records = yield from _records(source, found)
    located = yield from found.locate(filter(None, (record.fields.get("IMAGE") for record in records)))
    images = [
        located.get(record.fields.get("IMAGE", "")) or _stand_in(record, number, found)
        for number, record in enumerate(records, 1)
    ]
    heights = yield from _heights(images, found)
    found.declare(str(number + 1) for number in range(max(record.count for record in records)))
    for record, image, name in zip(records, images, numbered(images), strict=True):
        if record.count != records[0].count:
            found.remark(f"Specimens without the first one's {records[0].count} landmarks", record.where)
        _fill(found.instance(image, name), record, heights[image], found)
        yield


def _records(source: Source, found: Findings) -> Generator[None, None, list[_Record]]:
    records: list[_Record] = []
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        try:
            if _START.match(line):
                records.append(_started(line, number))
                yield
            elif line and not records:
                found.remark("Lines skipped above the first specimen", f"line {number}")
            elif line and not _continue(records[-1], line):
                found.remark("Lines skipped for not being TPS", f"line {number}")
        except ValueError as error:
            raise source.error(str(error), f"line {number}") from error
    if not records:
        raise source.error("has no “LM=” line, so it is not a TPS file. Choose another format.")
    for record in records:
        if len(record.points) != record.count:
            cause = (
                f"LM={record.count}, but {len(record.points)} points follow. Correct the one or the other."
            )
            raise source.error(cause, record.where)
    return records


def _started(line: str, number: int) -> _Record:
    keyword, _, value = line.partition("=")
    count, *name = value.split(maxsplit=1) or [""]
    if "3" in keyword:
        raise ValueError("these landmarks are 3D, and Homolog works in 2D. Export them in 2D.")
    if not is_whole_number(count) or int(count) > MAX_KEYPOINTS:
        raise ValueError(f"LM= must give the number of landmarks, up to the limit of {MAX_KEYPOINTS:,}.")
    return _Record(number, int(count), fields={"ID": name[0]} if name else {})


def _continue(record: _Record, line: str) -> bool:
    keyword = _KEYWORD.fullmatch(line)
    if keyword and keyword[1].upper() not in CURVE_KEYWORDS:
        key, value = keyword[1].upper(), keyword[2].strip()
        if key == "IMAGE" and key in record.fields:
            raise ValueError("this specimen has a second IMAGE=. Is an LM= line missing above it?")
        if value:
            is_more = key in ("COMMENT", "VARIABLES") and key in record.fields
            record.fields[key] = f"{record.fields[key]}\n{value}" if is_more else value
    elif keyword or record.curves:
        record.curves.append(line)
    elif len(record.points) < record.count or line[0] in "0123456789+-.":
        record.points.append(read_point(line))
    else:
        return False
    return True


def _stand_in(record: _Record, number: int, found: Findings) -> str:
    """For a specimen without IMAGE=: the image named by its ID, or else a path that leads nowhere."""
    specimen = record.fields.get("ID", "")
    if image := found.image_named(specimen) or found.image_named(os.path.splitext(specimen)[0]):
        return image
    found.remark("Specimens that name no image", record.where)
    record.fields[_NO_IMAGE.removeprefix(_PREFIX)] = "yes"
    return resolved(f"{found.source.path.stem} specimen {number}", found.source.folder)


def _heights(images: list[str], found: Findings) -> Generator[None, None, dict[str, int]]:
    heights = {}
    for image in images:
        if size := size_if_readable(image):
            heights[image] = size[1]
        yield
    unknown = [image for image in dict.fromkeys(images) if image not in heights]
    usual = set(heights.values())
    assumed = found.options.image_height or (usual.pop() if len(usual) == 1 else None)
    if unknown and assumed is None:
        text = (
            f"TPS counts y up from the bottom, so each image's height is needed, but {len(unknown):,} of "
            f"{len(unknown) + len(heights):,} images cannot be read, such as {os.path.basename(unknown[0])}. "
            "Which folder holds them, or how many pixels high are they?"
        )
        raise Question(found.source.path, text, "images_folder", "image_height")
    for image in unknown:
        heights[image] = assumed or 0
        found.assumed.add("image_height")
        found.remark(f"Images not at hand, taken to be {assumed} pixels high", os.path.basename(image))
    return heights


def _fill(draft: Draft, record: _Record, height: int, found: Findings) -> None:
    points = {str(number): point for number, point in enumerate(record.points, 1) if point}
    for name, (x, y) in points.items():
        found.add(draft, name, Keypoint(x, height - y), record.where)
    if any(min(point) < 0 for point in points.values()):
        text = "Specimens with negative coordinates, which are not pixels and will not fit the image"
        found.remark(text, record.where)
    elif any(y > height for _, y in points.values()):
        found.remark("Specimens with landmarks above the top of their image", record.where)
    draft.notes.update({_PREFIX + key: value for key, value in record.fields.items() if key != "IMAGE"})
    draft.notes[_HEIGHT] = str(height)
    scale = read_scale(record.fields.get("SCALE", ""))
    if scale and found.scales.setdefault(draft.key.image, scale) == scale:
        del draft.notes[_SCALE]
    try:
        curves = read_curves(record.curves)
    except ValueError as error:
        raise found.source.error(str(error), record.where) from error
    for name, along in curves.items():
        found.curves.setdefault(name, CurveDefinition(name.startswith("outline"), semilandmarks=len(along)))
        if any(along):
            draft.curves[name] = Curve(tuple((x, height - y) for x, y in filter(None, along)))


def _write(project: Project, out: Output) -> Iterator[None]:
    names, lines = column_names(project), out.file()
    for number, instance in enumerate(project.instances.values()):
        height = _height(project, instance, out) if instance.is_labelled else 0
        lines.append(f"LM={len(names)}\n")
        lines += (_line(instance.labels.get(name), height) for name in names)
        for keyword, closed in (("CURVES", False), ("OUTLINES", True)):
            curves = [c for name, c in instance.curves.items() if project.curves[name].closed == closed]
            lines += [f"{keyword}={len(curves)}\n"] if curves else []
            for curve in curves:
                lines += [f"POINTS={len(curve.points)}\n", *(_line(point, height) for point in curve.points)]
        if _CURVES in instance.notes:
            lines.append(instance.notes[_CURVES] + "\n")
        if _NO_IMAGE not in instance.notes or os.path.exists(instance.image):
            lines.append(f"IMAGE={out.relative(instance.image)}\n")
        scale = project.scale(instance.image)
        notes = {"TPS ID": str(number)} | ({_SCALE: number_text(scale.per_pixel)} if scale else {})
        for note, value in (notes | dict(instance.notes)).items():
            if note.startswith(_PREFIX) and note.isupper():
                lines += [f"{note.removeprefix(_PREFIX)}={part}\n" for part in value.split("\n")]
        yield


def _line(point: Keypoint | tuple[float, float] | None, height: int) -> str:
    return f"{number_text(point[0])} {number_text(shifted(height - point[1]))}\n" if point else "-1 -1\n"


def _height(project: Project, instance: Instance, out: Output) -> int:
    if size := out.size(project, instance.image):
        return size[1]
    if is_whole_number(instance.notes.get(_HEIGHT, "")):
        return int(instance.notes[_HEIGHT])
    if out.options.image_height:
        return out.options.image_height
    text = (
        f"TPS counts y up from the bottom, but {os.path.basename(instance.image)} cannot be read. "
        "How many pixels high are the images?"
    )
    raise Question(out.path, text, "image_height")


FORMAT = Format(
    key="tps",
    title="TPS",
    suffix=".tps",
    description="Landmarks in order, with ID and scale. For tpsDig, geomorph and MorphoJ.",
    holds=Holds.UNUSED_NAMES | Holds.EMPTY_INSTANCES | Holds.CURVES | Holds.SCALE,
    recognises=lambda source: any(map(_START.match, source.head)),
    read=_read,
    write=_write,
    note_prefix=_PREFIX,
)
