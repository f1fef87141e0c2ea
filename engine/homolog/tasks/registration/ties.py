"""Choosing a few well-spread tie points among many candidates."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.geometry.warp import Window
from homolog.tasks.matching import Matches
from homolog.tasks.registration.structure import Scene

TIE_COUNT = 60  # enough for a warp through them alone to be as good as the one that found them
LEAST_CONFIDENCE = 0.5


class Ties(NamedTuple):
    points_a: Floats
    points_b: Floats
    confidence: Floats

    def only(self, rows: Ints) -> "Ties":
        return Ties(self.points_a[rows], self.points_b[rows], self.confidence[rows])

    def scored_by(self, matches: Matches) -> "Ties":
        """The same ties under a trained matcher's opinion of them, which can only lower a confidence."""
        agrees = matches.partner == np.arange(len(matches.partner))
        # Where the matcher gives another answer, this one has at most the chance that is left.
        opinion = np.where(agrees, matches.confidence, 1 - matches.confidence)
        return self._replace(confidence=np.minimum(self.confidence, opinion))


def visibility(image: Scene, points: Floats, spacing: float) -> Floats:
    """From 0 to 1: whether there is something to see right at each of n > 0 points.

    A patch may be held by an edge at its fringe, but nobody could check a tie point on blank glass.
    """
    around = Window(np.full(2, -2 * spacing), spacing, (5, 5)).nodes().reshape(-1, 2)
    contrast = image.sample(points[:, None] + around, image.level_for(spacing)).std(axis=1)
    return np.asarray(np.minimum(contrast / (np.median(contrast) + 1e-6), 1))


def spread_out(points: Floats, quality: Floats, taken: Floats, count: int, least_gap: float) -> Ints:
    """Up to `count` rows. Each has the most quality × distance from those before it, and from `taken`."""
    gaps = np.linalg.norm(points[:, None] - taken, axis=2).min(axis=1, initial=20 * least_gap)
    chosen: list[int] = []
    while len(chosen) < count and (merit := quality * gaps * (gaps > least_gap)).any():
        chosen.append(int(merit.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return np.array(chosen, int)
