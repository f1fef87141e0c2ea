"""A model's predictions for a whole video, as arrays: an hour of frames is too many for instances."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats

BLOCK_FRAMES = 256
FILLED = 0.0  # in smoothed tracks, the confidence of the points that were filled in, and of no others


class Block(NamedTuple):
    """One track over the frames from `number * BLOCK_FRAMES`."""

    track: str
    number: int


@dataclass(frozen=True, eq=False)
class Tracks:
    """The poses of each track. A pose is a (keypoints, 3) array of x, y and confidence, NaN where absent.

    Poses lie in blocks that are never changed in place. An edit replaces the few that it touches and shares
    the rest, so it is quick and an undo step is small.
    """

    names: tuple[str, ...]  # the keypoints
    blocks: Mapping[Block, Floats] = field(default_factory=dict, repr=False)  # (BLOCK_FRAMES, keypoints, 3)
    searched: tuple[
        tuple[int, int], ...
    ] = ()  # the [start, stop) spans of frames that were tracked, in order
    runs: tuple[tuple[int, int, str], ...] = ()  # which run's id tracked [start, stop); later ones count
    is_smoothed: bool = False  # only ever of a copy that is on its way to a file

    @cached_property
    def track_names(self) -> tuple[str, ...]:
        return tuple(natural_order({block.track for block in self.blocks}))

    @property
    def stop(self) -> int:
        """The frame after the last one that was tracked."""
        return self.searched[-1][1] if self.searched else 0

    @property
    def tracked(self) -> int:
        """How many frames were."""
        return sum(stop - start for start, stop in self.searched)

    def is_searched(self, frame: int) -> bool:
        span = bisect_right(self.searched, frame, key=itemgetter(0)) - 1
        return span >= 0 and frame < self.searched[span][1]

    def run_at(self, frame: int) -> str:
        return next((run for start, stop, run in reversed(self.runs) if start <= frame < stop), "")

    def by_run(self, run: str, start: int, stop: int) -> "Tracks":
        """Note which run tracked these frames."""
        earlier = (span for span in self.runs if not start <= span[0] <= span[1] <= stop)
        return replace(self, runs=(*earlier, (start, stop, run)))

    def at(self, frame: int) -> dict[str, Floats]:
        """The pose of each track that is in this frame."""
        number, row = divmod(frame, BLOCK_FRAMES)
        blocks = ((track, self.blocks.get(Block(track, number))) for track in self.track_names)
        return {track: rows[row] for track, rows in blocks if rows is not None and is_present(rows[row])}

    def first_frame(self, track: str) -> int:
        """The first frame that has this track, which must exist."""
        number = min(block.number for block in self.blocks if block.track == track)
        return number * BLOCK_FRAMES + int(is_present(self.blocks[Block(track, number)]).argmax())

    def last_frame(self, track: str) -> int:
        """The last frame that has this track, or -1."""
        number = max((block.number for block in self.blocks if block.track == track), default=None)
        if number is None:
            return -1
        return number * BLOCK_FRAMES + int(np.flatnonzero(is_present(self.blocks[Block(track, number)]))[-1])

    def frames(self) -> Iterator[tuple[int, dict[str, Floats]]]:
        """Each tracked frame with its poses, in order."""
        for start, stop in self.searched:
            yield from ((frame, self.at(frame)) for frame in range(start, stop))

    def poses(self, track: str, start: int, stop: int, keypoints: slice = np.s_[:]) -> Floats:
        """One track over these frames, as a new (frames, keypoints, 3) array."""
        poses = np.full((stop - start, len(self.names[keypoints]), 3), np.nan, np.float32)
        for number in range(start // BLOCK_FRAMES, -(-stop // BLOCK_FRAMES)):
            if (rows := self.blocks.get(Block(track, number))) is not None:
                first = number * BLOCK_FRAMES
                low, high = max(start, first), min(stop, first + BLOCK_FRAMES)
                poses[low - start : high - start] = rows[low - first : high - first, keypoints]
        return poses

    def with_frames(self, frames: Iterable[tuple[int, Mapping[str, Floats]]]) -> "Tracks":
        """Replace all that is known of these frames. A track that a frame does not list is absent from it."""
        changed: dict[Block, Floats] = {}
        spans = list(self.searched)
        tracks = set(self.track_names)
        for frame, poses in frames:
            number, row = divmod(frame, BLOCK_FRAMES)
            tracks.update(poses)
            for block in (Block(track, number) for track in tracks):
                if block not in changed and (block.track in poses or block in self.blocks):
                    changed[block] = self.blocks[block].copy() if block in self.blocks else self._empty()
                if block in changed:
                    changed[block][row] = poses.get(block.track, np.nan)
            spans.append((frame, frame + 1))
        return replace(self.with_blocks(changed), searched=joined(spans))

    def united(self, other: "Tracks", prefer_other: bool = False) -> "Tracks":
        """Frame by frame. Where both have tracked one, the preferred side's poses stay."""
        names = tuple(dict.fromkeys(self.names + other.names))
        taken = replace(
            other, searched=other.searched if prefer_other else outside(other.searched, self.searched)
        )
        runs = tuple(
            (max(start, first), min(stop, last), run)
            for start, stop in taken.searched
            for first, last, run in ((start, stop, ""), *other.runs)
            if first < stop and start < last and (run or self.runs or other.runs)
        )
        both = self.with_names(names).with_frames(taken.with_names(names).frames())
        return replace(both, runs=self.runs + runs)

    def swapped(self, first: str, second: str, start: int) -> "Tracks":
        """Exchange two tracks from frame `start` on."""
        cut, row = divmod(start, BLOCK_FRAMES)
        other = {first: second, second: first}
        blocks = {
            Block(other.get(block.track, block.track), block.number) if block.number > cut else block: rows
            for block, rows in self.blocks.items()
        }
        span = cut * BLOCK_FRAMES, (cut + 1) * BLOCK_FRAMES
        ours, theirs = self.poses(first, *span), self.poses(second, *span)
        ours[row:], theirs[row:] = theirs[row:].copy(), ours[row:].copy()
        return replace(self, blocks=blocks).with_blocks({Block(first, cut): ours, Block(second, cut): theirs})

    def only_searched(self) -> "Tracks":
        """Without any pose in a frame that was not tracked."""
        changed: dict[Block, Floats] = {}
        for block, rows in self.blocks.items():
            first = block.number * BLOCK_FRAMES
            for start, stop in outside([(first, first + BLOCK_FRAMES)], self.searched):
                changed.setdefault(block, rows.copy())[start - first : stop - first] = np.nan
        return self.with_blocks(changed)

    def without_track(self, track: str) -> "Tracks":
        return replace(self, blocks={b: rows for b, rows in self.blocks.items() if b.track != track})

    def with_track(self, name: str, source: "Tracks", track: str) -> "Tracks":
        """With one of the source's tracks under a new name."""
        names = tuple(dict.fromkeys(self.names + source.names))
        own = {Block(name, b.number): rows for b, rows in source.blocks.items() if b.track == track}
        added, wider = Tracks(source.names, own).with_names(names), self.with_names(names)
        searched = joined((*self.searched, *source.searched))
        return replace(wider, blocks={**wider.blocks, **added.blocks}, searched=searched)

    def renamed(self, names: Mapping[str, str]) -> "Tracks":
        """With other names for some keypoints."""
        if all(names.get(name, name) == name for name in self.names):
            return self
        return replace(self, names=tuple(names.get(name, name) for name in self.names))

    def with_names(self, names: tuple[str, ...]) -> "Tracks":
        """With just these keypoints, in this order. New ones are absent everywhere."""
        if names == self.names:
            return self
        columns = [self.names.index(name) if name in self.names else -1 for name in names]
        absent = np.full((BLOCK_FRAMES, 1, 3), np.nan, np.float32)
        blocks = {block: np.hstack([rows, absent])[:, columns] for block, rows in self.blocks.items()}
        return replace(self, names=names, blocks={}).with_blocks(blocks)

    def with_blocks(self, changed: Mapping[Block, Floats]) -> "Tracks":
        """Those that are empty are left out."""
        blocks = {**self.blocks, **changed}
        for block, rows in changed.items():
            if not is_present(rows).any():
                del blocks[block]
        return replace(self, blocks=blocks)

    def _empty(self) -> Floats:
        return np.full((BLOCK_FRAMES, len(self.names), 3), np.nan, np.float32)


