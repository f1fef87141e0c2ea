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
from homolog.structured.ridge import solve_ridge
from homolog.tasks.placing.decoding import Solution
from homolog.tasks.placing.localiser import Localiser
from homolog.tasks.placing.recipe import DecodingRecipe
from homolog.tasks.placing.training_recipe import ConfidenceRecipe

CUES = 9
# Responses, as shares of the keypoint's usual one: those tried as thresholds, and those assumed.
LEVELS = np.linspace(0.0, 0.7, 36)
ASSUMED_SHOWN = np.linspace(0.5, 1.5, 20)
ASSUMED_HIDDEN = np.array([0.2, 0.35, 0.5])


def cues(solution: Solution, localiser: Localiser) -> Floats:
    """(keypoints, CUES): what the maps said of each keypoint.

    They are 1, its response, its mode's mass, the image's fit, its margin over the threshold, its nearness
    and spread, the image's mean spread, and how often it is hidden.
    """
    usual_score, thresholds, recipe = (
        localiser.usual_score,
        localiser.scoring.thresholds,
        localiser.recipe.decoding,
    )
    spread, ones = np.log(solution.spread / recipe.tolerance), np.ones(len(thresholds))
    return np.column_stack(
        [
            ones,
            np.log(solution.response + 0.05),
            -np.log(1.01 - solution.mass),
            ones * (np.clip(solution.score / usual_score, 0, 1) - 1),
            log_expit((solution.response - thresholds) / recipe.blur) * (thresholds > 0),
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
    def usual(cls, count: int, recipe: ConfidenceRecipe) -> "Calibration":
        return cls(np.array(recipe.weights), np.array(recipe.error_weights), np.zeros(count))

    @classmethod
    def of_one_image(cls, count: int, recipe: ConfidenceRecipe, has_guesses: bool) -> "Calibration":
        weights = recipe.guessed_weights if has_guesses else recipe.one_image_weights
        return cls(np.array(weights), np.array(recipe.error_weights), np.full(count, recipe.one_image_offset))

    def confidence(self, cues: Floats, tolerance: float = 0.05) -> Floats:
        """The chance that each keypoint is there, and within that many object lengths of its place."""
        wider = np.full(len(cues), np.log(tolerance / 0.05))
        return chance(np.column_stack([cues, self.offsets, wider]), np.r_[self.confidence_weights, 2.0])

    def error(self, cues: Floats, decoding: DecodingRecipe) -> Floats:
        """Each keypoint's expected error, in object lengths."""
        errors = decoding.tolerance * np.exp(np.minimum(cues @ self.error_weights + self.offsets, 3))
        return np.asarray(np.maximum(errors - decoding.least_error, errors / 2))


def calibrate(
    cues: Floats, errors: Floats, claimed: Bools, recipe: ConfidenceRecipe, decoding: DecodingRecipe
) -> Calibration:
    """From held-out images: (images, keypoints, CUES) cues, and which of the keypoints the model showed.

    `errors` are in object lengths, and NaN for hidden keypoints.
    """
    known, logs = claimed & np.isfinite(errors), np.log((errors + decoding.least_error) / decoding.tolerance)
    usual, firmness = Calibration.usual(0, recipe), np.r_[recipe.intercept_firmness, [recipe.firmness] * CUES]
    rows, misfits = cues[known], (logs - cues @ usual.error_weights)[known]
    weights = usual.error_weights + solve_ridge(rows.T @ rows, rows.T @ misfits, firmness[:-1])
    left = np.where(known, logs - cues @ weights, 0)
    offsets = left.sum(axis=0) / (known.sum(axis=0) + recipe.pooling)
    # An image's own error must not tell its confidence.
    others = (left.sum(axis=0) - left) / (known.sum(axis=0) - known + recipe.pooling)
    # The mean of a skewed error exceeds the exponential of its mean logarithm.
    weights[0] += np.var((left - others)[known]) / 2 if known.any() else 0
    signs, right = np.dstack([cues, others]), errors <= decoding.tolerance
    sure = fit_logistic(signs[claimed], right[claimed], usual.confidence_weights, firmness)
    # The keypoints of one image fail together, and these few images may have been kind. So the odds are
    # lowered in step with the intercept's standard error between images.
    said = chance(signs, sure)
    surplus = ((right - said) * claimed).sum(axis=1)
    error = np.linalg.norm(surplus) / ((said * (1 - said))[claimed].sum() + 1)
    sure[0] -= min(recipe.caution * error, recipe.most_caution)
    return Calibration(sure, weights, offsets)


def absence_thresholds(
    response: Floats, shown: Bools, hidden: Bools, rates: Floats, recipe: ConfidenceRecipe, blur: float
) -> Floats:
    """For each keypoint, the response that makes the fewest mistakes, given how often it is hidden.

    `response`, `shown` and `hidden` are (held-out images, keypoints); `rates` is over all of training.
    """
    overall = max(float(response[shown].sum() / max(shown.sum(), 1)), 0.05)
    usual = ((response * shown).sum(axis=0) + overall) / (shown.sum(axis=0) + 1)
    shares = response / usual
    lost = expit((LEVELS[:, None] - [*shares[shown], *ASSUMED_SHOWN]) / blur).mean(axis=1)
    invented = expit(([*shares[hidden], *ASSUMED_HIDDEN] - LEVELS[:, None]) / blur).mean(axis=1)
    costs = recipe.lost_point_cost * (1 - rates[:, None]) * lost + rates[:, None] * invented
    weakest = np.percentile([*shares[shown], ASSUMED_SHOWN[0]], 2)
    floor = weakest - recipe.safety if weakest * overall > recipe.steady else 0
    return np.asarray(usual * np.maximum(LEVELS[costs.argmin(axis=1)], floor))
