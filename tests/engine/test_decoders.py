"""Each decoder against argmin_y Σ α_i Δ(y, y_i), found by trying every y."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from homolog.errors import InputError
from homolog.structured import (
    HINGE,
    LOSSES,
    Assignments,
    Finite,
    FunctionLoss,
    Histograms,
    Interval,
    Plane,
    Rankings,
    StructuredRidge,
    TableLoss,
)

INPUTS, QUERIES = np.split(np.random.default_rng(0).normal(size=(20, 2)), [14])


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def check(decoder, outputs, candidates, loss):
    """`loss(chosen, right)` is written out by the test. Returns the predictions."""
    fitted = StructuredRidge(decoder, bandwidth=1, regularisation=0.01).fit(INPUTS, outputs)
    alpha, predictions = fitted.alpha(QUERIES), fitted.predict(QUERIES)
    assert alpha.min() < 0
    risks = np.array([[loss(chosen, right) for right in outputs] for chosen in candidates]) @ alpha.T
    reached = [
        weights @ [loss(y, right) for right in outputs] for y, weights in zip(predictions, alpha, strict=True)
    ]
    assert np.all(reached <= risks.min(axis=0) + 1e-7)
    own = np.mean([loss(y, right) for y, right in zip(predictions, outputs, strict=False)])
    assert fitted.score(QUERIES, outputs[: len(QUERIES)]) == pytest.approx(-own)
    return predictions


def test_finite_with_a_table(rng):
    prices = {pair: rng.random() for pair in permutations("abcd", 2)}
    outputs = rng.choice(list("abc"), 14).tolist()
    check(
        Finite(TableLoss(prices), list("abcd")), outputs, "abcd", lambda y, right: prices.get((right, y), 0)
    )


def test_finite_with_any_objects(rng):
    def differing(chosen, right):
        return len(chosen ^ right)

    outputs = [set(rng.choice(5, size).tolist()) for size in rng.integers(1, 4, 14)]
    check(Finite(FunctionLoss(differing)), outputs, outputs, differing)


@pytest.mark.parametrize("loss", [LOSSES["cauchy"].with_parameter(0.3), LOSSES["absolute"], HINGE])
def test_interval(loss, rng):
    chosen = check(Interval(loss, -1, 1), rng.uniform(-1.5, 1.5, 14), np.linspace(-1, 1, 301), loss)
    assert chosen.shape == (6,) and np.abs(chosen).max() <= 1


def test_interval_finds_the_closed_form_of_the_squared_loss(rng):
    outputs = rng.normal(size=14)
    fitted = StructuredRidge(Interval("squared", -9, 9), bandwidth=1, regularisation=0.1).fit(INPUTS, outputs)
    alpha = fitted.alpha(QUERIES)
    assert fitted.predict(QUERIES) == pytest.approx(alpha @ outputs / alpha.sum(axis=1), abs=1e-4)


def test_plane(rng):
    loss = LOSSES["gaussian"].with_parameter(0.4)
    grid = list(product(np.linspace(0, 1, 18), np.linspace(0, 2, 18)))
    chosen = check(Plane(loss, (0, 0), (1, 2)), rng.uniform(0, [1, 2], (14, 2)), grid, loss)
    assert np.all((chosen >= 0) & (chosen <= [1, 2]))


@pytest.mark.parametrize("key", ["hellinger", "squared-hellinger", "chi-square"])
def test_histograms(key, rng):
    lattice = [np.array(counts) / 6 for counts in product(range(7), repeat=4) if sum(counts) == 6]
    chosen = check(Histograms(key, steps=6), rng.dirichlet([0.5] * 4, 14), lattice, LOSSES[key])
    assert chosen.sum(axis=1) == pytest.approx(1) and chosen.min() >= 0


def test_assignments(rng):
    points = rng.random((5, 2))
    table = LOSSES["cauchy"].table(points)
    outputs = np.array([rng.permutation(5)[:3] for _ in range(14)])
    candidates = list(permutations(range(5), 3))
    chosen = check(
        Assignments("cauchy", points), outputs, candidates, lambda y, right: table[right, y].mean()
    )
    assert all(tuple(row) in candidates for row in chosen)
    check(Assignments(), outputs, candidates, lambda y, right: np.mean(y != right))


def test_assignments_tell_the_chosen_item_from_the_right_one(rng):
    table = rng.random((5, 5)) * (1 - np.eye(5))
    loss = TableLoss({(str(right), str(chosen)): table[right, chosen] for right, chosen in np.ndindex(5, 5)})
    outputs = np.array([rng.permutation(5)[:3] for _ in range(14)])
    decoder = Assignments(loss, rng.random((5, 2)), list("01234"))
    check(decoder, outputs, list(permutations(range(5), 3)), lambda y, right: table[right, y].mean())


def pairwise_loss(order, ratings):
    gaps = np.array([ratings[later] - ratings[earlier] for earlier, later in combinations(order, 2)])
    return gaps[gaps > 0].sum() / (np.nansum(np.abs(gaps)) or 1)


def patchy_ratings(rng, items):
    return np.where(rng.random((14, items)) < 0.3, np.nan, rng.integers(1, 6, (14, items)))


def test_rankings(rng):
    chosen = check(Rankings(), patchy_ratings(rng, 5), list(permutations(range(5))), pairwise_loss)
    assert np.all(np.sort(chosen) == np.arange(5))


def test_no_single_move_improves_a_long_ranking(rng):
    ratings = patchy_ratings(rng, 12)
    fitted = StructuredRidge(Rankings(), bandwidth=1, regularisation=0.01).fit(INPUTS, ratings)
    order, alpha = fitted.predict(QUERIES)[0], fitted.alpha(QUERIES)[0]
    moved = [np.insert(np.delete(order, old), new, order[old]) for old, new in permutations(range(12), 2)]
    risks = np.array([[pairwise_loss(each, right) for right in ratings] for each in [order, *moved]]) @ alpha
    assert sorted(order) == list(range(12)) and risks[0] <= risks.min() + 1e-9


@pytest.mark.parametrize(
    ("decoder", "outputs", "message"),
    [
        (Interval(), np.zeros((14, 2)), r"shape \(n,\)"),
        (Interval(low=2, high=1), np.zeros(14), "is empty"),
        (Plane(), np.zeros(14), r"shape \(n, 2\)"),
        (Finite(candidates=[]), np.zeros(14), "at least one"),
        (Histograms(), np.ones((14, 3)), "sum to 1"),
        (Histograms("cauchy"), np.ones((14, 1)), "Finite takes"),
        (Assignments(), np.zeros((14, 3)), "item numbers"),
        (Rankings(), np.zeros(14), "rows of numbers"),
    ],
)
def test_outputs_of_the_wrong_kind_are_explained(decoder, outputs, message):
    with pytest.raises(InputError, match=message):
        StructuredRidge(decoder).fit(INPUTS, outputs)
