"""Naming a file's numbered landmarks by the shapes."""

from itertools import combinations, product

import numpy as np
import pytest

from homolog.formats.numbering import _COST_OF_NEW, NEW, _in_order, propose_naming, with_naming
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project, edits


@pytest.fixture(scope="module")
def halves(leaves):
    """The project, and other leaves for the file."""
    labelled = [each for each in leaves.instances.values() if each.labels]
    return Project({each.key: each for each in labelled[:5]}, names=leaves.names), labelled[5:10]


def numbered(instances, names, flip=1):
    numbers = {name: str(number) for number, name in enumerate(names, 1)}
    renamed = (
        Instance(
            each.key, {numbers[n]: Keypoint(flip * p.x, p.y) for n, p in each.labels.items() if n in names}
        )
        for each in instances
    )
    return Project({each.key: each for each in renamed}, names=tuple(numbers.values()))


def proposed(project, incoming):
    proposal = finish(propose_naming(project, incoming))
    return list(proposal.names.values()), proposal.is_sure


@pytest.mark.parametrize(("lacking", "flip"), [((), 1), ((0,), 1), ((4,), -1), ((11,), 1), ((1, 5, 8), 1)])
def test_an_older_file_of_other_specimens_gets_its_own_names(halves, lacking, flip):
    project, others = halves
    names = [name for index, name in enumerate(project.names) if index not in lacking]
    found, is_sure = proposed(project, numbered(others, names, flip))
    assert found == names and (is_sure or flip < 0)  # a leaf is nearly its own mirror image


def test_another_order_is_found(halves):
    project, others = halves
    names = [*project.names[1:], project.names[0]]
    assert proposed(project, numbered(others, names)) == (names, True)


def test_a_landmark_that_only_the_file_has_is_new_and_takes_no_name_in_use(halves):
    project, others = halves
    incoming = numbered(others, project.names)
    ours = numbered(project.instances.values(), [*project.names[:4], *project.names[5:]])
    assert proposed(ours, incoming) == ([*ours.names[:4], NEW, *ours.names[4:]], True)
    named = with_naming(ours, incoming, finish(propose_naming(ours, incoming)).names)
    assert named.names == (*ours.names[:4], "5 (2)", *ours.names[4:])


def test_a_landmark_that_no_specimen_has_yet_is_passed_over(halves):
    project, others = halves
    grown = edits.move_name(edits.add_names(project, ["late"]), "late", 3)
    assert proposed(grown, numbered(others, project.names)) == (list(project.names), True)


def test_without_telling_shapes_the_user_must_confirm(halves):
    project, others = halves
    assert not proposed(Project(names=project.names), numbered(others, project.names[1:]))[1]
    spots = np.random.default_rng(0).uniform(0, 500, (10, 2)).tolist()
    noise = Instance(
        InstanceKey("a"), {name: Keypoint(*at) for name, at in zip(project.names, spots, strict=False)}
    )
    assert not proposed(project, numbered([noise], project.names[:10]))[1]


def test_the_naming_in_order_is_the_cheapest_of_all():
    for misses in np.random.default_rng(0).uniform(0, 10, (20, 4, 5)):
        namings = (
            dict(zip(rows, columns, strict=True))
            for size in range(5)
            for rows, columns in product(combinations(range(4), size), combinations(range(5), size))
        )
        best = min(namings, key=lambda each: sum(misses[pair] - _COST_OF_NEW for pair in each.items()))
        assert _in_order(misses).tolist() == [best.get(row, -1) for row in range(4)]
