"""What the numbers on a YOLO line are. Its YAML tells, but predictions are saved without one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from homolog.errors import FormatError
from homolog.formats.common.findings import Findings
from homolog.formats.common.naming import is_whole_number
from homolog.formats.text import json_values as values
from homolog.formats.text.markup import read_yaml
from homolog.formats.text.source import Source
from homolog.limits import MAX_KEYPOINTS

_SHARE = r"[ \t]+(?:[01](?:\.[0-9]*)?|\.[0-9]+|[0-9.]+[eE]-[0-9]+)"
_LINE = re.compile(rf"\s*[0-9]{{1,4}}(?:\.0)?(?:{_SHARE}){{4}}(?:[ \t]+[-+0-9.eE]+)*\s*")
_BOX = 5  # the numbers before the points
_FOLDERS_UP = 4
_NEIGHBOURS = 30  # files that are looked at, where one does not tell
_REACH = 0.6  # of a box's side: how far from its centre a point may lie and still be in it


class YoloLine(NamedTuple):
    where: str
    kind: int  # its class
    box: list[float]  # centre and size
    numbers: list[float]  # the points, and then a prediction's own score, its track, or both


class YoloLayout(NamedTuple):
    names: dict[int | None, list[str]]  # by class; None stands for all
    width: int = 0  # numbers for each point
    points: int = 0  # how many are on a line, if the YAML says
    is_predicted: bool = False  # so that a point's third number is a confidence, and no flag

    def split(self, line: YoloLine) -> tuple[list[list[float]], list[float]]:
        """Its points, and what follows them."""
        count = self.points or (len(line.numbers) - (line.numbers[-1] > 2)) // self.width
        points = [line.numbers[n * self.width : (n + 1) * self.width] for n in range(count)]
        return points, line.numbers[count * self.width :]


def recognises(source: Source) -> bool:
    lines = [line for line in source.head if line.strip()]
    return bool(lines) and all(map(_LINE.fullmatch, lines)) and any("." in line for line in lines)


def lines_of(source: Source) -> list[YoloLine]:
    lines = []
    for number, line in enumerate(source.lines(), 1):
        with values.reading(source, f"line {number}"):
            if numbers := [values.number(text) or 0.0 for text in line.split()]:
                lines.append(YoloLine(f"line {number}", int(numbers[0]), numbers[1:_BOX], numbers[_BOX:]))
    return lines


def layout_of(lines: list[YoloLine], found: Findings) -> YoloLayout:
    layout, unread = found.once(_stated, found.source.folder)
    for name in unread:
        found.alarm(f"{name} is not valid YAML, so any kpt_shape and kpt_names in it are not used.")
    if layout.width == 2:
        return layout
    if all(_has_flags(line) for line in lines) and any(2 in line.numbers[2::3] for line in lines):
        return layout._replace(width=3)
    others = found.once(_neighbours, found.source.folder)
    alike = [*lines, *(line for line in others if len(line.numbers) == len(lines[0].numbers))]
    if all(map(_has_flags, alike)):
        # A very sure model gives nothing but ones. Nobody labels only occluded points.
        is_sure = all(set(line.numbers[2::3]) == {1} for line in alike)
        return layout._replace(width=3, is_predicted=is_sure and _holds_predictions(found.source.folder))
    if layout.width or _are_predicted(alike, found):
        return layout._replace(width=3, is_predicted=not any(2 in line.numbers[2:-1:3] for line in lines))
    if any(len(line.numbers) != len(lines[0].numbers) for line in lines):
        raise found.source.error("is YOLO, but may hold outlines. Put its data.yaml with kpt_shape above it.")
    found.remark("No data.yaml gives kpt_shape, so each point is taken to be x and y without a flag.")
    return layout._replace(width=2)


def _has_flags(line: YoloLine) -> bool:
    return len(line.numbers) % 3 == 0 and set(line.numbers[2::3]) <= {0, 1, 2}


def _are_predicted(lines: Sequence[YoloLine], found: Findings) -> bool:
    """Twelve numbers are four predicted points or six plain ones. Read wrongly, they stray from their box."""
    strays = {}
    for width in (2, 3):
        parts = [(line, *YoloLayout({}, width).split(line)) for line in lines if line.numbers]
        if all(_fits(points, rest) for _, points, rest in parts):
            strays[width] = sum(_straying(point, line) for line, points, _ in parts for point in points)
    if len(strays) == 2 and strays[2] == strays[3]:
        is_predicted = _holds_predictions(found.source.folder)
    else:
        is_predicted = 3 in strays and strays[3] < strays.get(2, strays[3] + 1)
    if is_predicted and len({len(line.numbers) for line in lines}) == 1:
        found.remark("No data.yaml gives kpt_shape, so each point is taken to be x, y and a confidence.")
        return True
    return False


def _holds_predictions(folder: Path) -> bool:
    """A dataset has a folder of images beside its labels."""
    return folder.name == "labels" and not (folder.parent / "images").is_dir()


def _fits(points: list[list[float]], rest: list[float]) -> bool:
    is_track = len(rest) < 2 or (rest[1] >= 1 and rest[1].is_integer())
    return is_track and all(0 <= confidence <= 1 for point in points for confidence in point[2:])


def _straying(point: list[float], line: YoloLine) -> float:
    """1 for a point outside its box. A model may put an unsure one there, so that counts half."""
    is_outside = any(abs(point[axis] - line.box[axis]) > _REACH * line.box[axis + 2] for axis in (0, 1))
    return (is_outside and any(point[:2])) * (0.5 if point[2:] and point[2] < 0.5 else 1)


def _neighbours(folder: Path) -> list[YoloLine]:
    lines = []
    for path in islice(sorted(folder.glob("*.txt")), _NEIGHBOURS):
        with suppress(FormatError):
            lines += lines_of(source) if recognises(source := Source(path)) else []
    return lines


def _stated(folder: Path) -> tuple[YoloLayout, list[str]]:
    """From Ultralytics' data.yaml or X-AnyLabeling's list of classes, in this folder or above it."""
    unread: list[str] = []
    for above in (folder, *folder.parents)[:_FOLDERS_UP]:
        for path in sorted([*above.glob("*.yaml"), *above.glob("*.yml")]):
            settings = read_yaml(path, unread)
            shape, names = settings.get("kpt_shape"), _names(settings)
            if isinstance(shape, list) and shape[1:] in (["2"], ["3"]) and is_whole_number(str(shape[0])):
                return YoloLayout(names, int(shape[1]), min(int(shape[0]), MAX_KEYPOINTS + 1)), []
            if "has_visible" in settings:
                return YoloLayout(names, 3 if str(settings["has_visible"]).lower() == "true" else 2), []
    return YoloLayout({}), unread


def _names(settings: dict[Any, Any]) -> dict[int | None, list[str]]:
    """Classes are given by number, by name or in order."""
    lists, classes = settings.get("kpt_names") or settings.get("classes"), settings.get("names")
    if _is_names(lists):
        return {None: list(lists or ())}
    classes = list(classes.values()) if isinstance(classes, dict) else classes
    names: dict[int | None, list[str]] = {}
    by_key = lists if isinstance(lists, dict) else dict(enumerate(lists if isinstance(lists, list) else ()))
    for position, (key, own) in enumerate(by_key.items()):
        number = classes.index(key) if isinstance(classes, list) and key in classes else position
        if _is_names(own):
            names[int(key) if is_whole_number(str(key)) else number] = own
    return names


def _is_names(value: Any) -> bool:
    is_text = isinstance(value, list) and all(isinstance(name, str) and name for name in value)
    return is_text and len(set(value)) == len(value)
