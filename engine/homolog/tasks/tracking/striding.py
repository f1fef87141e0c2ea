"""Following an animal through several frames with one look.

Optical flow carries its keypoints on, and the look is taken in the last frame. If the two agree on every
keypoint, the flow was right all the way, and gives the frames between. If not, the stride is halved.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.positions import as_positions
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing import Detection, Placer
from homolog.tasks.placing.alignment import extent
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal
from homolog.tasks.tracking.flow import flowed
from homolog.tasks.tracking.following import SETTLED, for_each, is_alone

STRIDE = 6  # frames
WINDOW = 0.14  # object lengths
AGREED = 0.8  # of the tolerance


def strides(
    placer: Placer, images: Sequence[Pyramid], animals: Sequence[Animal]
) -> list[dict[Animal, Detection]]:
    """Readings for each of the `images` after the first, which is where the animals were last seen."""
    moving = [each for each in animals if not each.missing and is_alone(each, animals)]
    moving = [each for each in moving if len(images) > 2 and each.still_there(images[1]) is None]
    readings = dict(zip(moving, for_each(partial(_stride, placer, images), moving), strict=True))
    return [{a: own[n] for a, own in readings.items() if n in own} for n in range(1, len(images))]


def _stride(placer: Placer, images: Sequence[Pyramid], animal: Animal) -> dict[int, Detection]:
    """By the place of each image, as far as the flow holds on to every keypoint."""
    readings, start = {0: animal.last[0]} if animal.last else {}, 0
    while readings and len(path := _path(images[start:], readings[start], animal.length)) > 1:
        end = start + len(path) - 1
        if not (between := _along(placer, images[start : end + 1], readings[start], path, animal.length)):
            break
        readings |= dict(enumerate(between, start + 1))
        start += len(between)
    return readings


def _path(images: Sequence[Pyramid], first: Detection, length: float) -> list[Floats]:
    """The points in each of the images, until one of them is lost."""
    path, shown = [first.placement.points], np.isfinite(first.placement.points[:, 0])
    for before, after in pairwise(images):
        points = path[-1].copy()
        points[shown] = flowed(before.level(0), after.level(0), points[shown], WINDOW * length, 2)
        if np.isnan(points[shown]).any():
            break
        path.append(points)
    return path


def _along(
    placer: Placer, images: Sequence[Pyramid], first: Detection, path: Sequence[Floats], length: float
) -> list[Detection]:
    """A reading for each image after the first, as far as they could be made."""
    start = placer.localiser.pose_of(as_positions(path[-1]), first.pose)
    start = start._replace(turn=start.turn * length / abs(start.turn))
    last = objects.look(placer, images[-1], start, settled=SETTLED)
    if not objects.is_there(placer, last, start):
        return []
    if (between := _between(placer, first, last, path)) is not None:
        return [*between, last]
    half = (len(path) - 1) // 2
    early = _along(placer, images[: half + 1], first, path[: half + 1], length)
    rest = _path(images[half:], early[-1], length) if len(early) == half else []
    between = _between(placer, early[-1], last, rest) if len(rest) == len(path) - half else None
    return early if between is None else [*early, *between, last]


def _between(
    placer: Placer, first: Detection, last: Detection, path: Sequence[Floats]
) -> list[Detection] | None:
    """The path, bent to end on the last reading. None if the two disagree."""
    a, b, recipe, steps = first.placement, last.placement, placer.recipe.decoding, len(path) - 1
    drift, readings = b.points - path[-1], []
    near = AGREED * (recipe.tolerance_px or recipe.tolerance * extent(as_positions(a.points)))
    agree = (np.linalg.norm(drift, axis=1) <= near) | (np.isnan(a.points) & np.isnan(b.points))[:, 0]
    if steps > 1 and not agree.all():
        return None
    confidence, error = np.minimum(a.confidence, b.confidence), np.maximum(a.expected_error, b.expected_error)
    for step in range(1, steps):
        points = path[step] + drift * step / steps
        pose = placer.localiser.pose_of(as_positions(points), first.pose)
        placement = replace(b, points=points, confidence=confidence, expected_error=error, pose=pose)
        readings.append(min(first, last, key=lambda each: each.fit)._replace(placement=placement, pose=pose))
    return readings
