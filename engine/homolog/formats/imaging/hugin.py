"""Hugin's .pto control points. They refer to the pixels as stored, before EXIF rotation."""

import re
from collections.abc import Generator, Iterator

from homolog.errors import SaveError
from homolog.formats.common.findings import Findings, FoundInstance, header_if_readable
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, pairs_to_write
from homolog.formats.spreadsheet import number_text
from homolog.formats.text.numbers import NumberReader
from homolog.formats.text.source import Source
from homolog.project import Keypoint, Pair, Project

_IMAGE_LINE = re.compile(r'\s*i\s(.*\s)?n"')
_FIELD = re.compile(r'(?<!\S)([A-Za-z]+)("[^"]*"|\S*)')
_ROLLS = {3: 180, 6: 90, 8: 270}  # degrees, by EXIF orientation
_NUMBERS = NumberReader(usual_mark=",")


def _recognises(source: Source) -> bool:
    return any(_IMAGE_LINE.match(line) or line.lower().startswith("# hugin project") for line in source.head)


def _lines(source: Source, kind: str) -> Iterator[tuple[str, dict[str, str]]]:
    for number, line in enumerate(source.lines(), 1):
        if line.split(maxsplit=1)[:1] == [kind]:
            yield f"line {number}", {key: value.strip('"') for key, value in _FIELD.findall(line)}


def _read(source: Source, found: Findings) -> Iterator[None]:
    images = yield from _read_images(source, found)
    found.declare(())
    found.remark("Only the images and control points are read, not the lens and panorama settings.")
    seen: set[frozenset[tuple[int, float, float]]] = set()
    for where, fields in _lines(source, "c"):
        try:
            a, b = (_end(fields, keys, len(images)) for keys in ("nxy", "NXY"))
        except ValueError as error:
            raise source.error(str(error), where) from error
        if fields.get("t", "0") != "0":
            found.remark("Line constraints skipped, as they are not correspondences", where)
        elif images[a[0]] is images[b[0]]:
            found.remark("Control points within one image skipped", where)
        elif frozenset((a, b)) in seen:
            found.remark("Exact repeats of a control point skipped", where)
        else:
            seen.add(frozenset((a, b)))
            for number, x, y in (a, b):
                found.add(images[number], f"p{len(seen)}", Keypoint(x, y), where)
            first, second = images[a[0]].key, images[b[0]].key
            if (second, first) not in found.pairs:
                found.pairs[first, second] = Pair(first, second)
        yield


def _read_images(source: Source, found: Findings) -> Generator[None, None, list[FoundInstance]]:
    if found.several_files:
        raise source.error("numbers its own control points. Import Hugin projects one at a time.")
    lines = list(_lines(source, "i"))
    for where, fields in lines:
        if not fields.get("n"):
            raise source.error('the image line has no n"file name". Save the project again in Hugin.', where)
    located = yield from found.locate(fields["n"] for _, fields in lines)
    images = []
    for _, fields in lines:
        image = located[fields["n"]]
        if is_whole_number(fields.get("w", "")) and is_whole_number(fields.get("h", "")):
            found.sizes[image] = int(fields["w"]), int(fields["h"])
        images.append(found.instance(image))
        yield
    return images


def _end(fields: dict[str, str], keys: str, image_count: int) -> tuple[int, float, float]:
    number, x, y = (_NUMBERS.read(fields.get(key, "")) for key in keys)
    if number is None or x is None or y is None:
        raise ValueError("a control point needs n, N, x, y, X and Y. Correct or remove the line.")
    if not (number.is_integer() and 0 <= number < image_count):
        raise ValueError(f"there is no image number {number:g}. Correct or remove the line.")
    return int(number), x, y


def _write(project: Project, out: Output) -> Iterator[None]:
    numbers = {image: n for n, image in enumerate(dict.fromkeys(key.image for key in project.instances))}
    lines = out.file()
    lines.append('# hugin project file\n#hugin_ptoversion 2\np f2 w3000 h1500 v360 n"TIFF_m"\nm i0\n\n')
    for image in numbers:
        lines.append(_image_line(project, image, out))
        yield
    lines.append("\n")
    pairs = {frozenset((pair.a, pair.b)): pair for pair in pairs_to_write(project)}
    for pair in pairs.values():
        if pair.a.image == pair.b.image:
            out.omit("Pairs within one image")
            continue
        a, b = project.instances[pair.a], project.instances[pair.b]
        for name in project.links(pair):
            ends = (*a.labels[name][:2], *b.labels[name][:2])
            position = " ".join(key + number_text(value) for key, value in zip("xyXY", ends, strict=True))
            lines.append(f"c n{numbers[a.image]} N{numbers[b.image]} {position} t0\n")
        yield
    out.advise("Every image gets a 50° rectilinear lens. Set the true one in Hugin before stitching.")


def _image_line(project: Project, image: str, out: Output) -> str:
    size, header = out.needed_size(project, image, "Hugin"), header_if_readable(image)
    roll = _ROLLS.get(header.orientation, 0) if header else 0
    if '"' in image:
        raise SaveError(f"Could not write {out.path}: Hugin allows no quotation mark in {image}. Rename it.")
    return f'i w{size[0]} h{size[1]} f0 v50 r{roll} p0 y0 n"{out.relative(image)}"\n'


FORMAT = Format(
    key="hugin",
    title="Hugin",
    suffix=".pto",
    description="The links of each pair as control points, for Hugin and Panorama Tools.",
    holds=Holds.TIE_POINTS | Holds.EMPTY_INSTANCES | Holds.PAIRS,
    recognises=_recognises,
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="ignored"),
)
