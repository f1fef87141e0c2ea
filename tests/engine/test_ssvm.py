from itertools import combinations, pairwise
from math import log, sqrt

import numpy as np
import pytest
from scipy.optimize import minimize

from homolog.errors import InputError
from homolog.structured import LatentProblem, Rival, Rivals, finish, fit_ssvm, sample_count
from homolog.structured.ssvm import (
    OBJECTIVES,
    all_matchings,
    measure_bound,
    pac_bayes_bound,
    sample_matchings,
)
from homolog.structured.ssvm.programme import solve_planes


class OracleOnly(LatentProblem):
    """Φ is a table [y, h], and output 0 is right."""

    def __init__(self, rng, latents):
        self.table = rng.normal(size=(6, latents, 3))
        self.table[0, :, 0] += 2
        self.distortions = np.append(0, rng.uniform(0.1, 1, 5))
        self.rivals = Rivals(self.table.reshape(-1, 3), np.repeat(self.distortions, latents))

    def truth(self, weights):
        return max(self.table[0], key=weights.dot)

    def most_violating(self, weights, multiplier):
        best = np.argmax(self.rivals.features @ weights + multiplier * self.rivals.distortions)
        return Rival(self.rivals.features[best], self.rivals.distortions[best])


class Listed(OracleOnly):
    def contenders(self, weights):
        return self.rivals

    def relaxed_truth(self, weights):
        return 1.1 * self.truth(weights)

    def sample(self, weights, count, rng):
        return self.rivals


def problems(kind=Listed, latents=3, count=12):
    rng = np.random.default_rng(0)
    return [kind(rng, latents) for _ in range(count)]


def by_brute_force(weights, examples, objective, regularisation, prior):
    slacks = []
    for example in examples:
        scores = example.table @ weights
        margins = scores[0].max() * (1.1 if objective == "sampled" else 1) - scores
        d = example.distortions[:, None]
        slacks.append(np.max(d - margins if objective == "margin" else d * np.maximum(0, 1 - margins)))
    return regularisation * np.sum((weights - prior) ** 2) + np.mean(slacks)


PRIOR = np.array([0.1, -0.2, 0.3])


@pytest.mark.parametrize("solver", ["cutting-plane", "subgradient"])
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_reported_objective_equals_brute_force(objective, solver):
    examples = problems()
    steps = [s for s in fit_ssvm(examples, PRIOR, objective=objective, solver=solver, steps=8) if s]
    assert np.array_equal(steps[0].weights, PRIOR) and steps[-1].objective < steps[0].objective
    for step in steps:
        assert step.objective == pytest.approx(
            by_brute_force(step.weights, examples, objective, 1 / 12, PRIOR)
        )


@pytest.mark.parametrize(
    ("solver", "steps", "slack"), [("cutting-plane", 30, 1e-5), ("subgradient", 300, 5e-3)]
)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_without_latent_choice_the_convex_optimum_is_reached(objective, solver, steps, slack):
    examples = problems(latents=1)
    options = {"objective": objective, "solver": solver, "steps": steps, "tolerance": 0}
    found = finish(fit_ssvm(examples, PRIOR, regularisation=0.1, **options))
    peer = minimize(by_brute_force, found.weights, (examples, objective, 0.1, PRIOR), method="Nelder-Mead")
    assert found.objective <= peer.fun + slack


def test_cccp_never_raises_the_objective_and_stops_by_itself():
    values = [step.objective for step in fit_ssvm(problems(), PRIOR, regularisation=1e-3, steps=100) if step]
    assert all(later <= earlier + 1e-12 for earlier, later in pairwise(values)) and len(values) < 20


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_cccp_ends_where_the_latest_latent_values_leave_nothing_to_gain(objective):
    examples, prior = problems(count=30), np.array([-0.3, 0.5, 0.3])  # which starts with the wrong h
    found = finish(fit_ssvm(examples, prior, objective=objective, regularisation=0.1, steps=60, tolerance=0))
    for example in examples:
        example.table[0] = example.truth(found.weights)
    peer = minimize(by_brute_force, found.weights, (examples, objective, 0.1, prior), method="Nelder-Mead")
    assert found.objective == pytest.approx(peer.fun, abs=1e-3)


@pytest.mark.parametrize("solver", ["cutting-plane", "subgradient"])
def test_weights_that_leave_no_slack_stay_at_the_prior(solver):
    examples, prior = problems(latents=1), np.array([1.0, -0.2, 0.3])
    for example in examples:
        example.table[0, :, 0] += 10
    assert finish(fit_ssvm(examples, prior, solver=solver)).weights == pytest.approx(prior, abs=1e-6)


def test_the_papers_steps_are_one_over_root_t():
    (example,) = problems(latents=1, count=1)
    weights = np.zeros(3)
    for t in (1, 2, 3):
        rival = example.most_violating(weights, 1)
        weights = weights - (2 * weights + rival.features - example.truth(weights)) / sqrt(t)
    assert finish(fit_ssvm([example], np.zeros(3), solver="subgradient", steps=3)).weights == pytest.approx(
        weights
    )


