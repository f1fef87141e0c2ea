"""One video's tracks, from overlapping pieces that were tracked apart.

A piece's tracks are cut into stays, between which an animal was out of sight. A stay that is under way where
two pieces overlap takes the name of the track that it lies on. Any other is recognised as the tracker would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats
from homolog.project.tracks import natural_order
from homolog.tasks.placing import Pose
from homolog.tasks.tracking.animal import COLOUR_RATE, Animal
from homolog.tasks.tracking.following import COAST
from homolog.tasks.tracking.identifying import MEMORY, recognised

AGREED = 0.25  # object lengths between two pieces' readings of one animal

Middles = Mapping[str, Mapping[int, complex]]  # by track and frame


@dataclass
class Stay:
    """In values that JSON holds. Each list has an entry for its start and one for its end."""

    track: str
    frames: list[int]
    poses: list[list[float]]
    colours: list[list[float]]

    def pose(self, end: int) -> Pose:
        x, y, real, imaginary, mirrored = self.poses[end]
        return Pose(complex(x, y), complex(real, imaginary), bool(mirrored))


@dataclass
class Stays:
    """Gathers those of one piece."""

    listed: list[Stay] = field(default_factory=list)
    _open: dict[str, Stay] = field(default_factory=dict)

    def add(self, frame: int, track: str, pose: Pose, colours: Floats) -> None:
        numbers = [pose.centre.real, pose.centre.imag, pose.turn.real, pose.turn.imag, float(pose.mirrored)]
        stay = self._open.get(track)
        if stay is None or frame > stay.frames[1] + COAST:
            stay = self._open[track] = Stay(track, [frame] * 2, [numbers] * 2, [colours.tolist()] * 2)
            self.listed.append(stay)
        followed = (stay.colours[1] + COLOUR_RATE * (colours - stay.colours[1])).tolist()
        stay.frames[1], stay.poses[1], stay.colours[1] = frame, numbers, followed
        if frame < stay.frames[0] + COAST:  # at first, an animal that comes in is only partly seen
            stay.colours[0] = followed


class Joiner:
    """Names the stays of each piece in turn. It keeps one stay for each animal, however long the video."""

    def __init__(self, most: int | None) -> None:
        self._most, self._count = most, 0
        self._last: dict[str, Stay] = {}  # by the joined track

    def names(self, stays: Sequence[Stay], earlier: Middles, own: Middles) -> list[str]:
        """The joined track of each of the `stays`.

        `earlier` and `own` say where the joined tracks and this piece's are, in the frames that both have.
        """
        names, partners = [""] * len(stays), _agreeing(earlier, own, stays)
        for index, stay in enumerate(stays):
            if stay.track in partners:
                names[index] = partners.pop(stay.track)
                self._last[names[index]] = stay
        order = {track: rank for rank, track in enumerate(natural_order({each.track for each in stays}))}
        waiting = [index for index, name in enumerate(names) if not name]
        waiting.sort(key=lambda index: (stays[index].frames[0], order[stays[index].track]))
        busy = set(names)
        for frame, group in groupby(waiting, lambda index: stays[index].frames[0]):
            together = list(group)
            found = self._recognised(frame, [stays[index] for index in together], busy)
            for index, name in zip(together, found, strict=True):
                names[index], self._last[name] = name, stays[index]
                busy.add(name)
        return names

    def _recognised(self, frame: int, new: Sequence[Stay], busy: set[str]) -> list[str]:
        """The `busy` tracks have a stay in this piece already, which must have ended."""
        if self._most is None:
            self._last = {name: each for name, each in self._last.items() if frame <= each.frames[1] + MEMORY}
        lost = [
            Animal(name, each.pose(1), np.zeros(0, complex), np.array(each.colours[1]), missing=max(gap, 1))
            for name, each in self._last.items()
            if (gap := frame - each.frames[1]) > 0 or name not in busy
        ]
        poses, colours = [each.pose(0) for each in new], [np.array(each.colours[0]) for each in new]
        owners, names = recognised(lost, poses, colours), []
        for row in range(len(new)):
            if row not in owners and self._count == self._most:  # there is no room for a stranger
                free = [each for each in lost if each not in owners.values()]
                owners[row] = recognised(free, [poses[row]], [colours[row]], np.inf)[0]
            self._count += row not in owners
            names.append(owners[row].name if row in owners else str(self._count))
        return names


def _agreeing(earlier: Middles, own: Middles, stays: Sequence[Stay]) -> dict[str, str]:
    """The joined track that each of a piece's own lies on."""
    lengths = {stay.track: abs(stay.pose(0).turn) for stay in reversed(stays)}
    tracks, apart = [each for each in own if each in lengths], np.ones((len(own), len(earlier)))
    for row, track in enumerate(tracks):
        for column, there in enumerate(earlier.values()):
            if both := own[track].keys() & there.keys():
                gaps = [abs(own[track][frame] - there[frame]) for frame in both]
                apart[row, column] = min(np.median(gaps) / lengths[track], 1)
    pairs = zip(*linear_sum_assignment(apart), strict=True)
    return {tracks[row]: list(earlier)[column] for row, column in pairs if apart[row, column] < AGREED}
