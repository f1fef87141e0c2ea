"""Which keypoints are seen together, and in which pose.

Of an animal in profile, people label the near side only. Its left side is then the mirror image of its right
side, so both teach one shape, and the pose says which names are shown.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Positions
from homolog.tasks.placing.examples import Example
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.symmetry import FEWEST_PAIRS, named_pairs

SELDOM = 0.1  # of the instances with either keypoint of a pair, the most that have both


@dataclass(frozen=True, eq=False)
class Sides:
    pairs: Ints  # (pairs, 2): the keypoint that shows in a plain pose, and the one in a mirrored pose

    @classmethod
    def none(cls) -> "Sides":
        return cls(np.zeros((0, 2), int))

    @classmethod
    def of(cls, names: Sequence[str], shapes: Positions) -> "Sides":
        """The left and right keypoints that are hardly ever labelled together. The commoner side is plain."""
        pairs = named_pairs(names)
        seen = np.isfinite(shapes)[:, pairs]
        apart = seen.all(axis=2).sum(axis=0) <= SELDOM * seen.any(axis=2).sum(axis=0)
        if apart.sum() < FEWEST_PAIRS:
            return cls.none()
        sides = cls(pairs[apart])
        return cls(sides.pairs[:, ::-1]) if sides.mirrored(shapes).mean() > 0.5 else sides

    def __bool__(self) -> bool:
        return bool(len(self.pairs))

    def mirrored(self, shapes: Positions) -> Bools:
        """By the side that each shape has more of."""
        counts = np.isfinite(shapes)[..., self.pairs].sum(axis=-2)
        return np.asarray(counts[..., 1] > counts[..., 0])

    def far(self, mirrored: bool) -> Ints:
        return self.pairs[:, 1 - mirrored]

    def filled(self, shapes: Positions, mirrored: Bools | bool) -> Positions:
        """With both keypoints of each pair where the near one is."""
        near = np.where(np.asarray(mirrored)[..., None], *(shapes[..., each] for each in self.pairs.T[::-1]))
        filled = shapes.copy()
        filled[..., self.pairs] = near[..., None]
        return filled

    def lesson(self, example: Example) -> Example:
        """What an example teaches about both sides."""
        if not self:
            return example
        hand, decided = example.pose.mirrored, example.is_decided
        decided[self.far(hand)] = decided[self.far(not hand)]
        undecided = tuple(np.flatnonzero(~decided).tolist())
        return replace(example, targets=self.filled(example.targets, hand), undecided=undecided)


def without_rivals(shown: Bools, response: Floats, shape: ShapePrior) -> Bools:
    """Of keypoints that exclude each other, those of the training shape whose own respond most."""
    contested = shown & shape.rivals[:, shown].any(axis=1)
    if not contested.any():
        return shown
    patterns = np.isfinite(shape.residuals) & contested
    best = patterns[(patterns @ response / np.maximum(patterns.sum(axis=1), 1)).argmax()]
    return np.asarray(shown & ~shape.rivals[:, best].any(axis=1))
