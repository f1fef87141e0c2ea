"""Notice images that were resized after they were labelled, and move their labels to the new size."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from homolog.project.records import Curve, Instance, Keypoint, Project
from homolog.project.references import file_of

Size: TypeAlias = tuple[int, int]
SizeReader: TypeAlias = Callable[[str], Size | None]
"""Gives an image's present width and height, or None if it cannot be read."""

_NAMED = 3


class Resized(NamedTuple):
    then: Size
    now: Size

    @property
    def factors(self) -> tuple[float, float]:
        return self.now[0] / self.then[0], self.now[1] / self.then[1]

    @property
    def keeps_proportions(self) -> bool:
        """If not, the image was more likely cropped or turned, and rescaling would not mend its labels."""
        return abs(self.factors[0] - self.factors[1]) <= 1 / self.then[0] + 1 / self.then[1]

    def moved(self, x: float, y: float) -> tuple[float, float]:
        """Pixel centres are at whole numbers, so the corner that stays put is at (-0.5, -0.5)."""
        return (x + 0.5) * self.factors[0] - 0.5, (y + 0.5) * self.factors[1] - 0.5


def marked_images(project: Project) -> dict[str, str]:
    """For each file that has anything measured in its pixels, one of its images."""
    files = ((file_of(key.image), instance) for key, instance in project.instances.items())
    return {
        file: instance.image
        for file, instance in files
        if not instance.is_empty or file in project.tracks or file in project.scales
    }


def resized_images(project: Project, size_of: SizeReader) -> dict[str, Resized]:
    """The files whose size is no longer the one that they were labelled at."""
    resized = {}
    for file, image in marked_images(project).items():
        then = project.sizes.get(file)
        if then and min(then) > 0 and (now := size_of(image)) and now != then:
            resized[file] = Resized(then, now)
    return resized


def describe_resized(resized: Mapping[str, Resized]) -> str:
    """A sentence or two that name the files."""
    named = [
        f"{os.path.basename(file)} (labelled at {then[0]} × {then[1]}, now {now[0]} × {now[1]})"
        for file, (then, now) in list(resized.items())[:_NAMED]
    ]
    more = f" and {len(resized) - _NAMED:,} more" if len(resized) > _NAMED else ""
    start = "An image has" if len(resized) == 1 else f"{len(resized):,} images have"
    text = f"{start} changed size, so the labels no longer fit: {', '.join(named)}{more}."
    if not all(each.keeps_proportions for each in resized.values()):
        text += " The proportions changed too: rescaling cannot mend a crop or a turn."
    return text


def rescale(project: Project, resized: Mapping[str, Resized]) -> Project:
    """Move the labels, suggestions, curves and tracks of these files. Real lengths stay as they were."""
    instances = {
        key: _rescaled(instance, change) if (change := resized.get(file_of(key.image))) else instance
        for key, instance in project.instances.items()
    }
    scales, tracks = dict(project.scales), dict(project.tracks)
    for file, change in resized.items():
        if scale := scales.get(file):
            scales[file] = scale._replace(per_pixel=scale.per_pixel / math.sqrt(math.prod(change.factors)))
        if file in tracks:
            factors, shift = np.array([[*change.factors, 1], [*change.moved(0, 0), 0]], np.float32)
            blocks = {block: poses * factors + shift for block, poses in tracks[file].blocks.items()}
            tracks[file] = replace(tracks[file], blocks=blocks)
    return replace(keep_labels(project, resized), instances=instances, scales=scales, tracks=tracks)


def keep_labels(project: Project, resized: Mapping[str, Resized]) -> Project:
    """Take the labels to be right as they are, for the new sizes."""
    return replace(project, sizes={**project.sizes, **{file: change.now for file, change in resized.items()}})


def _rescaled(instance: Instance, change: Resized) -> Instance:
    def points(points: Mapping[str, Keypoint]) -> dict[str, Keypoint]:
        return {
            name: Keypoint(
                *change.moved(p.x, p.y),
                p.visible,
                p.confidence,
                p.error and p.error * max(change.factors),
                p.origin,
            )
            for name, p in points.items()
        }

    def curves(curves: Mapping[str, Curve]) -> dict[str, Curve]:
        return {
            name: replace(c, points=tuple(change.moved(*xy) for xy in c.points)) for name, c in curves.items()
        }

    return replace(
        instance,
        labels=points(instance.labels),
        suggestions=points(instance.suggestions),
        curves=curves(instance.curves),
        suggested_curves=curves(instance.suggested_curves),
    )
