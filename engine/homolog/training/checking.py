"""The order of a label check: the geometry at once, and then a placer's second opinion."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.folds import evenly
from homolog.learning.progress import between, forward
from homolog.project import Keypoint, Project
from homolog.project.positions import shapes_of
from homolog.project.teaching import teaching_part
from homolog.settings import Settings
from homolog.tasks.label_check import Finding, check_steps
from homolog.tasks.label_check.disagreement import Opinions, with_opinions
from homolog.tasks.placing.training_recipe import LearnerRecipe
from homolog.training.choosing import chosen_placing

TEACHERS = LearnerRecipe().most_trials  # so that each of them is held out
FEWEST_IMAGES = 3  # with fewer, the model is wrong more often than the labels are


class Check(NamedTuple):
    fraction: float
    findings: list[Finding] | None = None  # worst first; None until the geometry has been checked
    compared: int = 0  # the instances that a model has given its opinion on


def label_check_steps(project: Project, settings: Settings) -> Iterator[Check]:
    """Yields often. The last record has all the findings."""
    findings = yield from forward(between(0, 0.1, check_steps(project)), Check)
    steps = between(0.1, 0.99, second_opinions(project, settings))
    opinions = yield from forward(steps, lambda fraction: Check(fraction, findings))
    yield Check(1.0, with_opinions(project, findings, opinions), len(opinions))


def second_opinions(project: Project, settings: Settings) -> Generator[float, None, Opinions]:
    """Each labelled instance as placed by a model that has not seen its image.

    A few instances teach the model, and are held out in turn. It places all the others.
    """
    labelled = [each for each in teaching_part(project).instances.values() if each.labels]
    if len({each.image for each in labelled}) < FEWEST_IMAGES:
        return {}
    own = [each for each in labelled if any(point.origin != "accepted" for point in each.labels.values())]
    keys = {each.key for each in evenly(own, TEACHERS)}
    keys |= {e.key for e in evenly([e for e in labelled if e.key not in keys], TEACHERS - len(keys))}
    teachers, share = [each for each in labelled if each.key in keys], 80 / (80 + len(labelled))
    placing = yield from between(0, share, chosen_placing(project, teachers, settings))
    if placing.placer is None or (held := placing.held_out) is None:
        return {}
    rows = zip(held.keys, held.points, held.expected_error, strict=True)
    opinions = {key: _keypoints(held.names, points, errors) for key, points, errors in rows}
    taught = {key.image for key in keys}
    rest = [each for each in labelled if each.image not in taught]
    for index, instance in enumerate(rest):
        yield share + (1 - share) * index / len(rest)
        with suppress(ImageError):  # it has no opinion, and the count says so
            if pose := placing.placer.pose_of(shapes_of([instance], placing.placer.names, occluded=False)[0]):
                placed = placing.placer.place_from(Pyramid(open_image(instance.image)), pose).placement
                opinions[instance.key] = _keypoints(placed.names, placed.points, placed.expected_error)
    return opinions


def _keypoints(names: Sequence[str], points: Floats, errors: Floats) -> dict[str, Keypoint]:
    rows = zip(names, points.tolist(), errors.tolist(), strict=True)
    return {name: Keypoint(x, y, error=error) for name, (x, y), error in rows if np.isfinite(x)}
