"""From maps of closeness to one consistent set of positions.

In a pose h, the score of positions y is linear in the weights w:

    Σ_shown Σ_m w_m gain_m(y_k) + w_absence Σ_absent gain(threshold_k)
        − w_shape price(y) − w_pose surprise(h)

A beam search finds the best y among the maps' peaks. Then each keypoint gets a posterior α over the cells,
given the others. The SSVM answers with the centre of its mode, and kernel ridge with
argmin_y Σ α_i Δ(y, y_i).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features.dense import Grid, Positions, log
from homolog.structured.losses import Loss
from homolog.tasks.placing.alignment import extent
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.posterior import Posterior, least_expected_loss, likeliest, with_tail
from homolog.tasks.placing.recipe import RECIPE, DecodingRecipe
from homolog.tasks.placing.shape import Decoded, ShapePrior

HELD = 1e4  # the gain of a fixed point, which no shape outweighs
REFERENCE = 0.05  # object lengths, by which the cues of confidence are scaled
DISTANCES = np.linspace(0, 1, 401)  # in object lengths, at which a loss's prices are kept


def gain(closeness: Floats, floor: float) -> Floats:
    """The log of how much likelier a keypoint is in a cell than in one that looks like nothing."""
    return log(1 + np.maximum(closeness, 0) / np.float32(floor))


def closeness_of(gains: Floats, floor: float) -> Floats:
    return floor * np.expm1(gains)


def loss_prices(loss: Loss, tolerance: float = RECIPE.decoding.tolerance) -> Floats:
    """Δ at each of `DISTANCES`, in [0, 1].

    Every position misses a little, so a loss that charges any miss in full does so from the tolerance on.
    """
    distances, prices = loss.profile()
    if prices[1:].min() > 0.999:
        return -np.expm1(-np.log(2) * (DISTANCES / tolerance) ** 4)
    return np.interp(DISTANCES, distances, prices)


@dataclass(frozen=True, eq=False)
class Scoring:
    """What the learner decides."""

    maps: Mapping[str, float]  # each detector's weight
    thresholds: Floats  # the closeness that a keypoint needs to be shown, at an absence weight of 1
    shape: float = 1.0
    pose: float = 1.0
    absence: float = 1.0  # as a share of the maps' weight
    prices: Floats | None = None  # the loss that kernel ridge decodes under
    recipe: DecodingRecipe = RECIPE.decoding

    @classmethod
    def untrained(
        cls, shares: Mapping[str, float], count: int, recipe: DecodingRecipe = RECIPE.decoding
    ) -> "Scoring":
        maps = {name: recipe.sharpness * share / sum(shares.values()) for name, share in shares.items()}
        return cls(maps, np.zeros(count), recipe=recipe)

    def tempered(self, temperature: float) -> "Scoring":
        """The same best shape, with broader posteriors."""
        maps = {name: weight / temperature for name, weight in self.maps.items()}
        return replace(self, maps=maps, shape=self.shape / temperature, pose=self.pose / temperature)

    @property
    def sharpness(self) -> float:
        return sum(self.maps.values())

    @property
    def absent_gains(self) -> Floats:
        return self.absence * self.sharpness * gain(self.thresholds, self.recipe.floor)

    def settled(self, posterior: Posterior, shape: Positions) -> Positions:
        """The learner's answer near an earlier one, once the posterior has changed."""
        if self.prices is None:
            return posterior.centre_near(shape, self.recipe.mode_radius)
        return posterior.least_loss_near(shape, self.prices, shape_length(shape), self.recipe.shifts)


class Solution(NamedTuple):
    """Each array has one entry for each keypoint."""

    positions: Positions  # in the image
    shown: Bools
    response: Floats  # the closeness at the mode
    mass: Floats  # the posterior's share in the mode
    near: Floats  # its share within `REFERENCE` of the position
    spread: Floats  # its mean distance from the position, in object lengths
    score: float  # the gains less the price of the shape
    posterior: Posterior
    lead: float = np.inf  # of its score over the best in another pose


