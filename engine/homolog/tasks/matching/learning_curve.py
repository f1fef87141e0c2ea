"""Whether more labels would help: the whole matcher, trained again on fewer images."""

from collections.abc import Generator
from dataclasses import replace

from homolog.learning.progress import between, yielding
from homolog.project import Project
from homolog.tasks.matching.dataset import describe_selection
from homolog.tasks.matching.fitting import Fitting, count_links
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import Recorder
from homolog.tasks.matching.selection import Selection

_SHARES = (0.15, 0.4, 1.0)
_STEPS_OF_A_FIT = 600
_RISING = 1.0  # points gained over the last stretch


def plot_learning_curve(
    project: Project, fitting: Fitting, option: float, recorder: Recorder
) -> Generator[float, None, None]:
    """Plot accuracy on unseen pairs against the number of training images, and say what it means."""
    dataset = fitting.dataset
    folds, selection, test = dataset.splits, dataset.selection, dataset.test
    if not test and folds.by_image:
        test = tuple(
            pair
            for pair, fold in zip(folds.pairs, folds.held_out, strict=True)
            if 0 < fold <= len(folds.subsets) // 3
        )
    kept_back = {key.image for pair in test for key in (pair.a, pair.b)}
    pairs = [pair for pair in selection.train if kept_back.isdisjoint((pair.a.image, pair.b.image))]
    images = list(dict.fromkeys(key.image for pair in pairs for key in (pair.a, pair.b)))
    if not test or len(images) < 3:
        return
    counts = sorted({max(round(share * len(images)), 2) for share in _SHARES})
    refits = max(len(counts) - bool(dataset.test), 1)  # with test pairs, the run itself is the last point
    for done, count in enumerate(counts):
        few = set(images[:count])
        smaller = replace(
            selection,
            train=tuple(pair for pair in pairs if few.issuperset((pair.a.image, pair.b.image))),
            test=test,
            instances=tuple(each for each in selection.instances if each.image in few),
        )
        accuracy: float | None
        if count == len(images) and dataset.test:
            accuracy = recorder.latest.curves["test"][-1][1]
        else:
            steps = yielding(None, _measure(project, smaller, fitting, option, recorder))
            usual_steps = _STEPS_OF_A_FIT + len(test)
            accuracy = yield from between(done / refits, (done + 1) / refits, steps, usual_steps)
        if accuracy is not None:
            recorder.plot("learning", count, accuracy)
    matcher, report = recorder.latest.matcher, recorder.latest.report
    curve = recorder.latest.curves.get("learning", ())
    if len(curve) >= 2 and matcher and report:
        rising = curve[-1][1] - curve[-2][1] > _RISING
        advice = (
            "is still rising, so more labels should help"
            if rising
            else "has levelled off, so more labels may add little"
        )
        recorder.publish(matcher, replace(report, notes=(*report.notes, f"The learning curve {advice}.")))


def _measure(
    project: Project, selection: Selection, whole: Fitting, option: float, recorder: Recorder
) -> Generator[object, None, float | None]:
    """F1 on the selection's test pairs, with the settings that validation chose for the whole run."""
    dataset = yield from describe_selection(project, selection, whole.settings, whole.recipe, {})
    if dataset is None:
        return None
    fitting = Fitting(dataset, whole.settings)
    yield from fitting.prepare_evidence()
    yield from fitting.fit_search()
    scorer, learner = fitting.matcher.scorer, fitting.learner
    chosen = recorder.latest.report and recorder.latest.report.regularisation
    for step in learner.steps(fitting.examples, option):
        yield None
        scorer = step.scorer if step else scorer
        if step and learner.stops_early and step.regularisation == chosen:
            break
    searched = yield from fitting.search_test_pairs()
    return f1(count_links(scorer, searched, [dataset.truth(pair) for pair in dataset.test]))
