"""A Gaussian prior on where keypoints lie in the object's frame, and decoding under it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.tasks.placing.poses import mean_of_known
from homolog.vision.dense import Positions, as_points, as_positions

PRIOR_SHAPES = 8.0  # the smooth deformations weigh as much as this many training shapes
REACH = 0.3
LOOSE = 0.25
LEAST = 0.008
POSE_SLACK = 0.06
TAILS = 6.0  # degrees of freedom of the Student distribution that replaces the Gaussian in decoding
BEAM = 100


@dataclass(frozen=True)
class ShapePrior:
    mean: Positions
    residuals: Positions  # of the training shapes from the mean, NaN where missing

    @cached_property
    def spread(self) -> Floats:
        """Each keypoint's standard deviation along one axis."""
        count = len(self.residuals)
        squares = np.abs(self.residuals) ** 2 / 2 * count / max(count - 1, 1)
        known = np.isfinite(squares).sum(axis=0)
        variance = (np.nansum(squares, axis=0) + 2 * np.nanmean(squares)) / (known + 2)
        return np.sqrt(variance + LEAST**2 + (0.04 / count) ** 2)

    @cached_property
    def covariance(self) -> Floats:
        """Of (x0, y0, x1, ...): what was seen, plus smooth deformations, plus a slightly wrong pose."""
        count = len(self.residuals)
        seen = as_points(np.nan_to_num(self.residuals)).reshape(count, -1)
        seen = seen * np.repeat(np.sqrt(count / np.maximum(np.isfinite(self.residuals).sum(axis=0), 1)), 2)
        near = np.exp(-(np.abs(self.mean[:, None] - self.mean) ** 2) / (2 * REACH**2))
        smooth = ((1 - LOOSE) * near + LOOSE * np.eye(len(near))) * np.outer(self.spread, self.spread)
        blend = (seen.T @ seen + PRIOR_SHAPES * np.kron(smooth, np.eye(2))) / (count - 1 + PRIOR_SHAPES)
        ones = np.ones_like(self.mean)
        moves = POSE_SLACK * as_points(np.array([ones, 1j * ones, 2 * self.mean, 2j * self.mean])).reshape(
            4, -1
        )
        return blend + moves.T @ moves + LEAST**2 * np.eye(len(blend))

    @cached_property
    def _precision(self) -> Floats:
        return np.linalg.inv(self.covariance)

    def without(self, shapes: Ints) -> "ShapePrior":
        """The prior that the other training shapes give."""
        rest = np.delete(self.residuals, shapes, axis=0)
        shift = np.nan_to_num(mean_of_known(rest))
        return ShapePrior(self.mean + shift, rest - shift)

    def decode(self, candidates: Positions, gains: Floats, order: Ints) -> tuple[Positions, Ints, float]:
        """The likeliest shape, by beam search along the chain rule; also its choices and its log score.

        Each keypoint takes one of its `candidates`, (keypoints, c), and earns its gain; or it takes none (choice
        -1), earns nothing, and lies where those before it in `order` expect it.
        """
        axes = (2 * order[:, None] + np.arange(2)).ravel()
        factor = np.linalg.cholesky(self.covariance[np.ix_(axes, axes)])
        shapes = as_points(self.mean[order]).reshape(1, -1)
        scores, choices = np.zeros(1), np.zeros((1, len(order)), int)
        options = as_points(candidates)
        for step, keypoint in enumerate(order):
            own = slice(2 * step, 2 * step + 2)
            offsets = np.zeros((len(shapes), options.shape[1] + 1, 2))
            offsets[:, 1:] = (options[keypoint] - shapes[:, None, own]) @ np.linalg.inv(factor[own, own]).T
            totals = scores[:, None] - price(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
            totals[:, 1:] += gains[keypoint]
            best = np.argsort(-totals, axis=None)[:BEAM]
            parent, option = np.divmod(best, totals.shape[1])
            shapes = shapes[parent] + offsets[parent, option] @ factor[:, own].T
            scores, choices = totals[parent, option], choices[parent]
            choices[:, step] = option - 1
        back = np.argsort(order)
        return as_positions(shapes[0].reshape(-1, 2))[back], choices[0, back], float(scores[0])

    def expectations(self, shape: Positions, noise: Floats) -> tuple[Positions, Floats]:
        """Where the others expect each keypoint, and the (keypoints, 2, 2) covariance of that.

        `noise` is the variance with which each position of `shape` is known.
        """
        precision = np.linalg.inv(self.covariance + np.diag(np.repeat(noise, 2)))
        count = np.arange(len(shape))
        own = np.linalg.inv(precision.reshape(len(shape), 2, len(shape), 2)[count, :, count])
        pull = (precision @ as_points(shape - self.mean).ravel()).reshape(-1, 2, 1)
        return shape - as_positions((own @ pull)[..., 0]), own - noise[:, None, None] * np.eye(2)


def price(squared_distance: Floats) -> Floats:
    """Minus the log density of a planar Student distribution, from the squared Mahalanobis distance."""
    return (TAILS / 2 + 1) * np.log1p(squared_distance / TAILS)
