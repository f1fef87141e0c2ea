"""A run of the paper preset, which has nothing to choose and so holds no training pair back."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cache

from homolog.arrays import Floats
from homolog.geometry.positions import as_points
from homolog.learning.folds import evenly
from homolog.learning.progress import yielding
from homolog.project import InstanceKey, Pair, Project
from homolog.project.positions import positions_of
from homolog.settings import Settings
from homolog.tasks.matching.measures import JudgedPair, f1
from homolog.tasks.matching.paper import (
    PAPER_STEPS,
    TRANSFORMS,
    Frames,
    PaperMatcher,
    SiftPoints,
    describe,
    fit_paper_matcher,
)
from homolog.tasks.matching.recipe import PAPER_RECIPE
from homolog.tasks.matching.records import PAPER_PHASE, MatchingStep, Recorder
from homolog.tasks.matching.verdict import Judge

_STEPS_BETWEEN_MODELS = 5
_DESCRIBED, _FITTED = 0.1, 0.95  # the fraction done when the steps begin and end


def fit_paper_preset(
    project: Project, judge: Judge, settings: Settings, recorder: Recorder
) -> Generator[float, None, None]:
    dataset = judge.dataset

    @cache
    def side(key: InstanceKey) -> SiftPoints:
        instance, names = project.instances[key], dataset.specimen(key).names
        return describe(instance.image, as_points(positions_of(instance.labels, names)), PAPER_RECIPE)

    def count(pairs: Sequence[Pair], weights: Floats) -> Generator[None, None, list[JudgedPair]]:
        judged = []
        for pair in pairs:
            yield
            frames = Frames(side(pair.a), side(pair.b))
            partners, totals = frames.best(frames.appearance(weights), weights[-1], TRANSFORMS)
            judged.append(
                JudgedPair.of(pair, partners[totals.argmax()], dataset.truth(pair), side(pair.b).points)
            )
        return judged

    pairs = [
        (project.instances[p.a], project.instances[p.b])
        for p in evenly(dataset.selection.train, 2 * dataset.recipe.training.most_pairs)
    ]
    fitting = fit_paper_matcher(
        pairs, loss=settings.chosen_loss(), objective=settings.chosen_objective(), seed=settings.seed
    )
    fraction = 0.0
    while True:
        try:
            step = next(fitting)
        except StopIteration as stop:
            matcher, bound = stop.value
            break
        if step is not None:
            fraction = _DESCRIBED + (_FITTED - _DESCRIBED) * step.step / PAPER_STEPS
        elif fraction < _DESCRIBED:
            fraction = min(fraction + _DESCRIBED / (3 * len(pairs)), _DESCRIBED)
        yield fraction
        if step is None or not step.step:
            continue
        reached = MatchingStep(PAPER_PHASE, PaperMatcher(step.weights))
        if step.step % _STEPS_BETWEEN_MODELS:
            recorder.add_step(reached, None, objective=step.objective)
            continue
        taught = yield from yielding(fraction, count(dataset.splits.pairs, step.weights))
        tested = yield from yielding(fraction, count(dataset.test, step.weights))
        report = judge.report(
            f1([each.counts for each in taught]), [each.counts for each in tested or taught]
        )
        recorder.add_step(reached, report, train=report.train, objective=step.objective)
        recorder.publish(reached.matcher, report)
    recorder.latest = replace(recorder.latest, judged=tuple(tested or taught))
    recorder.publish(matcher, replace(report, bound=bound.sentence, regularisation=1 / len(pairs)))
