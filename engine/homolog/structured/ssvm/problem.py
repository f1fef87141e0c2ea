"""What the latent SSVM needs to know of one training example (x, y)."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError


class Rival(NamedTuple):
    """An output (y′, h′), as the learner sees it."""

    features: Floats  # Φ(x, y′, h′)
    distortion: float  # d(y, y′, h′), in [0, 1]


class Rivals(NamedTuple):
    features: Floats  # (k, ℓ)
    distortions: Floats  # (k,)


class LatentProblem(ABC):
    """One example. A higher score w·Φ(x, y, h) is better. The first two methods are enough to train."""

    @abstractmethod
    def truth(self, weights: Floats) -> Floats:
        """Φ(x, y, h) of the right output, under the h that scores it highest."""

    @abstractmethod
    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        """The (y′, h′) with the highest w·Φ + multiplier·d. A multiplier of 0 is plain inference."""

    def relaxed_truth(self, weights: Floats) -> Floats:
        """As `truth`, with h from a superset of the latent space that is cheaper to search."""
        return self.truth(weights)

    def sample(self, weights: Floats, count: int, rng: np.random.Generator) -> Rivals:
        """`count` outputs by Algorithm 1: drawn uniformly, then changed locally while the score rises."""
        raise InputError("This problem cannot sample outputs. Choose the margin or the slack objective.")

    def contenders(self, weights: Floats) -> Rivals | None:
        """Outputs among which the slack objective's maximum surely lies, or None if there are too many.

        All outputs will do, and so will the highest-scoring one of each distortion.
        """
        return None
