"""Which unlabelled image would teach the model most: one that it doubts, and that is unlike the labelled."""

from collections.abc import Generator, Sequence

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.images.loading import load_thumbnail
from homolog.learning.folds import evenly
from homolog.learning.progress import yielding
from homolog.project import Instance, InstanceKey
from homolog.tasks.placing.placer import Placer

MOST_COMPARED = 300
MOST_PLACED = 16
SIDE = 16
NOVELTY_WEIGHT = 0.1  # small, so that novelty decides only among images that are doubted alike


def rank_unlabelled(
    placer: Placer | None, labelled: Sequence[Instance], unlabelled: Sequence[Instance]
) -> Generator[float, None, list[InstanceKey]]:
    """The readable ones of `unlabelled`, best first. Yields the fraction done.

    The time does not grow with the project: an even sample is compared with the labelled images, and the
    placer is run on the most novel of those that have no suggestions to judge by.
    """
    known, candidates = evenly(labelled, MOST_COMPARED // 3), evenly(unlabelled, MOST_COMPARED)
    looks: dict[InstanceKey, Floats] = {}
    for index, instance in enumerate([*known, *candidates]):
        if (look := _look(instance.image)) is not None:
            looks[instance.key] = look
        yield 0.4 * index / (len(known) + len(candidates))
    unreadable = {each.key for each in candidates} - looks.keys()
    novelty = _novelty(looks, [each.key for each in known], [each.key for each in candidates])
    doubt: dict[InstanceKey, float] = {}
    if placer:
        doubt = {each.key: _doubt(_confidences(each)) for each in unlabelled if each.suggestions}
        doubt |= yield from _place_some(placer, [key for key in novelty if key not in doubt][:MOST_PLACED])
    keys = [each.key for each in unlabelled if each.key not in unreadable]
    return sorted(keys, key=lambda key: -doubt.get(key, 0) - NOVELTY_WEIGHT * novelty.get(key, 0))


def _place_some(
    placer: Placer, keys: Sequence[InstanceKey]
) -> Generator[float, None, dict[InstanceKey, float]]:
    doubt = {}
    for index, key in enumerate(keys):
        try:
            analysis = yield from yielding(0.4 + 0.6 * index / len(keys), placer.analyse_steps(key.image))
            doubt[key] = _doubt([value for value in analysis.solve().confidence if value > 0])
        except ImageError:
            doubt[key] = -1.0
    return doubt


def _confidences(instance: Instance) -> list[float]:
    return [point.confidence for point in instance.suggestions.values() if point.confidence is not None]


def _doubt(confidences: Sequence[float]) -> float:
    """The expected share of wrong keypoints. Where none was found, there may be nothing to label."""
    return 1 - float(np.mean(confidences)) if confidences else 0.3


def _novelty(
    looks: dict[InstanceKey, Floats], known: Sequence[InstanceKey], candidates: Sequence[InstanceKey]
) -> dict[InstanceKey, float]:
    """How much nearer each candidate would bring the others to a labelled image: in [0, 1], highest first."""
    from scipy.spatial.distance import cdist

    candidates = [key for key in candidates if key in looks]
    if not candidates:
        return {}
    rows = np.array([looks[key] for key in candidates])
    apart, seen = cdist(rows, rows), [looks[key] for key in known if key in looks]
    nearest = cdist(rows, np.array(seen)).min(axis=1) if seen else apart.max()
    gains = np.maximum(nearest - apart, 0).sum(axis=1)
    return {candidates[i]: float(gains[i] / (gains.max() or 1)) for i in np.argsort(-gains, kind="stable")}


def _look(image: str) -> Floats | None:
    try:
        pixels = load_thumbnail(image, 4 * SIDE)
    except ImageError:
        return None
    return cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA).ravel() / 255
