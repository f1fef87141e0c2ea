"""A stored matcher answers by the recipe that it carries."""

import json
from dataclasses import replace

import numpy as np
import pytest

from homolog.errors import ModelError
from homolog.features import BUILT_IN
from homolog.learning.progress import finish
from homolog.sample import draw_leaf
from homolog.settings import Settings
from homolog.tasks.matching import evidence
from homolog.tasks.matching.recipe import MATCHING_RECIPE
from homolog.tasks.matching.run import matching_steps
from homolog.tasks.matching.storage import matcher_from_state, matcher_state


def answer(matcher):
    """For a leaf against half of another, which takes every step from naming to the second look."""
    (a, points_a), (b, points_b) = (
        (pixels, np.array(list(named.values())))
        for pixels, named in (draw_leaf(101, 320), draw_leaf(102, 320))
    )
    half = points_b[np.argsort(points_b[:, 0])[: len(points_b) // 2]]
    found = finish(matcher.match_steps(a, points_a, b, half))
    return [*found.partner, *found.confidence, *found.probabilities.ravel()]


def reloaded(matcher, part=None, **changes):
    state = matcher_state(matcher)
    if part:
        recipe = json.loads(str(state["recipe"]))
        recipe[part] |= changes
        state["recipe"] = np.array(json.dumps(recipe))
    return matcher_from_state(state, mirror=False, features=BUILT_IN)


@pytest.fixture(scope="module")
def usual_answer(leaf_model):
    return answer(reloaded(leaf_model.matcher))


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        ("evidence", {"typical_distance": 0.2}),
        ("evidence", {"frame_size": 1.0}),
        ("bending", {"bend_spread": 0.5}),
        ("search", {"rotations": 5}),
        ("search", {"sweeps": 2}),
        ("doubt", {"shake": 5.0}),
        ("doubt", {"agreement_weights": [0, 0, 0, 0, 0]}),
        ("completion", {"tries": 0}),
    ],
)
def test_the_stored_settings_shape_the_answer(leaf_model, usual_answer, part, changes):
    assert answer(reloaded(leaf_model.matcher, part, **changes)) != usual_answer


@pytest.mark.parametrize(
    ("part", "changes"),
    [
        ("search", {"rotations": 10**6}),
        ("search", {"stages": 5}),
        ("search", {"unknown": 1}),
        ("bending", {"bend_reach": 0}),
        ("evidence", {"linking": [["link", [1.0]]]}),
    ],
)
def test_impossible_settings_are_refused_on_loading(leaf_model, part, changes):
    with pytest.raises(ModelError, match="damaged"):
        reloaded(leaf_model.matcher, part, **changes)


def test_a_run_follows_its_recipe_and_the_model_keeps_it(leaves):
    linking = tuple(row for row in MATCHING_RECIPE.evidence.linking if row[0] not in evidence.VOTES)
    recipe = replace(
        MATCHING_RECIPE,
        evidence=replace(MATCHING_RECIPE.evidence, linking=linking),
        search=replace(MATCHING_RECIPE.search, stages=5, rotations=12),
        training=replace(MATCHING_RECIPE.training, names=False, most_pairs=6),
    )
    training = tuple(pair for pair in leaves.pairs if pair.split == "train")
    *_, last = matching_steps(replace(leaves, pairs=training), Settings(), recipe=recipe)
    matcher = reloaded(last.matcher)
    assert matcher.recipe == recipe and matcher.atlas is None and len(matcher.guide.weights) == 5
    assert set(matcher.guide.names).isdisjoint(evidence.VOTES)
    assert answer(matcher) == answer(last.matcher)
