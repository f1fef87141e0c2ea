"""The matcher's parts, each against an answer found another way."""

from itertools import product
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize

from homolog import LOSSES
from homolog.features import polar
from homolog.project import InstanceKey, Pair
from homolog.sample import draw_leaf
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.examples import PairExample, Truth
from homolog.tasks.matching.recipe import MATCHING_RECIPE
from homolog.tasks.matching.ridge_learner import shortlist_prices
from homolog.tasks.matching.scorers import decode
from homolog.tasks.matching.shape import Shape
from homolog.tasks.matching.soft import fit_weights, soft_assign
from homolog.tasks.matching.splits import choose_pairs, image_folds
from homolog.tasks.matching.ssvm_learner import MatchingProblem


def matchings(n, m):
    for partner in product(range(-1, m), repeat=n):
        linked = [j for j in partner if j >= 0]
        if len(set(linked)) == len(linked):
            yield np.array(partner)


@pytest.mark.parametrize("seed", range(8))
def test_decoding_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 5, size=2)
    scores, bonus = rng.normal(size=(3, n, m)), rng.normal(size=3)

    def total(partner, pose):
        return bonus[pose] + sum(scores[pose, i, j] for i, j in enumerate(partner) if j >= 0)

    best = max(total(partner, pose) for partner in matchings(n, m) for pose in range(3))
    assert total(*decode(scores, bonus)) == pytest.approx(best)


@pytest.mark.parametrize("loss", ["hamming", "cauchy", "hellinger"])
@pytest.mark.parametrize("multiplier", [0.0, 1.0, 5.0])
@pytest.mark.parametrize("seed", range(3))
def test_loss_augmented_inference_equals_brute_force(loss, multiplier, seed):
    """The weights favour the right answer by less than the loss, so only the loss finds the rival."""
    rng = np.random.default_rng(seed)
    features, odds = rng.normal(size=(2, 5, 3, 4)).astype(np.float32), rng.normal(size=2)
    weights, truth = np.append(0.1, rng.normal(size=5) / 50), np.array([2, -1, 0])
    features[:, 0] = np.where(truth[:, None] == np.arange(4), 1, -1)
    table = LOSSES[loss].table(rng.normal(size=(4, 2)))
    priced = Truth.priced(truth, table)
    problem = MatchingProblem(features, odds, priced)

    def score(partner, pose):
        links = sum(features[pose, :, i, j] @ weights[:-1] for i, j in enumerate(partner) if j >= 0)
        return (links + weights[-1] * odds[pose]) / 3

    def distortion(partner):
        return np.mean(
            [
                table[t, j] if min(t, j) >= 0 else priced.unlinked * (t != j)
                for t, j in zip(truth, partner, strict=True)
            ]
        )

    best = max(score(y, h) + multiplier * distortion(y) for y in matchings(3, 4) for h in range(2))
    plain = max(product(matchings(3, 4), range(2)), key=lambda each: score(*each))
    assert not multiplier or best > score(*plain) + multiplier * distortion(plain[0]) + 0.01
    rival = problem.most_violating(weights, multiplier)
    assert rival.features @ weights + multiplier * rival.distortion == pytest.approx(best, abs=1e-5)
    assert problem.truth(weights) @ weights == pytest.approx(max(score(truth, h) for h in range(2)), abs=1e-5)


@pytest.mark.parametrize("pose", range(3))
def test_the_truth_is_scored_under_its_best_pose(pose):
    features = np.zeros((3, 1, 2, 2), np.float32)
    features[pose, 0], features[pose - 1, 0] = np.eye(2), 5 * (1 - np.eye(2))
    problem = MatchingProblem(features, np.zeros(3), Truth.priced(np.arange(2), 1 - np.eye(2)))
    assert problem.truth(np.ones(2)).tolist() == [1, 0]


def test_soft_assignment_is_one_to_one_and_tends_to_the_best_matching():
    scores = np.random.default_rng(0).normal(size=(4, 6))
    belief, _ = soft_assign(scores)
    assert belief.sum(axis=0).max() <= 1 and belief.sum(axis=1).max() <= 1
    partner, _ = decode(scores[None])
    sharp, _ = soft_assign(15 * scores)
    assert np.array_equal(np.where(sharp.max(axis=1) > 0.5, sharp.argmax(axis=1), -1), partner)


def test_link_weights_equal_a_general_optimiser_and_leave_examples_out():
    rng = np.random.default_rng(0)
    features = [rng.normal(size=(3, n, 5)).astype(np.float32) for n in [3, 4, 5] * 4]
    partners = [decode((each[0] - each[1] + rng.normal(size=each.shape[1:]))[None])[0] for each in features]
    prior = np.array([0.5, 0.0, 0.0])

    def optimum(chosen):
        def loss(weights):
            total = 2.0 * np.sum((weights - prior) ** 2) / 2
            for each, partner in (
                pair for pair, kept in zip(zip(features, partners, strict=True), chosen, strict=True) if kept
            ):
                scores = np.tensordot(weights, each, 1)
                total += soft_assign(scores)[1] - scores[partner >= 0, partner[partner >= 0]].sum()
            return total

        return minimize(loss, prior).x

    subsets = np.array([[True] * 12, [False] * 2 + [True] * 10])
    fitted = fit_weights(features, partners, prior, 2.0, subsets)
    assert fitted == pytest.approx(np.array([optimum(subset) for subset in subsets]), abs=0.03)


