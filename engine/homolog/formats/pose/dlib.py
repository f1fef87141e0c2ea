"""dlib's XML, as imglab and ml-morph write it: each box is an instance, and its parts are whole pixels."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.options import Convention
from homolog.formats.common.output import Output, by_image, column_names, numbered
from homolog.formats.pose.datasets import box_around, labelled_images
from homolog.formats.text import json_values as values
from homolog.formats.text.markup import attribute, parse_xml, root_tag, xml_text
from homolog.formats.text.source import Source
from homolog.project import Keypoint, Project


def _read(source: Source, found: Findings) -> Iterator[None]:
    records = parse_xml(source).findall("images/image")
    with values.reading(source, "an image"):
        files = [attribute(record, "file") for record in records]
    images = yield from found.locate(files)
    boxes = [
        (file, box) for record, file in zip(records, files, strict=True) for box in record.findall("box")
    ]
    for record, file in zip(records, files, strict=True):
        found.instance(images[file])
        with values.reading(source, file):
            if size := values.size(record.attrib, "width", "height"):
                found.sizes[images[file]] = size
    for (file, box), name in zip(boxes, numbered([images[file] for file, _ in boxes]), strict=True):
        if box.find("part") is None:
            found.remark("Boxes skipped for having no parts", file)
        for part in box.findall("part"):
            with values.reading(source, file):
                point = Keypoint(*values.position(part.get("x"), part.get("y")))
                found.add(found.instance(images[file], name), attribute(part, "name"), point, file)
        yield


def _write(project: Project, out: Output) -> Iterator[None]:
    root, names, instances = Element("dataset"), column_names(project), by_image(project)
    SubElement(root, "name").text = out.path.stem
    images = SubElement(root, "images")
    for image in labelled_images(project, out):
        record, size = SubElement(images, "image", file=out.relative(image)), out.size(project, image)
        for instance in instances[image]:
            if points := {name: instance.labels[name] for name in names if name in instance.labels}:
                sides = (str(round(side)) for side in box_around(points.values(), size))
                box = SubElement(
                    record, "box", dict(zip(("left", "top", "width", "height"), sides, strict=True))
                )
                for name, (x, y, *_) in points.items():
                    SubElement(box, "part", name=name, x=str(round(x)), y=str(round(y)))
                    if (x, y) != (round(x), round(y)):
                        out.omit("Fractions of a pixel, since dlib reads only whole numbers")
        yield
    out.file().append(xml_text(root, out.path))
    if list(names) != sorted(names):
        out.advise(
            "dlib numbers the parts in alphabetical order, which is not the project's: 10 comes before 2."
        )


FORMAT = Format(
    key="dlib",
    title="dlib XML",
    suffix=".xml",
    description="One XML file with a box for each instance. For dlib's shape predictor, imglab and ml-morph.",
    holds=Holds.NAMES,
    recognises=lambda source: root_tag(source) == "dataset",
    read=_read,
    write=_write,
    convention=Convention(orientation_tag="ignored"),
    kinds=("xml",),
)
