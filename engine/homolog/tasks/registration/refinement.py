"""The last step for one point: seeking its own surroundings near where the warp puts it."""

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.warp import Warp, grid
from homolog.images.pyramid import Pyramid
from homolog.tasks.registration.patches import MARGIN, View, Window

_SIDE = 1000  # nodes along the longer side, at the finest of the scales that vote
_SCALES = (1, 2, 4)
_REACH = 16  # this and the next are in nodes of the finest scale
_DOUBT = 8.0  # how far a point usually is from the warp
_FOCUS = 7  # the standard deviation of a patch's weights, in its own nodes
_SHARPNESS = 12.0  # log odds for each unit of correlation
_CONVINCING_SCORE = 0.6
_FILTER_ROOM = 7

_SHIFTS = grid(np.full(2, -_REACH), 1.0, (2 * _REACH + 1, 2 * _REACH + 1)).astype(np.float32)
_LOG_PRIOR = -(_SHIFTS**2).sum(axis=2) / (2 * _DOUBT**2)


def refine(a: Pyramid, b: Pyramid, warp: Warp, polarity: float, point: Floats) -> tuple[Floats, float]:
    """The point's position in B, and the correlation there.

    Patches of three sizes vote, since neighbouring sections share their layout but not their finest
    detail. The answer is the posterior mean, which stays near the warp when the votes are weak.
    """
    finest = max(1, 1 / warp.scale)
    spacing = max(warp.size / _SIDE, finest)
    tangent = warp.tangent(point, 0.05 * warp.size)
    scores = np.zeros(_LOG_PRIOR.shape)
    for scale in _SCALES:
        reach = _REACH // scale
        window = Window.around(point, point, scale * spacing, 2 * _FOCUS + reach + _FILTER_ROOM)
        surface = View(a, b, tangent, window, polarity).central_scores(_FOCUS, reach)
        scores += cv2.remap(
            surface, _SHIFTS / scale + reach, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
    log_odds = _SHARPNESS * scores + _LOG_PRIOR
    chances = np.exp(log_odds - log_odds.max())
    chances /= chances.sum()
    found = tangent(point + spacing * np.tensordot(chances, _SHIFTS, 2)[None])[0]
    score = float((chances * scores).sum()) / len(_SCALES)
    return _polish(a, b, tangent, polarity, point, found, spacing), score


def _polish(
    a: Pyramid, b: Pyramid, tangent: Warp, polarity: float, point: Floats, found: Floats, spacing: float
) -> Floats:
    """Follow the peak down to the images' own resolution, for as long as they really look alike."""
    finest, linear, margin = max(1, 1 / tangent.scale), tangent.matrix[:, :2], MARGIN + _FILTER_ROOM
    while True:
        shifted = Warp.from_matrix(np.c_[linear, found - linear @ point], tangent.centre, tangent.size)
        view = View(a, b, shifted, Window.around(point, point, spacing, margin), polarity)
        match = view.search(np.full((1, 2), margin))
        if match.scores[0] < _CONVINCING_SCORE:
            return found
        found = match.points_b[0]
        if spacing <= finest:
            return found
        spacing = max(spacing / 2.5, finest)
