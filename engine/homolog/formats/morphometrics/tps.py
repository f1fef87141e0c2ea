"""TPS, as tpsDig writes it: unnamed landmarks in a fixed order, with y counted up from the bottom."""

import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from homolog.errors import SaveError
from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, column_names, numbered, shifted
from homolog.formats.morphometrics import specimens
from homolog.formats.morphometrics.semilandmarks import (
    is_outline,
    layout_of,
    read_sliders,
    semilandmarks,
    write_sliders,
)
from homolog.formats.morphometrics.tps_lines import CURVE_KEYWORDS, read_curves, read_point, read_scale
from homolog.formats.morphometrics.tps_origins import origins_comment, with_origins
from homolog.formats.paths import resolved
from homolog.formats.spreadsheet import number_text
from homolog.formats.text.source import Source
from homolog.images.calibration import unit_symbol
from homolog.images.listing import is_image_name
from homolog.limits import MAX_KEYPOINTS
from homolog.project import Curve, CurveDefinition, Instance, Keypoint, Project, file_of
from homolog.project.curves import MOST_SEMILANDMARKS, has_length

if TYPE_CHECKING:
    from homolog.tasks.shapes.layout import Layout

_START = re.compile(r"\s*LM3?\s*=", re.IGNORECASE)
_KEYWORD = re.compile(r"([A-Za-z][A-Za-z0-9]*)\s*=(.*)")
_PREFIX = "TPS "
_SCALE, _NO_IMAGE = "TPS SCALE", "TPS record without an image"
_CURVES = "TPS curves"  # text that an old project kept, and that could not be read as curves
_MISSING = "-1 -1\n"
_REPEATED_KEY = re.compile(r"(IMAGE\s*=\s*)+", re.IGNORECASE)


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
    unnamed = [record.fields.get("ID", "") for record in records if "IMAGE" not in record.fields]
    by_id = yield from found.specimen_images(filter(None, unnamed))
    images = [
        located.get(record.fields.get("IMAGE", "")) or _stand_in(record, number, by_id, found)
        for number, record in enumerate(records, 1)
    ]
    landmarks = max(record.count for record in records)
    found.declare(str(number + 1) for number in range(landmarks))
    for record, image, name in zip(records, images, numbered(images), strict=True):
        if record.count != records[0].count:
            found.remark(f"Specimens without the first one's {records[0].count} landmarks", record.where)
        _fill(found.instance(image, name), record, found)
        yield
    yield from read_sliders(landmarks, found)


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
                found.remark("Lines skipped for not being TPS", f"line {number}: “{line[:20]}”")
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
        value = _REPEATED_KEY.sub("", value) if key == "IMAGE" else value
        if key == "IMAGE" and key in record.fields:
            raise ValueError("this specimen has a second IMAGE=. Is an LM= line missing above it?")
        if value:
            is_more = key in ("COMMENT", "VARIABLES") and key in record.fields
            record.fields[key] = f"{record.fields[key]}\n{value}" if is_more else value
    elif keyword:
        record.curves.append(line)
    elif len(line.split()) == 1 and (record.curves or len(record.points) >= record.count):
        return False  # a point has two numbers, and none is due
    elif record.curves and (line[0] in "0123456789+-." or line.upper().startswith("NA")):
        record.curves.append(line)
    elif len(record.points) < record.count or line[0] in "0123456789+-.":
        record.points.append(read_point(line))
    else:
        return False
    return True


def _stand_in(record: _Record, number: int, by_id: dict[str, str], found: Findings) -> str:
    """For a specimen without IMAGE=: the image named by its ID, or else a path that leads nowhere."""
    specimen = record.fields.get("ID", "")
    if specimen and (is_image_name(specimen) or os.path.isfile(by_id[specimen])):
        return by_id[specimen]
    if image := found.image_named(os.path.splitext(specimen)[0]):
        return image
    found.remark("Specimens that name no image", record.where)
    record.fields[_NO_IMAGE.removeprefix(_PREFIX)] = "yes"
    return resolved(f"{found.source.path.stem} specimen {number}", found.source.folder)


