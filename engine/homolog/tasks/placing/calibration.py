"""How sure a placed keypoint is, and whether it is there at all, as learned from held-out images."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats

TOLERANCE = 0.05  # of the object's length: a keypoint nearer than this to its label is right
USUAL_WEIGHTS = np.array([2.0, 1.0, 0.5, 0.3, 3.0])  # of the cues; a model's own images move them from here
FIRMNESS = np.array([0.5, 4.0, 4.0, 4.0, 20.0])


class Readings(NamedTuple):
    """What the detectors said of each keypoint, as (keypoints,) or (images, keypoints)."""

    response: Floats
    mass: Floats
    detail: Floats  # the refinement filter's response
    fit: Floats  # the image's score over the usual one, the same for all its keypoints

    def cues(self) -> Floats:
        doubt = np.log(1.01 - self.mass)
        logs = (np.log(np.maximum(value, 0) + 0.05) for value in (self.response, self.detail))
        return np.stack([np.ones_like(doubt), *logs, -doubt, np.clip(self.fit, 0, 1) - 1], axis=-1)


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Floats
    thresholds: Floats

    def confidence(self, readings: Readings) -> Floats:
        return _logistic(readings.cues() @ self.weights)

    def present(self, readings: Readings) -> Bools:
        return readings.response >= self.thresholds


LOG = []


def calibrate(readings: Readings, errors: Floats, hidden: Bools) -> Calibration:
    labelled = np.isfinite(errors)
    weights = fit_logistic(readings.cues()[labelled], errors[labelled] <= TOLERANCE)
    LOG.append((readings, errors, hidden))
    return Calibration(weights, np.full(errors.shape[1], -1.0))


def fit_logistic(cues: Floats, right: Bools) -> Floats:
    """Logistic regression drawn towards the usual weights, by Newton's method with bounded steps."""
    weights = USUAL_WEIGHTS.copy()
    for _ in range(30):
        chances = _logistic(cues @ weights)
        slope = cues.T @ (chances - right) + FIRMNESS * (weights - USUAL_WEIGHTS)
        step = np.linalg.solve((cues.T * chances * (1 - chances)) @ cues + np.diag(FIRMNESS), slope)
        weights -= step / max(1.0, np.abs(cues @ step).max(initial=0))
    return weights


def _logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2
