"""The answer for one pair."""

from dataclasses import dataclass, field, replace

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.geometry.fits import fit_robust_similarity, fit_similarity
from homolog.geometry.positions import as_positions


@dataclass(frozen=True, eq=False)
class Matches:
    """Links from the n points of A to the m points of B.

    Attributes
    ----------
    points_a, points_b : (n, 2) and (m, 2): those that were given, or else those that the model found.
    names_a, names_b : of the points of a side on which the model placed its landmarks; else empty.
    partner : (n,) index into B, or -1 for none.
    confidence : (n,) probability that this answer, a partner or none, is right.
    rotation, scale : take A to B. Degrees in (-180, 180], clockwise on the screen.
    mirrored : whether A is flipped left to right before it is turned.
    lost : whether the pair fits far worse than the training pairs did, as another object or a mirror
        image would. The links are then the best on offer, and their confidence is low.
    """

    partner: Ints
    confidence: Floats
    rotation: float
    scale: float
    mirrored: bool
    transform: Floats = field(repr=False)  # (2, 3), from A's pixels to B's
    probabilities: Floats = field(repr=False)  # (n, m) of each link; see `runners_up`
    angles: Floats = field(repr=False)  # degrees, rising
    angle_scores: Floats = field(repr=False)  # how well the pair fits at each angle; higher is better
    lost: bool = False
    points_a: Floats = field(default_factory=lambda: np.zeros((0, 2)), repr=False)
    points_b: Floats = field(default_factory=lambda: np.zeros((0, 2)), repr=False)
    names_a: tuple[str, ...] = field(default=(), repr=False)
    names_b: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def empty(cls, n: int, m: int) -> "Matches":
        """The answer where a side has no points."""
        return cls(
            np.full(n, -1), np.ones(n), 0.0, 1.0, False, np.eye(2, 3), np.zeros((n, m)), *np.zeros((2, 0))
        )

    @classmethod
    def of_links(
        cls,
        points_a: Floats,
        points_b: Floats,
        partner: Ints,
        confidence: Floats,
        mirrored: bool | None = None,
    ) -> "Matches":
        """Links that were not found by the matcher's search. With none at all, the pair is `lost`."""
        found, rows = cls.empty(len(points_a), len(points_b)), np.flatnonzero(partner >= 0)
        found = replace(found, partner=partner, confidence=confidence, points_a=points_a, points_b=points_b)
        if not len(rows):
            return replace(found, lost=True)
        found.probabilities[rows, partner[rows]] = confidence[rows]
        ends = as_positions(points_a[rows]), as_positions(points_b[partner[rows]])
        if mirrored is None:
            mirrored = bool(fit_similarity(*ends, mirror="if far better").mirrored)
        turn = np.exp(1j * np.angle(fit_similarity(-ends[0].conj() if mirrored else ends[0], ends[1]).turn))
        rotation, scale, _, transform = fitted_pose(
            points_a, points_b, partner, confidence, complex(turn), mirrored
        )
        return replace(found, rotation=rotation, scale=scale, mirrored=mirrored, transform=transform)

    def doubted(self, trust: Floats | float) -> "Matches":
        """With every chance scaled by `trust`, which is one number or one for each point of A."""
        column = np.reshape(trust, (-1, 1))
        return replace(self, confidence=trust * self.confidence, probabilities=column * self.probabilities)

    def unsorted(self, order_a: Ints, order_b: Ints, counts: tuple[int, int] | None = None) -> "Matches":
        """The answer for the points as they were before they were taken in these orders, or for the first."""
        n, m = counts or (len(order_a), len(order_b))
        back_a, back_b = np.argsort(order_a)[:n], np.argsort(order_b)[:m]
        return replace(
            self,
            partner=np.where(self.partner >= 0, order_b[self.partner], -1)[back_a],
            confidence=self.confidence[back_a],
            probabilities=self.probabilities[np.ix_(back_a, back_b)],
        )


def runners_up(beliefs: Floats, partner: Ints, confidence: Floats) -> Floats:
    """(n, m) chances that agree with the confidence.

    The chosen link has its confidence. The other answers, "none" among them, share the rest by their
    beliefs, but none is rated above the chosen answer: doubt about that is no reason to trust another.
    """
    rows = np.arange(len(partner))
    chances = np.column_stack([beliefs, np.maximum(1 - beliefs.sum(axis=1), 0)]) + 1e-12
    chances[rows, partner] = 0
    chances *= ((1 - confidence) / chances.sum(axis=1))[:, None]
    chances = np.minimum(chances, confidence[:, None])
    chances[rows, partner] = confidence
    return chances[:, :-1]


def fitted_pose(
    points_a: Floats, points_b: Floats, partner: Ints, confidence: Floats, turn: complex, mirrored: bool
) -> tuple[float, float, bool, Floats]:
    """Rotation, scale, mirrored and transform in pixels, fitted to the links. Without any, `turn` holds."""
    source, target = points_a @ np.array([-1 if mirrored else 1, 1j]), as_positions(points_b)
    if min(source.std(), target.std()) >= 1:
        turn *= target.std() / source.std()
    fit = fit_similarity(source.mean(keepdims=True), target.mean(keepdims=True), usual=turn)
    if (linked := partner >= 0).any():
        weights = confidence[linked] + 1e-6
        fit = fit_robust_similarity(source[linked], target[partner[linked]], weights, usual=turn)
    matrix = fit._replace(mirrored=np.array(mirrored)).matrix
    return float(np.angle(fit.turn, deg=True)), float(abs(fit.turn)), mirrored, matrix
