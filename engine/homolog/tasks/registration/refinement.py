"""The last step for each point: seeking its own surroundings near where the warp puts it."""

from typing import NamedTuple

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import Warp, Window
from homolog.tasks.registration.patches import correlate, search_at, surroundings
from homolog.tasks.registration.structure import Scene

_SIDE = 1000  # nodes along the longer side, at the finest of the scales that vote
_SCALES = ((1, 54), (2, 42), (4, 36))  # and the side of the area that each searches
_REACH = 12  # this and the next are in nodes of the finest scale
_DOUBT = 8.0  # how far a point usually is from the most supple warp
_SHARPNESS = 12.0  # log odds for each unit of correlation
_CONVINCING_SCORE = 0.6

_SHIFTS = Window(np.full(2, -_REACH), 1.0, (2 * _REACH + 1, 2 * _REACH + 1)).nodes().astype(np.float32)


class Refined(NamedTuple):
    points: Floats
    scores: Floats  # the correlation there
    spreads: Floats  # the posterior's standard deviation, in pixels of B


def refine(a: Scene, b: Scene, warp: Warp, polarity: float, points: Floats) -> Refined:
    """Find (n, 2) points of A in B, n > 0.

    Patches of three sizes vote, since neighbouring sections share their layout but not their finest
    detail. The answer is the posterior mean, which stays near the warp when the votes are weak.
    """
    finest = max(1, 1 / warp.scale)
    spacing = max(warp.size / _SIDE, finest)
    found, jacobians = warp(points), warp.jacobians(points, 0.05 * warp.size)
    scores = np.zeros((len(points), *_SHIFTS.shape[:2]))
    for scale, side in _SCALES:
        reach, step = _REACH // scale, scale * spacing
        here = surroundings(a, points, np.broadcast_to(step * np.eye(2), jacobians.shape), side)
        surfaces = correlate(here, surroundings(b, found, step * jacobians, side), reach, polarity)
        places = _SHIFTS / scale + reach
        for total, surface in zip(scores, surfaces, strict=True):
            total += cv2.remap(surface, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    log_odds = _SHARPNESS * scores - (_SHIFTS**2).sum(axis=2) / (2 * (_DOUBT * warp.suppleness**0.4) ** 2)
    chances = np.exp(log_odds - log_odds.max(axis=(1, 2), keepdims=True))
    chances /= chances.sum(axis=(1, 2), keepdims=True)
    mean = np.tensordot(chances, _SHIFTS, 2)
    variance = np.tensordot(chances, (_SHIFTS**2).sum(axis=2), 2) - (mean**2).sum(axis=1)
    found += spacing * np.einsum("nij,nj->ni", jacobians, mean)
    spreads = np.sqrt(variance.clip(0)) * spacing * warp.scale
    # Follow each peak down to the images' own resolution, for as long as they really look alike.
    alike = np.flatnonzero(scores.max(axis=(1, 2)) > 0.7 * _CONVINCING_SCORE * len(_SCALES))
    while len(alike):
        match = search_at(a, b, points[alike], found[alike], jacobians[alike], spacing, polarity)
        convincing = (match.scores > _CONVINCING_SCORE) & (match.leads > 0.1)
        alike = alike[convincing]
        found[alike] = match.points_b[convincing]
        if spacing <= finest:
            break
        spacing = max(spacing / 2.5, finest)
    return Refined(found, (chances * scores).sum(axis=(1, 2)) / len(_SCALES), spreads)
