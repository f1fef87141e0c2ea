"""Placing on training images as on new ones, with detectors that have not seen them.

The maps of these trials are what the learners weigh, and what confidence is measured on.
"""

import cmath
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from homolog.arrays import Floats
from homolog.errors import TrainingError
from homolog.features.dense import Grid, Positions, render
from homolog.images.pyramid import Pyramid
from homolog.learning.folds import evenly
from homolog.learning.progress import yielding
from homolog.tasks.placing.alignment import extent
from homolog.tasks.placing.calibration import Calibration, Claims, calibrate
from homolog.tasks.placing.cues import cues, lead_of
from homolog.tasks.placing.decoding import PosedMaps, Scoring, Solution
from homolog.tasks.placing.examples import Example, open_picture
from homolog.tasks.placing.hypotheses import hypotheses
from homolog.tasks.placing.localiser import Query
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.recipe import ViewRecipe
from homolog.tasks.placing.records import HeldOut
from homolog.tasks.placing.training_recipe import FilterRecipe
from homolog.tasks.placing.training_set import TrainingSet
from homolog.tasks.placing.views import Picture, image_box


@dataclass(frozen=True, eq=False)
class Trial:
    example: Example
    placer: Placer  # that has not seen it
    hypotheses: list[PosedMaps]
    copy: tuple[Picture, Grid] | None = None  # what was placed in the image's stead, and its pixels' places

    @property
    def truth(self) -> Positions:
        return self.copy[1].locate(self.example.targets) if self.copy else self.example.targets

    @property
    def length(self) -> float:
        """The object's, in pixels."""
        labelled = extent(self.truth) if np.isfinite(self.truth).any() else 0
        return max(labelled, 0.25 * abs(self.example.pose.turn))

    @property
    def is_found(self) -> bool:
        """Whether one of its poses is near enough to the true one for the labels to be among the outputs."""
        off = [
            np.abs(each.pose.to_object(self.truth) - each.prior.mean) / each.prior.spread
            for each in self.hypotheses
        ]
        return bool(np.isfinite(self.truth).any() and min(map(np.nanmedian, off)) < 5)

    def picture(self) -> Picture:
        return self.copy[0] if self.copy else open_picture(self.example.key.image, self.placer.recipe.views)

    def best(self, scoring: Scoring) -> PosedMaps:
        localiser = replace(self.placer.localiser, scoring=scoring)
        return max(self.hypotheses, key=localiser.score) if len(self.hypotheses) > 1 else self.hypotheses[0]

    def in_image(self, points: Floats) -> Floats:
        """(n, 2) points of what was placed, in the labelled image."""
        return (
            np.column_stack([points, np.ones(len(points))]) @ self.copy[1].matrix().T if self.copy else points
        )


