"""Placing named keypoints on a bare image."""

from homolog.tasks.placing.fitting import fit_placer, why_not_placeable
from homolog.tasks.placing.placer import Evidence, Placement, Placer

__all__ = ["Evidence", "Placement", "Placer", "fit_placer", "why_not_placeable"]
