"""YOLO pose: for each image, a line for each object with its class, box and points as shares of the size."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import Convention, MissingOption
from homolog.formats.common.output import Output, by_image, column_names, numbered, shifted
from homolog.formats.pose.datasets import CORNER, box_around, copy_images, labelled_images
from homolog.formats.spreadsheet import number_text
from homolog.formats.text import json_values as values
from homolog.formats.text.markup import read_yaml, yaml_text
from homolog.formats.text.source import Source
from homolog.project import Instance, Keypoint, Project, image_title

_SHARE = r"[ \t]+(?:[01](?:\.[0-9]*)?|\.[0-9]+|[0-9.]+[eE]-[0-9]+)"
_LINE = re.compile(rf"\s*[0-9]{{1,4}}(?:\.0)?(?:{_SHARE}){{4}}(?:[ \t]+[-+0-9.eE]+)*\s*")
_BOX = 5  # the numbers before the points
_FOLDERS_UP = 4
_Size = tuple[int, int]


class _Settings(NamedTuple):
    names: list[str]
    width: int | None  # numbers for each point


def _recognises(source: Source) -> bool:
    lines = [line for line in source.head if line.strip()]
    return bool(lines) and all(map(_LINE.fullmatch, lines)) and any("." in line for line in lines)


def _settings(folder: Path) -> _Settings:
    """From Ultralytics' data.yaml or X-AnyLabeling's list of classes, in this folder or above it."""
    for above in (folder, *folder.parents)[:_FOLDERS_UP]:
        for settings in map(read_yaml, sorted([*above.glob("*.yaml"), *above.glob("*.yml")])):
            shape, lists = settings.get("kpt_shape"), settings.get("kpt_names") or settings.get("classes")
            first = next(iter(lists.values()), None) if isinstance(lists, dict) else lists
            is_named = isinstance(first, list) and all(isinstance(name, str | int) for name in first)
            names = list(map(str, first)) if first and is_named else []
            if isinstance(shape, list) and len(shape) == 2 and shape[1] in (2, 3):
                return _Settings(names, int(shape[1]))
            if "has_visible" in settings:
                return _Settings(names, 3 if settings["has_visible"] else 2)
    return _Settings([], None)


def _read(source: Source, found: Findings) -> Iterator[None]:
    settings = found.once(_settings, source.folder)
    rows = {}
    for number, line in enumerate(source.lines(), 1):
        with values.reading(source, f"line {number}"):
            if numbers := [values.number(text) or 0.0 for text in line.split()]:
                rows[f"line {number}"] = numbers[_BOX:]
    if not any(row[1:] for row in rows.values()):
        raise source.error("holds YOLO boxes without keypoints. Export the labels as YOLO pose.")
    width = settings.width or _width(list(rows.values()), found)
    parts = list(source.folder.parts)
    if "labels" in parts:
        parts[len(parts) - 1 - parts[::-1].index("labels")] = "images"
    image = found.only_image([Path(*parts)], usual=".jpg")
    size = _size(image, found)
    for (where, row), name in zip(rows.items(), numbered([image] * len(rows)), strict=True):
        _read_object(found.instance(image, name), row, settings._replace(width=width), size, found, where)
        yield


def _width(rows: list[list[float]], found: Findings) -> int:
    if all(len(row) % 3 == 0 and set(row[2::3]) <= {0, 1, 2} for row in rows):
        return 3
    if any(len(row) % 2 or len(row) != len(rows[0]) for row in rows):
        raise found.source.error("is YOLO, but may hold outlines. Put its data.yaml with kpt_shape above it.")
    found.remark("No data.yaml gives kpt_shape, so each point is taken to be x and y without a flag.")
    return 2


def _size(image: str, found: Findings) -> _Size:
    if header := found.header(image):
        return header.size
    if not (found.options.image_width and found.options.image_height):
        text = (
            f"YOLO gives shares of the image's size, but {image_title(image)} cannot be read. "
            "Which folder holds the images, or what is their size?"
        )
        raise MissingOption(found.source.path, text, "images_folder", "image_width", "image_height")
    return found.sizes.setdefault(image, (found.options.image_width, found.options.image_height))


def _read_object(
    draft: FoundInstance, row: list[float], settings: _Settings, size: _Size, found: Findings, where: str
) -> None:
    width = settings.width or 3
    count, extra = divmod(len(row), width)  # a prediction ends in its own score
    if extra > 1 or count < len(settings.names):
        raise found.source.error(
            f"{len(row)} numbers do not make the points that the YAML gives. Correct one.", where
        )
    names = settings.names if len(set(settings.names)) == count else [str(n + 1) for n in range(count)]
    found.declare(names)
    for index, name in enumerate(names):
        x, y, flag = (*row[index * width : (index + 1) * width], 2.0)[:3]
        if flag > 0 and (x, y) != (0, 0):
            position = round(x * size[0] - CORNER, 6), round(y * size[1] - CORNER, 6)
            found.add(
                draft,
                name,
                Keypoint(*position, flag != 1, flag if flag < 1 else None, unchecked=bool(extra)),
                where,
            )
        elif x or y:
            found.remark("Positions skipped, as their flag of 0 says not labelled", f"{where}: “{name}”")


def _write(project: Project, out: Output) -> Iterator[None]:
    names, images, folder = list(column_names(project)), by_image(project), out.as_folder()
    settings = {"train": "./images/train", "val": "./images/train", "kpt_shape": [len(names), 3]}
    out.file(folder / "data.yaml").append(
        yaml_text(settings | {"names": {0: "object"}, "kpt_names": {0: names}})
    )
    for image, copy in copy_images(labelled_images(project, out), folder / "images/train", out).items():
        size = out.needed_size(project, image, "YOLO")
        lines = out.file(folder / "labels/train" / f"{copy.stem}.txt")
        lines += filter(None, (_line(each, names, size, out) for each in images[image]))
        yield
    out.advise(
        "The labelled images are copied into the folder. data.yaml validates on the training images: move "
        "some to a val folder for a fair score. Add flip_idx if you train with flips."
    )


def _line(instance: Instance, names: list[str], size: _Size, out: Output) -> str:
    points = {
        name: p._replace(x=p.x + CORNER, y=p.y + CORNER)
        for name, p in instance.labels.items()
        if name in names
    }
    inside = {name: p for name, p in points.items() if 0 <= p.x <= size[0] and 0 <= p.y <= size[1]}
    if len(inside) < len(points):
        out.omit("Points outside their image, for which YOLO would drop the whole image")
    if not inside:
        return ""
    left, top, width, height = box_around(inside.values(), size)
    numbers = [
        0.0,
        (left + width / 2) / size[0],
        (top + height / 2) / size[1],
        width / size[0],
        height / size[1],
    ]
    for point in map(inside.get, names):
        numbers += (point.x / size[0], point.y / size[1], 1 + point.visible) if point else (0, 0, 0)
    return " ".join(number_text(shifted(number)) for number in numbers) + "\n"


FORMAT = Format(
    key="yolo",
    title="YOLO pose",
    suffix=".txt",
    description="A dataset folder with data.yaml, the images and their labels. For Ultralytics and CVAT.",
    holds=Holds.NAMES | Holds.UNUSED_NAMES | Holds.OCCLUSION | Holds.FRAMES,
    recognises=_recognises,
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="obeyed"),
    is_dataset=True,
    file_for_each="image",
)
