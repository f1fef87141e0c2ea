"""Small label files and projects for the tests of the formats."""

import os

import numpy as np

from homolog.formats.common.options import Options
from homolog.formats.reading import read_steps
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def blank_image(path, width=64, height=48):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_image(path, np.full((height, width, 3), 128, np.uint8))
    return str(path)


def read(path, pairs=None, **options):
    return finish(read_steps(path, pairs, Options(**options)))


def rows(project, folder):
    """(image relative to the folder, instance, keypoint, x, y) for every label."""
    return [
        (os.path.relpath(key.image, folder).replace(os.sep, "/"), key.name, name, point.x, point.y)
        for key, instance in project.instances.items()
        for name, point in instance.labels.items()
    ]


def key(folder, image, name=""):
    return InstanceKey(str(folder / image), name)


def project_of(folder, labels, **fields):
    """`labels` maps an image, or (image, instance), to {keypoint: (x, y, ...)}."""
    instances = {}
    for where, points in labels.items():
        own = key(folder, *((where,) if isinstance(where, str) else where))
        instances[own] = Instance(own, {name: Keypoint(*point) for name, point in points.items()})
    fields.setdefault("names", tuple(dict.fromkeys(name for points in labels.values() for name in points)))
    return Project(instances, **fields)


def said(remarks, *words):
    return any(all(word in remark for word in words) for remark in remarks)


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path
