"""How sure a placed keypoint is, and whether it is there at all, as learned from held-out images."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from homolog.arrays import Bools, Floats
from homolog.learning.calibration import chance, fit_logistic

TOLERANCE = 0.05  # of the object's length: a keypoint nearer than this to its label is right
USUAL_WEIGHTS = np.array([-0.4, 1.4, 1.0, 2.3])  # of the cues; a model's own images move them from here
FIRMNESS = 25.0
NOTHING_THERE = 0.25  # of the usual score

# Responses, as shares of the keypoint's usual one.
LEVELS = np.linspace(0.1, 0.7, 31)
SAFETY = 0.4  # how far below its weakest responses a keypoint that was never hidden must fall to be absent
BLUR = 0.06
ASSUMED_SHOWN = np.linspace(0.5, 1.5, 20)
ASSUMED_HIDDEN = np.array([0.2, 0.35, 0.5])
LOST_POINT_COST = 3.0  # of calling a right point absent, against 1 for showing a hidden one


class Readings(NamedTuple):
    """What the maps said of each keypoint, as (keypoints,) or (images, keypoints)."""

    response: Floats
    mass: Floats
    fit: Floats  # the image's score over the usual one, the same for all its keypoints

    def cues(self) -> Floats:
        strength, sureness = np.log(np.maximum(self.response, 0) + 0.05), -np.log(1.01 - self.mass)
        return np.stack([np.ones_like(sureness), strength, sureness, np.clip(self.fit, 0, 1) - 1], axis=-1)


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Floats
    thresholds: Floats  # the response below which each keypoint is absent

    def confidence(self, readings: Readings) -> Floats:
        """The chance that each keypoint is there and rightly placed; zero for those judged absent."""
        present = (readings.response >= self.thresholds) & (readings.fit > NOTHING_THERE)
        there = expit((readings.response - self.thresholds) / BLUR)
        return present * there * chance(readings.cues(), self.weights)


def calibrate(readings: Readings, errors: Floats) -> Calibration:
    """From held-out images. `errors` are in object lengths, and NaN for hidden keypoints."""
    shown, right = np.isfinite(errors), errors <= TOLERANCE
    weights = fit_logistic(readings.cues()[shown], right[shown], USUAL_WEIGHTS, FIRMNESS)
    response = np.maximum(readings.response, 0)
    overall = max(float(response[shown].sum() / max(shown.sum(), 1)), 0.05)
    usual = ((response * shown).sum(axis=0) + overall) / (shown.sum(axis=0) + 1)
    return Calibration(weights, usual * _levels(response / usual, right, ~shown))


def _levels(shares: Floats, right: Bools, hidden: Bools) -> Floats:
    """For each keypoint, the level that makes the fewest mistakes, given how often it is hidden."""
    weakest = np.percentile([*shares[right], ASSUMED_SHOWN[0]], 5)
    lost = expit((LEVELS[:, None] - [*shares[right], *ASSUMED_SHOWN]) / BLUR).mean(axis=1)
    invented = expit(([*shares[hidden], *ASSUMED_HIDDEN] - LEVELS[:, None]) / BLUR).mean(axis=1)
    rates = hidden.mean(axis=0)[:, None] * len(hidden) / (len(hidden) + 2)
    costs = LOST_POINT_COST * (1 - rates) * lost + rates * invented
    return np.maximum(LEVELS[costs.argmin(axis=1)], min(weakest - SAFETY, LEVELS[-1]))