def test_warp_evidence_is_the_prediction_from_the_other_links():
    rng = np.random.default_rng(0)
    points = rng.normal(size=7) + 1j * rng.normal(size=7)
    targets = points + 0.1 * (rng.normal(size=7) + 1j * rng.normal(size=7))
    shape = Shape.generic(points, MATCHING_RECIPE.bending)
    evidence = shape.warps(targets[None], np.eye(7)[None])[2][0]
    for point in range(7):
        rest = np.arange(7) != point
        gain = np.linalg.solve(shape.covariance[np.ix_(rest, rest)], shape.covariance[rest, point])
        expected = points[point] + gain @ (targets - points)[rest]
        variance = shape.covariance[point, point] - gain @ shape.covariance[rest, point]
        assert evidence[point] == pytest.approx(
            -np.log1p(abs(targets - expected) ** 2 / variance / 2), abs=1e-3
        )


@pytest.mark.parametrize("degrees", [37, 90, 200])
def test_turning_a_descriptor_equals_describing_the_turned_image(degrees):
    pixels, named = draw_leaf(3, 256)
    pixels = cv2.copyMakeBorder(pixels, 128, 128, 128, 128, cv2.BORDER_REPLICATE)
    points = np.array(list(named.values())) + 128
    matrix = cv2.getRotationMatrix2D((255.5, 255.5), -degrees, 1)
    moved = polar.describe(
        cv2.warpAffine(pixels, matrix, (512, 512)), points @ matrix[:, :2].T + matrix[:, 2], 60
    )
    plain, each_group = polar.describe(pixels, points, 60), np.eye(len(polar.GROUPS))
    taken_out, left_in = (
        polar.distances(moved, plain, np.radians([degrees, 0]), each_group).trace(axis1=2, axis2=3).T
    )
    assert (taken_out < 0.2 * left_in).all()


@pytest.mark.parametrize("count", [2, 16])
def test_distances_equal_those_of_descriptors_turned_one_by_one(count):
    rng = np.random.default_rng(0)
    these, those = (rng.normal(size=(10, n, 8, 10)).astype(np.float32).view(np.complex64) for n in (3, 4))
    angles, weights = rng.uniform(0, 7, count), rng.random((2, 10))
    apart = [
        (abs(polar.turned(these, angle)[:, :, None] - those[:, None]) ** 2).sum(axis=(3, 4))
        for angle in angles
    ]
    assert polar.distances(these, those, angles, weights) == pytest.approx(
        np.einsum("wg,agnm->wanm", weights, apart), rel=1e-4
    )


def test_calibration_recovers_planted_chances():
    rng = np.random.default_rng(0)
    confidence = Confidence.uncalibrated(3, seed=0)
    signals, planted = rng.normal(size=(20_000, 4)), rng.uniform(-1, 1, 4)
    right = rng.random(len(signals)) < 1 / (1 + np.exp(-signals @ planted))
    assert confidence.calibrated([signals], [right]).calibration[:4] == pytest.approx(planted, abs=0.08)


def pairs_of(indices):
    return [Pair(InstanceKey(f"{a}.png"), InstanceKey(f"{b}.png")) for a, b in indices]


@pytest.mark.parametrize(
    "indices",
    [
        [(a, b) for a in range(20) for b in range(a)],
        [(a, b) for a in range(5) for b in range(a)],
        [(a, a + 1) for a in range(30)],
        [(2 * a, 2 * a + 1) for a in range(7)],
    ],
)
def test_a_held_out_pair_shares_no_image_with_what_it_is_judged_against(indices):
    pairs = pairs_of(indices)
    folds = choose_pairs(pairs, image_folds(pairs), 60, np.random.default_rng(0))
    assert folds.by_image and sum(map(bool, folds.held_out)) >= 4
    for pair, fold in zip(folds.pairs, folds.held_out, strict=True):
        seen = {
            key
            for other, used in zip(folds.pairs, folds.subsets[fold], strict=True)
            if used
            for key in (other.a, other.b)
        }
        assert not fold or (seen and seen.isdisjoint((pair.a, pair.b)))


def test_pairs_with_one_reference_are_held_out_one_by_one():
    pairs = pairs_of([(0, b) for b in range(1, 8)])
    folds = choose_pairs(pairs, image_folds(pairs), 60, np.random.default_rng(0))
    assert not folds.by_image
    assert not any(folds.subsets[fold, index] for index, fold in enumerate(folds.held_out))


@pytest.mark.parametrize(("mistake", "expected"), [(0.01, 0.02), (0.7, 1.0)])
def test_a_link_from_a_point_with_no_partner_costs_two_near_misses(mistake, expected):
    searched = SimpleNamespace(shortlist=np.array([[[0, 1], [0, 1]]]))
    example = PairExample(searched, Truth.priced(np.array([0, -1]), mistake * (1 - np.eye(2))))
    assert shortlist_prices(example)[0] == pytest.approx(np.array([[0, mistake], [expected, expected]]))
