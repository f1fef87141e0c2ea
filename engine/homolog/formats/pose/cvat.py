"""CVAT's XML, for images or for a video. Points stand alone, share a `group_id`, or lie in a skeleton."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from homolog.formats.common.findings import Findings, FoundInstance
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import unused
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, by_image, in_order, name_ranks
from homolog.formats.pose.datasets import group_numbers
from homolog.formats.spreadsheet import number_text
from homolog.formats.text import json_values as values
from homolog.formats.text.markup import attribute, parse_xml, root_tag, xml_text
from homolog.formats.text.source import Source
from homolog.project import Keypoint, Project, frame_key, is_video_name


def _read(source: Source, found: Findings) -> Iterator[None]:
    root = parse_xml(source)
    with values.reading(source, "an image"):
        names = [attribute(record, "name") for record in root.findall("image")]
    images = yield from found.locate(names, loosely=True)
    for record, name in zip(root.findall("image"), names, strict=True):
        with values.reading(source, name):
            if size := values.size(record.attrib, "width", "height"):
                found.sizes[images[name]] = size
            _read_image(record, images[name], found, name)
        yield
    if tracks := root.findall("track"):
        written = root.findtext("meta//source") or ""
        is_named = is_video_name(written) and not found.options.images
        video = (yield from found.locate([written]))[written] if is_named else found.only_image(video=True)
        for number, track in enumerate(tracks, 1):
            with values.reading(source, f"track {number}"):
                _read_track(track, video, found, number)
            yield
    used = dict.fromkeys(name for draft in found.drafts.values() for name in draft.labels)
    labels = {
        (each.findtext("name") or "").strip(): each.findtext("type") for each in root.iterfind("meta//label")
    }
    found.declare(
        [*(name for name, kind in labels.items() if name in used or (name and kind == "points")), *used]
    )


def _read_image(record: Element, image: str, found: Findings, where: str) -> None:
    found.instance(image)
    skeletons = record.findall("skeleton")
    groups = {shape.get("group_id", "") for shape in record.findall("points")}
    for shape in record:
        if shape.tag == "points":
            group = shape.get("group_id", "")
            _read_points(
                shape, "", found.instance(image, "" if group == "0" else group.strip()), found, where
            )
        elif shape.tag == "skeleton":
            name = str(skeletons.index(shape) + 1) if len(skeletons) > 1 or groups else ""
            draft = found.instance(image, unused(name, groups))
            for part in shape.findall("points"):
                part.attrib.setdefault("source", shape.get("source", ""))
                _read_points(part, "", draft, found, where)
        else:
            found.remark("Shapes skipped for not being points", where)


def _read_track(track: Element, video: str, found: Findings, number: int) -> None:
    """Frames between key frames are CVAT's straight lines, which nobody placed."""
    for shape in track:
        where = f"track {number}"
        parts = [shape] if shape.tag == "points" else shape.findall("points")
        keyed = [part for part in parts if part.get("keyframe", shape.get("keyframe")) != "0"]
        if not keyed:
            found.remark(
                "Shapes skipped for " + ("being interpolated" if parts else "not being points"), where
            )
            continue
        frame = values.number(attribute(shape, "frame"))
        if frame is None or frame < 0:
            raise ValueError("a frame must be a whole number from 0. Correct it.")
        name = str(number) if shape.tag == "skeleton" else track.get("group_id", "")
        for part in keyed:
            part.attrib.setdefault("source", track.get("source", ""))
            if part.get("outside") != "1":
                draft = found.instance(frame_key(video, int(frame)), name)
                _read_points(part, track.get("label", ""), draft, found, where)


def _read_points(shape: Element, label: str, draft: FoundInstance, found: Findings, where: str) -> None:
    if shape.get("outside") == "1":
        return
    label, pairs = values.text(shape.get("label", label)), attribute(shape, "points").split(";")
    is_predicted = shape.get("source") == "auto"
    for number, pair in enumerate(pairs, 1):
        x, _, y = pair.partition(",")
        name = f"{label} {number}" if len(pairs) > 1 else label
        if name in draft.labels:
            found.remark("Points renamed, as another in their group has the same label", where)
        point = Keypoint(*values.position(x, y), shape.get("occluded") != "1", unchecked=is_predicted)
        found.add(draft, unused(name, draft.labels), point, where)


def _write(project: Project, out: Output) -> Iterator[None]:
    root, ranks = Element("annotations"), name_ranks(project)
    SubElement(root, "version").text = "1.1"
    labels = SubElement(SubElement(SubElement(root, "meta"), "task"), "labels")
    for name in dict.fromkeys(
        [*project.names, *(n for each in project.instances.values() for n in each.labels)]
    ):
        label = SubElement(labels, "label")
        SubElement(label, "name").text, SubElement(label, "type").text = name, "points"
    groups = group_numbers([key.name for key in project.instances], out, first=1)
    for number, (image, instances) in enumerate(by_image(project).items()):
        width, height = map(str, out.needed_size(project, image, "CVAT"))
        record = SubElement(
            root, "image", id=str(number), name=out.relative(image), width=width, height=height
        )
        for instance in instances:
            group = {"group_id": str(groups[instance.key.name])} if instance.key.name else {}
            for name in in_order(instance, ranks):
                x, y, visible, *_ = point = instance.labels[name]
                source = "auto" if point.is_prediction else "manual"
                fields = {"occluded": str(int(not visible)), "points": f"{number_text(x)},{number_text(y)}"}
                SubElement(
                    record, "points", {"label": name, "source": source, "z_order": "0"} | fields | group
                )
        yield
    out.file().append(xml_text(root, out.path))
    out.advise(
        "In CVAT, make a task with these images and a label for each keypoint, and upload this as CVAT 1.1."
    )


FORMAT = Format(
    key="cvat",
    title="CVAT XML",
    suffix=".xml",
    description="One XML file with a point for each keypoint, grouped by instance. For CVAT.",
    holds=Holds.NAMED_COLUMNS | Holds.TIE_POINTS | Holds.OCCLUSION | Holds.ORIGINS,
    recognises=lambda source: root_tag(source) == "annotations",
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="obeyed"),
    kinds=("xml",),
)
