"""What the tracker remembers of one animal."""

from dataclasses import dataclass

import cv2
import numpy as np

from homolog.arrays import Complex, Floats, Pixels
from homolog.geometry.positions import as_points, as_positions
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing import Detection, Pose

MOMENTUM = 0.5  # the share of the old velocity in the new
GROWTH = 0.5  # the share of the new size in the remembered one
COASTING = 0.95  # of its velocity that a missing animal keeps from frame to frame
COLOUR_CELLS = 6  # along each side of the patch that stands for an animal's colours
COLOUR_SIDE = 0.5  # object lengths: the body, without what lies around it
COLOUR_RATE = 0.1  # how fast the remembered colours follow the present ones
PATCH_CELLS, PATCH_SIDE = 40, 1.5  # likewise, of the patch that shows whether it has moved
UNCHANGED = 6  # grey levels

# Frames are too much alike for their log odds to add up, so an animal's belief only follows them.
RATE = 0.25
LOYAL_RATE = 0.03  # downwards, while its colours hold: a posture that was never labelled is still an animal
SAME_COLOURS = 0.15
MOST_ODDS = 8.0


@dataclass(eq=False)
class Animal:
    name: str  # empty while it has no track
    pose: Pose  # while it is missing, where it would be by now
    positions: Complex  # of its keypoints, likewise; NaN where absent
    colours: Floats
    velocity: complex = 0  # pixels a frame
    belief: float = 0.0  # the log odds that it is an animal
    seen: int = 0  # in how many frames
    missing: int = 0  # frames since it was last seen
    doubtful: int = 0  # frames in a row in which it has fitted badly
    covered: int = 0  # frames for which it has lain under another
    last: tuple[Detection, Pixels] | None = None  # the last look at it, and what it showed
    entangled: bool = False  # it has lain on another since its colours were last checked

    @property
    def length(self) -> float:
        return abs(self.pose.turn)

    def advance(self) -> None:
        """Move on by a frame, to where it is expected."""
        self.velocity *= COASTING if self.missing else 1
        self.pose = self.pose._replace(centre=self.pose.centre + self.velocity)
        self.positions = self.positions + self.velocity
        self.missing += 1

    def still_there(self, image: Pyramid) -> Detection | None:
        """The last look at it, if nothing around it has changed since: a resting animal costs nothing."""
        if self.last is None or self.missing > 1 or self.last[0].placement.curves:
            return None
        found, patch = self.last
        return found if cv2.absdiff(_patch(image, found.pose), patch).max() <= UNCHANGED else None

    def believed(self, odds: float, colours: Floats) -> float:
        """Its belief after a reading with these log odds and colours."""
        odds = float(np.clip(odds, -MOST_ODDS, MOST_ODDS))
        if not self.seen:
            return odds
        is_loyal = odds < self.belief and self.unlikeness(colours) < SAME_COLOURS
        return self.belief + (LOYAL_RATE if is_loyal else RATE) * (odds - self.belief)

    def see(self, image: Pyramid, found: Detection, colours: Floats) -> None:
        if self.last is None or found.placement is not self.last[0].placement:
            self.last = found, _patch(image, found.pose)
        surprise = (found.pose.centre - self.pose.centre) / max(self.missing, 1)
        is_jump = abs(surprise) > self.length / 2
        self.velocity = 0 if is_jump else self.velocity + (1 - MOMENTUM) * surprise
        # An animal keeps its size, which one frame's keypoints only estimate.
        length = self.length + GROWTH * (abs(found.pose.turn) - self.length)
        self.pose = found.pose._replace(turn=found.pose.turn / abs(found.pose.turn) * length)
        self.belief, self.seen = self.believed(found.odds, colours), self.seen + 1
        self.positions, self.missing = as_positions(found.placement.points), 0

    def remember(self, colours: Floats) -> None:
        self.colours = self.colours + COLOUR_RATE * (colours - self.colours)

    def unlikeness(self, colours: Floats) -> float:
        """The root mean square difference of colours, from 0 to 1."""
        return float(np.sqrt(np.mean((colours - self.colours) ** 2)))


def _patch(image: Pyramid, pose: Pose) -> Pixels:
    """The animal and its surroundings, in greys, coarse enough for noise to average out."""
    return np.asarray(_sampled(image, pose, PATCH_CELLS, PATCH_SIDE).mean(axis=2), np.uint8)


def _sampled(image: Pyramid, pose: Pose, cells: int, side: float) -> Pixels:
    steps = (np.arange(cells) - (cells - 1) / 2) * side / cells
    level = max(0, round(np.log2(abs(pose.turn) * side / cells)))
    return image.sample(as_points(pose.to_image(steps + 1j * steps[:, None])), level)


def colours_of(image: Pyramid, body: Pose) -> Floats:
    """A few colours around the middle of an animal, in its own frame."""
    return _sampled(image, body, COLOUR_CELLS, COLOUR_SIDE).ravel() / 255
