"""Whether more labels would help: the whole matcher, trained again on fewer images."""

from collections.abc import Generator
from dataclasses import replace

from homolog.project import Project
from homolog.settings import Settings
from homolog.tasks.matching.dataset import Dataset, describe_selection
from homolog.tasks.matching.fitting import count_links, fit_names, prepare, search_pairs
from homolog.tasks.matching.measures import f1
from homolog.tasks.matching.records import Recorder
from homolog.tasks.matching.selection import Selection

_SHARES = (0.15, 0.4, 1.0)
_RISING = 1.0  # points gained over the last stretch


def plot_learning_curve(
    project: Project, dataset: Dataset, settings: Settings, recorder: Recorder
) -> Generator[float | None, None, None]:
    """Plot accuracy on unseen pairs against the number of training images, and say what it means."""
    folds, selection = dataset.splits, dataset.selection
    test = dataset.test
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
    for count in sorted({max(round(share * len(images)), 2) for share in _SHARES}):
        few = set(images[:count])
        smaller = replace(
            selection,
            train=tuple(pair for pair in pairs if few.issuperset((pair.a.image, pair.b.image))),
            test=test,
            instances=tuple(each for each in selection.instances if each.image in few),
        )
        for _ in _measure(project, smaller, settings, recorder, count):
            yield None
    curve, matcher, report = (
        recorder.latest.curves.get("learning", ()),
        recorder.latest.matcher,
        recorder.latest.report,
    )
    if len(curve) >= 2 and matcher and report:
        rising = curve[-1][1] - curve[-2][1] > _RISING
        advice = (
            "is still rising, so more labels should help"
            if rising
            else "has levelled off, so more labels may add little"
        )
        recorder.publish(matcher, replace(report, notes=(*report.notes, f"The learning curve {advice}.")))


def _measure(
    project: Project, selection: Selection, settings: Settings, recorder: Recorder, images: int
) -> Generator[object, None, None]:
    dataset = yield from describe_selection(project, selection, settings, {})
    if dataset is None:
        return
    prepared = yield from prepare(dataset, settings, *(yield from fit_names(dataset)))
    scorer = prepared.matcher.scorer
    for step in prepared.learner.steps(prepared.examples, prepared.learner.options[0]):
        scorer = step.scorer if step else scorer
        yield None
    searched = yield from search_pairs(dataset, dataset.test, prepared.matcher)
    recorder.plot(
        "learning",
        images,
        f1(count_links(scorer, searched, [dataset.truth(pair) for pair in dataset.test])),
    )
