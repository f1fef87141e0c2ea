"""What the maps said of each placed keypoint: the signs from which its confidence and error are foretold."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit

from homolog.arrays import Floats
from homolog.features.dense import Positions
from homolog.tasks.placing.decoding import REFERENCE, PosedMaps, Solution, shape_length
from homolog.tasks.placing.localiser import Localiser
from homolog.tasks.placing.poses import Pose

CUES = 12
_USUAL_PIXELS = 300  # an object's length; on a smaller one, a pixel's error counts for more
_CLEAR_LEAD = 0.125  # of the usual score, over the best other pose


def cues(solution: Solution, pose: Pose, localiser: Localiser) -> Floats:
    """(keypoints, CUES). None depends on the user's tolerance.

    They are 1, its response, its mode's mass, the image's fit, its margin over the threshold, its nearness
    and spread, the image's mean spread, how often it is hidden, its spread after refinement, the object's
    smallness in pixels, and how close another pose came.
    """
    usual_score, thresholds = localiser.usual_score, localiser.scoring.thresholds
    spread, ones = np.log(solution.spread / REFERENCE), np.ones(len(thresholds))
    (cells, alpha, cell), shape = solution.posterior, pose.to_object(solution.positions)
    length = shape_length(shape)
    refined = (alpha * np.hypot(np.abs(cells - shape[:, None]), cell / 2)).sum(axis=1) / length
    return np.column_stack(
        [
            ones,
            np.log(solution.response + 0.05),
            -np.log(1.01 - solution.mass),
            ones * (np.clip(solution.score / usual_score, 0, 1) - 1),
            log_expit((solution.response - thresholds) / localiser.recipe.decoding.blur) * (thresholds > 0),
            np.log((solution.near + 0.01) / (1.01 - solution.near)),
            spread,
            ones * spread.mean(),
            4 * localiser.shape.missing,
            np.log(refined / REFERENCE),
            ones * np.log1p(_USUAL_PIXELS / (length * abs(pose.turn))),
            ones * np.exp(-solution.lead / (_CLEAR_LEAD * usual_score)),
        ]
    )


def lead_of(
    best: PosedMaps, hypotheses: Sequence[PosedMaps], localiser: Localiser, fixed: Positions | None = None
) -> float:
    """By how much the best hypothesis outscores those in other poses; infinite if there are none."""
    rivals = [each for each in hypotheses if each.pose.distance(best.pose) > localiser.recipe.search.apart]
    if not rivals:
        return np.inf
    return max(localiser.score(best, fixed) - max(localiser.score(each, fixed) for each in rivals), 0)
