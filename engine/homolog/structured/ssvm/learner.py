"""The latent structured SVM: minimise λ‖w − prior‖² + the mean slack."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.errors import InputError
from homolog.structured.ssvm.objectives import Objective, sample_count, stack
from homolog.structured.ssvm.problem import LatentProblem, Rivals
from homolog.structured.ssvm.programme import solve_planes


@dataclass(frozen=True, eq=False)
class SsvmStep:
    """The weights after `step` steps. Step 0 is the prior."""

    step: int
    weights: Floats
    objective: float


Steps = Generator[SsvmStep | None, None, SsvmStep]


@dataclass(frozen=True)
class _Task:
    problems: Sequence[LatentProblem]
    objective: Objective
    prior: Floats
    regularisation: float

    def sweep(self, weights: Floats) -> Generator[None, None, tuple[Floats, Rivals]]:
        """Every example's right output and worst rival."""
        truths, rivals = [], []
        for problem in self.problems:
            truth, rival = self.objective.worst(problem, weights)
            truths.append(truth)
            rivals.append(rival)
            yield
        return np.array(truths, dtype=float), stack(rivals)

    def value(self, weights: Floats, truths: Floats, rivals: Rivals) -> float:
        """The objective, against (n, k) rivals."""
        slacks = self.objective.slacks(truths[:, None], rivals, weights).max(axis=1)
        return float(self.regularisation * np.sum((weights - self.prior) ** 2) + slacks.mean())


def fit_ssvm(
    problems: Sequence[LatentProblem],
    prior: Floats,
    *,
    objective: str = "margin",
    regularisation: float | None = None,
    steps: int = 30,
    solver: str = "cutting-plane",
    samples: int | None = None,
    tolerance: float = 0.01,
    seed: int = 0,
) -> Steps:
    """Learn weights. Yields an SsvmStep after each pass, and None in between as a chance to stop.

    Parameters
    ----------
    prior : (ℓ,) the weights to start from and to regularise towards.
    objective : "margin", "slack" or "sampled".
    regularisation : λ; 1/n by default.
    solver : "cutting-plane" has no step size, reports the best weights so far, and stops early once it
        can gain less than `tolerance` of the objective. "subgradient" is the paper's: steps of 1/√t.
    samples : n′ of the sampled objective; `sample_count(n)` by default.
    """
    if not problems:
        raise InputError("The SSVM needs at least one training example.")
    regularisation = 1 / len(problems) if regularisation is None else regularisation
    samples = sample_count(len(problems)) if samples is None else samples
    if not 0 < regularisation < np.inf or steps < 0 or samples < 1:
        raise InputError("The SSVM needs a positive regularisation, steps ≥ 0 and samples ≥ 1.")
    slack = Objective(objective, samples, np.random.default_rng(seed))
    task = _Task(problems, slack, np.array(prior, dtype=float), regularisation)
    if solver == "cutting-plane":
        return _cutting_planes(task, steps, tolerance)
    if solver == "subgradient":
        return _subgradient(task, steps)
    raise InputError(f"There is no solver {solver!r}. Choose cutting-plane or subgradient.")


def _subgradient(task: _Task, steps: int) -> Steps:
    weights = task.prior
    for step in range(steps + 1):
        truths, rivals = yield from task.sweep(weights)
        reached = SsvmStep(step, weights, task.value(weights, truths, _joined([rivals])))
        yield reached
        active = task.objective.slacks(truths, rivals, weights) > 0
        gradient = 2 * task.regularisation * (weights - task.prior)
        gradient -= active @ task.objective.slopes(truths, rivals) / len(truths)
        weights = weights - gradient / np.sqrt(step + 1)
    return reached


def _cutting_planes(task: _Task, steps: int, tolerance: float) -> Steps:
    """CCCP. Fixing each right output's h at the best weights so far gives a convex upper bound, which is
    minimised against every rival met so far. Rivals do not depend on that h, so none is ever dropped.
    """
    weights = best = task.prior
    met: list[Rivals] = []
    for step in range(steps + 1):
        truths, rivals = yield from task.sweep(weights)
        met.append(rivals)
        known = _joined(met)
        if step == 0:
            best_truths = truths
        # Both are judged on the same rivals, because a sampled or approximate search misses some.
        value, best_value = task.value(weights, truths, known), task.value(best, best_truths, known)
        if value < best_value:
            best, best_truths, best_value = weights, truths, value
        reached = SsvmStep(step, best, best_value)
        yield reached
        if step == steps:
            break
        slopes = task.objective.slopes(best_truths[:, None], known)
        offsets = known.distortions - slopes @ task.prior
        weights = task.prior + (yield from solve_planes(slopes, offsets, task.regularisation))
        if best_value - task.value(weights, best_truths, known) <= tolerance * best_value + 1e-9:
            break
    return reached


def _joined(sweeps: list[Rivals]) -> Rivals:
    return Rivals(*(np.stack(column, axis=1) for column in zip(*sweeps, strict=True)))
