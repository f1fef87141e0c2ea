"""How sure a placed keypoint is, how far off, and whether it is there at all, from held-out images.

    log error  = cues · u + the keypoint's offset
    confidence = logistic(cues · w + the keypoint's offset × w_last)

Both start from weights that suit many kinds of object, and a model's own images move them from there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from homolog.arrays import Bools, Floats
from homolog.learning.calibration import chance, fit_logistic
from homolog.tasks.placing.decoding import TOLERANCE, Solution
from homolog.tasks.placing.localiser import Localiser

# Of the cues: 1, response, mass, fit, margin over the threshold, nearness, spread, the image's mean spread,
# and how often the keypoint is hidden.
# They were fitted to held-out training images of six public sets, after learning from 15 images and from one.
CONFIDENCE_WEIGHTS = np.array([0.1, 1.0, 0.1, 1.5, 0.9, 0.7, 0.0, -0.9, -0.4, -0.5])
ERROR_WEIGHTS = np.array([0.45, -0.5, -0.15, -1.0, 0.0, -0.35, -0.25, 0.6, 0.0])
ONE_IMAGE_WEIGHTS = np.array([-1.2, 0.85, 0.0, 0.7, 0.35, 0.7, -0.3, -1.8, -0.7, 0.0])
ONE_IMAGE_OFFSET = 0.7
FIRMNESS = np.array([4.0, *[15.0] * 9])
CAUTION, MOST_CAUTION = 1.5, 0.4  # in standard errors, and in log odds
NOTHING_THERE = 0.25  # of the usual score
LEAST_ERROR = 0.002  # of the object's length: labels are no more precise
POOLING = 4.0  # images' worth of belief that a keypoint's offset is zero

# Responses, as shares of the keypoint's usual one.
LEVELS = np.linspace(0.0, 0.7, 36)
SAFETY = 0.4  # how far below its weakest responses a keypoint that was never hidden must fall to be absent
STEADY = 0.42  # a closeness: where shown keypoints respond less, such a one is never absent
BLUR = 0.06
ASSUMED_SHOWN = np.linspace(0.5, 1.5, 20)
ASSUMED_HIDDEN = np.array([0.2, 0.35, 0.5])
LOST_POINT_COST = 3.0  # of calling a shown point absent, against 1 for showing a hidden one


def cues(solution: Solution, localiser: Localiser) -> Floats:
    """(keypoints, 9): what the maps said of each keypoint."""
    usual_score, thresholds = localiser.usual_score, localiser.scoring.thresholds
    spread, ones = np.log(solution.spread / TOLERANCE), np.ones(len(thresholds))
    return np.column_stack(
        [
            ones,
            np.log(solution.response + 0.05),
            -np.log(1.01 - solution.mass),
            ones * (np.clip(solution.score / usual_score, 0, 1) - 1),
            log_expit((solution.response - thresholds) / BLUR) * (thresholds > 0),
            np.log((solution.near + 0.01) / (1.01 - solution.near)),
            spread,
            ones * spread.mean(),
            4 * localiser.shape.missing,
        ]
    )


@dataclass(frozen=True, eq=False)
class Calibration:
    confidence_weights: Floats
    error_weights: Floats
    offsets: Floats  # by how much each keypoint's log error exceeds what its cues foretell

    @classmethod
    def usual(cls, count: int) -> "Calibration":
        return cls(CONFIDENCE_WEIGHTS, ERROR_WEIGHTS, np.zeros(count))

    @classmethod
    def of_one_image(cls, count: int) -> "Calibration":
        return cls(ONE_IMAGE_WEIGHTS, ERROR_WEIGHTS, np.full(count, ONE_IMAGE_OFFSET))

    def confidence(self, cues: Floats) -> Floats:
        """The chance that each keypoint is there, and within the tolerance of its place."""
        return chance(np.column_stack([cues, self.offsets]), self.confidence_weights)

    def error(self, cues: Floats) -> Floats:
        """Each keypoint's expected error, in object lengths."""
        errors = TOLERANCE * np.exp(np.minimum(cues @ self.error_weights + self.offsets, 3))
        return np.asarray(np.maximum(errors - LEAST_ERROR, errors / 2))


def calibrate(cues: Floats, errors: Floats, claimed: Bools) -> Calibration:
    """From held-out images: (images, keypoints, 9) cues, and which of the keypoints the model showed.

    `errors` are in object lengths, and NaN for hidden keypoints.
    """
    known, logs = claimed & np.isfinite(errors), np.log((errors + LEAST_ERROR) / TOLERANCE)
    rows, pull = cues[known], np.diag(FIRMNESS[:-1])
    weights = np.linalg.solve(rows.T @ rows + pull, rows.T @ logs[known] + pull @ ERROR_WEIGHTS)
    left = np.where(known, logs - cues @ weights, 0)
    offsets = left.sum(axis=0) / (known.sum(axis=0) + POOLING)
    # An image's own error must not tell its confidence.
    others = (left.sum(axis=0) - left) / (known.sum(axis=0) - known + POOLING)
    # The mean of a skewed error exceeds the exponential of its mean logarithm.
    weights[0] += np.var((left - others)[known]) / 2 if known.any() else 0
    signs, right = np.dstack([cues, others]), errors <= TOLERANCE
    sure = fit_logistic(signs[claimed], right[claimed], CONFIDENCE_WEIGHTS, FIRMNESS)
    # The keypoints of one image fail together, and these few images may have been kind. So the odds are
    # lowered in step with the intercept's standard error between images.
    said = chance(signs, sure)
    surplus = ((right - said) * claimed).sum(axis=1)
    error = np.linalg.norm(surplus) / ((said * (1 - said))[claimed].sum() + 1)
    sure[0] -= min(CAUTION * error, MOST_CAUTION)
    return Calibration(sure, weights, offsets)


def absence_thresholds(response: Floats, hidden: Bools, rates: Floats) -> Floats:
    """For each keypoint, the response that makes the fewest mistakes, given how often it is hidden.

    `response` and `hidden` are (held-out images, keypoints); `rates` is over all of training.
    """
    shown = ~hidden
    overall = max(float(response[shown].sum() / max(shown.sum(), 1)), 0.05)
    usual = ((response * shown).sum(axis=0) + overall) / (shown.sum(axis=0) + 1)
    shares = response / usual
    lost = expit((LEVELS[:, None] - [*shares[shown], *ASSUMED_SHOWN]) / BLUR).mean(axis=1)
    invented = expit(([*shares[hidden], *ASSUMED_HIDDEN] - LEVELS[:, None]) / BLUR).mean(axis=1)
    costs = LOST_POINT_COST * (1 - rates[:, None]) * lost + rates[:, None] * invented
    weakest = np.percentile([*shares[shown], ASSUMED_SHOWN[0]], 2)
    floor = weakest - SAFETY if weakest * overall > STEADY else 0
    return np.asarray(usual * np.maximum(LEVELS[costs.argmin(axis=1)], floor))
