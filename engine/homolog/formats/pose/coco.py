"""COCO keypoints."""

import json
from collections.abc import Container, Generator, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import is_whole_number, unused
from homolog.formats.common.output import Output, by_image, column_names, numbered, shifted
from homolog.formats.common.provenance import provenance, with_provenance
from homolog.formats.pose.datasets import Box, box_around, extent
from homolog.formats.text import json_values as values
from homolog.formats.text.source import Source
from homolog.project import Instance, Keypoint, Project

_CATEGORY, _NAMES, _IMAGE_ID, _ID = "COCO category", "COCO keypoint list", "COCO image id", "COCO id"
_CATEGORY_ID, _BOX, _AREA, _CROWD = "COCO category id", "COCO box", "COCO area", "COCO crowd flag"
_EXTENT = "COCO extent of the points"  # when the box was read, so that it can follow them
_PROVENANCE = {
    "origin": "keypoint_origins",
    "observer": "keypoint_observers",
}  # lists that other tools pass over
_Annotation = tuple[str, dict[str, Any]]  # where it is in the file, and its record


class _Category(NamedTuple):
    names: list[str]
    notes: dict[str, str]


def _recognises(source: Source) -> bool:
    return isinstance(source.document, dict) and bool({"annotations", "categories"} & source.document.keys())


def _read(source: Source, found: Findings) -> Iterator[None]:
    with values.reading(source, "top level"):
        records = values.items(source.document, "images")
        annotations = values.items(source.document, "annotations", optional=True)
        _refuse_empty_cvat_export(source, annotations)
        categories = _categories(values.items(source.document, "categories"), found)
    written = yield from _paths_by_id(source, records)
    on_image = yield from _by_image_id(source, annotations, written)
    split = source.path.stem.rpartition("_")[2]  # annotations/person_keypoints_val2017.json, val2017/
    above = source.folder.parent
    roots = [source.folder, source.folder / "images", above / split, above / "images" / split, above]
    images = yield from found.locate(written.values(), roots)
    for record, (image_id, path) in zip(records, written.items(), strict=True):
        with values.reading(source, f"image {image_id}"):
            if size := values.size(record, "width", "height"):
                found.sizes[images[path]] = size
        _read_image(images[path], image_id, on_image.get(image_id, []), categories, found)
        yield


def _refuse_empty_cvat_export(source: Source, annotations: list[Any]) -> None:
    categories = values.items(source.document, "categories")
    if not annotations and not any(values.items(each, "keypoints", optional=True) for each in categories):
        raise source.error(
            "has no annotations. CVAT leaves plain points out of COCO: export the task as "
            "“CVAT for images 1.1”, which is XML, and import that."
        )


def _paths_by_id(source: Source, records: list[Any]) -> Generator[None, None, dict[str, str]]:
    written: dict[str, str] = {}
    for position, record in enumerate(records, 1):
        with values.reading(source, f"image {position}"):
            image_id = values.text(values.field(record, "id"))
            if image_id in written:
                raise ValueError(f"an earlier image has the same id, {image_id}. Give each its own.")
            written[image_id] = values.text(values.field(record, "file_name"))
        yield
    return written


def _by_image_id(
    source: Source, annotations: list[Any], image_ids: Container[str]
) -> Generator[None, None, dict[str, list[_Annotation]]]:
    on_image: dict[str, list[_Annotation]] = {}
    for position, annotation in enumerate(annotations, 1):
        where = f"annotation {position}"
        with values.reading(source, where):
            image_id = values.text(values.field(annotation, "image_id"))
            if image_id not in image_ids:
                raise ValueError(f"no image has the id {image_id}. Add it to “images”.")
            on_image.setdefault(image_id, []).append((where, annotation))
        yield
    return on_image


def _categories(records: list[Any], found: Findings) -> dict[str, _Category]:
    categories = {}
    for record in records:
        names = [values.text(name) for name in values.items(record, "keypoints", optional=True)]
        if len(set(names)) < len(names):
            raise ValueError("a category has two keypoints of one name. Rename one.")
        category_id = values.text(values.field(record, "id"))
        notes = {_CATEGORY: str(record.get("name", "object")), _CATEGORY_ID: category_id}
        categories[category_id] = _Category(
            names, notes | ({_NAMES: json.dumps(names)} if records[1:] else {})
        )
        found.declare(names)
        _read_skeleton(values.items(record, "skeleton", optional=True), names, found)
    if not any(category.names for category in categories.values()):
        raise ValueError("no category has “keypoints”. Export the labels as COCO keypoints, not as boxes.")
    return categories


