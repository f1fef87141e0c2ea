"""The learner and the loss that the user chooses shape the matcher."""

from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from homolog.learning.progress import finish
from homolog.project import Pair, Project
from homolog.settings import Settings
from homolog.tasks.matching.baseline import Baseline, baseline_steps
from homolog.tasks.matching.examples import PairExample, StageExample, Truth
from homolog.tasks.matching.measures import f1, link_counts, true_partners
from homolog.tasks.matching.recipe import MATCHING_RECIPE
from homolog.tasks.matching.ridge_learner import RidgeLearner
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.soft import soft_assign
from homolog.tasks.matching.ssvm_learner import SsvmLearner


def few(leaves, count):
    """The first labelled leaves, with every pair of them."""
    instances = dict([(key, each) for key, each in leaves.instances.items() if each.labels][:count])
    return Project(instances, tuple(Pair(a, b) for a, b in combinations(instances, 2)), leaves.names)


def learned(project, **settings):
    *_, last = matching_steps(project, Settings(**settings))
    return last


@pytest.fixture(scope="module")
def small(leaves):
    """Four training leaves and three test pairs."""
    project = few(leaves, 4)
    tests = tuple(pair for pair in leaves.pairs if pair.split == "test" and leaves.is_labelled(pair))[:3]
    tested = {key: leaves.instances[key] for pair in tests for key in (pair.a, pair.b)}
    return replace(project, instances={**project.instances, **tested}, pairs=project.pairs + tests)


@pytest.fixture(scope="module")
def runs(small):
    return {method: learned(small, method=method, loss="hamming") for method in ("ssvm", "krr")}


def accuracy(matcher, project):
    counts = []
    for pair in (pair for pair in project.pairs if pair.split == "test"):
        a, b = project.instances[pair.a], project.instances[pair.b]
        found = finish(matcher.match_steps(a.image, a.points(), b.image, b.points()))
        counts.append(link_counts(found.partner, true_partners(a.labels, b.labels)))
    return f1(counts)


def directions(matcher):
    return matcher.guide.weights / np.linalg.norm(matcher.guide.weights, axis=1, keepdims=True)


@pytest.mark.parametrize("objective", ["slack", "sampled"])
def test_the_other_objectives_learn_too(leaves, objective):
    """The learner's own steps are compared, so that nothing fitted before it can pass the test."""
    last = learned(few(leaves, 4), objective=objective)
    (_, first), *_, (_, final) = last.curves["objective"]
    assert final < 0.9 * first
    assert not np.allclose(directions(last.matcher), directions(last.steps[1].matcher), atol=0.01)
    assert last.report.train > 85


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_each_point_of_the_curve_is_what_that_steps_matcher_scores(small, runs, method):
    last = runs[method]
    curve = dict(last.curves["test"])
    for _, _, step in last.report.phases:
        assert curve[step] == pytest.approx(accuracy(last.steps[step].matcher, small))
    assert last.steps[-1].matcher is last.matcher and last.report.test_name == "Test"


def test_only_evidence_is_shared_and_each_learner_fits_every_stage(runs):
    ssvm, ridge = runs.values()
    assert [name for name, _, _ in ssvm.report.phases][:3] == [
        "Untrained",
        "Landmarks",
        "Latent SSVM: search",
    ]
    assert np.array_equal(ssvm.steps[1].matcher.guide.weights, ridge.steps[1].matcher.guide.weights)
    untrained = directions(ssvm.steps[1].matcher)
    for first, second in combinations([untrained, directions(ssvm.matcher), directions(ridge.matcher)], 2):
        assert (np.abs(first - second).max(axis=1) > 0.01).all()


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_the_loss_shapes_the_search(small, runs, method):
    other = learned(small, method=method, loss="squared").matcher
    assert not np.allclose(directions(other), directions(runs[method].matcher), atol=0.01)


def two_traits(dear):
    """Four points that differ in two traits, each seen through noise. Mistaking one trait is `dear`."""
    traits, rng = np.array([[0, 0, 1, 1], [0, 1, 0, 1]]), np.random.default_rng(0)
    differ = traits[:, :, None] != traits[:, None]
    truth = Truth.priced(np.arange(4), np.maximum(differ[dear], 0.1 * differ[1 - dear]))
    seen = rng.normal(size=(40, 2, 4, 4)) / 3 - differ
    return [StageExample(np.array([np.ones((4, 4)), *each], np.float32), truth) for each in seen], differ


