"""The one ridge solve, the one fit by likelihood, and the one check of stored arrays."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from msgspec import Meta
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression, Ridge

from homolog.errors import ModelError
from homolog.learning.likelihood import choice_misfit, fit_likeliest
from homolog.stored import recipe_state, stored_array, stored_recipe
from homolog.structured.ridge import solve_ridge


def test_the_ridge_solve_agrees_with_scikit_learn_in_a_batch():
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(3, 40, 6)), rng.normal(size=(3, 40, 2))
    found = solve_ridge(inputs.mT @ inputs, inputs.mT @ targets, 0.7)
    for x, y, weights in zip(inputs, targets, found, strict=True):
        assert weights == pytest.approx(Ridge(0.7, fit_intercept=False).fit(x, y).coef_.T)


def test_a_gram_matrix_that_rounding_made_indefinite_gives_small_weights():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    gram = rotation @ np.diag([9.0, 4, 1, -0.999e-3]) @ rotation.T
    weights = solve_ridge(gram, rotation @ [9, 4, 1, 1e-4], 1e-3)
    assert rotation.T @ weights == pytest.approx([1, 1, 1, 0], abs=0.06)


def test_a_choice_between_two_is_logistic_regression():
    rng = np.random.default_rng(1)
    cues = rng.normal(size=(200, 3))
    right = cues @ [1, -2, 0] + rng.logistic(size=200) > 0

    def misfit(weights):
        value, slope = choice_misfit(np.c_[cues @ weights, np.zeros(200)], np.c_[right, ~right] + 1e-12)
        return value, slope[:, 0] @ cues

    peer = LogisticRegression(C=1 / 3, fit_intercept=False, tol=1e-9).fit(cues, right)
    assert fit_likeliest(misfit, np.zeros(3), 3.0) == pytest.approx(peer.coef_[0], abs=1e-4)


def test_the_gradient_of_a_choice_is_its_slope():
    scores, closeness = np.random.default_rng(2).uniform(0.1, 1, (2, 5))
    slope = approx_fprime(scores, lambda each: choice_misfit(each, closeness)[0])
    assert choice_misfit(scores, closeness)[1] == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize(
    "array",
    [None, np.ones(3), np.ones((2, 2)), np.ones((0, 3)), [[1, 1, 1]], [[1, 1, np.nan]], [[1, 1, 9.0]]],
)
def test_a_stored_array_that_is_not_as_described_is_damage(array):
    assert stored_array({"w": np.ones((2, 3))}, "w", None, 3, largest=2).shape == (2, 3)
    with pytest.raises(ModelError, match=r"damaged \(w\)"):
        stored_array({} if array is None else {"w": np.array(array)}, "w", None, 3, largest=2)


@dataclass(frozen=True)
class Soup:
    salt: Annotated[float, Meta(ge=0, le=1)] = 0.5
    herbs: tuple[str, ...] = ("dill",)


@pytest.mark.parametrize(
    "text", ['{"salt":0.5}', '{"salt":2,"herbs":[]}', '{"salt":0,"herbs":[],"x":1}', "{"]
)
def test_a_recipe_comes_back_whole_or_not_at_all(text):
    assert stored_recipe(Soup, recipe_state(Soup(0.25))) == Soup(0.25)
    with pytest.raises(ModelError, match="recipe"):
        stored_recipe(Soup, {"recipe": np.array(text)})
