"""Tracking again keeps who is who: each animal takes the name of the earlier track that it lies on.

So swaps and names outlive the predictions that they were made on.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np

from homolog.arrays import Floats
from homolog.project.tracks import Tracks, diagonal, is_present

ON_TOP = 0.25  # the median distance between two poses of one animal, at most, as a share of its diagonal
RECENT = 10  # frames for which a pose still says where its animal is


class NameKeeper:
    """Renames a tracker's results, which must come in order from frame `start`, after the `earlier` ones."""

    def __init__(self, earlier: Tracks, start: int) -> None:
        self.earlier = earlier
        # The tracker takes over the names of the animals that it starts with.
        self._names = {name: name for name in earlier.at(start if earlier.is_searched(start) else start - 1)}
        self._strangers: dict[str, int] = {}  # those that have not yet lain on a track, by their first frame
        self._joined: dict[str, str] = {}  # earlier tracks that turn out to go on from another

    def added(
        self, tracks: Tracks, found: Iterable[tuple[int, Mapping[str, Floats]]], unplaced: Sequence[int] = ()
    ) -> Tracks:
        """`tracks` with these frames, each a number and the poses under the tracker's own names.

        The `unplaced` keypoints, which the model lacks, stay where the earlier tracks have them.
        """
        renamed: list[tuple[int, dict[str, Floats]]] = []
        for frame, poses in found:
            for own in (own for own in poses if own not in self._names):
                self._names[own], self._strangers[own] = self.unused_name(), frame
            earlier = self.earlier.at(frame)
            lying_on = _lying_on(poses, earlier)
            for own, name in lying_on.items():
                name, present = self._joined.get(name, name), self._names[own]
                since = self._strangers.pop(own, None)
                if since is None and self._goes_on_as(present, name, frame):
                    self._joined[name] = present
                elif name != present:
                    self._names = _exchanged(self._names, present, name)
                    if since is not None and since < frame:
                        tracks, renamed = tracks.with_frames(renamed), []
                        tracks = tracks.swapped(present, name, since).swapped(present, name, frame)
            named = {self._names[own]: pose.copy() for own, pose in poses.items()}
            for own in poses if unplaced else ():
                if (old := earlier.get(lying_on.get(own, self._names[own]))) is not None:
                    named[self._names[own]][list(unplaced)] = old[list(unplaced)]
            renamed.append((frame, named))
        return tracks.with_frames(renamed)

    def exchange(self, first: str, second: str) -> None:
        """From now on, each of these two tracks' animals gets the other's name."""
        other = {first: second, second: first}
        self._names = _exchanged(self._names, first, second)
        self._joined = {other.get(a, a): b for a, b in _exchanged(self._joined, first, second).items()}

    def unused_name(self, *reserved: str) -> str:
        used = {*self.earlier.track_names, *self._names.values(), *reserved}
        return next(name for name in map(str, count(1)) if name not in used)

    def _goes_on_as(self, present: str, name: str, frame: int) -> bool:
        """Whether the earlier tracks lost an animal for good, and only numbered it anew."""
        is_new = name.isdecimal() and name not in self._names.values()
        return is_new and self.earlier.last_frame(present) < frame


def successor(earlier: Tracks, track: str, later: Tracks, candidates: Iterable[str]) -> str | None:
    """The first of these later tracks that begins where the earlier one is, or has just been."""
    for frame, name in sorted((later.first_frame(name), name) for name in candidates):
        recent = earlier.poses(track, max(frame - RECENT, 0), frame + 1)
        if any(_is_on_top(later.at(frame)[name], pose) for pose in recent[is_present(recent)][-1:]):
            return name
    return None


def _exchanged(names: Mapping[str, str], first: str, second: str) -> dict[str, str]:
    return {key: {first: second, second: first}.get(name, name) for key, name in names.items()}


def _lying_on(poses: Mapping[str, Floats], earlier: Mapping[str, Floats]) -> dict[str, str]:
    """The earlier track under each pose. Where animals lie on each other, it cannot be told."""
    near = np.array(
        [[_is_on_top(pose, old) for old in earlier.values()] for pose in poses.values()], bool, ndmin=2
    )
    alone = near & (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
    return {list(poses)[row]: list(earlier)[column] for row, column in np.argwhere(alone)}


def _is_on_top(pose: Floats, other: Floats) -> bool:
    apart = np.linalg.norm(pose[:, :2] - other[:, :2], axis=1)
    shared = np.isfinite(apart)
    return bool(shared.any() and np.median(apart[shared]) <= ON_TOP * diagonal(pose))
