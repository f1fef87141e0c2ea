"""The fitted placer, and what it says about an image."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from homolog.arrays import Floats, State
from homolog.tasks.placing import views
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.evidence import Sighting
from homolog.tasks.placing.finder import Finder
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.shape import ShapePrior
from homolog.vision.dense import Positions, Pyramid, as_points, as_positions
from homolog.vision.images import ImageLike, load_image

Fixed = Mapping[str, tuple[float, float]]
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Placement:
    """Named keypoints on one image."""

    names: tuple[str, ...]
    points: Floats
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a placer has read from one image. Solving it again takes milliseconds."""

    placer: "Placer"
    image: Pyramid
    sightings: list[Sighting]

    def solve(self, fixed: Fixed | None = None) -> Placement:
        anchors = _anchors(self.placer.names, fixed)
        _, solution = self.placer.finder.best(self.sightings, anchors, self.image)
        return Placement(self.placer.names, as_points(solution.positions), solution.mass)

    def loss_map(self, name: str) -> tuple[Floats, Floats]:
        """A keypoint's expected loss, in [0, 1], and the 2 × 3 transform from that map to the image."""
        index, _ = self.placer.finder.best(self.sightings, _anchors(self.placer.names, None), self.image)
        sighting = self.sightings[index]
        return 1 - sighting.maps[self.placer.names.index(name)].clip(0, 1), sighting.grid.matrix()


@dataclass(frozen=True, eq=False)
class Placer:
    names: tuple[str, ...]
    finder: Finder

    def place(
        self, image: ImageLike, *, fixed: Fixed | None = None, region: views.Box | None = None
    ) -> Placement:
        return finish(self.analyse_steps(image, region, fixed)).solve(fixed)

    def analyse(
        self, image: ImageLike, region: views.Box | None = None, fixed: Fixed | None = None
    ) -> Evidence:
        return finish(self.analyse_steps(image, region, fixed))

    def analyse_steps(
        self, image: ImageLike, region: views.Box | None = None, fixed: Fixed | None = None
    ) -> Generator[None, None, Evidence]:
        pyramid = Pyramid(load_image(image))
        box = region or views.image_box(pyramid)
        return Evidence(
            self, pyramid, (yield from self.finder.sightings(pyramid, box, _anchors(self.names, fixed)))
        )

    def state(self) -> State:
        finder = self.finder
        state = {
            "names": np.array(self.names),
            "mean": as_points(finder.shape.mean),
            "residuals": as_points(finder.shape.residuals),
            "poses": finder.poses.seen,
            "frame": finder.frame,
        }
        for key, detector in finder.detectors.items():
            state |= {
                f"{key}_centres": detector.centres,
                f"{key}_scale": np.array(detector.scale),
                f"{key}_weights": detector.weights,
            }
        return state

    @classmethod
    def from_state(cls, state: State, *, features: str, features_folder: str | None) -> "Placer":
        keys = ["search", "parts"] + (["overview", "tokens"] if features == "dinov2" else [])
        detectors = {
            k: Detector(state[f"{k}_centres"], float(state[f"{k}_scale"]), state[f"{k}_weights"])
            for k in keys
        }
        shape = ShapePrior(as_positions(state["mean"]), as_positions(state["residuals"]))
        network = views.Network(features_folder) if features == "dinov2" else None
        return cls(
            tuple(state["names"].tolist()),
            Finder(shape, PoseRange(state["poses"]), state["frame"], detectors, network),
        )


def finish(steps: Generator[object, None, Result]) -> Result:
    """Run a generator to its end, for its result."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def _anchors(names: tuple[str, ...], fixed: Fixed | None) -> Positions:
    fixed = fixed or {}
    return np.array([complex(*fixed[name][:2]) if name in fixed else np.nan for name in names], complex)
