"""The fitted placer, and what it says about an image."""

import os
from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from homolog.arrays import Floats, State
from homolog.errors import ImageError, InputError
from homolog.features import FEATURES
from homolog.features.dense import Positions, within
from homolog.geometry.positions import as_points
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.tasks.placing import state, views
from homolog.tasks.placing.alignment import mirror
from homolog.tasks.placing.calibration import Calibration, Readings
from homolog.tasks.placing.localiser import Hypothesis, Localiser, Query
from homolog.tasks.placing.refiner import Refiner

Fixed: TypeAlias = Mapping[str, tuple[float, float]]

FARTHEST = 1e7  # pixels


@dataclass(frozen=True, eq=False)
class Placement:
    """Named keypoints on one image.

    Attributes
    ----------
    names : tuple of str
    points : (n, 2) array
        (x, y) in the image's pixels; NaN where the keypoint is judged absent.
    confidence : (n,) array
        The chance that the point lies within 5% of the object's length of where a person would put it.
        It is 1 for a fixed point and 0 for an absent one.
    """

    names: tuple[str, ...]
    points: Floats
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Placer:
    names: tuple[str, ...]
    localiser: Localiser
    refiner: Refiner
    calibration: Calibration

    def place(
        self, image: ImageLike, *, fixed: Fixed | None = None, region: views.Box | None = None
    ) -> Placement:
        """Find the keypoints, held to the `fixed` ones and inside `region`, (x0, y0, x1, y1)."""
        return self.analyse(image, region, fixed).solve(fixed)

    def analyse(
        self, image: ImageLike, region: views.Box | None = None, fixed: Fixed | None = None
    ) -> "Evidence":
        """Read the image once, to solve it many times. `fixed` only guides the search for the object."""
        return finish(self.analyse_steps(image, region, fixed))

    def analyse_steps(
        self, image: ImageLike, region: views.Box | None = None, fixed: Fixed | None = None
    ) -> Generator[None, None, "Evidence"]:
        anchors, pyramid = _anchors(self.names, fixed), Pyramid(open_image(image))
        x0, y0, x1, y1 = box = _box(region, pyramid)
        hypotheses = [
            (hypothesis, False)
            for hypothesis in (yield from self.localiser.hypotheses(Query(pyramid, box, anchors)))
        ]
        if self.localiser.poses.has_mirrored:
            last = pyramid.width - 1
            query = Query(pyramid.mirrored(), (last - x1, y0, last - x0, y1), mirror(anchors, pyramid.width))
            hypotheses += [(hypothesis, True) for hypothesis in (yield from self.localiser.hypotheses(query))]
        if not hypotheses:
            name = image if isinstance(image, str | os.PathLike) else "The image"
            raise ImageError(f"{name} is far longer than it is wide. Crop it, or give a region of it.")
        return Evidence(self, hypotheses, box, pyramid.width, anchors)

    def state(self) -> State:
        return state.pack(state.Parts(self.names, self.localiser, self.refiner, self.calibration))

    @classmethod
    def from_state(cls, arrays: State, *, features: str, features_folder: str | None) -> "Placer":
        return cls(*state.unpack(arrays, replace(FEATURES[features], folder=features_folder)))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a placer has read from one image. Solving it again takes milliseconds."""

    placer: Placer
    hypotheses: list[tuple[Hypothesis, bool]]  # each with whether it was seen in the mirrored image
    box: views.Box
    width: int
    guides: Positions  # the points that were fixed when the image was read

    def solve(self, fixed: Fixed | None = None) -> Placement:
        anchors = _anchors(self.placer.names, fixed)
        (posed, _), flipped = self._best(anchors)
        solution = posed.solve(self._as_seen(anchors, flipped))
        positions = self._as_seen(self.placer.refiner.refine(posed.closeup, solution.positions), flipped)
        fit = np.full(len(anchors), posed.unaided.score / self.placer.localiser.usual_score)
        confidence = self.placer.calibration.confidence(Readings(solution.response, solution.mass, fit))
        confidence *= within(positions, self.box, abs(posed.grid.step))
        points = as_points(positions).clip(self.box[:2], self.box[2:])
        points[confidence == 0] = np.nan
        held = np.isfinite(anchors)
        points[held], confidence[held] = as_points(anchors[held]), 1
        return Placement(self.placer.names, points, confidence)

    def loss_map(self, name: str) -> tuple[Floats, Floats]:
        """A keypoint's expected loss, in [0, 1], and the 2 × 3 transform from that map to the image."""
        if name not in self.placer.names:
            raise InputError(f"The model has not learned the keypoint “{name}”. Label it, and train again.")
        (posed, _), flipped = self._best(self.guides)
        transform = posed.grid.matrix()
        if flipped:
            transform[0] = [0, 0, self.width - 1] - transform[0]
        return 1 - posed.maps[self.placer.names.index(name)].clip(0, 1), transform

    def _best(self, anchors: Positions) -> tuple[Hypothesis, bool]:
        if len(self.hypotheses) == 1:
            return self.hypotheses[0]
        return max(self.hypotheses, key=lambda each: each[0].score(self._as_seen(anchors, each[1])))

    def _as_seen(self, positions: Positions, flipped: bool) -> Positions:
        return mirror(positions, self.width) if flipped else positions


def _anchors(names: tuple[str, ...], fixed: Fixed | None) -> Positions:
    """Names that the placer does not know are ignored, so all of an instance's labels can be given."""
    anchors = np.full(len(names), np.nan, complex)
    if fixed is not None and not isinstance(fixed, Mapping):
        raise InputError("`fixed` must map names to positions, such as {'tip': (120, 45.5)}.")
    for index, name in enumerate(names):
        if fixed and name in fixed:
            anchors[index] = complex(*_numbers(fixed[name], 2, f"The fixed point “{name}” must be (x, y)"))
    return anchors


def _box(region: views.Box | None, image: Pyramid) -> views.Box:
    whole = views.image_box(image.width, image.height)
    if region is None:
        return whole
    corners = np.reshape(_numbers(region, 4, "A region must be (x0, y0, x1, y1)"), (2, 2))
    (x0, y0), (x1, y1) = np.sort(corners, axis=0).clip(whole[:2], whole[2:]).tolist()
    if min(x1 - x0, y1 - y0) < 1:
        raise InputError(
            f"The region {tuple(corners.ravel().tolist())} covers none of the {image.width} × {image.height} "
            "image. Give two opposite corners, in pixels."
        )
    return x0, y0, x1, y1


def _numbers(values: object, count: int, rule: str) -> list[float]:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if numbers.shape != (count,) or not (np.abs(numbers) < FARTHEST).all():
        raise InputError(f"{rule} in pixels, not {values!r:.80}.")
    return numbers.tolist()
