"""The last few frames, held back so that later ones can mend them."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from homolog.geometry.positions import as_positions
from homolog.images.pyramid import Pyramid
from homolog.project.doubt import SURE
from homolog.tasks.placing import Detection, Placer
from homolog.tasks.tracking import objects
from homolog.tasks.tracking.animal import Animal
from homolog.tasks.tracking.following import ASTRAY, DISBELIEF, SETTLED, SPREAD
from homolog.tasks.tracking.presence import judged

MOST_FRAMES, MOST_PIXELS = 32, 50_000_000  # that are held back
GIVES_UP = 0.5  # of the usual fit, by which the backward readings together may fall behind the forward ones
SPIKE = 0.05  # object lengths from where the frames before and after have a point


@dataclass(eq=False)
class SeenFrame:
    frame: int
    image: Pyramid
    found: dict[Animal, Detection]  # whose odds are the animal's belief
    names: dict[Animal, str]
    held: set[Animal]  # to labels


class Hindsight:
    def __init__(self, placer: Placer) -> None:
        self._placer = placer
        self._moments = deque[SeenFrame]()
        self.given: SeenFrame | None = None  # the last that was taken out
        self.latest: SeenFrame | None = None  # and put in

    def __len__(self) -> int:
        return len(self._moments)

    @property
    def is_full(self) -> bool:
        pixels = sum(each.image.width * each.image.height for each in self._moments)
        return len(self) >= MOST_FRAMES or (len(self) > 1 and pixels > MOST_PIXELS)

    def add(self, moment: SeenFrame, fresh: set[Animal]) -> None:
        """The `fresh` animals were not simply followed to this frame, or have only now got their names."""
        for animal in (each for each in moment.names if each in fresh):
            self._follow_back(animal, moment.names[animal], moment.found[animal])
        self._moments.append(moment)
        self.latest = moment

    def oldest(self) -> SeenFrame:
        """Take it out, with its doubtful points settled by the frames on both sides."""
        before, now = self.given, self._moments.popleft()
        if before and self._moments and self._moments[0].frame - before.frame == 2:
            for animal in (now.names.keys() & before.found.keys() & self._moments[0].found.keys()) - now.held:
                now.found[animal] = self._between(
                    now, *(m.found[animal] for m in (before, now, self._moments[0]))
                )
        self.given = now
        return now

    def _follow_back(self, animal: Animal, name: str, later: Detection) -> None:
        """Its earlier readings give way as far back as those made from this one fit better, all together.

        That fills the frames before it was noticed, and turns round those in which it faced the wrong way.
        """
        gain, best, belief, waiting = 0.0, 0.0, later.odds, list[tuple[SeenFrame, Detection]]()
        for moment in reversed(self._moments):
            own = moment.found.get(animal)
            if any(each == name and other is not animal for other, each in moment.names.items()):
                return
            if own and (animal in moment.held or objects.distance(own.pose, later.pose) < objects.SAME):
                if animal in moment.names:
                    return
                found = own
            elif (found := self._before(moment, animal, later)) is None:  # type: ignore[assignment]
                return
            gain += found.fit - (own.fit if own and animal in moment.names else 0)
            waiting.append((moment, found._replace(odds=(found.odds + belief) / 2)))
            if gain > best:
                for each, reading in waiting:
                    each.found[animal], each.names[animal] = reading, name
                best, waiting = gain, []
            elif gain < best - GIVES_UP:
                return
            later = found

    def _before(self, moment: SeenFrame, animal: Animal, later: Detection) -> Detection | None:
        placer, pose, others = (
            self._placer,
            later.pose,
            [d for a, d in moment.found.items() if a is not animal],
        )
        expected, spread = as_positions(later.placement.points), SPREAD * abs(pose.turn)
        found = objects.look(placer, moment.image, pose, expected=expected, spread=spread, settled=SETTLED)
        if not objects.is_there(placer, found, pose) or objects.distance(pose, found.pose) >= ASTRAY:
            return None
        found = judged(placer, moment.image, found, others)
        return None if found.odds < DISBELIEF or any(objects.overlap(found, o) for o in others) else found

    def _between(self, moment: SeenFrame, before: Detection, now: Detection, after: Detection) -> Detection:
        """A doubtful point that darts away for one frame is sought between its neighbours."""
        first, own, last = (as_positions(each.placement.points) for each in (before, now, after))
        between, length = (first + last) / 2, abs(now.pose.turn)
        is_spike = np.abs(own - between) > np.maximum(SPIKE * length, np.abs(last - first) / 2)
        is_spike &= now.placement.confidence < SURE
        if not is_spike.any():
            return now
        expected = np.where(is_spike, between, own)
        again = self._placer.place_from(
            moment.image, now.pose, expected=expected, spread=SPIKE * length, trust=1.5
        )
        return again._replace(odds=now.odds) if objects.is_there(self._placer, again, now.pose) else now
