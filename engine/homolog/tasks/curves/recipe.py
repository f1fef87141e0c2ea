"""The settings that a tracer's answers depend on. Each tracer stores its own."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from homolog.arrays import Floats

_Positive = Annotated[float, Meta(ge=1e-4, le=1e3)]
_Amount = Annotated[float, Meta(ge=0, le=1e3)]
_Width = Annotated[float, Meta(ge=0.1, le=20)]


@dataclass(frozen=True)
class CurveRecipe:
    """Lengths are in root-mean-square radii of the mean shape, unless they are said to be in cells."""

    # The prior: where the landmarks expect a curve.
    bends: Annotated[tuple[tuple[_Positive, _Positive], ...], Meta(min_length=1, max_length=16)] = (
        (1.5, 1.0),
        (0.6, 0.6),
        (0.2, 0.2),
        (0.07, 0.06),
    )  # the reach and the relative size of each assumed deformation
    prior_shapes: _Positive = 8.0  # what those are worth, against the specimens' own
    usual_spread: _Positive = 0.05  # of a point, before any specimen is seen
    pose_slack: _Amount = 0.5  # how wrong the shift, angle and log size from the landmarks may be
    label_error: _Positive = 0.005  # of a landmark that a person fixed
    placed_error: _Positive = 0.02  # and of one that a model placed,
    placed_tails: _Positive = 3.0  # which has a Student distribution with these degrees of freedom

    # The band: the image, straightened along a guess.
    cells: Annotated[tuple[_Positive, ...], Meta(min_length=1, max_length=8)] = (
        0.02,
        0.01,
        0.005,
    )  # by round
    reach: Annotated[int, Meta(ge=3, le=100)] = 20  # cells on each side of the guess
    margin: Annotated[int, Meta(ge=1, le=100)] = 12  # cells beyond those that the filters see
    subrows: Annotated[int, Meta(ge=1, le=9)] = 3  # rows of pixels for each point of the curve
    widths: tuple[_Width, _Width, _Width] = (0.8, 2.0, 4.0)  # cells, of edges; the middle one sees colour
    knots: Annotated[int, Meta(ge=1, le=64)] = 4  # between which the response's weights blend

    # The path through a band.
    step_tails: _Positive = 20.0  # degrees of freedom of each step, which let a curve turn a corner
    least_step: _Positive = 0.4  # cells
    trust: _Amount = 0.35  # in the response, as neighbouring rows see much the same pixels
    unseen: _Amount = 1.0  # the odds that a row lacks the curve, so that no stronger line nearby is decisive
    lap: Annotated[int, Meta(ge=0, le=500)] = 12  # rows followed past an outline's start, so its ends agree

    # What one round tells the next.
    rows_alike: _Positive = 6.0  # this many neighbouring rows count as one reading
    least_variance: _Positive = 0.25  # of a reading, in cells²

    # The doubt. Here lengths are shares of the object's length.
    tolerance: _Positive = 0.05  # a curve is right if no part of it is farther off
    tolerance_px: Annotated[float, Meta(gt=0, le=1e6)] | None = None  # in its place, if it is a length
    least_error: _Positive = 0.002  # smaller errors are all alike
    cue_width: _Width = 2.0  # points, over which the cues are averaged

    @property
    def offsets(self) -> Floats:
        """Of a band's columns, in cells."""
        return np.arange(-self.reach, self.reach + 1.0)
