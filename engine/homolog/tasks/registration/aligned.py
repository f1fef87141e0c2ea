"""What an aligned pair and an aligned image of a series both offer."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Floats
from homolog.checks import checked_points
from homolog.geometry.warp import Warp
from homolog.geometry.warp_matrix import Kind
from homolog.tasks.registration.ties import Ties

MOST_APPLIED = 10_000_000
MOST_REFINED = 1_000


class Transfer(NamedTuple):
    """Where points of A lie in B. A point that B does not show lies outside it, with confidence 0."""

    points: Floats  # (n, 2)
    confidence: Floats  # (n,): the chance of being within 1% of the longer side of B


class AlignedImage(ABC):
    """A moving image, A, on a fixed one, B."""

    kind: Kind

    @property
    @abstractmethod
    def warp(self) -> Warp: ...

    @property
    @abstractmethod
    def ties(self) -> Ties: ...

    @abstractmethod
    def transfer(self, points_a: ArrayLike) -> Transfer: ...

    @property
    def points_a(self) -> Floats:
        return self.ties.points_a

    @property
    def points_b(self) -> Floats:
        return self.ties.points_b

    @property
    def confidence(self) -> Floats:
        return self.ties.confidence

    @property
    def matrix(self) -> Floats:
        return np.asarray(self.warp.matrix / abs(self.warp.matrix[2, 2]))

    @property
    def mirrored(self) -> bool:
        return self.warp.mirrored

    def apply(self, points: ArrayLike, *, refine: bool = True) -> Floats:
        """Where (n, 2) points of A lie in B.

        After a smooth warp, up to 1,000 points are each sought again nearby, as by `transfer`. More,
        or any with `refine=False`, go where the warp alone takes them, as the pixels of an export do.
        """
        checked = checked_points(points, "points", MOST_APPLIED)
        if refine and self.kind == "smooth" and len(checked) <= MOST_REFINED:
            return self.transfer(checked).points
        return self.warp(checked)
