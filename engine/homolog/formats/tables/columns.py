"""Which column of a table holds what: by its title, as the user assigned it, or by what is in it."""

import os
from collections.abc import Generator, Mapping
from itertools import islice
from typing import Literal, get_args

from homolog.formats.common.findings import Findings
from homolog.formats.common.options import Columns, MissingOption
from homolog.formats.text.numbers import MISSING, is_number
from homolog.formats.text.table import Row, Table, title_key, unit_of
from homolog.images.listing import is_image_name
from homolog.images.video import can_be_video, is_video
from homolog.project import Keypoint, Origin, file_of, frame_key, is_video_name
from homolog.project.references import is_stack_name

COLUMNS = {
    "image": (
        *("image", "imagepath", "imagefile", "imagefilename", "imagename", "filepath", "path"),
        *("filename", "file", "img", "images", "photo", "picture", "video", "videopath", "videofile"),
    ),
    "keypoint": (
        *("keypoint", "keypointname", "keypoints", "landmark", "bodypart", "point", "name", "label"),
        *("landmarkname", "landmarkid", "lm", "node"),
    ),
    "x": ("x", "xcoordinate", "xcoord", "xposition", "xpos", "posx", "positionx", "coordx"),
    "y": ("y", "ycoordinate", "ycoord", "yposition", "ypos", "posy", "positiony", "coordy"),
    "instance": ("instance", "individual", "track"),
    "frame": ("frame", "frameidx", "frameindex", "framenumber"),
    "visible": ("visible", "visibility"),
    "occluded": ("occluded",),
    "confidence": ("confidence", "likelihood", "score"),
    "origin": ("origin",),
}
_YES = {"1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "ja", "oui"}
_NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"}
_ORIGINS: dict[str, Origin] = {origin: origin for origin in get_args(Origin)}
_SAMPLED_ROWS = 2000
_Word = Origin | Literal["predicted"]


def titles_of(table: Table) -> list[str]:
    """To offer to the user, who picks by number."""
    return [
        title if table.has_titles and title else f"Column {n}"
        for n, title in enumerate(table.header.cells, 1)
    ]


def assigned_columns(table: Table, assigned: Mapping[str, str | int]) -> dict[str, int]:
    """The user gives a title, a number from 1, or 0 for none."""
    keys, columns = [title_key(title) for title in table.header.cells], {}
    for role, given in assigned.items():
        if isinstance(given, str) and table.has_titles and title_key(given) in keys:
            columns[role] = keys.index(title_key(given))
        elif str(given) in map(str, range(1, len(keys) + 1)):
            columns[role] = int(given) - 1
        elif str(given) != "0":
            raise table.error(
                f"no column is “{given}”. Choose from {', '.join(titles_of(table))}.", table.header
            )
    return columns


def ask_for_columns(table: Table, cause: str, known: Mapping[str, int]) -> MissingOption:
    where = f"{table.source.path}, {table.header.where}"
    return MissingOption(
        where, f"{cause} Which column holds what?", "columns", columns=Columns(titles_of(table), known)
    )


def guess_keypoint_column(table: Table, columns: dict[str, int], found: Findings) -> int | None:
    """The one untitled column whose values tell an instance's points apart and recur, if there is one."""
    rows = list(islice(table.rows(), _SAMPLED_ROWS))
    owners = [tuple(row.cell(columns.get(role)) for role in ("image", "frame", "instance")) for row in rows]
    words, numbers = list[int](), list[int]()
    for column in sorted(set(range(len(table.header.cells))) - set(columns.values())):
        values = [row.cell(column) for row in rows]
        recurs = len(set(owners)) == 1 or len(set(values)) < len(values)
        if all(values) and recurs and len(set(zip(owners, values, strict=True))) == len(rows):
            if all(map(str.isdigit, values)):
                numbers.append(column)
            elif not any(map(is_number, values)):
                words.append(column)
    candidates = words or numbers
    if len(candidates) > 1:
        raise ask_for_columns(
            table, "No column is titled keypoint, and several could hold the names.", columns
        )
    if not candidates:
        found.doubt("No column names the keypoints, so each image's are numbered in order.", "columns")
        return None
    found.doubt(f"The column “{titles_of(table)[candidates[0]]}” is taken to name the keypoints.", "columns")
    return candidates[0]


def note_unit(title: str, found: Findings) -> None:
    found.unit = unit_of(title) or found.unit


def locate_column(
    table: Table, columns: dict[str, int], found: Findings
) -> Generator[None, None, dict[str, str]]:
    """The image or video for each name in the column of images. A video is noted in `found.videos`."""
    if "image" not in columns:
        image = found.only_image(video="frame" in columns)
        found.videos.update([image] if "frame" in columns and can_be_video(image) else [])
        return {"": image}
    written: dict[str, set[str]] = {}  # with two of its frames, at most
    for row in table.rows(int(table.has_titles)):
        frames = written.setdefault(row.cell(columns["image"]), set())
        if len(frames) < 2 and (frame := table.text(row, columns.get("frame")))[:1].isdigit():
            frames.add(frame)
        yield
    names = list(filter(None, written))
    if any(is_image_name(name) or is_video_name(name) or "#" in name for name in names):
        images = yield from found.locate(names)
    else:
        located = yield from found.locate(name for name in names if written[name])
        folders = {name: path for name, path in located.items() if os.path.isdir(path)}
        images = folders | (yield from found.specimen_images(name for name in names if name not in folders))
    for name, image in images.items():
        if written[name] and _has_frames(image, len(written[name]) > 1 or len(images) == 1):
            found.videos.add(image)
    return images


def _has_frames(path: str, seems_so: bool) -> bool:
    """A table of stills may have a column “frame” too, so where the file does not tell, the rows must."""
    if os.path.exists(path):
        return is_video(path) or (seems_so and can_be_video(path))
    return seems_so and file_of(path) == path and (is_stack_name(path) or not is_image_name(path))


def image_of(table: Table, row: Row, file: str, columns: dict[str, int], found: Findings) -> str:
    """The image itself, or the row's frame of a video."""
    if not (is_video_name(file) or file in found.videos):
        return file
    frame = table.number(row, columns.get("frame"))
    if frame is None or frame < 0 or not frame.is_integer():
        raise table.error(
            "a row of a video needs its frame, a whole number from 0, in a column “frame”.", row
        )
    return frame_key(file, int(frame))


def keypoint(table: Table, row: Row, position: tuple[float, float], columns: dict[str, int]) -> Keypoint:
    visible = "visible" not in columns or yes_or_no(table, row, columns["visible"], True)
    occluded = "occluded" in columns and yes_or_no(table, row, columns["occluded"], False)
    confidence = table.number(row, columns["confidence"]) if "confidence" in columns else None
    return Keypoint(*position, visible and not occluded, confidence)


def with_origin(point: Keypoint, table: Table, row: Row, column: int | None) -> Keypoint:
    """Where the row does not say, a point with a confidence is predicted, and any other is clicked."""
    if column is None and point.confidence is None:
        return point
    origin = origin_in(table, row, column, "clicked" if point.confidence is None else "predicted")
    if origin == "predicted":
        return point._replace(unchecked=True)
    return point._replace(origin=origin, confidence=None if origin == "clicked" else point.confidence)


def origin_in(table: Table, row: Row, column: int | None, unsaid: _Word) -> _Word:
    text = row.cell(column).strip()
    if (word := unsaid if text.lower() in MISSING else text.lower()) == "predicted":
        return "predicted"
    if (origin := _ORIGINS.get(word)) is None:
        advice = f"Write {', '.join(_ORIGINS)} or predicted, or give the column another title."
        raise table.error(f"“{text[:40]}” is not an origin. {advice}", row)
    return origin


def origin_of(point: Keypoint) -> _Word:
    return "predicted" if point.is_prediction else point.origin


def yes_or_no(table: Table, row: Row, column: int | None, default: bool) -> bool:
    text = row.cell(column).lower()
    if text in MISSING:
        return default
    if text in ("visible", "occluded"):
        return (text == "visible") == default
    if text not in _YES and text not in _NO:
        raise table.error(f"“{text[:40]}” is neither yes nor no. Write 1 or 0, or true or false.", row)
    return text in _YES
