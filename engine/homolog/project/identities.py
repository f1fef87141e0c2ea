"""Tracking again keeps who is who: each animal takes the name of the earlier track that it lies on.

So swaps and names outlive the predictions that they were made on.
"""

from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np

from homolog.arrays import Floats
from homolog.project.tracks import Tracks, diagonal

ON_TOP = 0.25  # the median distance between two poses of one animal, at most, as a share of its diagonal


class NameKeeper:
    """Renames a tracker's results, which must come in order from frame `start`, after the `earlier` ones."""

    def __init__(self, earlier: Tracks, start: int) -> None:
        self._earlier = earlier
        # The tracker takes over the names of the animals that it starts with.
        self._names = {name: name for name in earlier.at(start if earlier.is_searched(start) else start - 1)}
        self._strangers: dict[str, int] = {}  # those that have not yet lain on a track, by their first frame
        self._joined: dict[str, str] = {}  # earlier tracks that turn out to go on from another

    def added(self, tracks: Tracks, found: Iterable[tuple[int, Mapping[str, Floats]]]) -> Tracks:
        """`tracks` with these frames, each a number and the poses under the tracker's own names."""
        renamed: list[tuple[int, dict[str, Floats]]] = []
        for frame, poses in found:
            for own in (own for own in poses if own not in self._names):
                self._names[own], self._strangers[own] = self._unused_name(), frame
            for own, name in _lying_on(poses, self._earlier.at(frame)).items():
                name, present = self._joined.get(name, name), self._names[own]
                since = self._strangers.pop(own, None)
                if since is None and self._goes_on_as(present, name, frame):
                    self._joined[name] = present
                elif name != present:
                    exchange = {present: name, name: present}
                    self._names = {each: exchange.get(old, old) for each, old in self._names.items()}
                    if since is not None and since < frame:
                        tracks, renamed = tracks.with_frames(renamed), []
                        tracks = tracks.swapped(present, name, since).swapped(present, name, frame)
            renamed.append((frame, {self._names[own]: pose for own, pose in poses.items()}))
        return tracks.with_frames(renamed)

    def _unused_name(self) -> str:
        used = {*self._earlier.track_names, *self._names.values()}
        return next(name for name in map(str, count(1)) if name not in used)

    def _goes_on_as(self, present: str, name: str, frame: int) -> bool:
        """Whether the earlier tracks lost an animal for good, and only numbered it anew."""
        is_new = name.isdecimal() and name not in self._names.values()
        return is_new and self._earlier.last_frame(present) < frame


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
