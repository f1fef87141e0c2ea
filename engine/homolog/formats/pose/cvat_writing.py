"""Writing CVAT's XML for images, which is uploaded to a task that has them already."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement

from homolog.formats.common.output import Output, by_image, in_order, name_ranks
from homolog.formats.common.provenance import provenance
from homolog.formats.pose.datasets import group_numbers
from homolog.formats.spreadsheet import number_text
from homolog.formats.text.markup import xml_text
from homolog.project import Keypoint, Project, file_of, split_frame

# Where a task has no image of the name, CVAT takes the id for a frame's number. No task is this long.
_FIRST_ID = 10**9
_SOURCES = {"clicked": "manual", "corrected": "semi-auto", "accepted": "semi-auto"}


def write(project: Project, out: Output) -> Iterator[None]:
    root, ranks, images = Element("annotations"), name_ranks(project), by_image(project)
    SubElement(root, "version").text = "1.1"
    _declare_labels(SubElement(SubElement(SubElement(root, "meta"), "task"), "labels"), project)
    groups = group_numbers([key.name for key in project.instances], out, first=1)
    names = _names_in_task(list(images), out)
    for number, (image, instances) in enumerate(images.items()):
        width, height = map(str, out.needed_size(project, image, "CVAT"))
        record = SubElement(
            root, "image", id=str(_FIRST_ID + number), name=names[number], width=width, height=height
        )
        if (path := out.relative(image)) != names[number]:
            record.set("path", path)  # for Homolog alone
        for instance in instances:
            group = {"group_id": str(groups[instance.key.name])} if instance.key.name else {}
            for name in in_order(instance, ranks):
                record.append(_shape(instance.labels[name], {"label": name} | group))
        yield
    out.file().append(xml_text(root, out.path))
    out.advise(
        "In CVAT, make a task with these images and a label for each keypoint, and upload this as CVAT 1.1."
    )


def _declare_labels(labels: Element, project: Project) -> None:
    points = [each for instance in project.instances.values() for each in instance.labels.items()]
    facts = sorted({key for _, point in points for key in _facts(point)})
    for name in dict.fromkeys([*project.names, *(name for name, _ in points)]):
        label = SubElement(labels, "label")
        SubElement(label, "name").text, SubElement(label, "type").text = name, "points"
        attributes = SubElement(label, "attributes")
        for fact in facts:
            attribute = SubElement(attributes, "attribute")
            fields = {
                "name": fact,
                "mutable": "False",
                "input_type": "text",
                "default_value": "",
                "values": "",
            }
            for tag, text in fields.items():
                SubElement(attribute, tag).text = text


def _names_in_task(images: Sequence[str], out: Output) -> list[str]:
    """CVAT knows an uploaded image by its bare name without the ending, and a frame by its number."""
    files = list(dict.fromkeys(map(file_of, images)))
    frames = [split_frame(image)[1] for image in images]
    if len(files) > 1 and any(frame is not None for frame in frames):
        out.warn("A CVAT task holds one video, so it will refuse this file. Export each video by itself.")
    names = dict(zip(files, map(os.path.basename, files), strict=True))
    if _shared_stem(list(names.values())):
        top = ""
        with suppress(ValueError):  # on two drives
            top = os.path.commonpath(list(map(os.path.dirname, files)))
        names = {file: file[len(top) :].replace(os.sep, "/").lstrip("/") for file in files}
        if any("/" in name for name in names.values()):
            out.advise(f"Some images share a name, so make the task from a zip of what is in {top}.")
        if stem := _shared_stem(list(names.values())):
            out.warn(f"CVAT mixes up images that differ only in their ending, such as {stem}. Rename one.")
    return [
        names[image]
        if frame is None
        else f"{names[file_of(image)]}/" * (len(files) > 1) + f"frame_{frame:06}"
        for image, frame in zip(images, frames, strict=True)
    ]


def _shared_stem(names: Sequence[str]) -> str | None:
    counts = Counter(os.path.splitext(name)[0] for name in names)
    return next((stem for stem, count in counts.items() if count > 1), None)


def _facts(point: Keypoint) -> dict[str, str]:
    """A prediction is told by its source alone, which CVAT changes once someone has moved it."""
    return {} if point.is_prediction else provenance(point)


def _shape(point: Keypoint, fields: dict[str, str]) -> Element:
    shape = Element(
        "points",
        fields,
        source="auto" if point.is_prediction else _SOURCES[point.origin],
        z_order="0",
        occluded=str(int(not point.visible)),
        points=f"{number_text(point.x)},{number_text(point.y)}",
    )
    for name, text in _facts(point).items():
        SubElement(shape, "attribute", name=name).text = text
    return shape
