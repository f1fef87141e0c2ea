"""Puts a running tracker's frames into a video's tracks, which the user may edit meanwhile."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.project.identities import NameKeeper, successor
from homolog.project.records import Project
from homolog.project.renamings import names_after, renamings_between
from homolog.project.tracks import Tracks, is_present

Found: TypeAlias = tuple[int, Mapping[str, Floats]]
"""A frame's number, and its poses under the tracker's own names and with the model's keypoints."""


class TrackSwap(NamedTuple):
    """Or a renaming, if one of the two is new. Doing it again undoes it."""

    video: str
    first: str
    second: str
    start: int


class TrackDeletion(NamedTuple):
    video: str
    track: str


class Arrivals:
    """One tracking of a video, from frame `start` on, by a model with these keypoints."""

    def __init__(self, project: Project, video: str, start: int, keypoints: tuple[str, ...]) -> None:
        self.before = project.tracks.get(video)  # what the tracks would be without these frames
        self.start = self.stop = start
        self._keypoints, self._renamings = keypoints, project.renamings
        self._is_foreign = set(keypoints).isdisjoint(project.names)
        self._keeper = NameKeeper(self.before or Tracks(()), start)
        self._deleted: dict[str, Tracks] = {}  # each with the tracks that it is still in

    @property
    def deleted_tracks(self) -> set[str]:
        return set(self._deleted)

    def added(self, project: Project, tracks: Tracks | None, found: Sequence[Found]) -> Tracks:
        """The video's tracks with these frames, under the names that the landmarks have by now."""
        now = names_after(self._keypoints, renamings_between(self._renamings, project.renamings))
        tracks = tracks or Tracks(())
        wanted = now if self._is_foreign else [name for name in now if name in project.names]
        tracks = tracks.with_names(tuple(dict.fromkeys([*tracks.names, *wanted])))
        columns = [now.index(name) if name in now else -1 for name in tracks.names]
        absent = np.full((1, 3), np.nan, np.float32)

        def ordered(poses: Mapping[str, Floats]) -> dict[str, Floats]:
            each = ((own, np.vstack([pose, absent])[columns]) for own, pose in poses.items())
            return {own: pose for own, pose in each if is_present(pose)}

        for track, source in self._deleted.items():
            tracks = tracks.with_track(track, source.with_names(tracks.names), track)
        self._keeper.earlier = self._keeper.earlier.with_names(tracks.names)
        unplaced = [row for row, column in enumerate(columns) if column < 0]
        tracks = self._keeper.added(tracks, ((frame, ordered(poses)) for frame, poses in found), unplaced)
        self.stop, self._deleted = found[-1][0] + 1, dict.fromkeys(self._deleted, tracks)
        for track in self._deleted:
            tracks = tracks.without_track(track)
        return tracks

    def follow(self, before: Tracks, renamed: Mapping[str, str]) -> None:
        """The earlier tracks were corrected, or their landmarks changed."""
        self.before = self._keeper.earlier = before
        self._deleted = {track: source.renamed(renamed) for track, source in self._deleted.items()}
        for track, source in self._deleted.items():
            self._keeper.earlier = self._keeper.earlier.with_track(track, source, track)

    def swapped(self, tracks: Tracks, swap: TrackSwap) -> Tracks:
        """Make a swap of the earlier tracks in the frames that have come, and in those to come."""
        _, first, second, start = swap
        if self.before is None or start >= self.before.stop:  # it reached only labels
            return tracks
        for name in {first, second}.difference(self.before.track_names):
            tracks = self._with_name_freed(tracks, name, first, second)
        self.before = self.before.swapped(first, second, start)
        self._keeper.earlier = self._keeper.earlier.swapped(first, second, start)
        if start <= self.stop:
            self._keeper.exchange(first, second)
        return tracks.swapped(first, second, start)

    def deleted(self, tracks: Tracks, track: str) -> Tracks:
        self.before = self.before and self.before.without_track(track)
        self._deleted[track] = tracks
        return tracks.without_track(track)

    def restored(self, tracks: Tracks, track: str, source: Tracks) -> Tracks:
        """Bring a track back from the `source`. If its animal has been found anew, the two are joined."""
        earlier, source = self.before or Tracks(()), source.with_names(tracks.names)
        self.before = earlier.with_track(track, source, track)
        if track in self._deleted:
            return tracks.with_track(track, self._deleted.pop(track).with_names(tracks.names), track)
        tracks = self._with_name_freed(tracks, track, track)
        self._keeper.earlier = self._keeper.earlier.with_track(track, source, track)
        newcomers = [name for name in tracks.track_names if name not in earlier.track_names]
        if heir := successor(source, track, tracks, newcomers):
            self._keeper.exchange(heir, track)
            tracks = tracks.swapped(heir, track, 0)
        blocks = {block: rows for block, rows in source.blocks.items() if block.track == track}
        for block in blocks.keys() & tracks.blocks.keys():
            new = tracks.blocks[block]
            blocks[block] = np.where(is_present(new)[:, None, None], new, blocks[block])
        return replace(tracks, blocks={**tracks.blocks, **blocks})

    def _with_name_freed(self, tracks: Tracks, name: str, *reserved: str) -> Tracks:
        """A new animal may have been given a number that an undo now brings back."""
        spare = self._keeper.unused_name(*reserved)
        self._keeper.exchange(name, spare)
        return tracks.swapped(name, spare, 0)