@dataclass(frozen=True, eq=False)
class PosedMaps:
    """The gains of all keypoints, as seen in one pose."""

    pose: Pose
    grid: Grid
    gains: Mapping[str, Floats]  # by detector, (keypoints, cells)
    prior: ShapePrior
    surprise: float = 0.0
    handicap: float = 0.0  # a share of the usual score, for a pose unlike any in training
    hints: Floats | float = 0.0  # added to the weighted gains, by what else is known of this image
    _unaided: dict[Scoring, Decoded] = field(default_factory=dict, init=False)

    @cached_property
    def cells(self) -> Positions:
        """In the object's frame."""
        return self.pose.to_object(self.grid.centres()).astype(np.complex64)

    def weighted(self, scoring: Scoring) -> Floats:
        """(keypoints, cells). Where a detector has not looked, the others make up its weight."""
        weights = np.array([scoring.maps.get(name, 0) for name in self.gains]) + 1e-6
        weights *= scoring.sharpness / weights.sum()
        return np.asarray(
            sum(w * each for w, each in zip(weights.tolist(), self.gains.values(), strict=True))
        )

    def loss_maps(self, scoring: Scoring) -> Floats:
        """(keypoints, rows, columns): one minus the weighted closeness, the expected Gaussian loss."""
        closeness = closeness_of(self.weighted(scoring) / scoring.sharpness, scoring.recipe.floor)
        return 1 - closeness.clip(0, 1).reshape(-1, self.grid.rows, self.grid.columns)

    def peaks(self, gains: Floats, count: int) -> Ints:
        """The cells of each keypoint's highest local maxima, (keypoints, count)."""
        stacked = gains.reshape(-1, self.grid.columns)
        tops = (stacked >= cv2.dilate(stacked, np.ones((3, 3), np.uint8))).reshape(gains.shape)
        # Ties would slow the partition down, so the other cells keep their order.
        return np.argpartition(-(gains + 100 * tops), count, axis=1)[:, :count]

    def decode(self, scoring: Scoring, fixed: Positions | None = None) -> Decoded:
        """The best shape among the peaks, in the object's frame. Its score is the gains less its price.

        `fixed` has a position in the image for each keypoint that is held, and NaN for the others.
        """
        if fixed is not None and np.isfinite(fixed).any():
            return self._decode(scoring, self.pose.to_object(fixed))
        if scoring not in self._unaided:
            self._unaided[scoring] = self._decode(scoring, np.full(len(self.prior.mean), np.nan, complex))
        return self._unaided[scoring]

    def prices(self, expected: Positions, covariance: Floats) -> Floats:
        """(keypoints, cells): the shape's price of each cell, for keypoints that are expected so."""
        root = np.linalg.cholesky(np.linalg.inv(covariance)).astype(np.float32)[..., None]
        x = self.cells.real.copy() - expected.real.astype(np.float32)[:, None]
        y = self.cells.imag.copy() - expected.imag.astype(np.float32)[:, None]
        return self.prior.price((root[:, 0, 0] * x + root[:, 1, 0] * y) ** 2 + (root[:, 1, 1] * y) ** 2)

    def _decode(self, scoring: Scoring, anchors: Positions) -> Decoded:
        held, own = np.isfinite(anchors), self.weighted(scoring)
        gains, heard = own + self.hints, self._heard(held)
        peaks = self.peaks(gains, scoring.recipe.candidates)
        offered = np.take_along_axis(gains, peaks, axis=1) - scoring.absent_gains[:, None]
        offered[held] = np.where(np.arange(peaks.shape[1]) == 0, HELD, -HELD)
        order = heard[np.argsort(-offered[heard].max(axis=1), kind="stable")]
        candidates = np.where(held[:, None], anchors[:, None], self.cells[peaks])
        best = self.prior.decode(candidates, offered, order, scoring.shape)
        seen = np.flatnonzero((best.choices >= 0) & ~held)
        return best._replace(
            score=float(own[seen, peaks[seen, best.choices[seen]]].sum() - scoring.shape * best.price)
        )

    def _heard(self, held: Bools) -> Ints:
        return np.union1d(self.prior.core, np.flatnonzero(held)[: 2 * len(self.prior.core)])

    def solve(self, scoring: Scoring, fixed: Positions | None = None) -> Solution:
        """From the decoded shape to each keypoint's posterior and position. `fixed` is as for `decode`."""
        recipe, (shape, choices, _, score) = scoring.recipe, self.decode(scoring, fixed)
        anchors = shape * np.nan if fixed is None else self.pose.to_object(fixed)
        held, own, each = np.isfinite(anchors), self.weighted(scoring), np.arange(len(shape))
        gains, heard, noise = own + self.hints, self._heard(held), np.where(choices < 0, 1.0, recipe.noise**2)
        cell = abs(self.grid.step / self.pose.turn)
        for _ in range(recipe.rounds):
            logs = gains - np.float32(scoring.shape) * self.prices(
                *self.prior.expectations(shape, noise, heard)
            )
            support, alpha = likeliest(logs, recipe.support)
            cells = self.cells[support]
            squares = np.abs(cells - cells[:, :1]) ** 2
            mode = alpha * (squares < recipe.mode_radius**2)
            mass = mode.sum(axis=1)
            shape = np.where(held, anchors, (mode * cells).sum(axis=1) / mass)
            noise = np.where(held, 1e-6, recipe.noise**2 + (alpha * squares).sum(axis=1) / 2 * (1 - mass))
        length, posterior = shape_length(shape), Posterior(cells, alpha, cell)
        if scoring.prices is not None:
            everywhere, shares = with_tail(logs, support, recipe.tail)
            posterior = Posterior(self.cells[everywhere], shares, cell)
            least = least_expected_loss(posterior.cells / length, shares, scoring.prices, cell / length)
            shape = np.where(held, anchors, least * length)
        apart, there = np.hypot(np.abs(cells - shape[:, None]), cell / 2) / length, own[each, support[:, 0]]
        near = (alpha / (1 + (apart / REFERENCE) ** 6)).sum(axis=1)
        response = closeness_of(there / scoring.sharpness, recipe.floor)
        shown, spread = there >= scoring.absent_gains, (alpha * apart).sum(axis=1)
        return Solution(
            self.pose.to_image(shape), shown, response, mass, near, spread, float(score), posterior
        )


def shape_length(shape: Positions) -> float:
    return max(extent(shape), 0.25)
