"""What the tracker remembers of one animal."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.geometry.positions import as_points, as_positions
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing import Detection, Pose

MOMENTUM = 0.5  # the share of the old velocity in the new
GROWTH = 0.1  # the share of the new size in the remembered one
COASTING = 0.95  # of its velocity that a missing animal keeps from frame to frame
LOOK_CELLS = 6  # along each side of the patch that stands for an animal's looks
LOOK_SIDE = 0.5  # object lengths: the body, without what lies around it
LOOK_RATE = 0.1  # how fast the remembered looks follow the present ones


@dataclass(eq=False)
class Animal:
    name: str
    pose: Pose  # while it is missing, where it would be by now
    positions: Complex  # of its keypoints, likewise; NaN where absent
    looks: Floats
    velocity: complex = 0  # pixels a frame
    missing: int = 0  # frames since it was last seen
    entangled: bool = False  # it has lain on another since its looks were last checked

    @property
    def length(self) -> float:
        return abs(self.pose.turn)

    def advance(self) -> None:
        """Move on by a frame, to where it is expected."""
        self.velocity *= COASTING if self.missing else 1
        self.pose = self.pose._replace(centre=self.pose.centre + self.velocity)
        self.positions = self.positions + self.velocity
        self.missing += 1

    def see(self, found: Detection) -> None:
        surprise = (found.pose.centre - self.pose.centre) / max(self.missing, 1)
        is_jump = abs(surprise) > self.length / 2
        self.velocity = 0 if is_jump else self.velocity + (1 - MOMENTUM) * surprise
        # An animal keeps its size, which one frame's keypoints only estimate.
        length = self.length + GROWTH * (abs(found.pose.turn) - self.length)
        self.pose = found.pose._replace(turn=found.pose.turn / abs(found.pose.turn) * length)
        self.positions, self.missing = as_positions(found.placement.points), 0

    def remember(self, looks: Floats) -> None:
        self.looks = self.looks + LOOK_RATE * (looks - self.looks)

    def unlikeness(self, looks: Floats) -> float:
        """The root mean square difference of colours, from 0 to 1."""
        return float(np.sqrt(np.mean((looks - self.looks) ** 2)))

    def to_json(self) -> list[Any]:
        numbers = as_points(
            np.array([self.pose.centre, self.pose.turn, self.velocity, *self.positions], complex)
        )
        return [
            self.name,
            numbers.tolist(),
            self.looks.tolist(),
            bool(self.pose.mirrored),
            self.missing,
            self.entangled,
        ]

    @classmethod
    def from_json(cls, record: list[Any]) -> "Animal":
        name, numbers, looks, mirrored, missing, entangled = record
        centre, turn, velocity, *positions = as_positions(np.array(numbers, float)).tolist()
        return cls(
            name,
            Pose(centre, turn, mirrored),
            np.array(positions),
            np.array(looks),
            velocity,
            missing,
            entangled,
        )


def looks_of(image: Pyramid, pose: Pose) -> Floats:
    """A few colours of the body, in the animal's own frame."""
    steps = (np.arange(LOOK_CELLS) - (LOOK_CELLS - 1) / 2) * LOOK_SIDE / LOOK_CELLS
    level = max(0, int(np.log2(abs(pose.turn) * LOOK_SIDE / LOOK_CELLS)))
    return image.sample(as_points(pose.to_image(steps + 1j * steps[:, None])), level).ravel() / 255
