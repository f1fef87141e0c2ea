"""The fitted model of curves, and how it traces them on an image."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Bools, Floats, Ints, State
from homolog.features import Features
from homolog.geometry.positions import as_points, as_positions
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.tasks.curves.path import follow
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.response import FILTERS, KNOTS, band_filters, normals, respond
from homolog.tasks.placing import Placer

Points = Mapping[str, tuple[float, float]]

# Lengths are in root-mean-square radii of the mean shape.
CELLS = (0.02, 0.01, 0.005)  # across the band, in each round
_ROWS_ALIKE = 6.0  # neighbouring rows see much the same pixels, so this many count as one reading
_WIDENING = 1.0  # of the prior's variance
_FEWEST_POINTS = 2


@dataclass(frozen=True, eq=False)
class Tracer:
    """The prior's points are the landmarks, and then each curve's."""

    names: tuple[str, ...]
    landmarks: tuple[str, ...]
    closed: Bools  # (curves,)
    counts: Ints  # (curves,) of points
    prior: CurvePrior
    weights: Floats  # (rounds, curves, KNOTS, FILTERS) of the responses
    guide: Placer | None = None  # of some of the prior's points, where the landmarks are too few to lead

    def points_of(self, curve: int) -> Ints:
        return len(self.landmarks) + self.counts[:curve].sum() + np.arange(self.counts[curve])

    def trace(self, image: ImageLike, placed: Points, fixed: Points | None = None) -> dict[str, Floats]:
        """Each curve as (n, 2) pixels, from the landmarks that a model `placed` or a person `fixed`.

        Empty if fewer than two landmarks say where the object is.
        """
        return finish(self.trace_steps(image, placed, fixed))

    def trace_steps(
        self, image: ImageLike, placed: Points, fixed: Points | None = None
    ) -> Generator[None, None, dict[str, Floats]]:
        """`trace`, yielding often."""
        fixed, positions = fixed or {}, np.full(len(self.prior.mean), np.nan, complex)
        given, exact = {**placed, **fixed}, np.zeros(len(positions), bool)
        if self.guide:
            held = {str(index): given[name] for index, name in enumerate(self.landmarks) if name in given}
            found = (yield from self.guide.analyse_steps(image, fixed=held)).solve(held)
            positions[list(map(int, found.names))] = as_positions(found.points)
        for index, name in enumerate(self.landmarks):
            if name in given:
                positions[index], exact[index] = complex(*given[name]), name in fixed
        if len(np.unique(positions[np.isfinite(positions)])) < _FEWEST_POINTS:
            return {}
        start, pose = self.prior.given(positions, exact)
        pyramid, model = Pyramid(open_image(image)), start
        every = np.arange(len(self.landmarks), len(positions))
        across, found_at, doubts = (
            np.zeros_like(positions),
            np.zeros_like(positions),
            np.zeros(len(positions)),
        )
        for cell, weights in zip(CELLS, self.weights, strict=True):
            for curve, closed in enumerate(self.closed.tolist()):
                yield
                own = self.points_of(curve)
                line = model.mean[own]
                across[own] = normals(line, closed)
                response = respond(
                    band_filters(pyramid, pose, line, across[own] * complex(cell)), weights[curve]
                )
                covariance = _WIDENING * model.covariance_along(own, across[own]) / cell**2
                offsets, variances = follow(response, covariance, closed)
                found_at[own], doubts[own] = line + cell * offsets * across[own], cell**2 * (variances + 0.25)
            if cell != CELLS[-1]:
                model = start.given(every, across[every], found_at[every], _ROWS_ALIKE * doubts[every])
        points = as_points(pose.apply(found_at)).clip(-0.5, pyramid.extent - 0.5)
        return {name: points[self.points_of(curve)] for curve, name in enumerate(self.names)}

    def state(self) -> State:
        guide = {f"guide/{name}": array for name, array in self.guide.state().items()} if self.guide else {}
        return {
            "names": np.array(self.names, str),
            "landmarks": np.array(self.landmarks, str),
            "closed": self.closed,
            "counts": self.counts,
            "aligned": as_points(self.prior.aligned),
            "weights": self.weights,
            **guide,
        }

    @classmethod
    def from_state(cls, arrays: State, features: Features) -> "Tracer":
        """Raises ValueError or KeyError where the arrays do not fit together."""
        names, landmarks = (tuple(map(str, arrays[key].tolist())) for key in ("names", "landmarks"))
        closed, counts = arrays["closed"].astype(bool), arrays["counts"].astype(int)
        aligned, weights = arrays["aligned"].astype(float), arrays["weights"].astype(float)
        total = len(landmarks) + counts.sum()
        stored = {
            name.removeprefix("guide/"): each for name, each in arrays.items() if name.startswith("guide/")
        }
        guide = (
            Placer.from_state(stored, features=features.name, features_folder=features.folder)
            if stored
            else None
        )
        if not (
            closed.shape == counts.shape == (len(names),)
            and counts.min() >= 2
            and aligned.shape[1:] == (total, 2)
            and np.isfinite(aligned).all(axis=2).any(axis=0).all()
            and weights.shape == (len(CELLS), len(names), KNOTS, FILTERS)
            and np.isfinite(weights).all()
            and all(0 <= int(name) < total for name in (guide.names if guide else ()))
        ):
            raise ValueError("its curves do not fit together")
        return cls(names, landmarks, closed, counts, CurvePrior(as_positions(aligned)), weights, guide)
