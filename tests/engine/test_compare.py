import numpy as np
import pytest

from homolog.compare import compare_steps, jackknife
from homolog.errors import TrainingError
from homolog.project import Project
from homolog.settings import Settings
from homolog.training import train_steps
from homolog.training.evaluation import evaluate_steps, f1
from step_support import few_leaves


def first_leaves(leaves, count):
    labelled = [each for each in leaves.instances.values() if each.labels][:count]
    return Project({each.key: each for each in labelled}, names=leaves.names)


@pytest.mark.parametrize("kind", ["Validation", "Test"])
def test_the_ranking_holds_the_figures_of_separate_runs(leaves, kind):
    project = first_leaves(leaves, 6) if kind == "Validation" else few_leaves(leaves)
    choices = [Settings("krr", "hamming", place=False), Settings("ssvm", "cauchy")]
    states = list(compare_steps(project, choices))
    assert np.all(np.diff([state.fraction for state in states]) >= 0) and states[-1].fraction == 1
    ranking = states[-1].ranking
    assert {entry.settings for entry in ranking} == set(choices)
    assert ranking[0].accuracy.value >= ranking[1].accuracy.value

    *_, run = train_steps(project, choices[0], learning_curve=False)
    (entry,) = [entry for entry in ranking if entry.settings.method == "krr"]
    report = run.report.matching
    assert entry.accuracy.value == report.test == run.curves["test"][-1][1]
    assert (report.test_name, report.judged_on) == (kind, states[-1].judged_on)
    if kind == "Test":
        (result,) = evaluate_steps(run.model, project, project.pairs[:1])
        assert entry.accuracy.value == f1([result.counts])
        assert entry.error.value == pytest.approx(np.nanmean(result.error))


def test_too_few_images_are_explained(leaves):
    with pytest.raises(TrainingError, match="Label more images"):
        list(compare_steps(first_leaves(leaves, 2), [Settings()]))


def test_the_spread_of_separate_pairs_is_the_usual_standard_error():
    values = np.array([3.0, 9.0, 4.0, 7.0])
    images = [{f"a{value}", f"b{value}"} for value in values]
    assert jackknife(images, lambda cases: values[cases].mean()).spread == pytest.approx(
        np.std(values, ddof=1) / 2
    )
    assert np.isnan(jackknife(images[:1], lambda cases: values[cases].mean()).spread)
