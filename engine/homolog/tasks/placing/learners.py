"""The two learners. Each turns the maps of held-out images into a `Scoring`, under the chosen loss."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Positions
from homolog.geometry.positions import as_points
from homolog.learning.likelihood import choice_misfit, fit_likeliest
from homolog.learning.progress import yielding
from homolog.settings import Settings
from homolog.structured.losses import Loss, TableLoss
from homolog.structured.ssvm import LatentProblem, Rival, fit_ssvm
from homolog.tasks.placing.decoding import DISTANCES, PosedMaps, Scoring, gain, loss_prices
from homolog.tasks.placing.training_recipe import LearnerRecipe, TrainingRecipe
from homolog.tasks.placing.validation import Trial


class SsvmScoring(NamedTuple):
    scoring: Scoring
    objective: float


Steps = Generator[SsvmScoring | None, None, None]


def as_vector(scoring: Scoring) -> Floats:
    """w: the maps' weights, then those of the shape, the pose and absence."""
    others = scoring.shape, scoring.pose, scoring.absence * scoring.sharpness
    return np.array([*scoring.maps.values(), *others])


def as_scoring(weights: Floats, like: Scoring) -> Scoring:
    *maps, shape, pose, absence = weights.tolist()
    by_name = dict(zip(like.maps, maps, strict=True))
    return replace(like, maps=by_name, shape=shape, pose=pose, absence=absence / sum(maps))


class _Choices:
    """The outputs in one pose: each keypoint takes a peak of its maps, the cell of its label, or none."""

    def __init__(
        self,
        posed: PosedMaps,
        trial: Trial,
        scoring: Scoring,
        prices: Floats,
        mixups: Floats | None,
        invented: float,
    ) -> None:
        """`invented` is the loss of showing a hidden keypoint."""
        self._prior, self._surprise, self._prices = posed.prior, posed.surprise, prices
        self._mixups, self._invented, recipe = mixups, invented, scoring.recipe
        self._truth, self._length = posed.pose.to_object(trial.truth), trial.length / abs(posed.pose.turn)
        self._hidden, self._floors = np.isnan(self._truth), gain(scoring.thresholds, recipe.floor)
        gains, core = posed.weighted(scoring), posed.prior.core
        core = core[trial.example.is_decided[core]]
        labelled = np.abs(posed.cells - np.nan_to_num(self._truth)[:, None]).argmin(axis=1)
        cells = np.column_stack([posed.peaks(gains, recipe.candidates), labelled])
        self._order = core[np.argsort(-gains[core].max(axis=1), kind="stable")]
        self._candidates = posed.cells[cells].astype(complex)
        absent = np.zeros_like(gains)
        self._gains = np.stack(
            [np.take_along_axis(posed.gains.get(n, absent), cells, 1) for n in scoring.maps], -1
        )
        self._losses = np.array([self._shown_loss(k, at) for k, at in enumerate(self._candidates)])
        # A peak within half the tolerance of a label stands for it.
        self._right = np.abs(self._candidates - self._truth[:, None]) < recipe.tolerance / 2 * self._length
        self._right[:, -1] = ~self._hidden

    def best(self, weights: Floats, multiplier: float | None) -> tuple[float, Rival]:
        """The output with the highest w·Φ + multiplier·d; or without a multiplier, the best right one."""
        gains = self._gains @ weights[:-3] - weights[-1] * self._floors[:, None]
        gains = (
            np.where(self._right, gains, -1e6) if multiplier is None else gains + multiplier * self._losses
        )

        def unseen(keypoint: int, at: Positions) -> Floats | float:
            if multiplier is None:
                return 0.0 if self._hidden[keypoint] else -1e6
            return multiplier * self._unseen_loss(keypoint, at)

        shape, choices, price, _ = self._prior.decode(
            self._candidates, gains, self._order, weights[-3], unseen
        )
        shown, absent = (self._order[(choices[self._order] >= 0) == side] for side in (True, False))
        loss = self._losses[shown, choices[shown]].sum() + sum(self._unseen_loss(k, shape[k]) for k in absent)
        features = np.r_[
            self._gains[shown, choices[shown]].sum(axis=0),
            -price,
            -self._surprise,
            self._floors[absent].sum(),
        ]
        rival = Rival(features / len(self._order), float(loss) / len(self._order))
        return float(rival.features @ weights + (multiplier or 0) * rival.distortion), rival

    def _shown_loss(self, keypoint: int, positions: Positions) -> Floats:
        if self._hidden[keypoint]:
            return np.full(np.shape(positions), self._invented)
        if self._mixups is None:
            return self._price(positions - self._truth[keypoint])
        # On another keypoint's label, a position costs what the table asks for mistaking the two.
        misses = self._price(positions[..., None] - self._truth[~self._hidden])
        return np.asarray((misses + (1 - misses) * self._mixups[keypoint, ~self._hidden]).min(axis=-1))

    def _price(self, offsets: Positions) -> Floats:
        return np.interp(np.abs(offsets) / self._length, DISTANCES, self._prices)

    def _unseen_loss(self, keypoint: int, positions: Positions) -> Floats | float:
        """A keypoint that takes no peak is absent, unless it has no threshold: then the shape places it."""
        if self._floors[keypoint] > 0 or self._hidden[keypoint]:
            return float(not self._hidden[keypoint])
        return self._shown_loss(keypoint, np.asarray(positions))