def test_the_slack_objective_works_from_the_margin_oracle_alone():
    examples = problems(OracleOnly, count=40)
    searched = finish(fit_ssvm(examples, PRIOR, objective="slack"))
    exact = finish(fit_ssvm(problems(count=40), PRIOR, objective="slack"))
    reached = by_brute_force(searched.weights, examples, "slack", 1 / 40, PRIOR)
    assert 0.95 * reached <= searched.objective <= reached + 1e-12
    assert reached <= 1.02 * exact.objective


@pytest.mark.parametrize(("scale", "regularisation"), [(1, 0.1), (1, 1e-7), (300, 1e-3), (1e-3, 10)])
def test_the_quadratic_programme_agrees_with_scipy(scale, regularisation):
    rng = np.random.default_rng(3)
    slopes, offsets = (rng.normal(size=(6, 4, 3)) + 0.7), rng.random((6, 4))

    def value(v):
        return regularisation * v @ v / scale**2 + np.maximum(0, (offsets - slopes @ v).max(axis=1)).mean()

    peer = minimize(
        lambda z: regularisation * z[:3] @ z[:3] / scale**2 + z[3:].mean(),
        np.ones(9),
        bounds=[(None, None)] * 3 + [(0, None)] * 6,
        constraints={"type": "ineq", "fun": lambda z: (z[3:, None] - offsets + slopes @ z[:3]).ravel()},
        tol=1e-12,
    )
    assert (
        value(scale * finish(solve_planes(scale * slopes, offsets, regularisation)))
        <= value(peer.x[:3]) + 1e-5
    )


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("shape", [(6, 6), (4, 7), (7, 4), (1, 1), (0, 3)])
def test_algorithm_1_ends_where_no_swap_and_no_change_of_h_helps(shape, partial):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4, *shape))

    def total(partner, latent):
        return sum(scores[latent, i, j] for i, j in enumerate(partner) if j >= 0)

    for partner, latent in zip(*sample_matchings(scores, 10, rng, partial=partial), strict=True):
        linked = partner[partner >= 0]
        assert len(set(linked)) == len(linked) and (partial or len(linked) == min(shape))
        reached = total(partner, latent) + 1e-9
        assert all(total(partner, other) <= reached for other in range(4))
        for two in map(list, combinations(range(shape[0]), 2)):
            swapped = partner.copy()
            swapped[two] = partner[two[::-1]]
            assert total(swapped, latent) <= reached


def test_algorithm_1_starts_uniformly():
    partners, latents = sample_matchings(np.zeros((2, 3, 3)), 2400, np.random.default_rng(0))
    counts = np.unique(np.column_stack([partners, latents]), axis=0, return_counts=True)[1]
    assert len(counts) == 12 and 150 < counts.min() <= counts.max() < 250


def test_all_matchings():
    assert len(np.unique(all_matchings(4, 4), axis=0)) == 24
    assert len(np.unique(all_matchings(2, 3, partial=True), axis=0)) == 1 + 6 + 6
    assert all_matchings(30, 30) is None and all_matchings(5000, 5000, partial=True) is None


def test_the_sample_count_makes_the_beta_term_small_enough():
    count = sample_count(100, beta=0.84)
    assert 0.84**count <= sqrt(1 / 100) < 0.84 ** (count - 1)


def test_the_bound_follows_theorem_1_and_owns_up_when_vacuous():
    options = {"empirical": 0.1, "feature_norm": 0.5, "log_outputs": log(24)}
    n = 10_000
    alpha = 0.5 * sqrt(8 * log(24 * n / 25))
    bound = pac_bayes_bound(np.array([3.0, 4.0]), examples=n, **options)
    assert bound.value == pytest.approx(0.1 + 25 / n + sqrt((25 * alpha**2 / 2 + log(40 * n)) / (2 * n - 2)))
    assert not bound.vacuous and "95% confidence" in bound.sentence
    for weights, examples in (([3.0, 4.0], 20), ([0.0, 0.0], 1)):
        assert "vacuous" in pac_bayes_bound(np.array(weights), examples=examples, **options).sentence


def test_the_empirical_term_is_exact_when_listed_and_never_too_low_otherwise():
    weights = np.array([1.0, 0.1, 0.0])
    scores = [example.table @ weights for example in problems()]
    exact = np.mean(
        [
            e.distortions[s.max(axis=1) >= s[0].max() - 1].max()
            for e, s in zip(problems(), scores, strict=True)
        ]
    )
    assert finish(measure_bound(problems(), weights, log(18))).empirical == pytest.approx(exact)
    assert exact <= finish(measure_bound(problems(OracleOnly), weights, log(18))).empirical <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "hinge"}, "margin, slack, sampled"),
        ({"objective": "sampled"}, "cannot sample"),
        ({"solver": "adam"}, "cutting-plane or subgradient"),
        ({"regularisation": 0}, "positive"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        finish(fit_ssvm(problems(OracleOnly), PRIOR, **options))
