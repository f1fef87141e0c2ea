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
    [1.3, 6.1, 8.6, -3.3, 4.2]
)  # of the cues, from `python -m benchmarks DATA tracking_confidence`
LIKE_FALSE = 12.0  # the log odds that are lost by looking just like a track that was deleted as false


def cues(found: Detection, others: Sequence[Detection]) -> Floats:
    """1, its fit, its sureness, how far it lies on a better reading, and its lag behind the best."""
    better = [each for each in others if each.fit > found.fit]
    on_top = max((shared(found, each) for each in better), default=0)
    lag = max(found.fit, 0) / max(each.fit for each in better) - 1 if better and found.fit > 0 else 0
    return np.array([1, min(found.fit, 1) - 1, found.sureness - 0.5, on_top, lag])


def judged(placer: Placer, image: Pyramid, found: Detection, others: Sequence[Detection] = ()) -> Detection:
    """The reading with its `odds`, beside the `others` in the image."""
    if spotter := placer.spotter:
        return as_spotted(placer, image, found, spotter.chance(spotter.sight(image, [found.pose])[0].score))
    return _unless_false(placer, image, found, cues(found, others) @ WEIGHTS)


def as_spotted(placer: Placer, image: Pyramid, found: Detection, chance: float) -> Detection:
    return _unless_false(placer, image, found, logit(chance))


def _unless_false(placer: Placer, image: Pyramid, found: Detection, odds: Floats) -> Detection:
    return found._replace(odds=float(odds) - LIKE_FALSE * placer.falseness(image, found.pose))


def weighed(placement: Placement, odds: float) -> Placement:
    """With confidences that include the chance of the object. Points that a person gave stay sure."""
    confidence = placement.confidence
    return replace(placement, confidence=np.where(confidence < 1, confidence * expit(odds), confidence))
