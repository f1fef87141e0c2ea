"""A run of the paper preset, which has nothing to choose and so holds no training pair back."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cache

from homolog.arrays import Floats, Ints
from homolog.geometry.positions import as_points
from homolog.learning.folds import evenly
from homolog.project import InstanceKey, Pair, Project
from homolog.project.positions import positions_of
from homolog.settings import Settings
from homolog.tasks.matching.measures import f1, link_counts
from homolog.tasks.matching.paper import (
    TRANSFORMS,
    Frames,
    PaperMatcher,
    SiftPoints,
    describe,
    fit_paper_matcher,
)
from homolog.tasks.matching.recipe import PAPER_RECIPE
from homolog.tasks.matching.records import MatchingStep, Recorder
from homolog.tasks.matching.verdict import Judge, judging_pairs

_STEPS_BETWEEN_MODELS = 5


def fit_paper_preset(
    project: Project, judge: Judge, settings: Settings, recorder: Recorder
) -> Generator[None, None, None]:
    dataset = judge.dataset

    @cache
    def side(key: InstanceKey) -> SiftPoints:
        instance, names = project.instances[key], dataset.specimen(key).names
        return describe(instance.image, as_points(positions_of(instance.labels, names)), PAPER_RECIPE)

    def count(pairs: Sequence[Pair], weights: Floats) -> Generator[None, None, list[Ints]]:
        counts = []
        for pair in pairs:
            yield
            frames = Frames(side(pair.a), side(pair.b))
            partners, totals = frames.best(frames.appearance(weights), weights[-1], TRANSFORMS)
            counts.append(link_counts(partners[totals.argmax()], dataset.truth(pair)))
        return counts

    pairs = [
        (project.instances[p.a], project.instances[p.b])
        for p in evenly(dataset.selection.train, 2 * dataset.recipe.training.most_pairs)
    ]
    fitting = fit_paper_matcher(
        pairs, loss=settings.chosen_loss(), objective=settings.chosen_objective(), seed=settings.seed
    )
    while True:
        try:
            step = next(fitting)
        except StopIteration as stop:
            matcher, bound = stop.value
            break
        yield
        if step is None or not step.step:
            continue
        reached = MatchingStep("Latent SSVM, as published", PaperMatcher(step.weights))
        if step.step % _STEPS_BETWEEN_MODELS:
            recorder.add_step(reached, None, objective=step.objective)
            continue
        counts = yield from count(dataset.splits.pairs, step.weights)
        judged = (yield from count(judging_pairs(dataset), step.weights)) if dataset.test else counts
        report = judge.report(f1(counts), judged)
        recorder.add_step(reached, report, train=report.train, objective=step.objective)
        recorder.publish(reached.matcher, report)
    recorder.publish(matcher, replace(report, bound=bound.sentence, regularisation=1 / len(pairs)))
