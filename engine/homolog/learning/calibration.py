"""From cues about an answer to the chance that it is right, fitted to held-out answers.

    chance = logistic(cues · w) × logistic(-lapse)

The second factor is optional. It caps the chance, for mistakes that no cue foresees, such as wrong labels.
"""

import numpy as np
from scipy.special import expit, log_expit

from homolog.arrays import Bools, Floats
from homolog.learning.likelihood import fit_likeliest


def chance(cues: Floats, weights: Floats) -> Floats:
    """(...) chances from (..., F) cues. `weights` has F entries, or F + 1 with the lapse's log odds last."""
    count = cues.shape[-1]
    return np.asarray(expit(cues @ weights[:count]) * expit(-weights[count:]).prod())


def fit_logistic(cues: Floats, right: Bools, prior: Floats, stiffness: Floats | float) -> Floats:
    """The weights that minimise -log likelihood + Σ stiffness · (w - prior)² / 2.

    Parameters
    ----------
    cues : (n, F), with a column of ones if there is to be an intercept. n may be 0.
    right : (n,) whether each answer was right.
    prior : the weights to use without evidence, as `chance` takes them.
    stiffness : of the pull towards `prior`, for all weights or for each.
    """
    count, right = cues.shape[1], np.asarray(right, dtype=bool)

    def misfit(weights: Floats) -> tuple[float, Floats]:
        odds, lapse = cues @ weights[:count], weights[count:]
        log_right = log_expit(odds) + log_expit(-lapse).sum()
        log_wrong = np.log(np.maximum(-np.expm1(log_right), 1e-300))
        slope = np.where(right, -1.0, np.exp(log_right - log_wrong))  # by log_right
        gradient = np.append((slope * expit(-odds)) @ cues, -slope.sum() * expit(lapse))
        return -float(np.where(right, log_right, log_wrong).sum()), gradient

    return fit_likeliest(misfit, prior, stiffness)
