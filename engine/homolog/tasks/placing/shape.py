"""A prior on where keypoints lie in the object's frame, and decoding under it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Positions, log
from homolog.geometry.positions import as_points, as_positions, mean_of_known
from homolog.geometry.shape_model import ShapeModel, smooth_covariance
from homolog.tasks.placing.recipe import RECIPE, ShapeRecipe


def spreads(residuals: Positions, least: float) -> Floats:
    """Each keypoint's standard deviation along one axis, drawn towards that of all when shapes are few."""
    count = len(residuals)
    squares = np.abs(residuals) ** 2 / 2 * count / max(count - 1, 1)
    variance = (np.nansum(squares, axis=0) + 2 * np.nanmean(squares)) / (np.isfinite(squares).sum(axis=0) + 2)
    return np.sqrt(variance + least**2 + (0.04 / count) ** 2)


class Decoded(NamedTuple):
    shape: Positions  # NaN for a keypoint that was not decoded
    choices: Ints  # each keypoint's candidate, or -1
    price: float  # of the shape
    score: float


@dataclass(frozen=True, eq=False)
class ShapePrior:
    mean: Positions
    residuals: Positions  # of the training shapes from the mean, NaN where missing
    recipe: ShapeRecipe = RECIPE.shape
    unlooked: Floats | float = 0.0  # for each keypoint, the share of shapes on which nobody looked for it

    @cached_property
    def spread(self) -> Floats:
        return spreads(self.residuals, self.recipe.least)

    @cached_property
    def missing(self) -> Floats:
        """How often each keypoint had no label, drawn towards never."""
        return np.isnan(self.residuals).sum(axis=0) / (len(self.residuals) + 2)

    @cached_property
    def rivals(self) -> Bools:
        """(keypoints, keypoints): never labelled together, though chance would often have had it."""
        seen = np.isfinite(self.residuals).astype(float)
        by_chance = np.outer(*[seen.sum(axis=0)] * 2) / len(seen)
        return np.asarray((seen.T @ seen == 0) & (by_chance >= self.recipe.rivalry))

    @cached_property
    def exactly_posed(self) -> "ShapePrior":
        return replace(self, recipe=replace(self.recipe, pose_slack=self.recipe.still_slack))

    @cached_property
    def covariance(self) -> Floats:
        """Of (x0, y0, x1, ...): deformations that were seen, others that are assumed, and a wrong pose."""
        count, recipe = len(self.residuals), self.recipe
        labelled = np.maximum(np.isfinite(self.residuals).sum(axis=0), 1)
        seen = np.nan_to_num(self.residuals) * np.sqrt(count / labelled)
        roots = self._directions(as_points(seen) / self.spread[:, None] * recipe.directed)
        smooth = _directed(smooth_covariance(self.mean, [recipe.reach], recipe.loose, self.spread), roots)
        learned = ShapeModel.learned(self.mean, seen, self._assumed(seen, smooth), recipe.prior_shapes, 1)
        widening = min(recipe.least_widening + 12 / count, recipe.most_widening)
        widening *= 1 + 1 / (count - 1 + recipe.prior_shapes)  # the mean took one degree of freedom
        moves = widening * learned.covariance + _directed(self._passing(labelled), roots)
        model = ShapeModel(self.mean, moves + recipe.least**2 * np.eye(len(moves)))
        return model.with_loose_pose(recipe.pose_slack).covariance

    def _assumed(self, seen: Positions, smooth: Floats) -> Floats:
        """Neighbours move together, and so do keypoints that were clearly seen to."""
        if len(seen) <= 2:  # two shapes show one move, and no correlation
            return smooth
        rows = as_points(seen).reshape(len(seen), -1)
        scatter = rows.T @ rows + 1e-9 * np.eye(len(smooth))
        # An odd power of the correlations keeps the strong ones and drops those that chance made.
        strong = (scatter / np.sqrt(np.outer(scatter.diagonal(), scatter.diagonal()))) ** 9
        sizes = np.sqrt(np.outer(smooth.diagonal(), smooth.diagonal()))
        return np.asarray((1 - self.recipe.alike) * smooth + self.recipe.alike * strong * sizes)

    def _passing(self, labelled: Ints) -> Floats:
        """Keypoints that come and go together are one moving thing, of whose path little was seen."""
        missing = np.isnan(self.residuals)
        hidden = np.maximum(missing.mean(axis=0) - self.unlooked, 0)
        sizes = self.recipe.passing * hidden**2 / np.sqrt(labelled)
        groups = np.unique(missing, axis=1, return_inverse=True)[1].ravel()
        return np.asarray((groups[:, None] == groups) * np.outer(sizes, sizes))

    @staticmethod
    def _directions(moves: Floats) -> Floats:
        """(2 keypoints, 2): each goes mostly along the direction of its (shapes, keypoints, 2) `moves`."""
        own = np.einsum("nki,nkj->kij", moves, moves) + np.eye(2)
        own += 0.5 * own.mean(axis=0)
        return np.linalg.cholesky(own * 2 / np.trace(own, axis1=1, axis2=2)[:, None, None]).reshape(-1, 2)

    def price(self, squared_distance: Floats) -> Floats:
        """Minus the log density of a planar Student distribution, from the squared Mahalanobis distance."""
        return (self.recipe.tails / 2 + 1) * log(1 + squared_distance / self.recipe.tails)

    def without(self, shapes: Ints) -> "ShapePrior":
        """The prior that the other training shapes give."""
        rest = np.delete(self.residuals, shapes, axis=0)
        shift = np.nan_to_num(mean_of_known(rest))
        return replace(self, mean=self.mean + shift, residuals=rest - shift)

    @cached_property
    def core(self) -> Ints:
        return spread_out(self.mean, self.recipe.core)

    def decode(
        self,
        candidates: Positions,
        gains: Floats,
        order: Ints,
        weight: float = 1.0,
        unseen: Callable[[int, Positions], Floats | float] | None = None,
    ) -> Decoded:
        """Maximise Σ gains − weight · price, by beam search along the chain rule.

        Each keypoint in `order` takes one of its `candidates`, (keypoints, c), and earns its gain. Or it
        takes none, lies where those before it expect it, and earns `unseen(keypoint, there)` or nothing.
        """
        axes, beam = _axes(order), self.recipe.beam
        factor = np.linalg.cholesky(self.covariance[np.ix_(axes, axes)])
        steps = np.arange(len(order))
        whiten = np.linalg.inv(factor.reshape(len(order), 2, len(order), 2)[steps, :, steps]).swapaxes(1, 2)
        options = as_positions(as_points(candidates[order]) @ whiten)
        shapes = as_points(self.mean[order]).reshape(1, -1)
        scores, prices, choices = np.zeros(1), np.zeros(1), np.zeros((1, len(order)), int)
        for step, keypoint in enumerate(order):
            own = slice(2 * step, 2 * step + 2)
            offsets = np.zeros((len(shapes), options.shape[1] + 1), complex)
            offsets[:, 1:] = options[step] - (shapes[:, own] @ whiten[step]).view(complex)
            paid = self.price(offsets.real**2 + offsets.imag**2)
            totals = scores[:, None] - weight * paid
            totals[:, 1:] += gains[keypoint]
            if unseen:
                totals[:, 0] += unseen(keypoint, as_positions(shapes[:, own]))
            best = np.argpartition(-totals, min(beam, totals.size - 1), axis=None)[:beam]
            parent, option = np.divmod(best, totals.shape[1])
            shapes = shapes[parent] + offsets[parent, option, None].view(float) @ factor[:, own].T
            scores, choices = totals[parent, option], choices[parent]
            prices = prices[parent] + paid[parent, option]
            choices[:, step] = option - 1
        winner, shape, chosen = scores.argmax(), self.mean * np.nan, np.full(len(self.mean), -1)
        shape[order], chosen[order] = as_positions(shapes[winner].reshape(-1, 2)), choices[winner]
        return Decoded(shape, chosen, float(prices[winner]), float(scores[winner]))

    def expectations(self, shape: Positions, noise: Floats, heard: Ints) -> tuple[Positions, Floats]:
        """Where the `heard` keypoints, itself left out, expect each keypoint; and its (2, 2) covariance.

        `noise` is the variance with which each position of `shape` is known.
        """
        count, axes = len(shape), _axes(heard)
        inner = ShapeModel(self.mean[heard], self.covariance[np.ix_(axes, axes)])
        expected, covariance = np.empty(count, complex), np.empty((count, 2, 2))
        if len(heard) < count:
            across, each = self.covariance[:, axes], np.arange(count)
            pull = across @ np.linalg.inv(inner.covariance + np.diag(np.repeat(noise[heard], 2)))
            moves = pull @ as_points(shape - self.mean)[heard].ravel()
            expected = self.mean + as_positions(moves.reshape(-1, 2))
            explained = pull.reshape(count, 2, -1) @ across.reshape(count, 2, -1).swapaxes(1, 2)
            covariance = self.covariance.reshape(count, 2, count, 2)[each, :, each] - explained
        expected[heard], covariance[heard] = inner.expectations(shape[heard], noise[heard])
        return expected, covariance


def spread_out(shape: Positions, most: int) -> Ints:
    """Up to `most` of the keypoints, in order, each chosen as the farthest from those before."""
    if len(shape) <= most:
        return np.arange(len(shape))
    chosen, apart = [0], np.full(len(shape), np.inf)
    while len(chosen) < most:
        apart = np.minimum(apart, np.abs(shape - shape[chosen[-1]]))
        apart[chosen[-1]] = -1
        chosen.append(int(apart.argmax()))
    return np.sort(chosen)


def _directed(sizes: Floats, directions: Floats) -> Floats:
    """A (k, k) covariance between keypoints as (2k, 2k)."""
    return np.kron(sizes, np.ones((2, 2))) * (directions @ directions.T)


def _axes(keypoints: Ints) -> Ints:
    return (2 * keypoints[:, None] + np.arange(2)).ravel()
