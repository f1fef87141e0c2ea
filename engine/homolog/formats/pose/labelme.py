"""labelme and X-AnyLabeling: a JSON file for each image, with (0, 0) at the corner of the first pixel."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import unused
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, by_image, in_order, name_ranks, shifted, stem_of
from homolog.formats.common.provenance import provenance, with_provenance
from homolog.formats.pose.datasets import CORNER, group_numbers
from homolog.formats.text import json_values as values
from homolog.formats.text.source import Source
from homolog.project import Keypoint, Project


def _read(source: Source, found: Findings) -> Iterator[None]:
    with values.reading(source, "top level"):
        shapes = values.items(source.document, "shapes")
        path = values.text(values.field(source.document, "imagePath"))
        size = values.size(source.document, "imagewidth", "imageheight")
    image = (yield from found.locate([path]))[path]
    found.instance(image)
    if size:
        found.sizes[image] = size
    if source.document.get("imagedata") and not Path(image).exists():
        found.remark("Images that are only embedded in their JSON, and must be saved as files", path)
    for position, shape in enumerate(shapes, 1):
        where = f"shape {position}"
        with values.reading(source, where):
            points = values.items(shape, "points")
            if str(shape.get("shape_type")).strip().lower() == "point":
                _read_point(image, shape, points, found, where)
            else:
                found.remark("Shapes skipped for not being points", where)
        yield


def _read_point(image: str, shape: dict[str, Any], points: list[Any], found: Findings, where: str) -> None:
    position = (
        [values.number(v) for v in points[0]] if len(points) == 1 and isinstance(points[0], list) else []
    )
    x, y = position if len(position) == 2 else (None, None)
    if x is None or y is None:
        raise ValueError("a point must be [[x, y]]. Correct it.")
    flags = given if isinstance(given := shape.get("flags"), dict) else {}
    occluded = shape.get("difficult") is True or flags.get("occluded") is True
    group = shape.get("group_id")
    draft = found.instance(image, "" if group in (None, "") else values.text(group))
    name = values.text(values.field(shape, "label"))
    if name in draft.labels:
        found.remark("Points renamed, as another in their group has the same label", where)
    point = Keypoint(x - CORNER, y - CORNER, not occluded, values.number(shape.get("score")))
    point = point._replace(unchecked=flags.get("predicted") is True)
    point = with_provenance(point, shape.get("origin"), shape.get("observer"))
    found.add(draft, unused(name, draft.labels), point, where)


def _write(project: Project, out: Output) -> Iterator[None]:
    images, ranks = by_image(project), name_ranks(project)
    groups = group_numbers([key.name for key in project.instances], out)
    paths = out.paths_for([stem_of(image) for image in images])
    for path, (image, instances) in zip(paths, images.items(), strict=True):
        width, height = out.size(project, image) or (None, None)
        document: dict[str, object] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": [
                _shape(name, instance.labels[name], groups[instance.key.name])
                for instance in instances
                for name in in_order(instance, ranks)
            ],
            "imagePath": out.relative(image, path.parent),
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        out.file(path).append(json.dumps(document, indent=2, ensure_ascii=False) + "\n")
        yield


def _shape(name: str, point: Keypoint, group: int | None) -> dict[str, object]:
    shape: dict[str, object] = {
        "label": name,
        "points": [[shifted(point.x + CORNER), shifted(point.y + CORNER)]],
        "group_id": group,
        "shape_type": "point",
        "flags": {},
    }
    if not point.visible:
        shape["difficult"] = True
    if point.is_prediction and point.confidence is not None:  # a score is what marks a prediction
        shape["score"] = float(point.confidence)
    elif point.is_prediction:
        shape["flags"] = {"predicted": True}
    else:
        shape |= provenance(point)
    return shape


FORMAT = Format(
    key="labelme",
    title="labelme",
    suffix=".json",
    description="A JSON file for each image. For labelme and X-AnyLabeling.",
    holds=Holds.NAMED_ROWS | Holds.EMPTY_INSTANCES,
    recognises=lambda source: isinstance(source.document, dict) and "shapes" in source.document,
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="obeyed"),
    kinds=("json",),
    file_for_each="image",
)
