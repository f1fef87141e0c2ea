"""YOLO pose: for each image, a line for each object with its class, box and points as shares of the size."""

import re
from collections.abc import Iterator
from pathlib import Path

from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import distinct
from homolog.formats.common.options import Convention, MissingOption
from homolog.formats.common.output import Output, by_image, column_names, numbered, shifted
from homolog.formats.pose.datasets import CORNER, box_around, copy_images, labelled_images
from homolog.formats.pose.yolo_layout import YoloLayout, YoloLine, layout_of, lines_of, recognises
from homolog.formats.spreadsheet import number_text
from homolog.formats.text.markup import yaml_text
from homolog.formats.text.source import Source
from homolog.project import Instance, Keypoint, Project, file_of, frame_key, image_title, is_video_name

_OF_A_VIDEO = re.compile(r"(.+)_([1-9][0-9]{0,11})")  # a prediction's frame counts from 1
_Size = tuple[int, int]


def _read(source: Source, found: Findings) -> Iterator[None]:
    lines = lines_of(source)
    if not any(line.numbers[1:] for line in lines):
        raise source.error("holds YOLO boxes without keypoints. Export the labels as YOLO pose.")
    layout, image = layout_of(lines, found), _image(source, found)
    size = _size(image, found)
    for line, number in zip(lines, numbered([image] * len(lines)), strict=True):
        points, rest = layout.split(line)
        if len(rest) > 2 or any(len(point) < layout.width for point in points):
            cause = f"{len(line.numbers)} numbers do not make the points that the YAML gives. Correct one."
            raise source.error(cause, line.where)
        named = dict(zip(_names(line, len(points), layout, found), points, strict=True))
        is_tracked = rest and rest[-1] >= 1 and rest[-1].is_integer()
        draft = found.instance(image, str(int(rest[-1])) if is_tracked else number)
        own = layout._replace(is_predicted=layout.is_predicted or bool(rest))
        _read_object(draft, named, own, size, found, line.where)
        yield


def _names(line: YoloLine, count: int, layout: YoloLayout, found: Findings) -> list[str]:
    """Every line has as many points as the class with the most. Any that its own class lacks are numbered."""
    names = layout.names.get(line.kind) or layout.names.get(None, [])
    if len(names) > count:
        cause = f"there are {count} points, but the YAML names {len(names)}. Correct one."
        raise found.source.error(cause, line.where)
    if layout.names and not names:
        found.remark("Objects whose class has no names in the YAML, so their points are numbered", line.where)
    numbers = [str(number + 1) for number in range(len(names), count)]
    found.declare(names or numbers)
    return distinct([*names, *numbers])


def _image(source: Source, found: Findings) -> str:
    """A dataset has `images` in place of `labels`. Predictions have theirs, or their video, beside that."""
    parts = list(source.folder.parts)
    if "labels" in parts:
        parts[len(parts) - 1 - parts[::-1].index("labels")] = "images"
    roots = [Path(*parts), *([source.folder.parent] if source.folder.name == "labels" else [])]
    if (named := _OF_A_VIDEO.fullmatch(source.path.stem)) and not found.image_named(named[0], roots):
        given = next(filter(is_video_name, found.options.images), None)
        if video := given or found.image_named(named[1], roots, video=True):
            return frame_key(video, int(named[2]) - 1)
    return found.only_image(roots, usual=".jpg")


def _size(image: str, found: Findings) -> _Size:
    if header := found.header(image):
        return header.size
    if not (found.options.image_width and found.options.image_height):
        text = (
            f"YOLO gives shares of the image's size, but {image_title(image)} cannot be read. "
            "Which folder holds the images, or what is their size?"
        )
        raise MissingOption(found.source.path, text, "images_folder", "image_width", "image_height")
    return found.sizes.setdefault(file_of(image), (found.options.image_width, found.options.image_height))


def _read_object(
    draft: FoundInstance,
    points: dict[str, list[float]],
    layout: YoloLayout,
    size: _Size,
    found: Findings,
    where: str,
) -> None:
    for name, (x, y, *third) in points.items():
        position = round(x * size[0] - CORNER, 6), round(y * size[1] - CORNER, 6)
        if (x, y) == (0, 0) or (not third and min(x, y) < 0):
            continue
        if layout.is_predicted or (third and 0 < third[0] < 1):
            point = Keypoint(*position, True, min(third[0], 1) if third else None, unchecked=True)
        elif third and third[0] <= 0:
            found.remark("Positions skipped, as their flag of 0 says not labelled", f"{where}: “{name}”")
            continue
        else:
            point = Keypoint(*position, third != [1])
        found.declare([name])
        found.add(draft, name, point, where)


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
    recognises=recognises,
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="obeyed"),
    is_dataset=True,
    file_for_each="image",
)
