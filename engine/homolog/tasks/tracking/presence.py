"""The chance that a reading is of an object at all, and not of the rig, a reflection or a neighbour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from homolog.arrays import Floats
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing import Detection, Placement, Placer
from homolog.tasks.tracking.outlines import shared

WEIGHTS = np.array(
    [1.4, 6.4, 1.5, 7.1, -3.5, 4.8]
)  # of the cues, from `python -m benchmarks DATA tracking_confidence`
LIKE_FALSE = 12.0  # the log odds that are lost by looking just like a track that was deleted as false


def cues(found: Detection, others: Sequence[Detection], expected: int) -> Floats:
    """1, its fit under and over the usual, its sureness, its share on a better one, and its lag.

    Fitting worse than the best counts only against those that are more than the `expected` number.
    """
    better = [each for each in others if each.fit > found.fit]
    on_top = max((shared(found, each) for each in better), default=0)
    is_extra = len(better) >= max(expected, 1) and found.fit > 0
    lag = found.fit / max(each.fit for each in better) - 1 if is_extra else 0
    short, beyond = min(found.fit - 1, 0), min(max(found.fit - 1, 0), 1)
    return np.array([1, short, beyond, found.sureness - 0.5, on_top, lag])


def judged(placer: Placer, image: Pyramid, found: Detection, others: Sequence[Detection] = ()) -> Detection:
    """The reading with its `odds`, beside the `others` in the image."""
    if spotter := placer.spotter:
        return as_spotted(placer, image, found, spotter.chance(spotter.sight(image, [found.pose])[0].score))
    return _unless_false(placer, image, found, cues(found, others, placer.fullest) @ WEIGHTS)


def as_spotted(placer: Placer, image: Pyramid, found: Detection, chance: float) -> Detection:
    return _unless_false(placer, image, found, logit(chance))


def _unless_false(placer: Placer, image: Pyramid, found: Detection, odds: Floats) -> Detection:
    return found._replace(odds=float(odds) - LIKE_FALSE * placer.falseness(image, found.pose))


def weighed(placement: Placement, odds: float) -> Placement:
    """With confidences that include the chance of the object. Points that a person gave stay sure."""
    confidence = placement.confidence
    return replace(placement, confidence=np.where(confidence < 1, confidence * expit(odds), confidence))
