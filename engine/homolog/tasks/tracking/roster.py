"""With a known number of animals, which of those that are followed get the tracks.

The others are followed too, without a name. One may take the place of a worse one, and if it is sure and
stays, the user is told.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from homolog.tasks.tracking.animal import Animal

PERSISTS = 15  # frames in which a further animal must be sure
SURE = 0.8  # of its merit
BETTER = 0.15  # by which the merit of one without a track must exceed that of one with


class LeftOut(NamedTuple):
    """More sure animals were seen than were asked for."""

    animals: int  # the number that would have taken them all in
    first: int  # the first frame that has more
    frames: int  # how many have

    def message(self, asked: int) -> str:
        return (
            f"There seem to be {self.animals} animals in {self.frames:,} frames, "
            f"first in frame {self.first}, but only {asked} {'was' if asked == 1 else 'were'} tracked."
        )


class Roster:
    def __init__(self, most: int | None) -> None:
        self.most = most
        self.last_number = 0  # of the names given
        self._further = LeftOut(0, 0, 0)

    @property
    def left_out(self) -> LeftOut | None:
        return self._further if self._further.frames >= PERSISTS else None

    def seat(self, frame: int, animals: Sequence[Animal], present: Sequence[Animal]) -> list[Animal]:
        """Name those `present` that have room, and return the `animals` that are still worth remembering."""
        named = [each for each in animals if each.name]
        waiting = sorted((each for each in present if not each.name), key=lambda each: -each.merit)
        room = len(waiting) if self.most is None else max(self.most - len(named), 0)
        for animal in sorted(waiting[:room], key=lambda each: each.pose.centre.real):
            self.last_number += 1
            animal.name = str(self.last_number)
        for animal in waiting[room:]:
            worst = min(named, key=lambda each: (each in present, each.merit), default=None)
            if worst and (worst not in present or worst.merit < animal.merit - BETTER):
                named.remove(worst)
                animal.name, worst.name = worst.name, ""
        sure = [each for each in present if each.merit >= SURE]
        if self.most is not None and len(sure) > self.most:
            count, first, frames = self._further
            self._further = LeftOut(max(count, len(sure)), first if frames else frame, frames + 1)
        return [each for each in animals if each.name or each in present]

    def state(self) -> dict[str, Any]:
        return {"last_number": self.last_number, "further": list(self._further)}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.last_number, self._further = state["last_number"], LeftOut(*state["further"])
