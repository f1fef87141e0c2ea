"""When and where to search, which costs as much as following an animal through many frames."""

from collections.abc import Mapping, Sequence

import numpy as np

from homolog.images.pyramid import Pyramid
from homolog.tasks.placing import Pose
from homolog.tasks.placing.views import image_box
from homolog.tasks.tracking.animal import Animal
from homolog.tasks.tracking.following import COAST
from homolog.tasks.tracking.motion import clipped, unexplained_motion
from homolog.tasks.tracking.objects import Box

# In frames.
GLANCE, LONGEST_GLANCE = 4, 32  # between checks for motion; the wait doubles while its searches find nothing
SWEEP = 150  # between searches of the whole frame
AT_EASE = 4  # times as long, while all the animals that there should be are in sight
DOUBTS = (8, 64)  # in a row, after which an animal that fits badly is sought afresh


class Lookout:
    def __init__(self, region: Box | None) -> None:
        self._region = region
        self._swept = self._seen_at = -np.inf
        self._glance = GLANCE
        self._seen: Pyramid | None = None  # at the last check for motion, and who was where
        self._seen_animals: list[tuple[complex, float]] = []

    def has_found(self) -> None:
        self._glance = GLANCE

    def boxes(
        self,
        frame: int,
        image: Pyramid,
        animals: Sequence[Animal],
        bodies: Mapping[Animal, Pose],
        is_full: bool,
    ) -> list[Box]:
        """Where animals may be, other than those that were followed to their `bodies`."""
        whole, ease = image_box(image.width, image.height), AT_EASE if is_full else 1
        lost = [animal for animal in animals if animal.name and animal not in bodies]
        is_sweep, is_sudden = frame >= self._swept + ease * SWEEP, any(each.missing == 2 for each in lost)
        boxes: list[Box] = []
        wait = ease * LONGEST_GLANCE if is_full else self._glance
        if is_sweep or is_sudden or frame >= self._seen_at + wait:
            here = [(pose.centre, abs(pose.turn)) for pose in bodies.values()]
            length = float(np.median([a.length for a in animals] or [image.size / 8]))
            if is_sweep or self._seen is None:
                boxes, self._swept = [whole], frame
            elif box := unexplained_motion(
                self._seen, image, here + self._seen_animals, length, self._region
            ):
                boxes, self._glance = [box], min(2 * self._glance, LONGEST_GLANCE)
            else:
                self._glance = GLANCE
            self._seen_at, self._seen, self._seen_animals = frame, image, here
        if boxes != [whole]:
            # After 1, 2, 4... frames.
            boxes += (_around(a.pose, 1.5) for a in lost if a.missing <= COAST and a.missing.bit_count() == 1)
            boxes += (
                _around(body, 0.9) for each, body in bodies.items() if each.name and each.doubtful in DOUBTS
            )
        return list(filter(None, (clipped(box, image, self._region) for box in boxes)))


def _around(pose: Pose, lengths: float) -> Box:
    (x, y), reach = (pose.centre.real, pose.centre.imag), lengths * abs(pose.turn)
    return x - reach, y - reach, x + reach, y + reach
