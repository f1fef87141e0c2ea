"""Notice images that were resized after they were labelled, and move their labels to the new size."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from homolog.project.facts import Line, Recording
from homolog.project.records import Curve, Instance, Keypoint, Project, Proposal, Scale
from homolog.project.references import file_of
from homolog.project.rewriting import with_labellings
from homolog.project.tracks import Tracks

Size: TypeAlias = tuple[int, int]
SizeReader: TypeAlias = Callable[[str], Size | None]
"""Gives an image's present width and height, or None if it cannot be read."""

_NAMED = 3
_T = TypeVar("_T")
_Point = TypeVar("_Point", Keypoint, Proposal)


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
    measured = {*project.tracks, *project.false_tracks, *project.scales}
    measured.update(video for video, each in project.recordings.items() if each.region)
    return {
        file: each.image
        for file, each in files
        if not each.is_empty or each.replicates or each.annotations or file in measured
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
    """Move all that is measured in the pixels of these files. Real lengths stay as they were."""

    def each_moved(by_file: Mapping[str, _T], move: Callable[[_T, Resized], _T]) -> dict[str, _T]:
        return {
            file: move(each, resized[file]) if file in resized else each for file, each in by_file.items()
        }

    instances = {
        key: _instance(instance, change) if (change := resized.get(file_of(key.image))) else instance
        for key, instance in project.instances.items()
    }
    return replace(
        keep_labels(project, resized),
        instances=instances,
        scales=each_moved(project.scales, _scale),
        recordings=each_moved(project.recordings, _recording),
        tracks=each_moved(project.tracks, _tracks),
        false_tracks=each_moved(project.false_tracks, _tracks),
    )


def keep_labels(project: Project, resized: Mapping[str, Resized]) -> Project:
    """Take the labels to be right as they are, for the new sizes."""
    return replace(project, sizes={**project.sizes, **{file: change.now for file, change in resized.items()}})


def _scale(scale: Scale, change: Resized) -> Scale:
    return scale._replace(per_pixel=scale.per_pixel / math.sqrt(math.prod(change.factors)))


def _recording(recording: Recording, change: Resized) -> Recording:
    box = recording.region
    return replace(recording, region=box and (*change.moved(*box[:2]), *change.moved(*box[2:])))


def _tracks(tracks: Tracks, change: Resized) -> Tracks:
    factors, shift = np.array([[*change.factors, 1], [*change.moved(0, 0), 0]], np.float32)
    return replace(tracks, blocks={block: poses * factors + shift for block, poses in tracks.blocks.items()})


def _instance(instance: Instance, change: Resized) -> Instance:
    def point(old: _Point) -> _Point:
        x, y = change.moved(old.x, old.y)
        return old._replace(x=x, y=y, error=old.error and old.error * max(change.factors))

    def points(old: Mapping[str, Keypoint]) -> dict[str, Keypoint]:
        return {name: point(p)._replace(proposed=p.proposed and point(p.proposed)) for name, p in old.items()}

    def line(old: Line) -> Line:
        return tuple(change.moved(*xy) for xy in old)

    def curve(old: Curve) -> Curve:
        errors = tuple(each * max(change.factors) for each in old.errors)
        return replace(old, points=line(old.points), proposed=line(old.proposed), errors=errors)

    def curves(old: Mapping[str, Curve]) -> dict[str, Curve]:
        return {name: curve(each) for name, each in old.items()}

    return replace(
        with_labellings(instance, lambda i: replace(i, labels=points(i.labels), curves=curves(i.curves))),
        suggestions=points(instance.suggestions),
        suggested_curves=curves(instance.suggested_curves),
        annotations={
            name: replace(each, parts=tuple(tuple(map(line, part)) for part in each.parts))
            for name, each in instance.annotations.items()
        },
    )
