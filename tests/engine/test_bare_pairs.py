"""Transfer between two different objects, and matching where a side has no points."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from homolog.batch.new_pair import NewPairSide, match_sides_steps, with_pair
from homolog.features import BUILT_IN, polar
from homolog.features.dense import Grid
from homolog.images.loading import load_image
from homolog.images.pyramid import Pyramid
from homolog.learning.progress import finish
from homolog.model import Matches, untrained_model
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.reports.kept_links import with_kept_links
from homolog.reports.links import predicted_links
from homolog.tasks.suggesting.proposer import KeypointQuestion, Proposer
from homolog.tasks.transfer import learned_weights
from homolog.tasks.transfer.looks import UNTRAINED, Looks
from homolog.tasks.transfer.recipe import RECIPE


@pytest.fixture
def sides(leaves):
    """Two test leaves, with only the landmarks that both have, in one order."""
    pair = leaves.pairs[0]
    a, b = leaves.instances[pair.a], leaves.instances[pair.b]
    return [replace(each, labels={name: each.labels[name] for name in leaves.links(pair)}) for each in (a, b)]


def is_near(found, side, share=0.05):
    return np.linalg.norm(found - side.points(), axis=1) <= share * np.ptp(side.points(), axis=0).max()


@pytest.fixture
def shifted(sides):
    """A leaf, and the same leaf 20 pixels to the right and 10 down."""
    pixels = load_image(sides[0].image)
    return pixels, cv2.warpAffine(pixels, np.array([[1.0, 0, 20], [0, 1, 10]]), pixels.shape[1::-1])


def test_training_finds_points_on_another_object(leaf_model, sides):
    a, b = sides
    points = np.vstack([a.points(), (-50, -50)])
    trained, plain = (each.transfer(a.image, points, b.image) for each in (leaf_model, untrained_model()))
    assert is_near(trained.points[:-1], b).mean() > 0.85 > is_near(plain.points[:-1], b).mean()
    assert trained.confidence[:-1].mean() > plain.confidence[:-1].mean() and trained.confidence[-1] == 0


def test_a_clicked_point_gets_the_partner_that_transfer_gives(leaf_model, sides):
    a, b = sides
    source, proposer = Instance(a.key, {"p1": next(iter(a.labels.values()))}), Proposer()
    question = KeypointQuestion(Instance(b.key), ["p1"], source=source)
    before = finish(proposer.propose(question))["p1"]
    after = finish(proposer.propose(replace(question, learned=leaf_model.learned())))["p1"]
    assert after[:2] == pytest.approx(leaf_model.transfer(a.image, a.points(), b.image).points[0], abs=0.01)
    assert after[:2] != before[:2]


def test_a_link_is_the_answer_between_different_objects(sides):
    a, b = sides
    found = untrained_model().transfer(a.image, a.points(), b.image, links=(a.points()[:3], b.points()[:3]))
    assert found.points[:3] == pytest.approx(b.points()[:3], abs=0.5) and found.confidence[:3].min() > 0.9


def test_the_matchers_weights_decide_which_look_counts():
    """B has A's disc in another colour on the left, and a blur of the disc's colour on the right."""
    a, b = np.full((2, 140, 280, 3), 128, np.uint8)
    cv2.circle(a, (140, 70), 14, (255, 0, 0), -1)
    cv2.rectangle(b, (198, 58), (222, 82), (255, 0, 0), -1)
    b = cv2.GaussianBlur(b, (0, 0), 5)
    cv2.circle(b, (70, 70), 14, (0, 110, 110), -1)
    grid = Grid.around(140 + 70j, 7, 20, 40)
    looks = finish(Looks.steps((Pyramid(a), Pyramid(b)), (grid, grid), BUILT_IN, RECIPE))
    for kind, expected in (("contrast", 70 + 70j), ("colour", 210 + 70j)):
        weights = (*(float(kind in name) for name in polar.IMAGE_GROUPS), 0.0)
        best = looks.scores(np.array([140 + 70j]), weights).argmax()
        assert abs(grid.subdivided(2).centres()[best] - expected) < 4


def test_a_trained_matcher_brings_its_own_weights(leaf_model):
    assert learned_weights(untrained_model().matcher)[:-1] == UNTRAINED[:-1]
    assert learned_weights(leaf_model.matcher)[:-1] != UNTRAINED[:-1]


def test_bare_images_are_linked_by_their_landmarks(leaf_model, sides):
    a, b = sides
    found = leaf_model.match(a.image, None, b.image, None)
    partners = [found.partner[found.names_a.index(name)] for name in a.labels]
    assert [found.names_b[each] for each in partners] == list(a.labels)
    assert is_near(found.points_b[partners], b).mean() > 0.85
    given = leaf_model.match(a.image, a.points(), b.image, b.points())
    assert found.rotation == pytest.approx(given.rotation, abs=5)


def test_given_points_are_linked_to_placed_landmarks(leaf_model, sides):
    a, b = sides
    found = leaf_model.match(a.image, a.points(), b.image, None)
    assert np.array_equal(found.points_a, a.points()) and found.names_a == ()
    assert [found.names_b[each] for each in found.partner] == list(a.labels)


@pytest.mark.parametrize("given", ["", "a", "b"])
def test_a_model_without_landmarks_proposes_points(shifted, sides, given):
    points = sides[0].points()
    points_a, points_b = points if given == "a" else None, np.add(points, (20, 10)) if given == "b" else None
    found = untrained_model().match(shifted[0], points_a, shifted[1], points_b)
    linked = np.flatnonzero(found.partner >= 0)
    assert len(linked) >= len(points) and not found.lost
    assert np.abs(found.points_b[found.partner[linked]] - found.points_a[linked] - (20, 10)).max() < 2
    assert found.transform == pytest.approx(np.array([[1, 0, 20], [0, 1, 10]]), abs=0.5)


@pytest.mark.parametrize("shape", [(64, 64), (3, 500), (1, 1)])
def test_blank_images_give_no_sure_link(shape):
    blank = np.zeros((*shape, 3), np.uint8)
    found = untrained_model().match(blank, None, blank, None)
    assert found.confidence[found.partner >= 0].max(initial=0) < 0.5
    carried = untrained_model().transfer(blank, [(0, 0)], blank)
    assert np.isfinite(carried.points).all() and carried.confidence[0] < 0.5


def test_a_landmark_whose_link_is_not_kept_is_not_absent(leaf_model, leaves, sides):
    project, pair = with_pair(Project(names=leaves.names), [NewPairSide(each.image, None) for each in sides])
    a, b = project.instances.values()
    found = predicted_links(a, b, finish(match_sides_steps(leaf_model, a, b)))
    links = [link for link in found.links if link.name_b]
    assert {link.verdict for link in links} == {"predicted"}
    project, number, _ = with_kept_links(project, found, links[:2], leaf_model.placer.names, "run")
    assert project.links(pair) == [link.name_a for link in links[:2]] and number == 2
    kept = project.instances[pair.b]
    assert {(each.origin, each.run) for each in kept.labels.values()} == {("accepted", "run")}
    assert all(kept.is_undecided(link.name_b) for link in links[2:])


def test_kept_tie_points_take_no_name_that_is_in_use():
    a, b = Instance(InstanceKey("a.png")), Instance(InstanceKey("b.png"))
    other = Instance(InstanceKey("c.png"), {"p1": Keypoint(0, 0)})
    project = Project({each.key: each for each in (a, b, other)}, (pair := Pair(a.key, b.key),))
    points = np.array([[0.0, 0], [9, 0], [0, 9]])
    found = predicted_links(a, b, Matches.of_links(points, points[::-1] + 1, np.array([2, 1, 0]), np.ones(3)))
    project = with_kept_links(project, found, found.links, (), "").project
    here, there = (project.instances[key].labels for key in (a.key, b.key))
    assert [list(here[name][:2]) for name in project.links(pair)] == points.tolist()
    assert all(there[name][:2] == (here[name].x + 1, here[name].y + 1) for name in here) and "p1" not in here