def _read_skeleton(edges: list[Any], names: list[str], found: Findings) -> None:
    ends = [[values.number(end) for end in edge] if isinstance(edge, list) else [] for edge in edges]
    first = 0 if any(0 in edge for edge in ends) else 1
    if first == 0:
        found.remark("The skeleton counts keypoints from 0, where COCO counts from 1. It is read from 0.")
    by_number: dict[float | None, str] = dict(enumerate(names, first))
    for position, edge in enumerate(ends, 1):
        if len(edge) == 2 and all(end in by_number for end in edge):
            found.skeleton[by_number[edge[0]], by_number[edge[1]]] = None
        else:
            found.remark("Skeleton edges skipped for not joining two keypoints", f"edge {position}")


def _read_image(
    image: str,
    image_id: str,
    annotations: Sequence[_Annotation],
    categories: dict[str, _Category],
    found: Findings,
) -> None:
    kept = []
    for where, annotation in annotations:
        with values.reading(found.source, where):
            category_id = values.text(annotation.get("category_id", next(iter(categories))))
            if category_id not in categories:
                raise ValueError(f"no category has the id {category_id}. Add it to “categories”.")
            if categories[category_id].names:
                kept.append((where, annotation, categories[category_id]))
            else:
                found.remark("Annotations skipped, as their category has no keypoints", where)
    taken: set[str] = set()
    for (where, annotation, category), number in zip(kept, numbered([image] * len(kept)), strict=True):
        with values.reading(found.source, where):
            name = unused(str(annotation.get("instance", number)), taken)
            taken.add(name)
            draft = found.instance(image, name)
            _read_annotation(draft, annotation, category.names, found, where)
            if draft.labels and annotation.get("bbox"):
                draft.notes[_EXTENT] = json.dumps(extent(draft.labels.values()))
            draft.notes.update(category.notes | _notes(annotation) | {_IMAGE_ID: image_id})
    if not kept:
        found.instance(image).notes[_IMAGE_ID] = image_id


def _read_annotation(
    draft: FoundInstance, annotation: dict[str, Any], names: list[str], found: Findings, where: str
) -> None:
    numbers = [values.number(value) for value in values.items(annotation, "keypoints", optional=True)]
    if numbers and len(numbers) != 3 * len(names):
        raise ValueError(
            f"“keypoints” has {len(numbers)} numbers, but its category's {len(names)} keypoints need "
            f"{3 * len(names)}. Give x, y and a flag for each."
        )
    score = values.number(annotation.get("score"))  # some tools give their labels a score of 1
    lists = (values.items(annotation, key, optional=True) for key in _PROVENANCE.values())
    origins, observers = (dict(zip(names, each, strict=False)) for each in lists)
    for name, x, y, flag in zip(names, numbers[::3], numbers[1::3], numbers[2::3], strict=False):
        if flag in (1, 2) and x is not None and y is not None:
            point = Keypoint(x, y, flag == 2, None if score == 1 else score)
            found.add(draft, name, with_provenance(point, origins.get(name), observers.get(name)), where)
        elif flag not in (0, None):
            raise ValueError(f"“{name}” must be x, y and a flag of 0, 1 or 2. Correct it.")
        elif x or y:
            found.remark("Positions skipped, as their flag of 0 says not labelled", f"{where}: “{name}”")
    if annotation.get("segmentation"):
        found.remark("Segmentation masks skipped", where)


def _notes(annotation: dict[str, Any]) -> dict[str, str]:
    kept = {_BOX: "bbox", _AREA: "area", _CROWD: "iscrowd"}
    notes = {note: json.dumps(annotation[key]) for note, key in kept.items() if annotation.get(key)}
    return notes | {_ID: str(annotation.get("id", ""))}


def _write(project: Project, out: Output) -> Iterator[None]:
    images, instances = by_image(project), project.instances.values()
    categories = _category_records(project)
    image_ids = _ids([on_image[0].notes.get(_IMAGE_ID, "") for on_image in images.values()])
    objects = {i.key: i for i in instances if i.labels or i.key.name or _ID in i.notes}
    ids = dict(zip(objects, _ids([i.notes.get(_ID, "") for i in objects.values()]), strict=True))
    image_records, annotations = [], []
    for image_id, (image, on_image) in zip(image_ids, images.items(), strict=True):
        record = {"id": image_id, "file_name": out.relative(image)}
        if size := out.size(project, image):
            record |= {"width": size[0], "height": size[1]}
        else:
            out.omit("The width and height of images that are not at hand")
        image_records.append(json.dumps(record))
        written = [instance for instance in on_image if instance.key in objects]
        for instance, number in zip(written, numbered([image] * len(written)), strict=True):
            category = categories.get(instance.notes.get(_CATEGORY, "")) or next(iter(categories.values()))
            record = {"id": ids[instance.key], "image_id": image_id} | _annotation(instance, category, size)
            named = {} if instance.key.name == number else {"instance": instance.key.name}
            annotations.append(json.dumps(record | named))
        yield
    text = out.file()  # in ASCII, because pycocotools opens it in the system's encoding
    text.append('{\n"info": {"description": "Keypoints from Homolog"},\n"licenses": []')
    text += _list("categories", map(json.dumps, categories.values()))
    text += _list("images", image_records)
    text += _list("annotations", annotations)
    text.append("\n}\n")


