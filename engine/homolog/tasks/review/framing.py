"""Where each tile looks, so that all specimens are seen in one pose."""

import cmath
import math
from collections.abc import Sequence
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.procrustes import superimpose
from homolog.project import Instance, Keypoint, Project
from homolog.project.positions import positions_of
from homolog.tasks.review.subjects import Subject, curves_of, points_of

FIELD = 0.17  # of the specimen's length, across a crop
FIELD_PIXELS = 64  # a crop of fewer shows too little to judge by, unless the specimen itself is that small
WIDEST_FIELD = 0.6
ERRORS_SHOWN = 5  # expected errors that a crop reaches: on public sets, the true place of 4 in 5 wrong points
MARGIN = 1.22  # around a whole specimen
SEARCHED, AVERAGED = 300, 20  # specimens, for the mean shape
ANGLE_STEP, SCALE_STEP = math.radians(2), math.log(2) / 12


class TileFrame(NamedTuple):
    """At the offset u from a tile's middle is the image's centre + step · u, u flipped if mirrored."""

    image: str
    centre: complex
    step: complex
    mirrored: bool
    widening: int = 1  # how many times the usual field it shows, for a point that may be far off

    def matrix(self) -> Floats:
        """(2, 3), from offsets to the image."""
        return Similarity(*map(np.asarray, (self.step, self.centre, self.mirrored, 0.0))).matrix


def _rounded(step: complex) -> complex:
    """So that a small correction leaves the other crops of its specimen as they were cut."""
    size, angle = cmath.polar(step)
    return cmath.rect(
        math.exp(round(math.log(size) / SCALE_STEP) * SCALE_STEP), round(angle / ANGLE_STEP) * ANGLE_STEP
    )


def _fit(mean: Complex, shapes: Complex, weights: Floats | float = 1.0) -> Similarity:
    return fit_similarity(mean, shapes, weights, mirror="if far better", keep_size=True)


class Framing:
    """The pose is that of the `example`: the fullest specimen that the user labelled."""

    def __init__(self, project: Project) -> None:
        self._names = project.names
        marked = islice((each for each in project.instances.values() if not each.is_empty), SEARCHED)
        fullest = nlargest(AVERAGED, marked, key=self._trust)
        self.example = fullest[0].key if fullest else None
        shapes = self._shapes(fullest)
        self._mean: Complex = shapes[0] if fullest else np.full(len(self._names), np.nan, complex)
        if np.isfinite(self._mean).sum() >= 2:
            mean = superimpose(shapes, fit=_fit, rounds=2).mean
            self._mean = _fit(mean, shapes[0]).apply(mean)
        known = self._mean[np.isfinite(self._mean)]
        width, height = (float(np.ptp(axis)) if len(known) else 0.0 for axis in (known.real, known.imag))
        self.aspect = float(np.clip(width / height, 0.8, 1.9)) if width and height else 1.3
        length = max(width, height) or math.inf
        self._field = min(max(FIELD * max(width, height), FIELD_PIXELS), WIDEST_FIELD * length)
        self._length = length

    def frames(
        self, instances: Sequence[Instance], subject: Subject, size: tuple[int, int], zoom: float = 1.0
    ) -> list[TileFrame]:
        """For tiles of this (width, height)."""
        if not instances:
            return []
        shapes = self._shapes(instances)
        poses = _fit(self._mean, shapes)
        frames = []
        for row, instance in enumerate(instances):
            turn, mirrored = complex(poses.turn[row]), bool(poses.mirrored[row])
            if subject.kind != "landmark":
                frames.append(_around(instance, subject, _rounded(turn / abs(turn)), mirrored, size))
                continue
            column = self._names.index(subject.name)
            centre = complex(shapes[row, column])
            if cmath.isnan(centre):  # a missing landmark is looked for where the mean shape has it
                centre = complex(np.round(np.nan_to_num(poses.apply(self._mean)[row, column])))
            usual = TileFrame(instance.image, centre, _rounded(turn * self._field / zoom / size[0]), mirrored)
            point = points_of(instance).get(subject.name)
            frames.append(self._widened(usual, point, size[0] * zoom))
        return frames

    def moved(self, frame: TileFrame, point: Keypoint, size: tuple[int, int], zoom: float) -> TileFrame:
        """What `frames` gives for another landmark of the specimen that `frame` shows."""
        usual = TileFrame(frame.image, complex(point.x, point.y), frame.step / frame.widening, frame.mirrored)
        return self._widened(usual, point, size[0] * zoom)

    def _widened(self, usual: TileFrame, point: Keypoint | None, across: float) -> TileFrame:
        """By doubling, until it holds the point's likely places, or reaches the specimen's whole length."""
        error = point.error if point and point.error else 0.0
        needed = 2 * min(ERRORS_SHOWN * error / (abs(usual.step) * across), self._length / self._field)
        widening = 2 ** math.ceil(math.log2(needed)) if 1 < needed < math.inf else 1
        return usual._replace(step=usual.step * widening, widening=widening)

    def _trust(self, instance: Instance) -> tuple[int, int]:
        labels = instance.labels.values()
        return sum(point.origin == "clicked" for point in labels), len(labels) + len(instance.suggestions)

    def _shapes(self, instances: Sequence[Instance]) -> Complex:
        rows = [positions_of(points_of(each), self._names) for each in instances]
        return np.array(rows, complex).reshape(len(instances), len(self._names))


def _around(
    instance: Instance, subject: Subject, turn: complex, mirrored: bool, size: tuple[int, int]
) -> TileFrame:
    """A frame that holds one curve, or all that a specimen has."""
    curves = curves_of(instance)
    if subject.kind == "curve" and subject.name in curves:
        points = list(curves[subject.name].points)
    else:
        points = [p[:2] for p in points_of(instance).values()] + [
            p for c in curves.values() for p in c.points
        ]
    upright = np.reshape(points or [(0.0, 0.0)], (-1, 2)) @ [1, 1j] / turn
    low, high = (complex(pick(upright.real), pick(upright.imag)) for pick in (np.min, np.max))
    spacing = MARGIN * max((high - low).real / size[0], (high - low).imag / size[1]) or FIELD_PIXELS / size[0]
    return TileFrame(
        instance.image, complex(np.round((low + high) / 2 * turn)), _rounded(spacing * turn), mirrored
    )
