"""Sub-pixel refinement: a ridge filter for each keypoint, run over a small patch at high resolution."""

import cmath
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from homolog.arrays import Complex, Floats, Ints
from homolog.features.dense import GradientField, Grid, Positions, log, render
from homolog.structured.ridge import solve_ridge
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing.decoding import Scoring, Solution
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.recipe import RefiningRecipe
from homolog.tasks.placing.training_recipe import FilterRecipe
from homolog.tasks.placing.views import Picture


def filter_length(recipe: RefiningRecipe) -> int:
    return GradientField.length(recipe.bins) + 1


def resolutions(unit: float, recipe: FilterRecipe) -> list[float]:
    """The pixels to a unit of each refiner in turn, for objects that are `unit` pixels long."""
    if unit < recipe.small_unit:
        return list(recipe.small_resolutions)
    return [*recipe.resolutions, *(each for each in recipe.finer if each < 2 * unit)]


@dataclass(frozen=True, eq=False)
class Refiner:
    resolution: float  # pixels to a unit
    filters: Floats  # (keypoints, filter length)
    weights: Floats  # of each keypoint's log response; under a `ShiftRule`, the share of its move
    recipe: RefiningRecipe

    def refine(self, picture: Picture, pose: Pose, solution: Solution, scoring: Scoring) -> Solution:
        responses: Floats = np.zeros((len(self.weights), len(_offsets(self.recipe))), np.float32)
        if self.weights.any():
            responses = self.responses(picture, pose, solution.positions)
        if (rule := self.recipe.shift) is None:
            return self.weighed(responses, self.weights, pose, solution, scoring)
        offsets = _offsets(self.recipe)
        chances = softmax(rule.sharpness * responses - np.abs(offsets) ** 2 / (2 * rule.trust**2), axis=1)
        moves = self.weights * (chances @ offsets) * self.recipe.cell_pixels / self.resolution
        return solution._replace(positions=solution.positions + pose.to_image(moves) - pose.centre)

    def responses(self, picture: Picture, pose: Pose, positions: Positions) -> Floats:
        """(keypoints, offsets): the log of each filter's closeness in a window around its position."""
        found = np.empty((len(positions), len(_offsets(self.recipe))), np.float32)
        for chosen in blocks(np.arange(len(positions)), 64):
            rows = _describe(picture, pose, self.resolution, positions[chosen], self.recipe)
            found[chosen] = (rows @ self.filters[chosen, 1:, None])[..., 0] + self.filters[chosen, :1]
        return log(np.maximum(found, 0) + np.float32(self.recipe.floor))

    def weighed(
        self, responses: Floats, weights: Floats, pose: Pose, solution: Solution, scoring: Scoring
    ) -> Solution:
        """The learner decides again, so a keypoint between two likely places is not pulled to the nearer.

        Leading axes of `weights` give as many posteriors and positions.
        """
        shape, evidence = (
            pose.to_object(solution.positions),
            weights.astype(np.float32)[..., None] * responses,
        )
        cell = self.recipe.cell_pixels / self.resolution
        posterior = solution.posterior.zoomed(shape, _steps(self.recipe), cell, evidence, self.recipe.temper)
        return solution._replace(
            positions=pose.to_image(scoring.settled(posterior, shape)), posterior=posterior
        )


def training_rows(
    picture: Picture,
    pose: Pose,
    resolution: float,
    targets: Positions,
    turns: Sequence[complex],
    recipe: RefiningRecipe,
) -> Floats:
    """(keypoints, turns × offsets, filter length) descriptors around the targets; zeros for a hidden one."""
    rows = np.zeros((len(targets), len(turns), len(_offsets(recipe)), filter_length(recipe)), np.float32)
    if (shown := np.isfinite(targets)).any():
        rows[shown, ..., 0] = 1
        for index, turn in enumerate(turns):
            turned = pose._replace(turn=pose.turn * turn)
            rows[shown, index, :, 1:] = _describe(picture, turned, resolution, targets[shown], recipe)
    return rows.reshape(len(targets), -1, rows.shape[-1])


def training_turns(examples: int, recipe: FilterRecipe) -> tuple[complex, ...]:
    if examples > recipe.most_turned:
        return (1,)
    return 1, cmath.rect(1 + recipe.zoom, recipe.turn), cmath.rect(1 - recipe.zoom, -recipe.turn)


def fit_filters(
    rows: Iterable[Floats], folds: Sequence[int], held_out: int, window: RefiningRecipe, recipe: FilterRecipe
) -> Generator[None, None, Floats]:
    """From each example's `training_rows`: (1 + held_out, keypoints, filter length) filters.

    The first have seen every example, and the others all but one fold.
    """
    closeness = np.exp(-(np.abs(_offsets(window)) ** 2) / (2 * recipe.width**2))
    grams: list[Any] = [0] * max(held_out, 1)
    sums, ridge = grams.copy(), 0.0
    for own, fold in zip(rows, folds, strict=True):  # one at a time, so that memory does not grow with them
        own, fold, ridge = own.astype(float), fold * bool(held_out), max(ridge, recipe.ridge * own.shape[1])
        grams[fold] += np.array([each.T @ each for each in own])
        sums[fold] += np.resize(closeness, own.shape[1]) @ own
        yield
    gram, total, filters = np.sum(grams, axis=0), np.sum(sums, axis=0), []
    for unseen_gram, unseen_sums in [(0, 0), *zip(grams[:held_out], sums[:held_out], strict=True)]:
        filters.append(solve_ridge(gram - unseen_gram, (total - unseen_sums)[..., None], ridge)[..., 0])
        yield
    return np.array(filters, np.float32)


def _steps(recipe: RefiningRecipe) -> Ints:
    return np.arange(-recipe.reach, recipe.reach + 1)


def _offsets(recipe: RefiningRecipe) -> Complex:
    return (_steps(recipe) + 1j * _steps(recipe)[:, None]).ravel()


def _describe(
    picture: Picture, pose: Pose, resolution: float, positions: Positions, recipe: RefiningRecipe
) -> Floats:
    """(positions, offsets, filter length − 1), from upright patches that are stacked into one image."""
    count, side, steps = len(positions), 2 * (recipe.reach + recipe.border) + 1, _steps(recipe)
    (step, slant), pixels = pose.axes(resolution), side * recipe.cell_pixels
    grids = [Grid.around(at, step, pixels, pixels, slant) for at in positions.tolist()]
    stacked = picture.exposed(np.concatenate([render(picture.pyramid, grid) for grid in grids]))
    field = GradientField(stacked, Grid(0, 1, side * count, side), recipe.bins)
    window = (side // 2 + steps + side * (side // 2 + steps[:, None])).ravel()
    cells = (window + side**2 * np.arange(count)[:, None]).ravel()
    return field.describe(cells).reshape(count, len(window), -1)
