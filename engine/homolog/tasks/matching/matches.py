"""The answer for one pair."""

from dataclasses import dataclass, field

import numpy as np

from homolog.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Matches:
    """Links from the n points of A to the m points of B.

    Attributes
    ----------
    partner : (n,) index into B, or -1 for none.
    confidence : (n,) probability that this answer, a partner or none, is right.
    rotation, scale : take A to B. Degrees in (-180, 180], clockwise on the screen.
    mirrored : whether A is flipped left to right before it is turned.
    """

    partner: Ints
    confidence: Floats
    rotation: float
    scale: float
    mirrored: bool
    transform: Floats = field(repr=False)  # (2, 3), from A's pixels to B's
    probabilities: Floats = field(repr=False)  # (n, m), uncalibrated; they rank the runners-up
    angles: Floats = field(repr=False)  # degrees, rising
    angle_scores: Floats = field(repr=False)  # how well the pair fits at each angle; higher is better

    @classmethod
    def empty(cls, n: int, m: int) -> "Matches":
        """The answer where a side has no points."""
        return cls(
            np.full(n, -1), np.ones(n), 0.0, 1.0, False, np.eye(2, 3), np.zeros((n, m)), *np.zeros((2, 0))
        )
