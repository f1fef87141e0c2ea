"""Adding two images to a project for a model to match, with points from files or from the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from homolog.arrays import Floats
from homolog.formats import read_points
from homolog.images.loading import image_size
from homolog.model import Model
from homolog.project import InstanceKey, Keypoint, Pair, Project, edits
from homolog.tasks.suggesting.keypoints import keypoints_of


class NewPairSide(NamedTuple):
    image: str
    points: Floats | None  # from a file
    placed: dict[str, Keypoint]  # by the model, where there is no file


def read_side(model: Model, image: str, points_file: str) -> NewPairSide:
    image_size(image)
    if points_file:
        return NewPairSide(image, read_points(points_file, image)[1], {})
    if model.placer is None:
        return NewPairSide(image, None, {})
    return NewPairSide(image, None, keypoints_of(model.place(image)))


def with_pair(project: Project, sides: Sequence[NewPairSide]) -> tuple[Project, Pair]:
    """Points from a file become tie points of an instance of their own, so that no label is touched."""
    keys = []
    for side in sides:
        project = edits.add_images(project, [side.image])
        key = next(key for key in project.instances if key.image == side.image)
        if key in keys or (side.points is not None and project.instances[key].labels):
            project, key = edits.add_instance(project, side.image)
        project = _with_points(project, key, side)
        keys.append(key)
    return edits.add_pairs(project, [(keys[0], keys[1])]), Pair(keys[0], keys[1])


def _with_points(project: Project, key: InstanceKey, side: NewPairSide) -> Project:
    instance = project.instances[key]
    if side.points is not None:
        used = {
            *project.names,
            *(name for each in project.instances.values() for name in (*each.labels, *each.suggestions)),
        }
        names = (
            name
            for number in range(1, len(used) + len(side.points) + 1)
            if (name := f"p{number}") not in used
        )
        instance = replace(
            instance,
            labels={name: Keypoint(x, y) for name, (x, y) in zip(names, side.points.tolist(), strict=False)},
        )
    elif not instance.labels:
        instance = replace(instance, suggestions=side.placed)
    return replace(project, instances={**project.instances, key: instance})
