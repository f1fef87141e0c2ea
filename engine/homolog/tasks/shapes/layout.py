"""The one order of landmarks and semilandmarks, which the analysis and the exports share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from homolog.arrays import Floats, Ints
from homolog.geometry.curves import resample
from homolog.geometry.positions import as_points
from homolog.project import CurveDefinition, Instance
from homolog.project.anchors import anchored_points
from homolog.project.curves import has_length
from homolog.project.positions import shapes_of


@dataclass(frozen=True, eq=False)
class Layout:
    """The landmarks, then each curve's semilandmarks. An anchored end is its landmark, not a copy of it."""

    landmarks: Sequence[str]
    curves: Mapping[str, CurveDefinition]

    @cached_property
    def names(self) -> tuple[str, ...]:
        numbered = (
            f"{name} {n + 1}" for name, each in self.curves.items() for n in range(each.semilandmarks)
        )
        return (*self.landmarks, *numbered)

    @cached_property
    def chains(self) -> dict[str, Ints]:
        """For each curve, the indices of its evenly spaced points in order, anchors included."""
        chains, first = {}, len(self.landmarks)
        for name, curve in self.curves.items():
            start, end = (
                [self.landmarks.index(anchor)] if anchor in self.landmarks else []
                for anchor in (curve.start, None if curve.closed else curve.end)
            )
            chains[name] = np.array([*start, *range(first, first + curve.semilandmarks), *end])
            first += curve.semilandmarks
        return chains

    def line(self, name: str) -> Ints:
        """A chain as it is drawn: an outline returns to its start."""
        chain = self.chains[name]
        return np.append(chain, chain[0]) if self.curves[name].closed else chain

    @cached_property
    def sliders(self) -> Ints:
        """(m, 3) indices from 0: before, sliding point, after. Ends, and an outline's start, stay fixed."""
        rows = [(a, b, c) for name in self.curves for (a, b), (_, c) in pairwise(pairwise(self.line(name)))]
        return np.array(rows, int).reshape(-1, 3)

    def semilandmarks(self, instance: Instance, name: str) -> Floats:
        """One curve's (semilandmarks, 2) pixel positions; NaN if it is not drawn, or has no length."""
        curve, definition, chain = instance.curves.get(name), self.curves[name], self.chains[name]
        if curve is None or not has_length(curve):
            return np.full((definition.semilandmarks, 2), np.nan)
        points = resample(anchored_points(curve, definition, instance), len(chain), definition.closed)
        return points[chain >= len(self.landmarks)]

    def points(self, instances: Sequence[Instance]) -> Floats:
        """(instances, names, 2) pixel positions, NaN where missing."""
        curves = [np.array([self.semilandmarks(each, name) for each in instances]) for name in self.curves]
        return np.concatenate([as_points(shapes_of(instances, self.landmarks)), *curves], axis=1)
