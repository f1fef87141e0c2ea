"""A prior on where keypoints lie in the object's frame, and decoding under it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.geometry.shape_model import ShapeModel, smooth_covariance

PRIOR_SHAPES = 8.0  # the assumed deformations weigh as much as this many training shapes
REACH = 0.3  # keypoints closer than this, in units, are assumed to move together
LOOSE = 0.25  # the share of a keypoint's variance that is assumed to be its own
ALIKE = 0.7  # the share of the assumed deformations in which what moved together goes on doing so
WIDENING = 4.0  # of the covariance, as a few shapes never show all that can happen
LEAST = 0.008  # units; no label is surer than this
POSE_SLACK = 0.06
TAILS = 3.0  # degrees of freedom of the Student distribution that replaces the Gaussian in decoding
BEAM = 100


def spreads(residuals: Positions) -> Floats:
    """Each keypoint's standard deviation along one axis, drawn towards that of all when shapes are few."""
    count = len(residuals)
    squares = np.abs(residuals) ** 2 / 2 * count / max(count - 1, 1)
    variance = (np.nansum(squares, axis=0) + 2 * np.nanmean(squares)) / (np.isfinite(squares).sum(axis=0) + 2)
    return np.sqrt(variance + LEAST**2 + (0.04 / count) ** 2)


@dataclass(frozen=True, eq=False)
class ShapePrior:
    mean: Positions
    residuals: Positions  # of the training shapes from the mean, NaN where missing
    slack: float = POSE_SLACK  # how wrong the pose may be, in units and radians

    @cached_property
    def spread(self) -> Floats:
        return spreads(self.residuals)

    @cached_property
    def exactly_posed(self) -> "ShapePrior":
        return replace(self, slack=0.01)

    @cached_property
    def covariance(self) -> Floats:
        """Of (x0, y0, x1, ...): deformations that were seen, others that are assumed, and a wrong pose."""
        count = len(self.residuals)
        labelled = np.maximum(np.isfinite(self.residuals).sum(axis=0), 1)
        seen = as_points(np.nan_to_num(self.residuals) * np.sqrt(count / labelled)).reshape(count, -1)
        scatter = seen.T @ seen + 1e-9 * np.eye(seen.shape[1])
        smooth = self._smooth_deformations(seen)
        # An odd power of the correlations keeps the strong ones and drops those that chance made.
        strong = (scatter / np.sqrt(np.outer(scatter.diagonal(), scatter.diagonal()))) ** 9
        assumed = (1 - ALIKE) * smooth + ALIKE * strong * np.sqrt(
            np.outer(smooth.diagonal(), smooth.diagonal())
        )
        deformations = WIDENING * (scatter + PRIOR_SHAPES * assumed) / (count - 1 + PRIOR_SHAPES)
        model = ShapeModel(self.mean, deformations + LEAST**2 * np.eye(len(scatter)))
        return model.with_loose_pose(self.slack).covariance

    def _smooth_deformations(self, seen: Floats) -> Floats:
        """Neighbours move together, each mostly along the direction in which it was seen to move."""
        sizes = smooth_covariance(self.mean, [REACH], LOOSE, self.spread)
        moves = seen.reshape(len(seen), -1, 2) / self.spread[:, None]
        own = np.einsum("nki,nkj->kij", moves, moves) + np.eye(2)
        own += 0.5 * own.mean(axis=0)
        roots = np.linalg.cholesky(own * 2 / np.trace(own, axis1=1, axis2=2)[:, None, None]).reshape(-1, 2)
        return np.kron(sizes, np.ones((2, 2))) * (roots @ roots.T)

    def without(self, shapes: Ints) -> "ShapePrior":
        """The prior that the other training shapes give."""
        rest = np.delete(self.residuals, shapes, axis=0)
        shift = np.nan_to_num(mean_of_known(rest))
        return replace(self, mean=self.mean + shift, residuals=rest - shift)

    def decode(self, candidates: Positions, gains: Floats, order: Ints) -> tuple[Positions, Ints, float]:
        """The likeliest shape, by beam search along the chain rule; also its choices and its log score.

        Each keypoint takes one of its `candidates`, (keypoints, c), and earns its gain; or it takes none
        (choice -1), earns nothing, and lies where those before it in `order` expect it.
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
        return ShapeModel(self.mean, self.covariance).expectations(shape, noise)


def price(squared_distance: Floats) -> Floats:
    """Minus the log density of a planar Student distribution, from the squared Mahalanobis distance."""
    return (TAILS / 2 + 1) * np.log1p(squared_distance / TAILS)
