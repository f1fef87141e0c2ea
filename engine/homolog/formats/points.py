"""The points of one image, from a bare list or from any label file."""

import logging
import os
from dataclasses import replace

import numpy as np

from homolog.arrays import Floats
from homolog.checks import checked_path
from homolog.errors import FormatError
from homolog.formats.common.naming import unused
from homolog.formats.common.options import Options
from homolog.formats.project_file import is_project_file
from homolog.formats.reading import FilePath, read_and_log
from homolog.formats.tables import plain
from homolog.formats.text.source import Source
from homolog.formats.text.table import Row, Table, unit_of
from homolog.limits import MAX_KEYPOINTS
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.project.rewriting import with_only

_log = logging.getLogger("homolog")


def read_points(path: FilePath, image: FilePath | None = None) -> tuple[list[str], Floats]:
    """The names and the (n, 2) positions. From a file that labels several images, those of `image`."""
    instances = read_marked(path, image).instances.values()
    labelled = [instance for instance in instances if instance.labels]
    labelled = labelled or [replace(each, labels=each.suggestions) for each in instances if each.suggestions]
    if len(labelled) > 1:
        raise FormatError(f"{path} has points for {len(labelled)} instances. Keep one instance's rows.")
    return (list(labelled[0].labels), labelled[0].points()) if labelled else ([], np.empty((0, 2)))


def read_marked(path: FilePath, image: FilePath | None = None) -> Project:
    """A project with only the instances on `image`."""
    path = checked_path(path, "path")
    if not is_project_file(path) and (table := plain.find_table(Source(path))):
        columns = plain.columns_of(table)
        if (
            "keypoint" in columns
            and not {"image", "instance"} & columns.keys()
            and not unit_of(table.header.cells[columns["x"]])
        ):
            key, points = InstanceKey(os.fspath(image or path)), _named_points(table)
            return Project({key: Instance(key, points)}, names=tuple(points))
    # A list of points needs no image here, so the file itself stands in when none is given.
    project = read_and_log([path], None, Options.of({"images": [image or path]})).project
    if image is None:
        return project
    return with_only(
        project, {each.key: each for each in _on_image(list(project.instances.values()), image, path)}
    )


def _on_image(instances: list[Instance], image: FilePath, path: FilePath) -> list[Instance]:
    target, named = os.path.realpath(image), {instance.image for instance in instances}
    same = {each for each in named if os.path.realpath(each) == target}
    if same or not named:
        return [instance for instance in instances if instance.image in same]
    if len(named) > 1:
        raise FormatError(f"{path} has no points for {image}. Check that the two spell the same path.")
    if (other := os.path.basename(named.pop())) != os.path.basename(image):
        _log.warning("%s has the points of %s, and they are used for %s.", path, other, image)
    return instances


def _named_points(table: Table) -> dict[str, Keypoint]:
    """Here a name only labels its row, so several points may have the same one, such as "cell"."""
    columns = plain.columns_of(table)
    points: dict[str, Keypoint] = {}
    for row in table.rows():
        if position := table.position(row, columns["x"], columns["y"]):
            _check_room(table, row, len(points))
            name = table.text(row, columns["keypoint"]) or str(len(points) + 1)
            points[unused(name, points)] = Keypoint(*position)
    return points


def _check_room(table: Table, row: Row, count: int) -> None:
    if count == MAX_KEYPOINTS:
        raise table.error(f"there are more points than the limit of {MAX_KEYPOINTS:,}. Keep fewer.", row)
