"""The fitted model of curves, and how it traces them on an image."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Complex, Floats, Ints, State
from homolog.features import Features
from homolog.geometry.curves import normals
from homolog.geometry.positions import as_points, as_positions
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.stored import damaged, recipe_state, stored_array, stored_recipe
from homolog.tasks.curves.doubt import CurveDoubt, TracedCurve, smoothed
from homolog.tasks.curves.path import follow
from homolog.tasks.curves.prior import CurvePrior
from homolog.tasks.curves.recipe import CurveRecipe
from homolog.tasks.curves.response import FILTERS, band_filters, respond
from homolog.tasks.placing import Placement, Placer

Points = Mapping[str, tuple[float, float]]
Errors = Mapping[str, float]

_FEWEST_POINTS = 2


class Leads(NamedTuple):
    """What is known of each of the prior's points before the image is read."""

    positions: Complex  # pixels; NaN where nothing is
    exact: Bools
    errors: Floats  # expected, in pixels; NaN where a model placed it and did not say


class CurveReading(NamedTuple):
    """The points of all the curves in one row, before any doubt is put on them."""

    points: Floats  # (n, 2) pixels
    cues: Floats  # (n, F)
    length: float  # of the object, in pixels


def object_length(parts: Iterable[Floats]) -> float:
    """The longer side of the box around its landmarks and curves."""
    return max(float(np.ptp(np.concatenate(list(parts)), axis=0).max()), 1.0)


def _nearby(places: Complex, leads: Complex, errors: Floats, recipe: CurveRecipe) -> Floats:
    """The leads' expected error, averaged at each place so that the nearest count most."""
    known = np.isfinite(leads)
    weights = 1 / (abs(places[:, None] - leads[known]) + recipe.usual_spread) ** 2
    return np.asarray(weights @ np.nan_to_num(errors[known], nan=recipe.placed_error) / weights.sum(axis=1))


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
    doubt: CurveDoubt = field(default_factory=CurveDoubt)

    @property
    def recipe(self) -> CurveRecipe:
        return self.prior.recipe

    def points_of(self, curve: int) -> Ints:
        return len(self.landmarks) + self.counts[:curve].sum() + np.arange(self.counts[curve])

    def trace(
        self, image: ImageLike, placed: Points, fixed: Points | None = None, errors: Errors | None = None
    ) -> dict[str, TracedCurve]:
        """Each curve, from the landmarks that a model `placed` or a person `fixed`.

        `errors` are the expected errors of those that a model placed, even if a person then accepted them.
        They change the doubt and not the curves. Empty if fewer than two landmarks say where the object is.
        """
        return finish(self.trace_steps(image, placed, fixed, errors))

    def trace_steps(
        self, image: ImageLike, placed: Points, fixed: Points | None = None, errors: Errors | None = None
    ) -> Generator[None, None, dict[str, TracedCurve]]:
        """`trace`, yielding often."""
        guided, given = None, {**placed, **(fixed or {})}
        if self.guide:
            held = {str(index): given[name] for index, name in enumerate(self.landmarks) if name in given}
            guided = (yield from self.guide.analyse_steps(image, fixed=held)).solve(held)
        leads = self.leads(placed, fixed or {}, errors or {}, guided)
        reading = yield from self.read_steps(Pyramid(open_image(image)), leads)
        return self.curves_of(reading) if reading else {}

    def leads(self, placed: Points, fixed: Points, errors: Errors, guided: Placement | None) -> Leads:
        count, given = len(self.prior.mean), {**placed, **fixed}
        leads = Leads(np.full(count, np.nan, complex), np.zeros(count, bool), np.full(count, np.nan))
        if guided:
            indices = list(map(int, guided.names))
            leads.positions[indices], leads.errors[indices] = (
                as_positions(guided.points),
                guided.expected_error,
            )
        for index, name in enumerate(self.landmarks):
            if name in given:
                leads.positions[index], leads.exact[index] = complex(*given[name]), name in fixed
                leads.errors[index] = errors.get(name, 0.0 if name in fixed else np.nan)
        return leads

    def curves_of(self, reading: CurveReading) -> dict[str, TracedCurve]:
        curves, pixels = {}, self.recipe.tolerance_px
        tolerance = pixels / reading.length if pixels else self.recipe.tolerance
        for curve, name in enumerate(self.names):
            own = self.points_of(curve) - len(self.landmarks)
            errors = self.doubt.errors(reading.cues[own], own)
            confidence = self.doubt.confidence(errors, tolerance)
            curves[name] = TracedCurve(reading.points[own], errors * reading.length, confidence)
        return curves

    def read_steps(self, pyramid: Pyramid, leads: Leads) -> Generator[None, None, CurveReading | None]:
        positions, exact, _ = leads
        if len(np.unique(positions[np.isfinite(positions)])) < _FEWEST_POINTS:
            return None
        start, pose = self.prior.given(positions, exact)
        model, recipe, spreads = start, self.recipe, []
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
            spreads.append(np.sqrt(doubts[every] / recipe.rows_alike))
            if cell != recipe.cells[-1]:
                model = start.given(every, across[every], found_at[every], doubts[every])
        points = as_points(pose.apply(found_at[every])).clip(-0.5, pyramid.extent - 0.5)
        landmarks = as_points(positions[: len(self.landmarks)])
        length = object_length([points, landmarks[np.isfinite(landmarks[:, 0])]])
        radius = float(abs(pose.turn))
        nearby = _nearby(found_at[every], pose.undo(positions), leads.errors / radius, recipe)
        first, last = spreads[0], spreads[-1]
        lengths = [first, last, np.full_like(first, first.mean()), nearby]
        return CurveReading(points, self._cues(np.transpose(lengths) * radius / length), length)

    def _cues(self, lengths: Floats) -> Floats:
        """In the order of `USUAL_WEIGHTS`, from shares of the object's length."""
        parts = zip(np.split(lengths, self.counts.cumsum()[:-1]), self.closed.tolist(), strict=True)
        lengths = np.concatenate([smoothed(part, closed, self.recipe.cue_width) for part, closed in parts])
        constants = np.tile([1, 1 / len(self.prior.aligned)], (len(lengths), 1))
        logs = np.log1p(lengths / self.recipe.least_error)
        return np.column_stack([constants, logs, logs[:, -1].clip(max=1)])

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
            **self.doubt.state(),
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
        doubt = CurveDoubt.from_state(arrays, int(counts.sum()))
        return cls(names, landmarks, closed, counts, CurvePrior(aligned, recipe), weights, guide, doubt)
