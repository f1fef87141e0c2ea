"""What a placer says about an image, and the checks of what it is asked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.features.dense import Positions
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.views import Box, image_box

Fixed: TypeAlias = Mapping[str, tuple[float, float]]

FARTHEST = 1e7  # pixels


@dataclass(frozen=True, eq=False)
class Placement:
    """Named keypoints on one image.

    Attributes
    ----------
    names : tuple of str
    points : (n, 2) array
        (x, y) in the image's pixels; NaN where the keypoint is judged absent.
    confidence : (n,) array
        The chance that the point lies within 5% of the object's length of where a person would put it.
        It is 1 for a fixed point and 0 for an absent one.
    expected_error : (n,) array
        How many pixels from there the point is expected to lie. It is 0 if fixed and NaN if absent.
    pose : Pose or None
        Where the object is, how it is turned and how large it is. None if there is no object.
    curves : {name: (m, 2) array}
        Points in order along each curve that the model has learned.
    """

    names: tuple[str, ...]
    points: Floats
    confidence: Floats
    expected_error: Floats = field(default_factory=lambda: np.zeros(0))
    pose: Pose | None = None
    curves: Mapping[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.expected_error):
            object.__setattr__(self, "expected_error", np.full(len(self.names), np.nan))

    @property
    def mirrored(self) -> bool:
        """Whether the object is the mirror image of most of those in training."""
        return self.pose is not None and self.pose.mirrored


class Detection(NamedTuple):
    placement: Placement
    pose: Pose  # as its keypoints imply
    fit: float  # its score, as a share of that of a usual held-out image
    sureness: float = 1.0  # its points' mean confidence at the usual tolerance, whatever the user's is
    odds: float = math.inf  # the log odds that there is an object at all, once that has been judged


def as_anchors(names: tuple[str, ...], fixed: Fixed | None) -> Positions:
    """Names that the placer does not know are ignored, so all of an instance's labels can be given."""
    anchors = np.full(len(names), np.nan, complex)
    if fixed is not None and not isinstance(fixed, Mapping):
        raise InputError("`fixed` must map names to positions, such as {'tip': (120, 45.5)}.")
    for index, name in enumerate(names):
        if fixed and name in fixed:
            anchors[index] = complex(*_numbers(fixed[name], 2, f"The fixed point “{name}” must be (x, y)"))
    return anchors


def as_box(region: Box | None, width: int, height: int) -> Box:
    whole = image_box(width, height)
    if region is None:
        return whole
    corners = np.reshape(_numbers(region, 4, "A region must be (x0, y0, x1, y1)"), (2, 2))
    (x0, y0), (x1, y1) = np.sort(corners, axis=0).clip(whole[:2], whole[2:]).tolist()
    if min(x1 - x0, y1 - y0) < 1:
        raise InputError(
            f"The region {tuple(corners.ravel().tolist())} covers none of the {width} × {height} "
            "image. Give two opposite corners, in pixels."
        )
    return x0, y0, x1, y1


def _numbers(values: object, count: int, rule: str) -> list[float]:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if numbers.shape != (count,) or not (np.abs(numbers) < FARTHEST).all():
        raise InputError(f"{rule} in pixels, not {values!r:.80}.")
    return numbers.tolist()