def run_trials(training: TrainingSet, placers: Sequence[Placer]) -> Generator[float, None, list[Trial]]:
    """`placers` are those of `fit_evidence`. With one image, distorted copies of it have to do."""
    recipe, views = training.plan.learners, training.recipe.views
    most = int(np.clip(recipe.most_tried_keypoints // len(training.names), 3, recipe.most_trials))
    if training.folds:
        chosen = evenly([each for each in training.examples if each.is_own], most)
        chosen += evenly([each for each in training.examples if not each.is_own], most - len(chosen))
        trials = [Trial(each, placers[1 + each.fold], []) for each in training.examples if each in chosen]
    else:
        rng, examples = np.random.default_rng(training.plan.seed), training.examples * recipe.copies
        trials = [
            Trial(each, placers[0], [], _distorted(each, views, rng)) for each in examples[: recipe.copies]
        ]
    return (yield from searched(trials))


def searched(trials: Sequence[Trial]) -> Generator[float, None, list[Trial]]:
    """The trials with their hypotheses. Of several objects in an image, each is sought near its own place."""
    done: list[Trial] = []
    scores: list[float] = []
    for index, trial in enumerate(trials):
        picture, localiser = trial.picture(), trial.placer.localiser
        if len(scores) > 2:
            localiser = replace(localiser, **usual_scores(scores))
        near = complex(np.nanmean(trial.truth)) if len(trial.example.others) else None
        steps = hypotheses(localiser, Query.unaided(picture, len(trial.truth), near))
        if found := (yield from yielding(index / len(trials), steps)):
            done.append(replace(trial, placer=replace(trial.placer, localiser=localiser), hypotheses=found))
            scores.append(done[-1].best(localiser.scoring).decode(localiser.scoring).score)
    if not done:
        raise TrainingError("The images are far larger than the objects on them. Crop them.")
    return done


def usual_scores(scores: Sequence[float]) -> dict[str, Any]:
    """A localiser's `usual_score`, and the share of it that few held-out images fall short of."""
    usual = max(float(np.median(scores)), 1.0)
    spread = (np.abs(np.array(scores) / usual - 1).sum() + 0.15) / (len(scores) + 1)
    return {"usual_score": usual, "convincing": float(np.clip(1 - 3 * spread, 0.35, 0.8))}


def solve(trials: Sequence[Trial], scoring: Scoring) -> Generator[None, None, list[Solution]]:
    solutions = []
    for trial in trials:
        best, localiser = trial.best(scoring), replace(trial.placer.localiser, scoring=scoring)
        solutions.append(best.solve(scoring)._replace(lead=lead_of(best, trial.hypotheses, localiser)))
        yield
    return solutions


def offsets(trials: Sequence[Trial], solutions: Sequence[Solution]) -> Positions:
    """(trials, keypoints) from each label to its position, in object lengths; NaN where it is hidden."""
    return np.array([(s.positions - t.truth) / t.length for t, s in zip(trials, solutions, strict=True)])


def miss_cost(errors: Positions, tolerance: float) -> Floats:
    """Grows like the error until that is a plain miss; zero for keypoints without a label."""
    return np.nan_to_num(np.tanh(np.abs(errors) / (1.5 * tolerance)))


def refined(
    placer: Placer, trials: Sequence[Trial], solutions: Sequence[Solution], recipe: FilterRecipe
) -> Generator[None, None, tuple[Placer, list[Solution]]]:
    """The placer with each refiner's best weight, and the solutions after them."""
    refiners, scoring = [], placer.localiser.scoring
    poses, tried = [trial.best(scoring).pose for trial in trials], np.array(recipe.weights)[:, None]
    for level, refiner in enumerate(placer.refiners):
        responses, errors = [], []
        for trial, pose, solution in zip(trials, poses, solutions, strict=True):
            responses.append(
                trial.placer.refiners[level].responses(trial.picture(), pose, solution.positions)
            )
            errors.append(
                offsets([trial], [refiner.weighed(responses[-1], tried, pose, solution, scoring)])[0]
            )
            yield
        costs = miss_cost(np.array(errors), scoring.recipe.tolerance).sum(axis=(0, 2))
        weight = recipe.copy_weight if trials[0].copy else recipe.weights[costs.argmin()]
        weights = np.full(len(placer.names), weight)
        refiners.append(replace(refiner, weights=weights))
        solutions = [
            refiner.weighed(own, weights, pose, solution, scoring)
            for own, pose, solution in zip(responses, poses, solutions, strict=True)
        ]
    return replace(placer, refiners=tuple(refiners)), list(solutions)


def calibrated(
    placer: Placer,
    scoring: Scoring,
    trials: Sequence[Trial],
    solutions: Sequence[Solution],
    training: TrainingSet,
) -> Placer:
    """The placer under that scoring. Copies of one image are too easy to measure confidence on."""
    scores, plan = [each.score for each in solutions], training.plan
    localiser = replace(placer.localiser, scoring=scoring, **usual_scores(scores))
    if trials[0].copy:
        usual = max(plan.learners.copy_score * localiser.usual_score, 1)
        localiser = replace(localiser, usual_score=usual, convincing=1.2)
        calibration = Calibration.of_one_image(len(placer.names), plan.confidence, bool(placer.guesses))
        return replace(placer, localiser=localiser, calibration=calibration)
    placer, recipe = replace(placer, localiser=localiser), scoring.recipe
    rows = []
    for trial, solution in zip(trials, solutions, strict=True):
        pose, example = trial.best(scoring).pose, trial.example
        counted = placer.shown(solution, pose) & example.is_decided & example.is_own
        counted &= solution.score > placer.least_fit * localiser.usual_score
        accepted = np.isin(np.arange(len(counted)), example.accepted)
        distances = np.abs(offsets([trial], [solution])[0])
        tolerance = recipe.tolerance_px / trial.length if recipe.tolerance_px else recipe.tolerance
        rows.append((cues(solution, pose, localiser), distances, counted, accepted, [tolerance]))
    claims = Claims(*map(np.array, zip(*rows, strict=True)))
    shares = training.guessed_share, training.accepted_share
    return replace(placer, calibration=calibrate(claims, *shares, plan.confidence, recipe.least_error))


def predictions(placer: Placer, trials: Sequence[Trial], solutions: Sequence[Solution]) -> HeldOut:
    """The solutions as the placer would give them."""
    rows = []
    for trial, solution in zip(trials, solutions, strict=True):
        pose = trial.best(placer.localiser.scoring).pose
        placed = placer.placement(solution, pose, image_box(*trial.example.size)).placement
        rows.append((trial.in_image(placed.points), placed.confidence, placed.expected_error))
    keys = tuple(trial.example.key for trial in trials)
    return HeldOut(keys, placer.names, *map(np.array, zip(*rows, strict=True)))


def _distorted(example: Example, views: ViewRecipe, rng: np.random.Generator) -> tuple[Picture, Grid]:
    """The image turned, resized, sheared and exposed otherwise, with noise."""
    (width, height), (zoom, turn, stretch, shear, gamma) = (
        example.size,
        rng.choice([-1, 1], 5) * rng.uniform(0.5, 1, 5),
    )
    step, slant = cmath.exp(complex(0.08 * zoom, 0.12 * turn)), 1j * (1 + 0.1 * complex(stretch, shear))
    grid = Grid(example.pose.centre, step, height, width, slant)
    grid = grid._replace(origin=grid.origin - step * (grid.origin.real + slant * grid.origin.imag))
    picture = open_picture(example.key.image, views)
    pixels = picture.exposed(render(picture.pyramid, grid), np.exp(0.4 * gamma))
    noise = rng.integers(-8, 9, (height, width, 1), np.int16)
    return Picture(Pyramid((pixels + noise).clip(0, 255).astype(np.uint8)), views), grid
