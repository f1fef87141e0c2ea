"""Placing named keypoints on a bare image.

Kernel ridge gives each keypoint a map of expected loss (`detector`). A coarse `search` over the latent pose
says where to look (`finder`), a `shape` prior picks one consistent set from the maps (`sighting`), and a
`refiner` makes it precise. Held-out images (`validation`) set the confidence (`calibration`).
"""

from homolog.tasks.placing.fitting import fit_placer
from homolog.tasks.placing.next_image import rank_unlabelled
from homolog.tasks.placing.placer import Evidence, Placement, Placer
from homolog.tasks.placing.selection import why_not_placeable

__all__ = ["Evidence", "Placement", "Placer", "fit_placer", "rank_unlabelled", "why_not_placeable"]
