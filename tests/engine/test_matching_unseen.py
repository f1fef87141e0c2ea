"""What a matcher is judged on has not shaped it, and neither has the order of the labels."""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.settings import Settings
from homolog.tasks.matching.dataset import gather
from homolog.tasks.matching.fitting import Fitting
from homolog.tasks.matching.recipe import MATCHING_RECIPE
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.search import Search
from homolog.tasks.matching.ssvm_learner import SsvmLearner
from homolog.tasks.matching.storage import matcher_state


def learned(project, method="ssvm"):
    *_, last = matching_steps(project, Settings(method))
    return last


def same_arrays(first, second):
    a, b = matcher_state(first.matcher), matcher_state(second.matcher)
    return a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)


def relabelled(project, keys, change):
    changed = {
        key: replace(project.instances[key], labels=change(project.instances[key].labels)) for key in keys
    }
    return replace(project, instances={**project.instances, **changed})


@pytest.fixture(scope="module")
def small(leaves):
    """Six training leaves, and two that make a test pair."""
    instances = dict([(key, each) for key, each in leaves.instances.items() if each.labels][:8])
    *training, a, b = instances
    pairs = (*(Pair(*ends) for ends in combinations(training, 2)), Pair(a, b, "test"))
    return Project(instances, pairs, leaves.names)


@pytest.fixture(scope="module", params=["ssvm", "krr"])
def trained(request, small):
    return request.param, learned(small, request.param)


def test_the_labels_of_test_pairs_change_no_array_of_the_model(small, trained):
    method, before = trained
    rolled = relabelled(
        small,
        [small.pairs[-1].b],
        lambda old: dict(zip(np.roll(list(old), 3).tolist(), old.values(), strict=True)),
    )
    after = learned(rolled, method)
    assert before.report.test > 80 and after.report.test < 20
    assert same_arrays(before, after)


def test_the_order_of_the_labels_changes_no_array_of_the_model(small, trained):
    method, before = trained
    rng = np.random.default_rng(0)
    shuffled = relabelled(
        small, small.instances, lambda old: {n: old[n] for n in rng.permutation(list(old)).tolist()}
    )
    assert same_arrays(before, learned(shuffled, method))


def test_labels_that_mean_nothing_validate_at_chance(tmp_path):
    """An atlas knows its own images by heart, so one that had seen a fold would get its names right."""
    rng, instances = np.random.default_rng(0), {}
    ring = 80 + 50 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(10) * np.pi / 5])
    for number in range(8):
        key = InstanceKey(str(tmp_path / f"{number}.png"))
        write_image(key.image, cv2.GaussianBlur(rng.integers(0, 256, (160, 160, 3), np.uint8), (0, 0), 2))
        points = rng.permutation(ring) + rng.normal(size=ring.shape)
        instances[key] = Instance(key, {str(name): Keypoint(*xy) for name, xy in enumerate(points.tolist())})
    last = learned(Project(instances, tuple(Pair(*ends) for ends in combinations(instances, 2))))
    assert last.matcher.atlas is not None and last.report.test_name == "Validation"
    assert last.report.test < 30 and not last.report.better


def test_a_held_out_pair_is_searched_and_scored_by_weights_that_saw_neither_image(small, monkeypatch):
    stage_fits, final_fits, steered = [], [], []
    fit_stage, steps, advance = SsvmLearner.fit_stage, SsvmLearner.steps, Search.advance

    def watched_stage(self, examples, prior):
        weights = yield from fit_stage(self, examples, prior)
        stage_fits.append((weights, examples))
        return weights

    def watched_steps(self, examples, option):
        for step in steps(self, examples, option):
            final_fits.append((step and step.scorer, examples))
            yield step

    def watched_advance(self, guide):
        steered.append((self, guide))
        advance(self, guide)

    def images(examples):
        problems = [each.candidates.search.problem for each in examples]
        return {cloud for problem in problems for cloud in (problem.a, problem.cloud)}

    monkeypatch.setattr(SsvmLearner, "fit_stage", watched_stage)
    monkeypatch.setattr(SsvmLearner, "steps", watched_steps)
    fitting = Fitting(finish(gather(small, Settings(), MATCHING_RECIPE)), Settings())
    finish(fitting.prepare_evidence())
    monkeypatch.setattr(Search, "advance", watched_advance)
    finish(fitting.fit_search())
    scorers = finish(fitting.validate(0.3))[-1].scorers
    assert len(fitting.held_out) >= 2
    for held_out, scorer in zip(fitting.held_out, scorers, strict=True):
        seen = next(examples for fitted, examples in final_fits if fitted is scorer)
        assert seen and images(seen).isdisjoint(images([held_out]))
        last_stages = [guide.weights[-1] for search, guide in steered if search is held_out.candidates.search]
        assert last_stages and np.all(last_stages == held_out.candidates.guide_weights)
        # The last stage's examples are views of their searches' features.
        stage = next(each for w, each in stage_fits if np.array_equal(w, held_out.candidates.guide_weights))
        seen = [
            pair
            for pair in fitting.examples
            if any(np.shares_memory(pair.candidates.search.features, each.features) for each in stage)
        ]
        assert seen and images(seen).isdisjoint(images([held_out]))
