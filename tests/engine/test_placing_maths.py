import cmath
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from homolog.features.dense import Grid, TokenContextField, TokenField
from homolog.geometry.positions import as_points
from homolog.learning.progress import finish
from homolog.tasks.placing import calibration
from homolog.tasks.placing.alignment import align, find_mirrored
from homolog.tasks.placing.detector import Samples, fit_detector, sample_view
from homolog.tasks.placing.poses import Pose, PoseRange
from homolog.tasks.placing.projection import Scatter, covariance
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.training_recipe import DetectorRecipe

PLAN = RECIPE.training


def scatter(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def random_prior(rng, count):
    return ShapePrior(0.3 * scatter(rng, count), 0.03 * scatter(rng, 6, count))


def test_a_planted_pose_is_recovered_from_the_points_that_are_there():
    rng = np.random.default_rng(0)
    mean, pose = 0.3 * scatter(rng, 7), Pose(200 + 90j, cmath.rect(140, 2.5))
    positions = pose.to_image(mean)
    positions[2] = np.nan
    assert Pose(0, 100).refitted(mean, positions, rng.uniform(1, 2, 7)) == pytest.approx(pose)


def test_alignment_undoes_turning_and_resizing():
    rng = np.random.default_rng(1)
    shapes = 50 * scatter(rng, 5, 1) + 80 * np.exp(
        scatter(rng, 5, 1) * (0.2 + 0j) + 6j * rng.random((5, 1))
    ) * scatter(rng, 8)
    shapes[0, 3] = shapes[1, 4] = np.nan
    mean, _, aligned = align(shapes, [(640, 480)] * 5, PLAN.labels, 0.008)
    assert np.nanmax(np.abs(aligned - mean)) < 1e-6


def test_limbs_that_move_before_a_fixed_camera_are_not_taken_for_a_pose():
    rng = np.random.default_rng(2)
    shapes = 300 + 300j + 90 * scatter(rng, 12) + 12 * scatter(rng, 6, 12)
    assert PoseRange.of(align(shapes, [(640, 480)] * 6, PLAN.labels, 0.008).poses, [(640, 480)] * 6).is_still


def test_only_clear_mirror_images_are_flagged():
    rng = np.random.default_rng(3)
    shapes = (scatter(rng, 9) + 0.05 * scatter(rng, 6, 9)) * scatter(rng, 6, 1)
    shapes[[0, 4]] = shapes[[0, 4]].conj()
    assert np.flatnonzero(find_mirrored(shapes)).tolist() == [0, 4]
    assert not find_mirrored(np.arange(6) + 0.1 * scatter(rng, 20, 6)).any()


@pytest.mark.parametrize("seed", range(4))
def test_decoding_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    prior, gains = random_prior(rng, 3), rng.uniform(20, 25, (3, 3))
    candidates = prior.mean[:, None] + 0.1 * scatter(rng, 3, 3)
    whiten = np.linalg.inv(np.linalg.cholesky(prior.covariance))

    def score(choices):
        steps = (whiten @ as_points(candidates[range(3), choices] - prior.mean).ravel()).reshape(3, 2)
        return gains[range(3), choices].sum() - prior.price((steps**2).sum(axis=1)).sum()

    best = max(product(range(3), repeat=3), key=score)
    shape, choices, _, found = prior.decode(candidates, gains, np.arange(3))
    assert (tuple(choices), found) == (best, pytest.approx(score(best)))
    np.testing.assert_allclose(shape, candidates[range(3), best])


def test_expectations_are_the_gaussian_conditionals():
    rng = np.random.default_rng(4)
    prior, noise = random_prior(rng, 5), rng.uniform(1e-4, 1e-2, 5)
    shape = prior.mean + 0.05 * scatter(rng, 5)
    expected, covariance = prior.expectations(shape, noise, np.arange(5))
    full = prior.covariance
    gain = full[:2, 2:] @ np.linalg.inv(full[2:, 2:] + np.diag(np.repeat(noise[1:], 2)))
    np.testing.assert_allclose(
        as_points(expected - prior.mean)[0], gain @ as_points(shape - prior.mean)[1:].ravel()
    )
    np.testing.assert_allclose(covariance[0], full[:2, :2] - gain @ full[2:, :2])


def test_with_every_cell_a_centre_the_detector_is_kernel_ridge():
    rng, grid = np.random.default_rng(5), Grid(0j, 1, 6, 7)
    field, usable = TokenField(rng.normal(size=(6, 7, 12)).astype(np.float32), grid), np.ones(42, bool)
    targets = np.array([2 + 3j, 5.5 + 1j])
    samples, options = (
        sample_view(field, usable, targets, targets, 1.2, 42, PLAN.sampling, rng),
        DetectorRecipe("parts", 1.2, 42, 0.3, 12, jitter=0),
    )
    detector = finish(fit_detector([samples], options, np.eye(12, dtype=np.float32), rng))
    closeness = np.exp(-(np.abs(grid.centres()[:, None] - targets) ** 2) / (2 * 1.2**2))
    rows = field.describe(np.arange(42))
    peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5 / detector.ridge.kernel.bandwidth**2).fit(
        rows, closeness
    )
    np.testing.assert_allclose(detector.maps(field, usable).reshape(2, -1).T, peer.predict(rows), atol=2e-3)


