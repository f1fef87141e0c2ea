"""From maps of closeness to the one consistent set of positions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior, price
from homolog.vision.dense import Grid, Positions

CANDIDATES = 12
SHARPNESS = 2.5
FLOOR = 0.05
HELD = 1e3  # the gain of a fixed point, which no shape outweighs
ROUNDS = 2
WINDOW = 3
NOISE = 0.01


def gain(closeness: Floats) -> Floats:
    """The log of how much likelier a keypoint is in a cell than in one that looks like nothing."""
    return SHARPNESS * np.log1p(np.maximum(closeness, 0) / np.float32(FLOOR))


class Solution(NamedTuple):
    positions: Positions  # in the image
    response: Floats  # the closeness there
    mass: Floats  # the share of each keypoint's posterior that lies near its position
    score: float


@dataclass(frozen=True)
class Sighting:
    """The maps of all keypoints, as seen in one pose."""

    pose: Pose
    grid: Grid
    maps: Floats
    allowed: np.ndarray

    @cached_property
    def _cells(self) -> Positions:
        return self.pose.to_object(self.grid.centres()).astype(np.complex64)

    @cached_property
    def _gains(self) -> Floats:
        return np.where(self.allowed, gain(self.maps).reshape(len(self.maps), -1), np.float32(-50))

    @cached_property
    def _peaks(self) -> tuple[Positions, Floats]:
        tops = np.array([plane >= cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in self.maps])
        gains = np.where(tops.reshape(self._gains.shape), self._gains, -50)
        cells = np.argpartition(-gains, CANDIDATES, axis=1)[:, :CANDIDATES]
        return self._cells[cells], np.take_along_axis(gains, cells, axis=1)

    def solve(self, prior: ShapePrior, fixed: Positions) -> Solution:
        held, anchors = np.isfinite(fixed), self.pose.to_object(fixed)
        candidates, gains = self._peaks
        candidates = np.where(held[:, None], anchors[:, None], candidates)
        gains = np.where(held[:, None], np.where(np.arange(CANDIDATES) == 0, HELD, -HELD), gains)
        shape, choices, score = prior.decode(candidates, gains, np.argsort(-gains.max(axis=1), kind="stable"))
        noise = np.where(choices < 0, 1.0, NOISE**2)
        for _ in range(ROUNDS):
            shape, noise, mass, cells = self._settle(*prior.expectations(shape, noise))
            shape, noise = np.where(held, anchors, shape), np.where(held, 1e-6, noise)
        response = self.maps.reshape(len(shape), -1)[np.arange(len(shape)), cells]
        return Solution(self.pose.to_image(shape), response, mass, score - HELD * held.sum())

    def _settle(
        self, expected: Positions, covariance: Floats
    ) -> tuple[Positions, Floats, Floats, np.ndarray]:
        """Each keypoint's posterior, given the others: the centre of its main mode, and how sure that is."""
        precision = np.linalg.inv(covariance).astype(np.float32)[..., None]
        away = self._cells - expected.astype(np.complex64)[:, None]
        x, y = away.real, away.imag
        logs = self._gains - price(
            precision[:, 0, 0] * x * x + 2 * precision[:, 0, 1] * x * y + precision[:, 1, 1] * y * y
        )
        posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        cells = posterior.argmax(axis=1)
        distance = np.abs(self._cells - self._cells[cells, None])
        near = posterior * (distance < (WINDOW + 0.1) * abs(self.grid.step / self.pose.turn))
        mass = near.sum(axis=1)
        noise = NOISE**2 + (posterior * distance**2).sum(axis=1) / 2 * (1 - mass)
        return (near @ self._cells / mass).astype(complex), noise, mass, cells
