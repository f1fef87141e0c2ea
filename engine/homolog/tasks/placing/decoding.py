"""From maps of closeness to one consistent set of positions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Grid, Positions, resample
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior, price
from homolog.tasks.placing.views import Closeup

FLOOR = 0.1  # closeness below this is mostly noise
SHARPNESS = 8.0  # the weight of appearance against shape
CANDIDATES = 16
HELD = 1e4  # the gain of a fixed point, which no shape outweighs
ROUNDS = 3
MODE_RADIUS = 5.1  # cells
NOISE = 0.015  # units: the error of a position that the maps are sure of


def gain(closeness: Floats) -> Floats:
    """The log of how much likelier a keypoint is in a cell than in one that looks like nothing."""
    return SHARPNESS * np.log1p(np.maximum(closeness, 0) / np.float32(FLOOR))


def moved(maps: Floats, source: Grid, target: Grid) -> Floats:
    return np.array([resample(plane, source, target) for plane in maps])


def blend(maps: Floats, others: Floats, share: float) -> Floats:
    """The maps whose gains are a weighted mean of those of two sets of maps."""
    return (np.maximum(maps, 0) + FLOOR) ** (1 - share) * (np.maximum(others, 0) + FLOOR) ** share - FLOOR


class Solution(NamedTuple):
    positions: Positions  # in the image
    response: Floats  # the closeness there
    mass: Floats  # the share of each keypoint's posterior that lies near its position
    score: float  # gains less the price of the shape


@dataclass(frozen=True, eq=False)
class PosedMaps:
    """The maps of all keypoints, as seen in one pose."""

    pose: Pose
    grid: Grid
    maps: Floats
    prior: ShapePrior
    closeup: Closeup

    @cached_property
    def unaided(self) -> Solution:
        return self._solve(np.full(len(self.maps), np.nan, complex))

    def solve(self, fixed: Positions) -> Solution:
        """`fixed` has a position in the image for each keypoint that is held, and NaN for the others."""
        return self._solve(fixed) if np.isfinite(fixed).any() else self.unaided

    @cached_property
    def _cells(self) -> Positions:
        return self.pose.to_object(self.grid.centres()).astype(np.complex64)

    @cached_property
    def _gains(self) -> Floats:
        return gain(self.maps).reshape(len(self.maps), -1)

    @cached_property
    def _peaks(self) -> tuple[Positions, Floats]:
        tops = np.array([plane >= cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in self.maps])
        gains = np.where(tops.reshape(self._gains.shape), self._gains, 0)
        cells = np.argpartition(-gains, CANDIDATES, axis=1)[:, :CANDIDATES]
        return self._cells[cells], np.take_along_axis(gains, cells, axis=1)

    def _solve(self, fixed: Positions) -> Solution:
        held, anchors = np.isfinite(fixed), self.pose.to_object(fixed)
        candidates, gains = self._peaks
        candidates = np.where(held[:, None], anchors[:, None], candidates)
        gains = np.where(held[:, None], np.where(np.arange(CANDIDATES) == 0, HELD, -HELD), gains)
        shape, choices, score = self.prior.decode(
            candidates, gains, np.argsort(-gains.max(axis=1), kind="stable")
        )
        noise = np.where(choices < 0, 1.0, NOISE**2)
        for _ in range(ROUNDS):
            shape, noise, mass, response = self._settle(*self.prior.expectations(shape, noise))
            shape, noise = np.where(held, anchors, shape), np.where(held, 1e-6, noise)
        return Solution(self.pose.to_image(shape), response, mass, score - HELD * held.sum())

    def _settle(self, expected: Positions, covariance: Floats) -> tuple[Positions, Floats, Floats, Floats]:
        """The main mode of each keypoint's posterior, given the others: centre, variance, mass, closeness."""
        precision = np.linalg.inv(covariance).astype(np.float32)[..., None]
        xs, ys = self._cells.real.copy(), self._cells.imag.copy()
        x, y = xs - expected.real.astype(np.float32)[:, None], ys - expected.imag.astype(np.float32)[:, None]
        logs = self._gains - price(
            (precision[:, 0, 0] * x + 2 * precision[:, 0, 1] * y) * x + precision[:, 1, 1] * y * y
        )
        posterior = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -40))
        posterior /= posterior.sum(axis=1, keepdims=True)
        best = logs.argmax(axis=1)
        squares = (xs - xs[best, None]) ** 2 + (ys - ys[best, None]) ** 2
        near = posterior * (squares < (MODE_RADIUS * abs(self.grid.step / self.pose.turn)) ** 2)
        mass = near.sum(axis=1).astype(float)
        variance = NOISE**2 + np.einsum("kc,kc->k", posterior, squares) / 2 * (1 - mass)
        response = self.maps.reshape(len(best), -1)[np.arange(len(best)), best]
        return (near @ xs + 1j * (near @ ys)) / mass, variance, mass, response