def test_a_view_teaches_nothing_about_a_keypoint_that_is_undecided_in_it():
    rng, grid, targets = np.random.default_rng(5), Grid(0j, 1, 4, 5), np.array([2 + 3j, 3.5 + 1j])
    fields = [TokenField(rng.normal(size=(4, 5, 12)).astype(np.float32), grid) for _ in range(2)]
    views = [
        sample_view(each, np.ones(20, bool), targets, targets, 1.2, 20, PLAN.sampling, rng) for each in fields
    ]
    recipe, both = (
        DetectorRecipe("parts", 1.2, 40, 0.3, 12, jitter=0),
        [views[0], views[1]._replace(undecided=(1,))],
    )
    ridge = finish(fit_detector(both, recipe, np.eye(12, dtype=np.float32), rng)).ridge
    for keypoint, taught in enumerate((views, views[:1])):
        peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.5 / ridge.kernel.bandwidth**2)
        peer.fit(
            np.vstack([each.descriptors for each in taught]), np.vstack([each.closeness for each in taught])
        )
        asked = views[1].descriptors
        assert ridge.predict(asked)[:, keypoint] == pytest.approx(peer.predict(asked)[:, keypoint], abs=2e-3)


def test_a_masked_background_leaves_the_detector_s_weights_small():
    """Thousands of nearly equal rows, whose sum is indefinite in single precision."""
    rng = np.random.default_rng(0)
    rows = np.r_[rng.normal(size=(300, 8)), 6 + 0.02 * rng.normal(size=(20_000, 8))].astype(np.float32)
    closeness = np.r_[rng.random((300, 1)) ** 4, np.zeros((20_000, 1))].astype(np.float32)
    recipe = DetectorRecipe("parts", 1, 300, 0.05, 8, jitter=1e-6)
    ridge = finish(
        fit_detector([Samples(rows, closeness, rows[:1])], recipe, np.eye(8, dtype=np.float32), rng)
    ).ridge
    values, centres = (
        ridge.kernel(rows.astype(float), ridge.centres.astype(float)),
        ridge.centres.astype(float),
    )
    root = np.linalg.cholesky(0.05 * ridge.kernel(centres, centres) + 1e-6 * np.eye(300)).T
    exact = np.linalg.lstsq(np.vstack([values, root]), np.r_[closeness, np.zeros((300, 1))])[0]
    assert np.abs(ridge.weights - exact).max() < 0.01 * np.abs(exact).max()


def test_tokens_are_interpolated_as_an_enlarged_image_is():
    tokens = np.random.default_rng(6).normal(size=(5, 7, 96)).astype(np.float32)
    described = TokenContextField(tokens, Grid(0j, 1, 10, 14)).describe(np.arange(140))
    enlarged = cv2.resize(tokens / np.linalg.norm(tokens, axis=2, keepdims=True), (14, 10))
    assert described.shape == (140, TokenContextField.length(96))
    np.testing.assert_allclose(described[:, :96], enlarged.reshape(140, 96), atol=1e-6)


def test_far_keypoints_that_moved_together_may_do_so_again():
    rng = np.random.default_rng(7)
    residuals = 0.01 * scatter(rng, 6, 6)
    residuals[:, [0, 3]] += 0.1 * rng.normal(size=(6, 1))
    prior = ShapePrior(np.exp(1j * np.arange(6)), residuals)

    def paid(*moved, prior=prior):
        shape = prior.mean + 0.3 * np.isin(np.arange(6), moved)
        return prior.decode(shape[:, None], np.full((6, 1), 1e3), np.arange(6)).price

    unaware = replace(prior, recipe=replace(prior.recipe, alike=0))
    assert paid(0, 3) < min(paid(0), paid(0, 3, prior=unaware)) / 1.2


@pytest.mark.parametrize(
    ("spread", "angle", "least", "most"),
    [(0.01, 0.1, 0, 0.01), (0.4, 0.1, 0.07, 0.1), (0.01, 0.8, 0.79, 0.8)],
)
def test_only_a_small_turn_of_objects_that_never_turn_is_taken_for_noise(spread, angle, least, most):
    poses = [Pose(50 + 50j, cmath.rect(40, each)) for each in spread * np.linspace(-1.7, 1.7, 20)]
    steadied = PoseRange.of(poses, [(100, 100)] * 20).steadied(Pose(0, cmath.rect(40, angle)))
    assert least <= cmath.phase(steadied.turn) <= most + 1e-9


def test_a_keypoint_that_is_often_hidden_needs_more_evidence():
    rng = np.random.default_rng(7)
    response, hidden = rng.normal(0.6, 0.12, (16, 2)), np.zeros((16, 2), bool)
    response[:6, 1], hidden[:6, 1] = 0.2, True
    always, sometimes = calibration.absence_thresholds(
        response, ~hidden, hidden, hidden.mean(axis=0), PLAN.confidence, 0.06
    )
    assert always < 0.22 < sometimes


def test_the_scatter_of_folds_adds_up_to_that_of_all_their_descriptors():
    rng = np.random.default_rng(0)
    places = (rng.normal(size=(9, 3, 4)) + 5 * rng.normal(size=(3, 4))).astype(np.float32)
    places[:3, 1] = places[7, 2] = np.nan
    left = (places - np.nanmean(places, axis=0)).reshape(-1, 4)
    left = left[np.isfinite(left[:, 0])]
    joined = covariance([Scatter.of(fold) for fold in np.split(places, 3)])
    assert joined == pytest.approx(left.T @ left / len(left), abs=1e-5)
