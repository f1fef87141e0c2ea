"""Finding small animals that are seen from any side, such as birds in flight.

No turn of one mean shape fits them, and their keypoints are too small to be told apart. So they are seen
whole, in an upright frame. Blobs say where to look. Kernel ridge on each blob's descriptor says whether it is
an animal, and gives the expected loss of each shape seen in training; the best shapes are its answer.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import softmax

from homolog.arrays import Floats, State
from homolog.features.dense import Grid, Positions, within
from homolog.geometry.positions import as_points, as_positions
from homolog.images.pyramid import Pyramid
from homolog.learning.calibration import chance
from homolog.stored import nested, section, stored_array
from homolog.tasks.placing.alignment import upright_pose
from homolog.tasks.placing.bodies import BodyModel, describe_bodies
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.views import Box

# Lengths are in units of the upright frame, in which an animal is half a unit long.
SIDE = 0.8  # of the square that is described
APART = 0.3  # between the centres of two animals
REACH = 0.08  # around a keypoint of the answer, where the maps may move it
SAY = 4.0  # the answer's weight, in that of the maps
BLOB = 0.085  # σ of the blur that finds an animal
MOST_BLOBS, MOST_SIGHTED = 800, 30
FAINT = 0.01  # a blob's contrast
ROUNDS = 3  # each in the frame of the last one's answer
SHARPNESS = 60.0  # of the mean over the shapes, by their expected losses


class Sighting(NamedTuple):
    score: float  # about 1 for an animal and 0 for anything else
    pose: Pose


@dataclass(frozen=True, eq=False)
class Spotter:
    sizes: Floats  # of the blobs that are sought, in pixels to a unit; negative for light ones
    animal: BodyModel
    losses: BodyModel  # of answering with each of the shapes
    shapes: Positions  # (shapes, keypoints)
    calibration: Floats  # the log odds of an animal at a score of 0, and their slope

    def sightings(self, image: Pyramid, box: Box) -> Generator[None, None, list[Sighting]]:
        """What may be an animal with its centre in the box, likeliest first."""
        poses = blobs(image, box, self.sizes)
        yield
        bodies = describe_bodies(image, poses, SIDE)
        yield
        return self.among(image, poses, bodies)

    def among(self, image: Pyramid, poses: Sequence[Pose], bodies: Floats) -> list[Sighting]:
        best = np.argsort(-self.animal.predict(bodies)[:, 0], kind="stable")[:MOST_SIGHTED]
        kept: list[Sighting] = []
        for each in sorted(self.sight(image, [poses[i] for i in best]), key=lambda each: -each.score):
            if not any(is_one_animal(each.pose, other.pose) for other in kept):
                kept.append(each)
        return kept

    def sight(self, image: Pyramid, poses: Sequence[Pose]) -> list[Sighting]:
        """From poses that are about right."""
        scores = np.zeros(len(poses))
        for done in range(ROUNDS):
            bodies = describe_bodies(image, poses, SIDE)
            scores += (self.animal.predict(bodies)[:, 0] - scores) / min(done + 1, 2)
            if done < ROUNDS - 1:
                poses = list(map(upright_pose, map(Pose.to_image, poses, self._shapes(bodies))))
        return list(map(Sighting, scores.tolist(), poses))

    def chance(self, score: float) -> float:
        """That a sighting is an animal."""
        return float(chance(np.array([1, score]), self.calibration))

    def closeness(self, image: Pyramid, pose: Pose, grid: Grid) -> Floats:
        """(keypoints, cells): to the shape that it answers with in this pose."""
        (shape,) = self._shapes(describe_bodies(image, [pose], SIDE))
        away = np.abs(pose.to_object(grid.centres()) - shape[:, None]).astype(np.float32) / REACH
        return np.asarray(1 / (1 + away**2 / 2))

    def _shapes(self, bodies: Floats) -> Positions:
        return np.asarray(softmax(-SHARPNESS * self.losses.predict(bodies), axis=1) @ self.shapes)

    def state(self) -> State:
        own = {"sizes": self.sizes, "shapes": as_points(self.shapes), "calibration": self.calibration}
        return own | nested("animal", self.animal.state()) | nested("losses", self.losses.state())

    @classmethod
    def from_state(cls, state: State, keypoints: int) -> "Spotter":
        shapes = as_positions(stored_array(state, "shapes", None, keypoints, 2, least=-10, largest=10))
        sizes = stored_array(state, "sizes", None, largest=1e5)[:32]
        animal = BodyModel.from_state(section("animal", state), 1)
        losses = BodyModel.from_state(section("losses", state), len(shapes))
        return cls(sizes, animal, losses, shapes, stored_array(state, "calibration", 2))


def is_one_animal(first: Pose, second: Pose) -> bool:
    return abs(first.centre - second.centre) < APART * max(abs(first.turn), abs(second.turn))


def blobs(image: Pyramid, box: Box, sizes: Floats) -> list[Pose]:
    """The places in the box that differ most from their surroundings, at each of a spotter's `sizes`."""
    found = []
    for size in sizes.tolist():
        unit = max(abs(size), 8)
        step = 2 ** (level := max(0, int(np.log2(unit * BLOB / 1.2))))
        x0, y0, x1, y1 = (max(int(each / step), 0) for each in np.add(box, unit * np.array([-1, -1, 1, 1])))
        greys = cv2.cvtColor(image.level(level)[y0 : y1 + 1, x0 : x1 + 1], cv2.COLOR_RGB2GRAY)
        blur = unit * BLOB / step
        inner, outer = (cv2.GaussianBlur(greys.astype(np.float32), (0, 0), k * blur) for k in (1, 2))
        contrast = (outer - inner) * np.float32(np.sign(size)) / (outer + 20)
        around = cv2.dilate(contrast, np.ones((2 * round(1.2 * blur) + 1,) * 2, np.uint8))
        rows, columns = np.nonzero((contrast >= around) & (contrast > FAINT))
        centres = (columns + x0 + 1j * (rows + y0) + (0.5 + 0.5j)) * step - (0.5 + 0.5j)
        found.append(np.column_stack([contrast[rows, columns], centres, np.full(len(rows), unit)]))
    every = np.concatenate(found)
    every = every[within(every[:, 1], box)]
    best = every[np.argsort(-every[:, 0].real, kind="stable")[:MOST_BLOBS]]
    return [Pose(centre, turn) for _, centre, turn in best.tolist()]
