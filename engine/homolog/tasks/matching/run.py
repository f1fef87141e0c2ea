"""A run that learns to match, from start to end."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from homolog.arrays import Ints
from homolog.project import Project
from homolog.settings import Settings
from homolog.tasks.matching.dataset import Dataset, gather
from homolog.tasks.matching.fitting import (
    Prepared,
    Trial,
    calibrate,
    count_links,
    fit_names,
    prepare,
    search_pairs,
    validate,
)
from homolog.tasks.matching.learning_curve import plot_learning_curve
from homolog.tasks.matching.matcher import Matcher
from homolog.tasks.matching.measures import f1, link_counts
from homolog.tasks.matching.paper_run import fit_paper_preset
from homolog.tasks.matching.records import MatchingProgress, Recorder
from homolog.tasks.matching.scorers import LinearScorer, RidgeScorer
from homolog.tasks.matching.ssvm_learner import bound
from homolog.tasks.matching.verdict import Judge, judging_pairs, untrained_answer


def matching_steps(
    project: Project, settings: Settings, *, learning_curve: bool = False
) -> Iterator[MatchingProgress]:
    """Learn to match from the project's labelled pairs, yielding often. The last record is the result.

    Raises TrainingError or ImageError if there is no pair to learn from.
    """
    recorder = Recorder()
    dataset = yield from recorder.during("Reading the images", 0.12, gather(project, settings))
    judge = yield from recorder.during("Measuring the untrained baseline", 0.2, _baseline(dataset, recorder))
    if settings.preset:
        yield from recorder.during("Training", 1.0, fit_paper_preset(project, judge, settings, recorder))
    else:
        yield from _fit(judge, settings, recorder)
    if learning_curve and settings.method == "krr":
        curve = plot_learning_curve(project, dataset, settings, recorder)
        yield from recorder.during("Asking whether more labels would help", 1.0, curve)
    yield replace(recorder.latest, fraction=1.0)


def _baseline(dataset: Dataset, recorder: Recorder) -> Generator[float, None, Judge]:
    matcher, pairs = Matcher.untrained(dataset.describer), judging_pairs(dataset)
    counts: list[Ints] = []
    for pair in pairs:
        a, b = dataset.ends(pair)
        counts.append(link_counts(untrained_answer(matcher, a.cloud, b.cloud), dataset.truth(pair)))
        recorder.draw("baseline", [(0, f1(counts))])
        yield len(counts) / len(pairs)
    judge = Judge(dataset, counts)
    report = judge.report(f1(counts), counts)
    recorder.publish(matcher, replace(report, verdict="Not trained yet: this is the untrained baseline."))
    if report.test is not None:
        recorder.plot("test", 0, report.test)
    return judge


def _fit(judge: Judge, settings: Settings, recorder: Recorder) -> Iterator[MatchingProgress]:
    dataset = judge.dataset
    atlas, names = yield from recorder.during("Learning the named keypoints", 0.32, fit_names(dataset), 150)
    prepared = yield from recorder.during(
        "Learning to find rotation and scale", 0.58, prepare(dataset, settings, atlas, names), 450
    )
    option = prepared.learner.options[0]
    trials: list[Trial] = []
    if any(dataset.splits.held_out):
        option, trials = yield from recorder.during(
            "Choosing settings on held-back images", 0.7, _choose(prepared, dataset, recorder), 120
        )
        matcher = yield from recorder.during(
            "Calibrating confidence", 0.74, calibrate(prepared, dataset, trials[-1])
        )
        prepared = replace(prepared, matcher=matcher)
    yield from recorder.during("Training", 0.9, _learn(prepared, option, trials, judge, recorder), 60)


def _choose(
    prepared: Prepared, dataset: Dataset, recorder: Recorder
) -> Generator[None, None, tuple[float, list[Trial]]]:
    """The option with the least held-out loss, and its trials up to the step to stop at."""
    tried: list[tuple[float, list[Trial]]] = []
    for option in prepared.learner.options:
        trials = yield from validate(prepared, dataset, option)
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
    recorder: Recorder,
) -> Generator[None, None, None]:
    """The final fit, on all the training pairs, publishing each step's model."""
    dataset, examples = judge.dataset, prepared.examples
    tested = yield from search_pairs(dataset, dataset.test, prepared.matcher)
    truths, number = [dataset.truth(pair) for pair in dataset.test], 0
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
        matcher, report = (
            replace(prepared.matcher, scorer=step.scorer),
            judge.report(accuracy, counts),
        )
        recorder.plot_step(number, step.objective, report)
        # Stop keeps the published matcher, so an early step that is worse than the last is only plotted.
        if recorder.latest.report is None or accuracy >= recorder.latest.report.train:
            recorder.publish(matcher, report)
        scorer = step.scorer
        if prepared.learner.stops_early and number == len(trials):
            break
    recorder.publish(matcher, report)
    if isinstance(scorer, LinearScorer):
        measured = yield from bound(examples, scorer)
        recorder.publish(matcher, replace(report, bound=measured.sentence))
