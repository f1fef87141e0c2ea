"""A curve under the user's hand: stretches of line between handles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.geometry.curves import arc_lengths, curve_length, points_along, project_onto, resample
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_positions
from homolog.project import Curve, Instance, Project
from homolog.project.curves import curve_of, reversed_curve
from homolog.project.positions import shapes_of

Join = Callable[[Floats, Floats], Floats]
"""Gives the (n, 2) line from one point to another, both included."""

_CORNER = 0.03  # of a curve's extent: a curve without handles gets one wherever it bends by this much
_COMPARED = 16  # points


@dataclass(frozen=True, eq=False)
class Sketch:
    """Stretch i runs from handle i to the next; an outline's last one returns to handle 0."""

    stretches: tuple[Floats, ...]
    closed: bool = False

    @classmethod
    def of(cls, curve: Curve, closed: bool) -> "Sketch":
        """A suggested or imported curve is given handles at its bends."""
        points, handles = np.array(curve.points + curve.points[: int(closed)], float), curve.handles
        if not handles:
            line = points.astype(np.float32)
            bends = cv2.approxPolyDP(
                line[: len(line) - closed], _CORNER * float(np.ptp(line, axis=0).max()), closed
            )
            handles = tuple(abs(line - bends).sum(axis=2).argmin(axis=1).tolist())
        cuts = sorted({0, *handles, len(points) - 1})
        return cls(tuple(points[start : end + 1] for start, end in pairwise(cuts)), closed)

    @property
    def line(self) -> Floats:
        """All points; an outline repeats its first."""
        return np.concatenate([*(each[:-1] for each in self.stretches), self.stretches[-1][-1:]])

    @property
    def handles(self) -> Floats:
        return np.array([each[0] for each in self.stretches] + [self.stretches[-1][-1]] * (not self.closed))

    def curve(self) -> Curve:
        points, cuts = self.line, np.cumsum([0, *(len(each) - 1 for each in self.stretches)]).tolist()
        return curve_of(points[:-1], cuts[:-1]) if self.closed else curve_of(points, cuts)

    def with_handle(self, near: Floats) -> tuple["Sketch", int]:
        """The same line with a new handle at the place nearest a point, and that handle's index."""
        found = [project_onto(each, near[None]) for each in self.stretches]
        index = int(np.argmin([away[0] for _, away in found]))
        stretch, along = self.stretches[index], found[index][0]
        point, lengths = points_along(stretch, along), arc_lengths(stretch)[1:-1]
        before = np.concatenate([stretch[:1], stretch[1:-1][lengths < along], point])
        after = np.concatenate([point, stretch[1:-1][lengths > along], stretch[-1:]])
        return replace(
            self, stretches=(*self.stretches[:index], before, after, *self.stretches[index + 1 :])
        ), index + 1

    def moved(self, handle: int, to: Floats, join: Join | None) -> "Sketch":
        """The stretches beside the handle are joined anew or, without `join`, bent to follow it."""
        stretches = list(self.stretches)
        if handle > 0 or self.closed:
            before = stretches[handle - 1]
            stretches[handle - 1] = join(before[0], to) if join else _bent(before, to)
        if handle < len(stretches):
            after = stretches[handle]
            stretches[handle] = join(to, after[-1]) if join else _bent(after[::-1], to)[::-1]
        return replace(self, stretches=tuple(stretches))

    def without(self, handle: int, join: Join) -> "Sketch | None":
        """None where the handle is needed: an end, an outline's start, or one of its last three."""
        if not 0 < handle < len(self.stretches) or (self.closed and len(self.stretches) <= 3):
            return None
        joined = join(self.stretches[handle - 1][0], self.stretches[handle][-1])
        return replace(self, stretches=(*self.stretches[: handle - 1], joined, *self.stretches[handle + 1 :]))


def _bent(stretch: Floats, end: Floats) -> Floats:
    shares = arc_lengths(stretch) / max(curve_length(stretch), 1e-9)
    shares[-1] = 1
    return np.asarray(stretch + shares[:, None] * (end - stretch[-1]))


def running_like_others(project: Project, instance: Instance, name: str, curve: Curve) -> Curve:
    """A new curve, reversed if by the landmarks it clearly runs against that of another specimen."""
    definition = project.curves[name]
    if not definition.closed and (definition.start or definition.end):
        return curve
    for other in project.instances.values():
        shared = [each for each in instance.labels if each in other.labels] if name in other.curves else []
        if other.key != instance.key and len(shared) >= 3:
            theirs, ours = shapes_of([other, instance], shared)
            backward = reversed_curve(curve, definition.closed)
            model, *lines = (
                as_positions(resample(np.array(each.points), _COMPARED, definition.closed))
                for each in (other.curves[name], curve, backward)
            )
            expected = fit_similarity(theirs, ours, mirror="if far better").apply(model)
            as_drawn, turned = (abs(line - expected).mean() for line in lines)
            return backward if turned < as_drawn / 2 else curve
    return curve
