"""Placing named keypoints on a bare image. docs/placing.md gives the method.

Kernel ridge gives each keypoint maps of closeness (`detector`). A coarse `search` over the latent pose says
where to look (`localiser`), `decoding` picks one set of positions from the maps under a `shape` prior, and a
`refiner` sharpens their `posterior`. On held-out images (`validation`), the `learners` weigh the evidence
under the chosen loss, and `calibration` measures the confidence. `stage` orders all that, as
the `recipe` says.
"""

from homolog.tasks.placing.next_image import rank_unlabelled
from homolog.tasks.placing.placement import Detection, Placement
from homolog.tasks.placing.placer import Evidence, Placer
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.records import HeldOut, Placing, PlacingProgress, PlacingStep
from homolog.tasks.placing.selection import why_not_placeable
from homolog.tasks.placing.stage import compare_steps, learn_placing, update_placer
from homolog.tasks.placing.unlabelled import images_wanted, learn_from_unlabelled

__all__ = [
    "Detection",
    "Evidence",
    "HeldOut",
    "Placement",
    "Placer",
    "Placing",
    "PlacingProgress",
    "PlacingStep",
    "Pose",
    "compare_steps",
    "images_wanted",
    "learn_from_unlabelled",
    "learn_placing",
    "rank_unlabelled",
    "update_placer",
    "why_not_placeable",
]
