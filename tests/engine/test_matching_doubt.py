"""The matcher knows when it is lost, and finds its way on a part of the object."""

import cv2
import numpy as np
import pytest

from homolog.sample import draw_leaf
from homolog.tasks.matching.agreement import Agreement, UsualAgreement
from homolog.tasks.matching.cloud import flip
from homolog.tasks.matching.completion import completions
from homolog.tasks.matching.matches import runners_up
from homolog.tasks.matching.recipe import MATCHING_RECIPE


def leaf(seed):
    pixels, named = draw_leaf(seed, 320)
    return pixels, np.array(list(named.values()))


def test_another_leaf_is_trusted_and_another_object_is_not(leaf_model):
    pixels, points = leaf(101)
    usual = leaf_model.match(pixels, points, *leaf(102))
    assert not usual.lost and np.median(usual.confidence) > 0.8
    rng = np.random.default_rng(0)
    noise = cv2.GaussianBlur(rng.integers(0, 256, (320, 320, 3), np.uint8), (0, 0), 3)
    strange = leaf_model.match(pixels, points, noise, rng.uniform(40, 280, points.shape))
    assert strange.lost and strange.confidence.max() < 0.5


def test_a_mirror_image_of_a_lopsided_set_gets_no_sure_mistake(leaf_model):
    pixels, rng = leaf(101)[0], np.random.default_rng(1)
    corners = rng.uniform(90, 230, (14, 2))
    found = leaf_model.match(pixels, corners, *flip(pixels, corners))
    assert found.lost and found.confidence.max() < 0.8


@pytest.mark.parametrize("swapped", [False, True])
def test_half_of_the_points_find_their_partners(leaf_model, swapped):
    pixels, points = leaf(103)
    kept = np.argsort(points[:, 0])[: len(points) // 2]
    if swapped:
        assert leaf_model.match(pixels, points[kept], pixels, points).partner.tolist() == kept.tolist()
    else:
        found = leaf_model.match(pixels, points, pixels, points[kept])
        assert found.partner[kept].tolist() == list(range(len(kept)))
        assert (found.partner >= 0).sum() == len(kept)
        assert found.probabilities.shape == (len(points), len(kept))
        assert (found.rotation, found.scale) == pytest.approx((0, 1), abs=0.01)


@pytest.mark.parametrize("mirror", [False, True])
def test_the_first_completion_is_the_planted_rest(mirror):
    whole = np.random.default_rng(0).uniform(0, 100, (14, 2))
    moved = whole @ np.array([[0.6, 1.1], [-1.1, 0.6]]) * [-1 if mirror else 1, 1] + 30
    assert completions(moved[:6], whole, 3, [np.zeros_like] * (1 + mirror), MATCHING_RECIPE.completion)[
        0
    ] == pytest.approx(moved[6:])


@pytest.mark.parametrize("usual", [0, np.pi])
def test_the_usual_rotation_decides_between_completions_that_fit_alike(usual):
    part = np.random.default_rng(0).uniform(20, 100, (5, 2))
    whole = np.vstack([part, -part, [[0, 200]]])
    rest = completions(part, whole, 1, [lambda angles: np.cos(angles - usual)], MATCHING_RECIPE.completion)[0]
    assert rest[-1] == pytest.approx([0, 200 * np.cos(usual)])


def test_runners_up_share_what_the_confidence_leaves():
    beliefs = np.array([[0.5, 0.3, 0.1], [0.02, 0.94, 0.04], [0.1, 0.0, 0.3]])
    chances = runners_up(beliefs, np.array([0, 2, -1]), np.array([0.9, 0.08, 0.8]))
    assert chances[0] == pytest.approx([0.9, 0.06, 0.02])
    assert chances[1, 2] == chances[1].max() == 0.08
    assert chances[2] == pytest.approx([0.05, 0, 0.15])


def test_trust_reaches_as_low_as_good_held_out_answers_went():
    usual, hard = Agreement(4, 8, 1, 8, 1), Agreement(2, 2, 1, 2, 1)
    held_out = [usual] * 8 + [hard] * 2
    assert UsualAgreement.of(held_out, [1.0] * 10, MATCHING_RECIPE.doubt).trust(hard) == 1
    strict = UsualAgreement.of(held_out, [1.0] * 8 + [0.2] * 2, MATCHING_RECIPE.doubt)
    assert strict.trust(usual) == 1 and strict.trust(hard) < 0.5
    assert strict.trust(Agreement()) < 0.001
