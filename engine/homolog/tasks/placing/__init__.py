"""Placing named keypoints on a bare image.

Kernel ridge gives each keypoint a map of expected loss (`detector`). A coarse `search` over the latent pose
says where to look (`localiser`), a `shape` prior picks one consistent set from the maps (`decoding`), and a
`refiner` makes it precise. Held-out images (`validation`) set the confidence (`calibration`).
"""

from homolog.tasks.placing.fitting import fit_placer
from homolog.tasks.placing.next_image import rank_unlabelled
from homolog.tasks.placing.placer import Evidence, Placement, Placer
from homolog.tasks.placing.selection import why_not_placeable
from homolog.tasks.placing.stage import Placing, learn_placing

__all__ = [
    "Evidence",
    "Placement",
    "Placer",
    "Placing",
    "fit_placer",
    "learn_placing",
    "rank_unlabelled",
    "why_not_placeable",
]
