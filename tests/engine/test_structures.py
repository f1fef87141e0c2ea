from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
import pytest

from homolog.errors import InputError
from homolog.structured import Dags, PartsProblem, Sets, Trees, finish, fit_ssvm
from homolog.structured.ssvm import OBJECTIVES
from homolog.structured.ssvm.parts import CENTRES

SMALL = [Sets(6, 3), Trees(4), Dags(4, 2), Dags(5, 2), Dags(5, 3)]


def family(structure):
    """Every output, from the definition."""
    if isinstance(structure, Sets):
        return set(map(frozenset, combinations(range(structure.elements), structure.chosen)))
    v, found = structure.nodes, set()
    for order in permutations(range(v)):
        for parents in product(*(combinations(order[:t], min(t, structure.parents)) for t in range(v))):
            found.add(frozenset(i * v + j for j, some in zip(order, parents, strict=True) for i in some))
    return found


def neighbours(output, outputs):
    return {other for other in outputs if len(other - set(output)) == 1}


def example(structure, rng, weights):
    inputs = rng.normal(size=(structure.parts, len(weights) - 1)), rng.random(structure.parts)
    return PartsProblem(structure, *inputs, PartsProblem(structure, *inputs).predict(weights))


def score(problem, output, centre, weights):
    return sum(
        problem.features[p] @ weights[:-1] - weights[-1] * (problem.positions[p] - centre) ** 2
        for p in output
    )


@pytest.mark.parametrize("structure", SMALL)
def test_outputs_and_local_changes_follow_the_definition(structure):
    everything = family(structure)
    assert set(map(frozenset, structure.outputs.tolist())) == everything
    assert len(structure.outputs) == structure.count == len(everything)
    drawn = structure.draw(15, np.random.default_rng(0))
    for output, allowed in zip(drawn, structure.replacements(drawn), strict=True):
        changed = {frozenset({*output} - {output[slot]} | {part}) for slot, part in np.argwhere(allowed)}
        assert changed == neighbours(output, everything)


@pytest.mark.parametrize("structure", SMALL[:3])
def test_draws_are_uniform(structure):
    counts = Counter(map(frozenset, structure.draw(200 * structure.count, np.random.default_rng(0)).tolist()))
    assert counts.keys() == family(structure) and 145 < min(counts.values()) <= max(counts.values()) < 255


def test_distortions_and_betas_are_the_supplements():
    assert [round(each.beta, 2) for each in (Trees(4), Dags(4, 2), Sets(9, 3))] == [0.67, 0.83, 0.5]
    for structure, scale in ((Trees(4), 2 * 3), (Dags(5, 2), 2 * (10 - 2 - 1)), (Sets(6, 3), 2 * 3)):
        right, *others = structure.draw(9, np.random.default_rng(0))
        expected = [len({*right} ^ {*other}) / scale for other in others]
        assert structure.distortion(right, np.array(others)) == pytest.approx(expected)


@pytest.mark.parametrize("pull", [3.0, -3.0])
@pytest.mark.parametrize("structure", SMALL[:3])
def test_every_oracle_equals_brute_force(structure, pull):
    rng, weights = np.random.default_rng(0), np.array([0.3, -0.2, pull])
    problem = example(structure, rng, np.ones(3))
    best = {y: max(score(problem, y, h, weights) for h in CENTRES) for y in family(structure)}
    d = {y: len(y - {*problem.right}) / structure.size for y in best}
    assert frozenset(problem.predict(weights)) == max(best, key=best.get)
    assert problem.truth(weights) @ weights == pytest.approx(best[frozenset(problem.right)])
    relaxed = max(score(problem, problem.right, h, weights) for h in np.linspace(0, 1, 1001))
    assert problem.relaxed_truth(weights) @ weights == pytest.approx(relaxed, abs=1e-5)
    rival = problem.most_violating(weights, 2.0)
    assert rival.features @ weights + 2 * rival.distortion == pytest.approx(
        max(best[y] + 2 * d[y] for y in best)
    )
    slack = max(d[y] * (1 + best[y] - best[frozenset(problem.right)]) for y in best)
    assert finish(fit_ssvm([problem], weights, objective="slack", steps=0)).objective == pytest.approx(slack)


@pytest.mark.parametrize("structure", SMALL[:3])
def test_samples_are_local_maxima(structure):
    rng, weights, everything = np.random.default_rng(0), np.array([0.3, -0.2, 3.0]), family(structure)
    problem = example(structure, rng, weights)
    peaks = [
        value
        for y, h in product(everything, CENTRES)
        if (value := score(problem, y, h, weights))
        == max(score(problem, y, other, weights) for other in CENTRES)
        and all(score(problem, other, h, weights) <= value for other in neighbours(y, everything))
    ]
    for value in problem.sample(weights, 20, rng).features @ weights:
        assert np.isclose(value, peaks).any()


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("structure", SMALL[:3])
def test_planted_weights_are_learned(structure, objective):
    rng = np.random.default_rng(0)
    examples = [example(structure, rng, np.array([1.0, -1.0, 0.5, 4.0])) for _ in range(70)]
    weights = finish(fit_ssvm(examples[:30], np.zeros(4), objective=objective, regularisation=1e-3)).weights
    assert np.mean([structure.distortion(each.right, each.predict(weights)) for each in examples[30:]]) < 0.08


def test_too_many_outputs_are_refused_at_once_but_can_be_sampled():
    rng, structure = np.random.default_rng(0), Trees(12)
    problem = PartsProblem(structure, rng.normal(size=(144, 2)), rng.random(144), structure.draw(1, rng)[0])
    assert finish(fit_ssvm([problem], np.zeros(3), objective="sampled")).weights.any()
    with pytest.raises(InputError, match="743,008,370,688 outputs"):
        problem.predict(np.ones(3))
