"""Which of the animals that are followed get the tracks.

One that is more than expected must first prove itself. One that is more than was asked for is followed
without a name: it may take the place of a worse one, and if it is sure and stays, the user is told.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from homolog.tasks.tracking.animal import Animal

# Log odds.
SURE, FAIR = 2.5, 1.0
BETTER = 2.0  # by which one without a track must outdo one with
# Frames.
PROBATION = 4  # for one that is only fair
PERSISTS = 15  # in which a further animal must be sure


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


def left_out_in(crowded: Iterable[tuple[int, int]]) -> LeftOut | None:
    """From the frames that have too many sure animals, each with their number."""
    counts = dict(crowded)
    if len(counts) < PERSISTS:
        return None
    return LeftOut(sorted(counts.values())[-PERSISTS], min(counts), len(counts))


def _gives_way(named: Animal, other: Animal, is_proved: bool) -> bool:
    if named.missing:
        return is_proved or named.missing > PROBATION
    return is_proved and named.belief < other.belief - BETTER


class Roster:
    def __init__(self, most: int | None, usual: int) -> None:
        """`usual` is how many animals are no surprise."""
        self.most, self._usual = most, most or usual
        self.last_number = 0  # of the names given
        self.spare: list[str] = []  # of earlier tracks, to use before any new name
        self.crowded: list[tuple[int, int]] = []

    def is_full(self, present: Iterable[Animal]) -> bool:
        return self.most is not None and sum(bool(a.name) and a.belief >= FAIR for a in present) >= self.most

    def seat(self, frame: int, animals: Sequence[Animal], present: Collection[Animal]) -> list[Animal]:
        """Name those `present` that have room, and return the `animals` that are still worth remembering."""
        named = sorted((a for a in animals if a.name), key=lambda a: (a in present, a.belief), reverse=True)
        for animal in named[self.most :] if self.most else ():  # an earlier run had more tracks
            named.remove(animal)
            animal.name = ""
        shown, new = sum(each in present for each in named), list[Animal]()
        for animal in sorted((each for each in present if not each.name), key=lambda each: -each.belief):
            is_proved = animal.belief >= (FAIR if animal.seen >= PROBATION else SURE)
            if self.most is None or len(named) + len(new) < self.most:
                new += [animal] * (is_proved or shown + len(new) < self._usual)
            elif named and _gives_way(worst := named[-1], animal, is_proved):
                animal.name, worst.name = worst.name, ""
                named = [animal, *named[:-1]]
        for animal in sorted(new, key=lambda each: each.pose.centre.real):
            self.last_number += not self.spare
            animal.name = self.spare.pop(0) if self.spare else str(self.last_number)
        if self.most is not None and (sure := sum(each.belief >= SURE for each in present)) > self.most:
            self.crowded.append((frame, sure))
        return [each for each in animals if each.name or each in present]