def _category_records(project: Project) -> dict[str, dict[str, Any]]:
    """Each category keeps the keypoints that it was read with, and gains those used on it since."""
    names = column_names(project)
    notes = {i.notes[_CATEGORY]: i.notes for i in project.instances.values() if _CATEGORY in i.notes}
    notes = notes or {"object": {}}
    members = {title: set(map(str, _noted(note.get(_NAMES), list) or ())) for title, note in notes.items()}
    first = next(iter(members.values()))
    for instance in project.instances.values():
        members.get(instance.notes.get(_CATEGORY, ""), first).update(instance.labels)
    first.update(set(names).difference(*members.values()))
    records = {}
    for title, category_id in zip(
        notes, _ids([n.get(_CATEGORY_ID, "") for n in notes.values()]), strict=True
    ):
        numbers = dict(zip((name for name in names if name in members[title]), count(1)))
        edges = [[numbers[a], numbers[b]] for a, b in project.skeleton if a in numbers and b in numbers]
        records[title] = {
            "id": category_id,
            "name": title,
            "supercategory": "",
            "keypoints": list(numbers),
            "skeleton": edges,
        }
    return records


def _annotation(instance: Instance, category: dict[str, Any], size: tuple[int, int] | None) -> dict[str, Any]:
    points = [instance.labels.get(name) for name in category["keypoints"]]
    triples = [(float(p.x), float(p.y), 2 if p.visible else 1) if p else (0, 0, 0) for p in points]
    placed, noted = list(filter(None, points)), _noted_box(instance.notes.get(_BOX))
    box = _box(placed, noted, _noted_box(instance.notes.get(_EXTENT)), size)
    area = _noted(instance.notes.get(_AREA), int | float) if noted in (None, box) else None
    facts = [provenance(point) if point else {} for point in points]
    lists = {key: [each.get(field) for each in facts] for field, key in _PROVENANCE.items()}
    return {
        "category_id": category["id"],
        "keypoints": [value for triple in triples for value in triple],
        "num_keypoints": len(placed),
        "bbox": box,
        "area": area or shifted(box[2] * box[3]),
        "iscrowd": int(_CROWD in instance.notes),
        "segmentation": [],
    } | {key: each for key, each in lists.items() if any(each)}


def _box(points: list[Keypoint], noted: Box | None, then: Box | None, size: tuple[int, int] | None) -> Box:
    """The box that the instance came with, each side moved as far as the outermost point has moved."""
    if not points:
        return noted or [0, 0, 0, 0]
    now, box = extent(points), noted
    if box and then and now != then:
        box = [shifted(side + new - old) for side, new, old in zip(box, now, then, strict=True)]
    elif box and not then and not all(box[n] <= now[n] <= box[n] + box[n + 2] - now[n + 2] for n in (0, 1)):
        box = None
    return box if box and min(box[2:]) > 0 else box_around(points, size)


def _noted_box(note: str | None) -> Box | None:
    box = _noted(note, list)
    return box if box and len(box) == 4 and all(isinstance(side, int | float) for side in box) else None


def _noted(note: str | None, kind: Any) -> Any:
    try:
        value = json.loads(note or "null")
    except ValueError:
        return None
    return value if isinstance(value, kind) else None


def _ids(noted: Sequence[str]) -> list[int]:
    """The ids that the records came with, and fresh ones where they had none or share one."""
    wanted = [int(text) if is_whole_number(text) else None for text in noted]
    fresh = count(max((number for number in wanted if number is not None), default=0) + 1)
    ids: dict[int, None] = {}
    for number in wanted:
        ids[next(fresh) if number is None or number in ids else number] = None
    return list(ids)


def _list(key: str, records: Iterable[str]) -> list[str]:
    lines = [f"{',' if index else ''}\n  {record}" for index, record in enumerate(records)]
    return [f',\n"{key}": [', *lines, "\n]"]


FORMAT = Format(
    key="coco",
    title="COCO keypoints",
    suffix=".json",
    description="One JSON file with the skeleton and occlusion. For MMPose, SLEAP and others.",
    holds=Holds.NAMED_COLUMNS | Holds.OCCLUSION | Holds.SKELETON,
    recognises=_recognises,
    read=_read,
    write=_write,
    kinds=("json",),
    note_prefix="COCO",
)