def natural_order(tracks: Iterable[str]) -> list[str]:
    """So that track 2 comes before track 10."""
    return sorted(tracks, key=lambda name: (len(name), name))


def is_present(poses: Floats) -> Bools:
    """For (..., keypoints, 3) poses, whether each has any point."""
    return np.asarray(np.isfinite(poses[..., 0]).any(axis=-1))


def diagonal(pose: Floats) -> float:
    """Of the box around the points of a pose that has some, in pixels."""
    return float(sizes_of(pose))


def sizes_of(poses: Floats) -> Floats:
    """As `diagonal`, for (..., keypoints, 3) poses. NaN for those that are absent."""
    points = poses[..., :2]
    spans = np.fmax.reduce(points, axis=-2, initial=np.nan) - np.fmin.reduce(points, axis=-2, initial=np.nan)
    return np.asarray(np.linalg.norm(spans, axis=-1))


def joined(spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """The same frames as few [start, stop) spans as can be, in order."""
    whole: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if whole and start <= whole[-1][1]:
            whole[-1] = whole[-1][0], max(stop, whole[-1][1])
        else:
            whole.append((start, stop))
    return tuple(whole)


def outside(
    spans: Iterable[tuple[int, int]], others: Iterable[tuple[int, int]]
) -> tuple[tuple[int, int], ...]:
    """The parts of these spans that the others do not cover."""
    left = list(spans)
    for low, high in others:
        cuts = (cut for start, stop in left for cut in ((start, min(stop, low)), (max(start, high), stop)))
        left = [(start, stop) for start, stop in cuts if start < stop]
    return tuple(left)
