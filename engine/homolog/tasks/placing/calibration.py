"""How sure a placed keypoint is, how far off, and whether it is there at all, from held-out images.

    log of the median error = cues · u + the keypoint's offset
    confidence = logistic([cues, the keypoint's offset, log tolerance] · w) × (1 − lapse)

Both start from weights that suit many kinds of object, and a person's own labels move them from there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from homolog.arrays import Bools, Floats
from homolog.learning.calibration import chance, fit_logistic
from homolog.learning.likelihood import fit_likeliest
from homolog.tasks.placing.cues import CUES
from homolog.tasks.placing.decoding import REFERENCE
from homolog.tasks.placing.training_recipe import ConfidenceRecipe

# Responses, as shares of the keypoint's usual one: those tried as thresholds, and those assumed.
LEVELS = np.linspace(0.0, 0.7, 36)
ASSUMED_SHOWN = np.linspace(0.5, 1.5, 20)
ASSUMED_HIDDEN = np.array([0.2, 0.35, 0.5])
NO_LAPSE = -30.0


@dataclass(frozen=True, eq=False)
class Calibration:
    confidence_weights: Floats  # the last is the log odds of a lapse
    error_weights: Floats
    offsets: Floats  # by how much each keypoint's log error exceeds what its cues foretell

    @classmethod
    def usual(cls, count: int, recipe: ConfidenceRecipe) -> "Calibration":
        return cls(
            np.r_[recipe.weights, recipe.last_weights, NO_LAPSE],
            np.array(recipe.error_weights),
            np.zeros(count),
        )

    @classmethod
    def of_one_image(cls, count: int, recipe: ConfidenceRecipe, has_guesses: bool) -> "Calibration":
        sure = recipe.guessed_weights if has_guesses else recipe.one_image_weights
        errors = np.array(recipe.one_image_errors)
        errors[0] += recipe.guessed_error * has_guesses
        return cls(
            np.r_[sure, np.zeros(CUES - len(sure)), recipe.last_weights, NO_LAPSE], errors, np.zeros(count)
        )

    def confidence(self, cues: Floats, tolerance: float = REFERENCE) -> Floats:
        """The chance that each keypoint is there, and within that many object lengths of its place."""
        return chance(_signs(cues, self.offsets, tolerance), self.confidence_weights)

    def error(self, cues: Floats, least: float) -> Floats:
        """The error, in object lengths, that each keypoint is as likely to exceed as not."""
        errors = REFERENCE * np.exp(np.minimum(cues @ self.error_weights + self.offsets, 3))
        return np.asarray(np.maximum(errors - least, errors / 2))


class Claims(NamedTuple):
    """A placer's answers on held-out images. Arrays are (images, keypoints), and lengths the object's."""

    cues: Floats  # with a last axis of `CUES`
    distances: Floats  # from the labels; NaN for a hidden keypoint
    counted: Bools  # the model showed it, and a person's label tells of it
    accepted: Bools  # its label is a model's, which a person let pass
    tolerances: Floats  # (images, 1)


def calibrate(
    claims: Claims, guessed: float, accepted: float, recipe: ConfidenceRecipe, least: float
) -> Calibration:
    """`guessed` and `accepted` are the shares of guesses among the lessons and of a model's among the labels.

    Both copy the person's labels, also those that are held out, so they make the distances too small.
    """
    flattery = recipe.guess_flattery * guessed + recipe.accepted_flattery * accepted**2
    errors = claims.distances * np.exp(flattery)
    right, usual = errors <= claims.tolerances, Calibration.usual(0, recipe)
    usual.error_weights[0] += recipe.accepted_error * accepted
    # The keypoints of one image fail together, so each says less than an image of its own would.
    counts = claims.counted.sum(axis=1)
    clustering = 1 + recipe.likeness * (counts @ counts / max(counts.sum(), 1) - 1) * counts.any()
    firmness = clustering * np.r_[recipe.intercept_firmness, [recipe.firmness] * (CUES + 1)]

    known, is_bound = claims.counted & np.isfinite(errors), claims.accepted & right
    logs = np.log((np.where(is_bound, claims.tolerances, errors) + least) / REFERENCE)[known]
    rows, is_bound, width = claims.cues[known], is_bound[known], recipe.error_width

    def misfit(weights: Floats) -> tuple[float, Floats]:
        likelihoods, pulls = _cauchy((logs - rows @ weights) / width, is_bound)
        return -float(likelihoods.sum()), -(pulls @ rows) / width

    weights = fit_likeliest(misfit, usual.error_weights, firmness[:CUES])
    left = np.zeros(known.shape)  # one step of Fisher scoring for each keypoint's offset
    left[known] = 2 * width * _cauchy((logs - rows @ weights) / width, is_bound)[1]
    offsets = left.sum(axis=0) / (known.sum(axis=0) + recipe.pooling)
    # An image's own error must not tell its confidence.
    others = (left.sum(axis=0) - left) / (known.sum(axis=0) - known + recipe.pooling)
    signs = _signs(claims.cues, others, claims.tolerances)[claims.counted]
    sure = fit_logistic(signs, right[claims.counted], usual.confidence_weights[:-1], firmness)
    # Where much fails, so do some points with every good sign. Even odds stay even under that cap.
    missed = np.sum(claims.counted & ~(claims.distances <= claims.tolerances)) / max(counts.sum(), 1)
    sure[0] += 2 * (lapse := recipe.lapse * missed)
    return Calibration(np.r_[sure, max(logit(lapse), NO_LAPSE)], weights, offsets)


def _signs(cues: Floats, offsets: Floats, tolerance: Floats | float) -> Floats:
    wider = np.log(tolerance / REFERENCE) + np.zeros_like(offsets)
    return np.concatenate([cues, np.stack([offsets, wider], axis=-1)], axis=-1)


def _cauchy(residuals: Floats, is_bound: Bools) -> tuple[Floats, Floats]:
    """The log likelihood of each residual, or of lying below it, and its slope by the median.

    With such long tails, the number of plain misses says little about the size of the other errors.
    """
    below, density = 0.5 + np.arctan(residuals) / np.pi, 1 / (np.pi * (1 + residuals**2))
    slopes = np.where(is_bound, -density / below, 2 * np.pi * residuals * density)
    return np.log(np.where(is_bound, below, density)), slopes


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
