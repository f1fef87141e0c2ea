from dataclasses import replace
from itertools import pairwise, permutations

import cv2
import numpy as np
import pytest

from homolog.errors import ModelError
from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.sample import draw_leaf
from homolog.structured import LOSSES, finish
from homolog.tasks.matching.paper import (
    TRANSFORMS,
    PaperMatcher,
    PaperProblem,
    SiftPoints,
    describe,
    fit_paper_matcher,
)
from homolog.tasks.matching.recipe import PAPER_RECIPE


@pytest.fixture(scope="module")
def leaf():
    pixels, landmarks = draw_leaf(0, 256)
    return pixels, np.array(list(landmarks.values()))


def turned(leaf, clockwise, scale):
    matrix = cv2.getRotationMatrix2D((128, 128), -clockwise, scale)
    return cv2.warpAffine(leaf[0], matrix, (256, 256)), leaf[1] @ matrix[:, :2].T + matrix[:, 2]


@pytest.fixture(scope="module")
def matcher(leaf, tmp_path_factory):
    instances = []
    for number, angle in enumerate((0, 8, -3, 6, -5)):
        pixels, points = turned(leaf, angle, 1 - number / 40)
        path = tmp_path_factory.mktemp("frames") / "frame.png"
        write_image(path, pixels)
        instances.append(
            Instance(InstanceKey(str(path)), {str(i): Keypoint(*xy) for i, xy in enumerate(points)})
        )
    return finish(fit_paper_matcher(list(pairwise(instances)), loss=LOSSES["hamming"]))[0]


def test_the_oracles_equal_brute_force():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2, 4, 2))
    points -= points.mean(axis=1, keepdims=True)
    points /= np.sqrt(np.mean(np.sum(points**2, axis=2)))
    a, b = (SiftPoints(rng.random((4, 128)), each) for each in points)
    weights, table = np.append(rng.normal(size=128) / 10, -1), LOSSES["cauchy"].table(b.points)
    problem = PaperProblem(a, b, table)

    def best(y):
        looks = np.mean((a.descriptors - b.descriptors[y]) ** 2, axis=0) @ weights[:128]
        return looks - min(np.sum((a.points @ h - b.points[y]) ** 2) / 4 for h in TRANSFORMS)

    everything = [(best(list(y)), table[range(4), y].mean()) for y in permutations(range(4))]
    assert problem.truth(weights) @ weights == pytest.approx(everything[0][0])
    assert problem.relaxed_truth(weights) @ weights > everything[0][0]
    rival, listed = problem.most_violating(weights, 3), problem.contenders(weights)
    assert rival.features @ weights + 3 * rival.distortion == pytest.approx(
        max(s + 3 * d for s, d in everything)
    )
    assert np.column_stack([listed.features @ weights, listed.distortions]) == pytest.approx(
        np.array(everything)
    )


def test_it_recovers_shuffled_links_and_a_small_turn(matcher, leaf):
    pixels, points = turned(leaf, 10, 0.9)
    order = np.random.default_rng(0).permutation(len(points))
    matches = finish(PaperMatcher.from_state(matcher.state()).match_steps(*leaf, pixels, points[order]))
    assert order[matches.partner].tolist() == list(range(len(points)))
    assert (matches.rotation, matches.scale) == pytest.approx((10, 0.9), abs=1e-3)
    assert matches.angles[matches.angle_scores.argmax()] == pytest.approx(10, abs=6)


def test_wrong_links_are_less_sure_than_right_ones(matcher, leaf):
    """Half of B's points have been moved far."""
    points = leaf[1].copy()
    points[::2] = np.random.default_rng(0).uniform(60, 200, points[::2].shape)
    found = finish(matcher.match_steps(*leaf, leaf[0], points))
    right = found.partner == np.arange(len(points))
    assert found.confidence[~right].mean() < found.confidence[right].mean() - 0.02


def test_the_stored_recipe_sets_the_transforms(matcher, leaf):
    wide = PaperMatcher(matcher.weights, replace(PAPER_RECIPE, transform_step=0.6))
    loaded = PaperMatcher.from_state(wide.state())
    widest = [finish(each.match_steps(*leaf, *leaf)).angles.max() for each in (matcher, loaded)]
    assert widest == [12, 54]  # atan(0.2 / 0.8) and atan(0.6 / 0.4), in steps of 6°


@pytest.mark.parametrize("points", [[[5, 5]], [[9, 9]] * 3, [[-500, 0], [0, 0], [900, 0]]])
def test_degenerate_points_match_one_to_one(matcher, leaf, points):
    points = np.array(points, dtype=float)
    for sides in ((leaf[0], points, *leaf), (*leaf, leaf[0], points), (leaf[0], points, leaf[0], points)):
        matches = finish(matcher.match_steps(*sides))
        assert len(set(matches.partner) - {-1}) == len(points) and np.isfinite(matches.transform).all()


def test_descriptors_are_upright_sift_at_scale_5(leaf):
    grey = cv2.cvtColor(leaf[0], cv2.COLOR_RGB2GRAY)
    expected = cv2.SIFT.create().compute(grey, [cv2.KeyPoint(140, 130, 10, 0)])[1]
    assert 512 * describe(leaf[0], np.array([[140.0, 130.0]]), PAPER_RECIPE).descriptors == pytest.approx(
        expected, abs=1
    )


def test_damaged_weights_are_refused():
    with pytest.raises(ModelError):
        PaperMatcher.from_state(PaperMatcher(np.zeros(128)).state())