def searched(features):
    """As much of a finished search as the learners read."""
    summary = np.stack([np.zeros((4, 4)), *features], axis=-1)[None]
    search = SimpleNamespace(features=features[None], pose_odds=np.zeros(1))
    return SimpleNamespace(search=search, summary=summary, shortlist=np.tile(np.arange(4), (1, 4, 1)))


@pytest.mark.parametrize("dear", [0, 1])
@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_each_learner_heeds_most_the_evidence_against_dear_mistakes(method, dear):
    (stages, differ), prior = two_traits(dear), np.array([3.0, 1, 1])
    learner = SsvmLearner(prior, "margin", 0) if method == "ssvm" else RidgeLearner("gaussian", "auto", 0)
    weights = finish(learner.fit_stage(stages, prior))
    assert weights[1 + dear] > 1.5 * weights[2 - dear]

    pairs = [PairExample(searched(features), truth) for features, truth in stages]
    scorer = [step for step in learner.steps(pairs, learner.options[0]) if step][-1].scorer
    if method == "ssvm":
        assert scorer.weights[1 + dear] > 1.5 * scorer.weights[2 - dear]
    else:
        expected = np.mean([scorer.expected_loss(pair.candidates)[0] for pair in pairs], axis=0)
        assert expected[differ[dear] & ~differ[1 - dear]].min() > 2 * expected[~differ[dear]].max()


def test_stages_that_lose_the_training_poses_are_not_kept(small, monkeypatch):
    def perverse(self, examples, prior):
        yield
        return np.where(np.arange(len(prior)) < 3, prior, -5 * prior)  # all but any link and the place

    monkeypatch.setattr(RidgeLearner, "fit_stage", perverse)
    project = replace(small, pairs=small.pairs[:3] + small.pairs[-3:])
    one_pose = replace(MATCHING_RECIPE, search=replace(MATCHING_RECIPE.search, kept_poses=1))
    *_, last = matching_steps(project, Settings("krr"), recipe=one_pose)
    assert last.report.test > 80


@pytest.mark.parametrize("method", ["ssvm", "krr"])
def test_a_huge_lambda_holds_the_weights_to_the_untrained_ones(leaves, method):
    last = learned(few(leaves, 3), method=method, regularisation=1e6)
    assert last.report.regularisation == 1e6
    # Kernel ridge sets the weight of the constant feature by a threshold.
    ratios = [each.guide.weights[-1, 1:] for each in (last.matcher, last.steps[1].matcher)]
    assert ratios[0] / ratios[0].max() == pytest.approx(ratios[1] / ratios[1].max(), abs=0.01)


def test_the_baseline_is_the_better_of_the_two_and_can_be_measured_again(small, runs):
    perfect, poor = [np.array([5, 5, 5])], [np.array([2, 5, 5])]
    assert (Baseline(poor, perfect).name, Baseline(poor, perfect).accuracy) == ("Position alone", 100)
    assert Baseline(perfect, poor).name == "Untrained search"
    last, pairs = runs["ssvm"], [pair for pair in small.pairs if pair.split == "test"]
    assert finish(baseline_steps(small, pairs, last.matcher.describer)).accuracy == last.report.baseline


def test_a_stage_of_kernel_ridge_is_not_turned_round_by_wrong_labels():
    rng, examples = np.random.default_rng(0), []
    for _ in range(10):
        points = rng.normal(size=30) + 1j * rng.normal(size=30)
        apart = np.abs(points[:, None] + 0.05 * rng.normal(size=(30, 1)) - points)
        features = np.array([np.ones_like(apart), -np.log1p((apart / 0.1) ** 2)], np.float32)
        labelled = np.r_[np.roll(np.arange(6), 1), np.arange(6, 30)]
        examples.append(StageExample(features, Truth.priced(labelled, 1 - np.eye(30))))
    weights = finish(RidgeLearner("gaussian", "auto", 0).fit_stage(examples, np.array([3.0, 1.0])))
    belief = soft_assign(np.tensordot(weights, features, 1))[0]
    assert belief.diagonal().mean() > 0.7
