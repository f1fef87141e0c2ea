"""Pairs for a model to match: adding one to a project, and matching it."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from homolog.arrays import Floats
from homolog.formats import read_points
from homolog.images.loading import image_size
from homolog.model import Matches, Model
from homolog.model.pairing import match_steps
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, edits


class NewPairSide(NamedTuple):
    image: str
    points: Floats | None  # from a file


def read_side(image: str, points_file: str) -> NewPairSide:
    image_size(image)
    return NewPairSide(image, read_points(points_file, image)[1] if points_file else None)


def with_pair(project: Project, sides: Sequence[NewPairSide]) -> tuple[Project, Pair]:
    """Points from a file become tie points of an instance of their own, so that no label is touched."""
    keys = []
    for side in sides:
        project = edits.add_images(project, [side.image])
        key = next(key for key in project.instances if key.image == side.image)
        if key in keys or (side.points is not None and project.instances[key].labels):
            project, key = edits.add_instance(project, side.image)
        if side.points is not None:
            project = _with_points(project, key, side.points)
        keys.append(key)
    project = edits.add_pairs(project, [(keys[0], keys[1])])
    index = next(index for index, pair in enumerate(project.pairs) if {pair.a, pair.b} == set(keys))
    pair = replace(project.pairs[index], to_match=not project.links(project.pairs[index]))
    return edits.replace_pairs(project, {index: pair}), pair


def _with_points(project: Project, key: InstanceKey, points: Floats) -> Project:
    used = edits.used_names(project)
    names = (name for number in count(1) if (name := f"p{number}") not in used)
    labels = {name: Keypoint(x, y) for (x, y), name in zip(points.tolist(), names, strict=False)}
    return replace(
        project, instances={**project.instances, key: replace(project.instances[key], labels=labels)}
    )


def match_sides_steps(model: Model, a: Instance, b: Instance) -> Generator[None, None, Matches]:
    """Match the labels. On a side that has none, the model finds points."""
    points_a, points_b = (side.points() if side.labels else None for side in (a, b))
    return match_steps(model, a.image, points_a, b.image, points_b)
