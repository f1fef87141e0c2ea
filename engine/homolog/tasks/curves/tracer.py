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
from homolog.stored import damaged, recipe_state, stored_array, stored_recipe
from homolog.tasks.curves.path import follow
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.curves.response import FILTERS, band_filters, normals, respond
from homolog.tasks.placing import Placer

Points = Mapping[str, tuple[float, float]]

_FEWEST_POINTS = 2


@dataclass(frozen=True, eq=False)
class Tracer:
    """The prior's points are the landmarks, and then each curve's."""

    names: tuple[str, ...]
    landmarks: tuple[str, ...]
    closed: Bools  # (curves,)
    counts: Ints  # (curves,) of points
    prior: CurvePrior
    weights: Floats  # (rounds, curves, knots, FILTERS) of the responses
    guide: Placer | None = None  # of some of the prior's points, where the landmarks are too few to lead

    @property
    def recipe(self) -> CurveRecipe:
        return self.prior.recipe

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
        pyramid, model, recipe = Pyramid(open_image(image)), start, self.recipe
        every = np.arange(len(self.landmarks), len(positions))
        across, found_at, doubts = (
            np.zeros_like(positions),
            np.zeros_like(positions),
            np.zeros(len(positions)),
        )
        for cell, weights in zip(recipe.cells, self.weights, strict=True):
            for curve, closed in enumerate(self.closed.tolist()):
                yield
                own = self.points_of(curve)
                line = model.mean[own]
                across[own] = normals(line, closed)
                filters = band_filters(pyramid, pose, line, across[own] * complex(cell), recipe)
                covariance = model.covariance_along(own, across[own]) / cell**2
                offsets, variances = follow(respond(filters, weights[curve]), covariance, closed, recipe)
                found_at[own] = line + cell * offsets * across[own]
                doubts[own] = recipe.rows_alike * cell**2 * (variances + recipe.least_variance)
            if cell != recipe.cells[-1]:
                model = start.given(every, across[every], found_at[every], doubts[every])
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
            **recipe_state(self.recipe),
            **guide,
        }

    @classmethod
    def from_state(cls, arrays: State, features: Features) -> "Tracer":
        recipe = stored_recipe(CurveRecipe, arrays)
        names = tuple(stored_array(arrays, "names", None, kinds="U").tolist())
        landmarks = tuple(stored_array(arrays, "landmarks", None, kinds="U", empty=True).tolist())
        closed = stored_array(arrays, "closed", len(names), kinds="b")
        counts = stored_array(arrays, "counts", len(names), kinds="iu", least=2).astype(int)
        total = len(landmarks) + int(counts.sum())
        aligned = as_positions(stored_array(arrays, "aligned", None, total, 2, gaps=True).astype(float))
        weights = stored_array(arrays, "weights", len(recipe.cells), len(names), recipe.knots, FILTERS)
        stored = {
            name.removeprefix("guide/"): each for name, each in arrays.items() if name.startswith("guide/")
        }
        guide = (
            Placer.from_state(stored, features=features.name, features_folder=features.folder)
            if stored
            else None
        )
        if not np.isfinite(aligned).any(axis=0).all():
            raise damaged("aligned")
        if guide and not set(guide.names) <= set(map(str, range(total))):
            raise damaged("guide")
        return cls(names, landmarks, closed, counts, CurvePrior(aligned, recipe), weights, guide)
