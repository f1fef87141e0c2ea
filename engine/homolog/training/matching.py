"""The stages of a run that learn to match."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from homolog.arrays import Ints
from homolog.model import Model
from homolog.settings import Settings
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.scorers import LinearScorer, RidgeScorer
from homolog.tasks.matching.ssvm_learner import bound
from homolog.training.evaluation import f1, link_counts
from homolog.training.fitting import (
    Prepared,
    Trial,
    calibrate,
    count_links,
    fit_names,
    prepare,
    search_pairs,
    validate,
)
from homolog.training.material import Material
from homolog.training.records import Progress, Recorder
from homolog.training.verdict import Judge, judging_pairs, untrained_answer


def measure_baseline(
    material: Material, settings: Settings, recorder: Recorder
) -> Generator[float, None, Judge]:
    matcher, pairs = Matcher.untrained(material.describer), judging_pairs(material)
    counts: list[Ints] = []
    for pair in pairs:
        a, b = material.ends(pair)
        counts.append(link_counts(untrained_answer(matcher, a.cloud, b.cloud), material.truth(pair)))
        recorder.draw("baseline", [(0, f1(counts))])
        yield len(counts) / len(pairs)
    judge = Judge(material, counts)
    report = judge.report(f1(counts), counts)
    recorder.publish(
        Model(settings, matcher), replace(report, verdict="Not trained yet: this is the untrained baseline.")
    )
    if report.test is not None:
        recorder.plot("test", 0, report.test)
    return judge


def fit_matcher(judge: Judge, settings: Settings, recorder: Recorder) -> Iterator[Progress]:
    material = judge.material
    atlas, names = yield from recorder.during("Learning the named keypoints", 0.1, fit_names(material), 150)
    prepared = yield from recorder.during(
        "Learning to find rotation and scale", 0.2, prepare(material, settings, atlas, names), 450
    )
    option = prepared.learner.options[0]
    trials: list[Trial] = []
    if any(material.folds.held_out):
        option, trials = yield from recorder.during(
            "Choosing settings on held-back images", 0.1, _choose(prepared, material, recorder), 120
        )
        matcher = yield from recorder.during(
            "Calibrating confidence", 0.03, calibrate(prepared, material, trials[-1])
        )
        prepared = replace(prepared, matcher=matcher)
    yield from recorder.during(
        "Training", 0.12, _learn(prepared, option, trials, judge, settings, recorder), 60
    )


def _choose(
    prepared: Prepared, material: Material, recorder: Recorder
) -> Generator[None, None, tuple[float, list[Trial]]]:
    """The option with the least held-out loss, and its trials up to the step to stop at."""
    tried: list[tuple[float, list[Trial]]] = []
    for option in prepared.learner.options:
        trials = yield from validate(prepared, material, option)
        stop = min(trials, key=lambda trial: trial.loss) if prepared.learner.stops_early else trials[-1]
        tried.append((option, trials[: trials.index(stop) + 1]))
        best = min(tried, key=lambda each: each[1][-1].loss)
        ridges = [(each.scorers[0], each.loss) for each in trials]
        path = [
            (math.log10(scorer.ridge.regularisation), loss)
            for scorer, loss in ridges
            if isinstance(scorer, RidgeScorer)
        ]
        if path and best is tried[-1]:
            recorder.draw("lambda_path", path)
    return best


def _learn(
    prepared: Prepared,
    option: float,
    trials: Sequence[Trial],
    judge: Judge,
    settings: Settings,
    recorder: Recorder,
) -> Generator[None, None, None]:
    """The final fit, on all the training pairs, publishing each step's model."""
    material, examples = judge.material, prepared.examples
    tested = yield from search_pairs(material, material.test, prepared.matcher)
    truths, number = [material.truth(pair) for pair in material.test], 0
    for step in prepared.learner.steps(examples, option):
        yield
        if step is None:
            continue
        number += 1
        counts = count_links(
            step.scorer, [each.candidates for each in examples], [each.partner for each in examples]
        )
        accuracy = f1(counts)
        if tested:
            counts = count_links(step.scorer, tested, truths)
        elif trials:
            counts = trials[min(number, len(trials)) - 1].counts
        model, report = (
            Model(settings, replace(prepared.matcher, scorer=step.scorer)),
            judge.report(accuracy, counts),
        )
        recorder.plot_step(number, step.objective, report)
        # Stop keeps the published model, so an early step that is worse than the last is only plotted.
        if recorder.latest.report is None or accuracy >= recorder.latest.report.train:
            recorder.publish(model, report)
        scorer = step.scorer
        if prepared.learner.stops_early and number == len(trials):
            break
    recorder.publish(model, report)
    if isinstance(scorer, LinearScorer):
        measured = yield from bound(examples, scorer)
        recorder.publish(model, replace(report, bound=measured.sentence))
