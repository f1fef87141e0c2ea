"""The learner and the loss that the user chooses shape the matcher."""

from itertools import combinations

import pytest

from homolog.project import Pair, Project
from homolog.settings import Settings
from homolog.tasks.matching.run import matching_steps


def few(leaves, count):
    """The first labelled leaves, with every pair of them."""
    instances = dict([(key, each) for key, each in leaves.instances.items() if each.labels][:count])
    return Project(instances, tuple(Pair(a, b) for a, b in combinations(instances, 2)), leaves.names)


def learned(project, **settings):
    *_, last = matching_steps(project, Settings(**settings))
    return last


@pytest.mark.parametrize("objective", ["slack", "sampled"])
def test_the_other_objectives_learn_too(leaves, objective):
    """The learner's own steps are compared, so that nothing fitted before it can pass the test."""
    curves = learned(few(leaves, 6), objective=objective).curves
    (_, first), *_, (_, last) = curves["objective"]
    assert last < 0.9 * first
    assert curves["train"][-1][1] > max(curves["train"][0][1], 85)
