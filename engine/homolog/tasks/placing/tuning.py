"""From the evidence and its trials to a finished placer: absence, the learner, refinement, confidence."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from homolog.geometry.positions import as_points
from homolog.settings import SSVM_PLACING_LOSS, Settings
from homolog.structured.losses import LOSSES, Loss
from homolog.tasks.placing import learners, validation
from homolog.tasks.placing.calibration import absence_thresholds
from homolog.tasks.placing.decoding import DISTANCES, Scoring, Solution, loss_prices
from homolog.tasks.placing.placer import Placer
from homolog.tasks.placing.records import HeldOut, PlacingStep
from homolog.tasks.placing.training_set import TrainingSet
from homolog.tasks.placing.validation import Trial


class Tuning:
    """Under one choice of learner and loss. Each step leaves a usable `placer`."""

    def __init__(
        self, training: TrainingSet, placer: Placer, trials: Sequence[Trial], settings: Settings
    ) -> None:
        self._training, self._untrained, self._trials, self._settings = training, placer, trials, settings
        self._plan = training.plan
        self.placer: Placer | None = None
        self.loss: Loss = LOSSES[SSVM_PLACING_LOSS] if settings.loss is None else settings.chosen_loss()
        self.steps: tuple[PlacingStep, ...] = ()

    def run(self) -> Generator[None, None, Placer]:
        trials, scoring = self._trials, self._untrained.localiser.scoring
        solutions = yield from validation.solve(trials, scoring)
        decided = np.array([each.is_decided for each in self._training.examples])
        hidden = np.isnan([each.targets for each in self._training.examples]) & decided
        thresholds = absence_thresholds(
            np.array([each.response for each in solutions]),
            np.isfinite([t.truth for t in trials]),
            np.array([np.isnan(t.truth) & t.example.is_decided for t in trials]),
            hidden.sum(0) / (decided.sum(0) + 6),
            self._plan.confidence,
            scoring.recipe.blur,
        )
        # A few images say little about how a keypoint looks when it is hidden, and copies say less.
        trust = np.where(hidden.any(axis=0), len(trials) / (len(trials) + 2), 1) * decided.mean(axis=0)
        trust *= self._plan.learners.copy_score**3 if trials[0].copy else 1
        scoring = replace(scoring, thresholds=thresholds * trust * self._plan.confidence.judges_absence)
        self._record_mean_shape()
        solutions = yield from self._record("Evidence", scoring)
        learner = self._ssvm if self._settings.method == "ssvm" else self._ridge
        scoring, solutions = yield from learner(scoring, solutions)
        assert self.placer is not None
        self._untrained, solutions = yield from validation.refined(
            self.placer, trials, solutions, self._plan.filters
        )
        yield from self._record("Refinement", scoring, solutions=solutions)
        return self.placer

    def _ssvm(
        self, scoring: Scoring, solutions: list[Solution]
    ) -> Generator[None, None, tuple[Scoring, list[Solution]]]:
        for step in learners.ssvm_steps(self._trials, scoring, self.loss, self._settings, self._plan):
            if step is not None:
                same = np.allclose(learners.as_vector(step.scoring), learners.as_vector(scoring))
                scoring = scoring if same else step.scoring
                solutions = yield from self._record("Latent SSVM", scoring, step.objective, solutions * same)
            yield
        return scoring, solutions

    def _ridge(
        self, scoring: Scoring, solutions: list[Solution]
    ) -> Generator[None, None, tuple[Scoring, list[Solution]]]:
        if not self._trials[0].copy:
            scoring = yield from learners.likeliest_weights(self._trials, scoring)
            yield from self._record("Weighing the evidence", scoring)
        tried, recipe = [], self._plan.learners
        for loss in [self.loss] if self._settings.loss else [LOSSES[key] for key in recipe.losses]:
            under = replace(scoring, prices=loss_prices(loss, scoring.recipe.tolerance))
            tried.append((*(yield from self._held_out_costs(under)), loss, under))
        _, mean_loss, self.loss, decided = min(tried, key=lambda each: each[0])
        scoring = decided
        for temperature in () if self._trials[0].copy else recipe.temperatures:
            softer = decided.tempered(temperature)
            if (own := (yield from self._held_out_costs(softer))[1]) < mean_loss:
                scoring, mean_loss = softer, own
        return scoring, (yield from self._record("Kernel ridge", scoring, mean_loss))

    def _held_out_costs(self, scoring: Scoring) -> Generator[None, None, tuple[float, float]]:
        """The cost by which losses are compared, and the mean of the loss that `scoring` decodes under."""
        assert scoring.prices is not None
        errors = validation.offsets(self._trials, (yield from validation.solve(self._trials, scoring)))
        losses = np.interp(np.abs(errors), DISTANCES, scoring.prices)
        return float(validation.miss_cost(errors, scoring.recipe.tolerance).sum()), float(np.nanmean(losses))

    def _record(
        self,
        phase: str,
        scoring: Scoring,
        objective: float | None = None,
        solutions: list[Solution] | None = None,
    ) -> Generator[None, None, list[Solution]]:
        trials = self._trials
        solutions = solutions or (yield from validation.solve(trials, scoring))
        self.placer = validation.calibrated(self._untrained, scoring, trials, solutions, self._training)
        posed, held_out = trials[0].best(scoring), validation.predictions(self.placer, trials, solutions)
        to_image = posed.grid.matrix()
        if trials[0].copy:
            to_image = trials[0].copy[1].matrix() @ np.vstack([to_image, [0, 0, 1]])
        self.steps += (PlacingStep(phase, objective, held_out, posed.loss_maps(scoring), to_image),)
        return solutions

    def _record_mean_shape(self) -> None:
        """What is known without looking at the image."""
        points = []
        for trial in self._trials:
            localiser = trial.placer.localiser
            usual = localiser.poses.usual(*trial.example.size).to_image(localiser.shape.mean)
            points.append(trial.in_image(as_points(usual)))
        keys, blank = tuple(each.example.key for each in self._trials), np.zeros(np.shape(points)[:2])
        held_out = HeldOut(keys, self._training.names, np.array(points), blank, blank + np.nan)
        self.steps += (PlacingStep("Mean shape", None, held_out),)
