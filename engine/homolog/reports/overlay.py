"""One image laid over another through their links."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import cv2
import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import InputError
from homolog.geometry.positions import as_points
from homolog.geometry.warp import Warp, Window, fit_warp
from homolog.geometry.warp_matrix import Kind, apply_matrix
from homolog.images.pyramid import Pyramid
from homolog.images.warping import warped_view
from homolog.project import Instance, InstanceKey
from homolog.project.positions import positions_of

Style: TypeAlias = Literal["blend", "checkerboard"]

FEWEST_LINKS: Mapping[Kind, int] = {"similarity": 2, "affine": 3, "homography": 4, "smooth": 2}
_FOLD_NODES = 96


@dataclass(frozen=True, eq=False)
class Overlaid:
    """A moving image, the fixed image that it is laid over, their links, and the warp through those."""

    moving: InstanceKey
    fixed: InstanceKey
    names: Sequence[str]
    points_moving: Floats  # (n, 2)
    points_fixed: Floats
    kind: Kind
    lookup: Warp  # from the fixed image to the moving one: each pixel of the result looks up its source

    @classmethod
    def through(
        cls, moving: Instance, fixed: Instance, kind: Kind, partners: Mapping[str, str] | None = None
    ) -> "Overlaid":
        """Through every name that both sides have, or else through a model's `partners` of moving's labels.

        The user expects every link of their own to count, but a stray suggestion is best passed over.
        """
        here, there = ({**each.suggestions, **each.labels} for each in (moving, fixed))
        own = [] if partners else [name for name in moving.labels if name in fixed.labels]
        partners = partners or {name: name for name in (*own, *here) if name in there}
        a, b = as_points(positions_of(here, partners)), as_points(positions_of(there, partners.values()))
        if min(len(np.unique(points, axis=0)) for points in (a, b)) < 2:
            raise InputError(
                "Link at least two points of this pair, at different places, or press Find matches."
            )
        return cls(moving.key, fixed.key, list(partners), a, b, kind, fit_warp(b, a, kind, len(own)))

    @cached_property
    def forward(self) -> Warp:
        """From the moving image to the fixed one."""
        return self.lookup.inverse()

    @cached_property
    def residuals(self) -> Floats | None:
        """(n, 2) steps in the fixed image from each link's end to where the warp puts its other end.

        A smooth warp can follow any link, so there each is held out in turn. None if the links are so few
        that they must agree.
        """
        warp, count = self.lookup, len(self.names)
        if count <= max(FEWEST_LINKS[self.kind], 3 * (self.kind == "smooth")):
            return None
        if len(warp.anchors) == count:
            return warp.left_out(self.points_moving)
        if self.kind == "smooth":
            return self.forward(self.points_moving) - self.points_fixed
        return apply_matrix(np.linalg.inv(warp.matrix), self.points_moving) - self.points_fixed

    def folds(self, moving_size: Floats, fixed_size: Floats) -> tuple[Floats, float]:
        """(n, 2) places in the fixed image where the warp folds the moving one, and their spacing.

        Each size is an image's (width, height).
        """
        return folds_of(self.lookup, moving_size, fixed_size)


def folds_of(lookup: Warp, moving_size: Floats, fixed_size: Floats) -> tuple[Floats, float]:
    window = Window.around(np.zeros(2), fixed_size - 1, float(fixed_size.max()) / _FOLD_NODES)
    places = window.nodes()[lookup.folds(window)]
    sources = lookup(places)
    return places[((sources >= 0) & (sources < moving_size)).all(axis=1)], window.spacing


def compose(
    moving: Pyramid, fixed: Pixels, lookup: Warp, window: Window, style: Style, opacity: float, square: float
) -> Pixels:
    """The moving image over the `fixed` pixels of a window.

    `opacity` is the moving image's in a blend. A checkerboard's squares are `square` fixed pixels wide.
    """
    colours, covered = warped_view(moving, lookup, window)
    if style == "blend":
        colours = np.asarray(cv2.addWeighted(colours, opacity, fixed, 1 - opacity, 0), np.uint8)
    else:
        columns, rows = ((along + 0.5) // square % 2 == 0 for along in window.axes())
        covered &= rows[:, None] == columns
    return np.asarray(cv2.copyTo(colours, covered.view(np.uint8), fixed.copy()), np.uint8)


def resized(pixels: Pixels, zoom: float) -> Pixels:
    size = [max(1, round(length * zoom)) for length in pixels.shape[1::-1]]
    method = cv2.INTER_AREA if zoom <= 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
