"""Where curves run, given the landmarks: one Gaussian over the landmarks and the curves' points together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homolog.arrays import Bools, Complex, Floats
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.positions import mean_of_known
from homolog.geometry.procrustes import superimpose
from homolog.geometry.shape_model import ShapeModel, on_both_axes, smooth_covariance
from homolog.tasks.curves.recipe import CurveRecipe


def fit_poses(mean: Complex, shapes: Complex, weights: Floats) -> Similarity:
    return fit_similarity(mean, shapes, weights, mirror="if far better")


def _steadiness(aligned: Complex) -> Floats:
    """Points that vary much, such as the tip of a spine, have little say in the pose."""
    variance = np.nan_to_num(mean_of_known(abs(aligned - mean_of_known(aligned)) ** 2 + 0j).real)
    return np.asarray(1 / (variance + np.median(variance) + 1e-4))


@dataclass(frozen=True, eq=False)
class CurvePrior:
    aligned: Complex  # (specimens, k), NaN where missing
    recipe: CurveRecipe

    @classmethod
    def of(cls, shapes: Complex, recipe: CurveRecipe) -> tuple["CurvePrior", Similarity]:
        """The prior of (specimens, k) pixel positions, and each specimen's pose."""
        _, poses, aligned, _ = superimpose(shapes, fit=fit_poses, weigh=_steadiness, rounds=5)
        return cls(aligned, recipe), poses

    @cached_property
    def mean(self) -> Complex:
        return mean_of_known(self.aligned)

    @cached_property
    def model(self) -> ShapeModel:
        residuals, recipe = self.aligned - self.mean, self.recipe
        squares = abs(residuals) ** 2 / 2
        spread = np.sqrt((np.nanmean(squares) * (len(squares) - 1) + recipe.usual_spread**2) / len(squares))
        prior = sum(
            smooth_covariance(self.mean, [reach], 1e-3, size * spread) for reach, size in recipe.bends
        )
        learned = ShapeModel.learned(
            self.mean, residuals, on_both_axes(np.asarray(prior)), recipe.prior_shapes, 1
        )
        return learned.with_loose_pose(recipe.pose_slack)

    def given(self, positions: Complex, exact: Bools) -> tuple[ShapeModel, Similarity]:
        """The model that is left, and the pose, once some of the (k,) pixel positions are known.

        A point that is not `exact` is a model's, and is trusted less where the others contradict it.
        """
        known, tails = np.isfinite(positions), self.recipe.placed_tails
        pose = fit_poses(self.mean, positions, _steadiness(self.aligned))
        seen = pose.undo(positions)[known]
        stated = np.where(exact[known], self.recipe.label_error, self.recipe.placed_error) ** 2
        marginal, noise = self.model.of_points(known), stated
        for _ in range(3):
            expected, doubt = marginal.expectations(seen, noise)
            variance = np.trace(doubt, axis1=1, axis2=2) / 2
            off = noise / (noise + variance)
            noise = (tails * stated + off**2 * abs(seen - expected) ** 2 + 2 * off * variance) / (tails + 2)
            noise = np.where(exact[known], stated, noise)
        points = np.flatnonzero(known).repeat(2)
        return self.model.given(points, np.tile([1, 1j], len(seen)), seen.repeat(2), noise.repeat(2)), pose
