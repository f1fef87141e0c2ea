"""A video at a glance: its labelled frames, how sure each track is, and where to look."""

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.project.tracks import BLOCK_FRAMES, Block, Tracks

DOUBTED_SHARE = 0.05  # of the frames: the least sure ones are doubtful...
SURE = 0.9  # ...unless every animal's mean confidence is at least this
NEAR = 12  # frames: doubtful ones this close together are one stretch


class VideoOverview:
    def __init__(self) -> None:
        self.labelled: list[int] = []
        self.chosen: list[int] = []  # to be labelled
        self.tracks: Tracks | None = None
        self.names: tuple[str, ...] = ()  # of the tracks
        self.confidence: Floats = np.zeros((0, 0), np.float32)  # (tracks, frames): the mean; NaN where absent
        self.doubts: list[tuple[int, str]] = []  # the worst frame and track of each doubtful stretch
        self._means: dict[Block, tuple[Floats, Floats]] = {}

    def update(self, tracks: Tracks | None, labelled: list[int], chosen: list[int]) -> None:
        if tracks is not self.tracks:
            self.names, self.confidence = (
                (tracks.track_names, self._confidence(tracks)) if tracks else ((), np.zeros((0, 0)))
            )
        if tracks is not self.tracks or labelled != self.labelled:
            self.doubts = self._doubts(labelled) if self.names else []
        self.tracks, self.labelled, self.chosen = tracks, labelled, chosen

    def nearest_first(self, frame: int) -> list[str]:
        """The tracks: those in this frame, and then those that were seen nearest to it."""
        gaps = np.abs(np.arange(self.confidence.shape[1]) - frame)
        away = np.where(np.isfinite(self.confidence), gaps, np.inf).min(axis=1, initial=np.inf)
        return [self.names[row] for row in np.argsort(away, kind="stable")]

    def _confidence(self, tracks: Tracks) -> Floats:
        """Only the blocks that changed are averaged again."""
        before, self._means = self._means, {}
        rows = {track: row for row, track in enumerate(tracks.track_names)}
        whole = np.full(
            (len(rows), 1 + max((b.number for b in tracks.blocks), default=0), BLOCK_FRAMES),
            np.nan,
            np.float32,
        )
        for block, poses in tracks.blocks.items():
            known = before.get(block)
            if known is None or known[0] is not poses:
                counts = np.isfinite(poses[..., 2]).sum(axis=1)
                known = poses, np.nansum(poses[..., 2], axis=1) / np.where(counts, counts, np.nan)
            self._means[block] = known
            whole[rows[block.track], block.number] = known[1]
        return whole.reshape(len(rows), whole.shape[1] * BLOCK_FRAMES)[:, : tracks.stop]

    def _doubts(self, labelled: list[int]) -> list[tuple[int, str]]:
        present = np.isfinite(self.confidence)
        worst = np.where(present, self.confidence, np.float32(np.inf))
        least = worst.min(axis=0)
        level = min(SURE, float(np.quantile(least[np.isfinite(least)], DOUBTED_SHARE)) + 1e-6)
        # Where an animal is lost or found, its identity is at stake.
        rows, before = np.divmod(np.flatnonzero(present[:, 1:] != present[:, :-1]), max(len(least) - 1, 1))
        worst[rows, before + present[rows, before + 1]] = 0
        lowest = worst.min(axis=0)
        doubted: Ints = np.flatnonzero(lowest < level)
        stretch = np.cumsum(np.diff(doubted, prepend=-NEAR - 1) > NEAR)
        frames = doubted[np.lexsort((lowest[doubted], stretch))][np.diff(stretch, prepend=0) > 0]
        frames = frames[~np.isin(frames, labelled)]
        return list(
            zip(
                frames.tolist(),
                map(self.names.__getitem__, worst[:, frames].argmin(axis=0).tolist()),
                strict=True,
            )
        )