def _fill(draft: FoundInstance, record: _Record, found: Findings) -> None:
    points = {number: Keypoint(*point) for number, point in enumerate(record.points, 1) if point}
    points, comment = with_origins(points, record.fields.get("COMMENT", ""))
    record.fields = {key: value for key, value in (record.fields | {"COMMENT": comment}).items() if value}
    for number, point in points.items():
        found.add(draft, str(number), point, record.where)
    if any(min(point) < 0 for point in filter(None, record.points)):
        text = "Specimens with negative coordinates, which are not pixels and will not fit the image"
        found.remark(text, record.where)
    draft.notes.update({_PREFIX + key: value for key, value in record.fields.items() if key != "IMAGE"})
    scale = read_scale(record.fields.get("SCALE", ""))
    if scale and found.options.unit:
        scale = scale._replace(unit=unit_symbol(found.options.unit))
    if scale and found.scales.setdefault(file_of(draft.key.image), scale) == scale:
        del draft.notes[_SCALE]
    try:
        curves = read_curves(record.curves)
    except ValueError as error:
        raise found.source.error(str(error), record.where) from error
    for name, along in curves.items():
        count = min(max(len(along), 1), MOST_SEMILANDMARKS)
        found.curves.setdefault(name, CurveDefinition(is_outline(name), semilandmarks=count))
        if has_length(curve := Curve(tuple(filter(None, along)))):
            draft.curves[name] = curve
        elif any(along):
            found.remark("Curves skipped for having no length", f"{record.where}: “{name}”")


def _write(project: Project, out: Output) -> Iterator[None]:
    instances, lines = list(project.instances.values()), out.file()
    layout = layout_of(project, column_names(project), instances, out)
    specimens.warn_of_unlabelled(instances, out)
    names, scales = specimens.identifiers(instances, out), specimens.scales(project, instances, out)
    incomplete: list[str] = []
    for instance, name, scale in zip(instances, names, scales, strict=True):
        points = list(_point_lines(layout, instance, specimens.height(project, instance, out), out))
        lines += [*points, *_field_lines(instance, name, scale, out)]
        if origins := origins_comment([instance.labels.get(each) for each in layout.landmarks]):
            lines.append(f"COMMENT={origins}\n")
        incomplete += [instance.key.title] if _MISSING in points else []
        yield
    if not instances:
        raise SaveError(f"There is nothing to write to {out.path}. Label an image first.")
    if incomplete:
        out.warn(
            f"Points are missing in {len(incomplete):,} of {len(instances):,} specimens, such as "
            f"{incomplete[0]}, and are written as -1 -1. In geomorph, read the file with negNA=TRUE."
        )
    write_sliders(layout, out)
    if any(each.specimen.columns for each in instances):
        path = out.path.with_name(f"{out.path.stem}-specimens.csv")
        specimens.write_columns(project, names, path, out, ",")
        out.advise(f"The specimen table's columns are in {path.name}, in the same order and by ID.")


def _point_lines(layout: "Layout", instance: Instance, height: int, out: Output) -> Iterator[str]:
    def line(point: Keypoint | tuple[float, float] | None) -> str:
        if point is None:
            return _MISSING
        x, y = point[0], shifted(height - point[1])
        if min(x, y) < 0:
            out.warn("Some points lie outside their image. With negNA=TRUE, geomorph takes them as missing.")
        return f"{number_text(x)} {number_text(y)}\n"

    yield f"LM={len(layout.landmarks)}\n"
    yield from map(line, map(instance.labels.get, layout.landmarks))
    for outlines, group in groupby(layout.curves, is_outline):
        names = list(group)
        yield f"{'OUTLINES' if outlines else 'CURVES'}={len(names)}\n"
        for name in names:
            yield f"POINTS={layout.curves[name].semilandmarks}\n"
            yield from map(line, semilandmarks(layout, instance, name, out))
    if _CURVES in instance.notes:
        yield instance.notes[_CURVES] + "\n"


def _field_lines(instance: Instance, name: str, scale: float | None, out: Output) -> list[str]:
    has_image = _NO_IMAGE not in instance.notes or os.path.exists(instance.image)
    fields = {"IMAGE": out.relative(instance.image) if has_image else "", "ID": name}
    fields["SCALE"] = instance.notes.get(_SCALE) or (number_text(scale) if scale else "")
    if "\n" in fields["IMAGE"] or "\r" in fields["IMAGE"]:
        raise SaveError(
            f"Could not write {out.path}: TPS allows no line break in {instance.image!r}. Rename it."
        )
    if re.search("ID|SCALE", fields["IMAGE"] + name):  # geomorph goes by the first line with the word in it
        fields = dict(reversed(fields.items()))
    for note, value in instance.notes.items():
        if note.startswith(_PREFIX) and note.isupper():
            fields.setdefault(note.removeprefix(_PREFIX), value)
    return [f"{key}={part}\n" for key, value in fields.items() if value for part in value.split("\n")]


FORMAT = Format(
    key="tps",
    title="TPS",
    suffix=".tps",
    description="Landmarks and semilandmarks in order, with ID and scale. For geomorph, MorphoJ and tpsDig.",
    holds=Holds.UNUSED_NAMES | Holds.EMPTY_INSTANCES | Holds.CURVES | Holds.SCALE | Holds.SPECIMENS,
    recognises=lambda source: any(map(_START.match, source.head)),
    read=_read,
    write=_write,
    convention=Convention("up", "unsaid", placeholders=True),
    is_for_analysis=True,
    note_prefix=_PREFIX,
)