class PlacingProblem(LatentProblem):
    """One held-out image. The latent h is the pose, among those that the search has looked at closely.

    Φ and the distortion are means over the keypoints.
    """

    def __init__(self, trial: Trial, scoring: Scoring, loss: Loss, plan: TrainingRecipe) -> None:
        prices, invented = loss_prices(loss, scoring.recipe.tolerance), 1 / plan.confidence.lost_point_cost
        prices = np.minimum(prices / max(np.interp(plan.learners.worst_miss, DISTANCES, prices), 1e-9), 1)
        mean = as_points(trial.hypotheses[0].prior.mean)
        mixups = loss.table(mean, trial.placer.names) if isinstance(loss, TableLoss) else None
        self._poses = [_Choices(each, trial, scoring, prices, mixups, invented) for each in trial.hypotheses]

    def truth(self, weights: Floats) -> Floats:
        return self._best(weights, None).features

    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        return self._best(weights, multiplier)

    def _best(self, weights: Floats, multiplier: float | None) -> Rival:
        return max((each.best(weights, multiplier) for each in self._poses), key=lambda each: each[0])[1]


def ssvm_regularisation(settings: Settings, trials: Sequence[Trial], recipe: LearnerRecipe) -> float:
    """λ. Copies of one image all have its shape, so they may move the weights only a little."""
    if not isinstance(settings.regularisation, str):
        return settings.regularisation
    return 8 * recipe.stiffness if trials[0].copy else recipe.stiffness / len(trials)


def ssvm_steps(
    trials: Sequence[Trial], start: Scoring, loss: Loss, settings: Settings, plan: TrainingRecipe
) -> Steps:
    """Minimise λ‖w − w₀‖² + the mean slack, where w₀ is `start`. Yields each step's scoring."""
    problems, recipe = [], plan.learners
    for trial in trials:
        if trial.is_found and trial.example.is_decided[trial.hypotheses[0].prior.core].any():
            problems.append(PlacingProblem(trial, start, loss, plan))
        yield None
    if not (problems and recipe.steps):
        return
    for scale in recipe.scales:
        prior = scale * as_vector(start)
        if (yield from yielding(None, fit_ssvm(problems, prior, steps=0))).objective > recipe.least_slack:
            break
    # Outputs are decoded exactly enough here that none needs to be sampled.
    objective = "margin" if settings.chosen_objective() == "margin" else "slack"
    regularisation = ssvm_regularisation(settings, trials, recipe)
    for step in fit_ssvm(
        problems,
        prior,
        objective=objective,
        regularisation=regularisation,
        steps=recipe.steps,
        tolerance=1e-3,
    ):
        if step is None:
            yield None
            continue
        weights = np.maximum(step.weights, recipe.least_weight * prior)
        # Only the weights' ratios decide the output, so their scale is put back. Sharper maps would snap
        # a position to its cell.
        sharper = weights[:-3].sum() / start.sharpness
        weights /= max(np.sqrt(sharper * weights[-3] / start.shape), sharper)
        yield SsvmScoring(as_scoring(weights, start), step.objective)


def likeliest_weights(trials: Sequence[Trial], start: Scoring) -> Generator[None, None, Scoring]:
    """The weights under which α, each keypoint's posterior given the others, best foretells the labels.

    They minimise −Σ log Σ_i α_i exp(−|y_i − label|² / 2σ²), with σ one cell, held gently to `start`.
    """
    tables, targets = [], []
    for trial in trials:
        posed = trial.best(start)
        solution, truth, core = posed.solve(start), posed.pose.to_object(trial.truth), posed.prior.core
        noise = start.recipe.noise**2 + (solution.spread * (1 - solution.mass)) ** 2
        prices = posed.prices(
            *posed.prior.expectations(posed.pose.to_object(solution.positions), noise, core)
        )
        kept = core[np.isfinite(truth[core])]
        away = np.abs(posed.cells - truth[kept, None]) / abs(posed.grid.step / posed.pose.turn)
        logs = (posed.weighted(start) - prices)[kept] + 1e3 * (away < 2.5)
        cells = np.argpartition(-logs, 400, axis=1)[:, :400]
        planes = [*(posed.gains.get(name, 0 * prices) for name in start.maps), -prices]
        tables.append(np.stack([np.take_along_axis(each[kept], cells, 1) for each in planes], axis=-1))
        targets.append(np.exp(-np.minimum(np.take_along_axis(away, cells, 1) ** 2 / 2, 12)))
        yield
    table, closeness, usual = np.concatenate(tables), np.concatenate(targets), as_vector(start)[:-2]

    def misfit(logs: Floats) -> tuple[float, Floats]:
        weights = usual * np.exp(logs)
        value, slope = choice_misfit(table @ weights.astype(np.float32), closeness)
        return value, slope.ravel() @ table.reshape(-1, len(usual)) * weights

    logs = fit_likeliest(misfit, np.zeros(len(usual)), 4.0, bounds=(-3, 1), tolerance=1e-4)
    weights = usual * np.exp(logs)
    return as_scoring(np.r_[weights, start.pose, start.absence * weights[:-1].sum()], start)
