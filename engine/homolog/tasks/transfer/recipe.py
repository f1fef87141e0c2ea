"""The settings of transfer between different objects. Nothing is fitted to them, so no model stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TransferRecipe:
    cells: int = 900  # on the larger image
    backbone_version: int = 2  # of the features: the last layer, which says most about what a point is
    bins: tuple[int, ...] = (1, 2, 4)  # of the built-in descriptors, in cells
    temperature: float = 0.04  # of the cosine similarity
    object_size: float = 0.2  # of B's side: the radius that the matcher's descriptors are scaled to
    built_in_looks: float = 32.0  # the sum of the matcher's weights
    backbone_looks: float = 16.0
    most_anchors: int = 200
    anchor_noise: float = 0.02  # of the anchors' extent
    pull: float = 2.0  # of the warp, against the similarity
    reach: float = 0.05  # of B's side: how far off the warp usually is
    mode_radius: float = 2.0  # cells
    gate: float = 2.5  # expected errors, within which a point is taken to be the landmark
    landmark_pull: float = 18.0
    twins: float = 0.8  # the similarity of anchors from which two images look nearly the same
    trusted: float = 0.5  # the confidence from which an aligned pair's own answer stands
    proposed: int = 40  # tie points between different objects
    # Of `Likeness.locate`'s cues, from `python -m benchmarks DATA transfer`.
    built_in_weights: tuple[float, ...] = (-2.04, 3.82, 0.66, -0.3, -4.36, -2.61)
    backbone_weights: tuple[float, ...] = (-1.46, 2.53, 0.64, 0.0, -1.7, -3.06)


RECIPE = TransferRecipe()
