"""Whether an alignment, and each point that it carries, can be trusted.

Both are logistic regressions. `python -m benchmarks.registration_calibration` fits and checks their weights.
"""

import numpy as np

from homolog.arrays import Floats
from homolog.learning.calibration import chance
from homolog.structured.kernels import Kernel
from homolog.tasks.registration.alignment import Aligner, Links, RefinedWarp
from homolog.tasks.registration.refinement import Refined

TOLERANCE = 0.01  # a point is right within this share of the longer side of B
TRUSTED = 0.8  # the chance above which a pair is reported as aligned
PAIR_WEIGHTS = np.array([2.24, 4.82, 3.39, 1.45, 3.18, -4.66])
POINT_WEIGHTS = np.array([-1.83, 4.92, 1.98, 2.36, -2.72, -2.71, 2.07])
NEARLY = 0.1  # a chance that is worth a closer look
_DECOYS = ((0.11, 0.06), (-0.06, 0.11))
_LEAST_BY_CHANCE, _MOST_BY_CHANCE = 0.02, 0.15


def trust(alignment: RefinedWarp) -> float:
    """The chance that the images are aligned, if they show no repeating pattern."""
    return float(chance(pair_cues(alignment), PAIR_WEIGHTS))


def controlled(aligner: Aligner, alignment: RefinedWarp) -> RefinedWarp:
    """With the merit of wrong warps measured, unless no usual value of it would change the verdict.

    It is high where one feature looks like any other, as in two unrelated fields of nuclei.
    """
    if trust(alignment._replace(by_chance=_MOST_BY_CHANCE)) > 0.99:
        return alignment
    if trust(alignment._replace(by_chance=_LEAST_BY_CHANCE)) < NEARLY:
        return alignment
    merits = []
    for shift in _DECOYS:
        merits.append(aligner.decoy(alignment.trial.warp, shift).merit)
        alignment = alignment._replace(by_chance=float(np.mean(merits)))
        if trust(alignment) > 0.99:
            break
    return alignment


def pair_cues(alignment: RefinedWarp) -> Floats:
    """1, the steady shares of coarse and fine patches, the edges' agreement, the overlap, a decoy's share.

    Each level is sought before the warp is fitted to it, so a warp cannot vouch for itself. That fails
    in a small image, which has no finer level to look at; hence the overlap.
    """
    trial = alignment.trial
    smallness = max(np.log(trial.candidates.spacing / alignment.levels[2].spacing), 0) - np.log(2.4)
    shares = np.log(np.array([trial.merit, alignment.fine_merit]) + 0.01)
    overlap = smallness + min(np.log((trial.shared + 1) / 20_000), 0)
    return np.array([1, *shares, trial.agreement, overlap, np.log(alignment.by_chance + 0.01)])


def point_cues(
    alignment: RefinedWarp, links: Links, trust: float, points: Floats, found: Refined, size_b: float
) -> Floats:
    """(n, 7) cues for points of A.

    They are 1, the pair's `trust`, the correlation, the share of steady patches nearby, the posterior's
    spread, the distance from the warp, and a link's nearness.
    """
    warp, candidates = alignment.warp, alignment.levels[1]
    support, nearness = np.zeros(len(points)), np.zeros(len(points))
    if len(candidates.scores):
        weights = Kernel("gaussian", 0.1 * warp.size)(points, candidates.points_a)
        support = weights @ candidates.steady / (weights.sum(axis=1) + 0.5)
    if len(links.a):
        nearness = Kernel("laplacian", 0.05 * warp.size)(points, links.a).max(axis=1)
    lengths = np.c_[found.spreads, np.linalg.norm(found.points - warp(points), axis=1)] / (TOLERANCE * size_b)
    return np.c_[np.tile([1, trust], (len(points), 1)), found.scores, support, np.log1p(lengths), nearness]
