"""Fits, Procrustes analysis, the shape model and polylines, against closed forms and brute force."""

import numpy as np
import pytest
from scipy.optimize import minimize

from homolog.geometry.curves import curve_length, project_onto, resample
from homolog.geometry.fits import fit_affine, fit_robust_similarity, fit_similarity, refit_to_beliefs
from homolog.geometry.positions import (
    as_points,
    centroid_size,
    median_of_known,
    normalised,
    roundest_tilt,
    tilted,
)
from homolog.geometry.procrustes import superimpose
from homolog.geometry.shape_model import ShapeModel, on_both_axes, smooth_covariance


def scatter(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]


def test_a_batch_of_weighted_fits_with_gaps_is_least_squares():
    source, targets, weights = scatter(7), scatter(3, 7, seed=1), np.arange(1.0, 8)
    targets[1, 2] = np.nan
    fit = fit_similarity(source, targets, weights)
    for row, target in enumerate(targets):
        known = np.isfinite(target)
        root = np.sqrt(weights[known])
        best, left, *_ = np.linalg.lstsq(
            np.c_[source, np.ones(7)][known] * root[:, None], target[known] * root
        )
        spread = weights[known] @ abs(target[known] - np.average(target[known], weights=weights[known])) ** 2
        assert (fit.turn[row], fit.shift[row], fit.misfit[row]) == pytest.approx((*best, left[0] / spread))


@pytest.mark.parametrize("mirror", ["if better", "if far better"])
def test_a_planted_mirror_comes_back(mirror):
    source = scatter(5)
    target = (2 - 1j) * -source.conj() + 7j
    fit = fit_similarity(source, target, mirror=mirror)
    assert fit.mirrored
    assert fit.apply(source) == pytest.approx(target)
    assert fit.undo(target) == pytest.approx(source)
    assert np.c_[as_points(source), np.ones(5)] @ fit.matrix.T == pytest.approx(as_points(target))
    assert not fit_similarity(scatter(50, 2), scatter(50, 2, seed=1), mirror=mirror).mirrored.any()


@pytest.mark.parametrize("source", [[1j], [1j, 1j], [np.nan, 1j]])
def test_points_that_tell_no_turn_get_the_usual_one(source):
    fit = fit_similarity(np.array(source), np.full(len(source), 5 + 0j), usual=3j)
    assert (fit.turn, fit.shift) == pytest.approx((3j, 8))


def test_close_points_are_held_to_the_usual_turn():
    source = np.array([-1, 1 + 0j])
    assert fit_similarity(source, 2 * source, usual=6, least_spread=4).turn == pytest.approx((2 + 3 * 6) / 4)


def test_the_robust_fit_ignores_a_wrong_point():
    source = scatter(9)
    target = 3j * source + 1
    target[0], target[1] = 40, np.nan
    assert fit_robust_similarity(source, target).turn == pytest.approx(3j, abs=1e-3)


def test_beliefs_weigh_like_all_links_listed():
    source, target = scatter(4), scatter(1, 5, seed=1)
    belief = 1e6 * np.random.default_rng(0).random((1, 4, 5))
    turn, shift = refit_to_beliefs(source, target, belief, np.ones(1), np.zeros(1))
    listed = fit_similarity(source.repeat(5), np.tile(target, 4), belief.ravel(), keep_size=True)
    assert (turn[0], shift[0]) == pytest.approx((listed.turn[0], listed.shift[0]), abs=1e-5)


def test_the_affine_fit_is_least_squares_and_keeps_a_row_of_points_unsquashed():
    source, target, root = as_points(scatter(6)), as_points(scatter(6, seed=1)), np.arange(1.0, 7)[:, None]
    best = np.linalg.lstsq(root * np.c_[source, np.ones(6)], root * target)[0].T
    assert fit_affine(source, target, root[:, 0] ** 2) == pytest.approx(best)
    row = np.c_[np.arange(4.0), np.zeros(4)]
    assert fit_affine(row, 2 * row) == pytest.approx(2 * np.eye(2, 3))


def test_medians_leave_out_what_is_missing():
    values = np.array([[3, np.nan, 1, 8], [4, 2, 9, 1], [np.nan] * 4])
    assert median_of_known(values) == pytest.approx([3, 3, np.nan], nan_ok=True)


def test_superimposition_finds_the_least_scatter_over_all_angles():
    shapes = (scatter(6) + 0.3 * scatter(5, 6, seed=1)) * scatter(5, 1, seed=2) + scatter(5, 1, seed=3)
    found = superimpose(shapes)
    best = minimize(lambda a: (normalised(shapes) * np.exp(1j * a)[:, None]).var(axis=0).sum(), np.zeros(5))
    assert found.aligned.var(axis=0).sum() == pytest.approx(best.fun)
    assert centroid_size(found.aligned) == pytest.approx(np.full(5, 6**0.5))


def test_the_mean_grows_to_points_that_no_one_shape_has_all_of():
    truth = scatter(6)
    shapes = truth * scatter(3, 1, seed=1)
    shapes[0, :2] = shapes[1, 2:4] = shapes[2, 4:] = np.nan
    assert fit_similarity(superimpose(shapes).mean, truth).misfit == pytest.approx(0, abs=1e-12)


def test_conditioning_agrees_with_the_schur_complement():
    mean, shape = scatter(5), scatter(5, seed=1)
    model = ShapeModel(mean, on_both_axes(smooth_covariance(mean, [1.0], 0.2))).with_loose_pose(0.3)
    gain = model.covariance[:2, 2:] @ np.linalg.inv(model.covariance[2:, 2:])
    expected = mean[0] + complex(*gain @ as_points(shape - mean)[1:].ravel())
    places, doubts = model.expectations(shape, np.zeros(5))
    assert places[0] == pytest.approx(expected)
    assert doubts[0] == pytest.approx(model.covariance[:2, :2] - gain @ model.covariance[2:, :2])
    assert model.completed(np.r_[np.nan, shape[1:]][None])[0] == pytest.approx([expected, *shape[1:]])


def test_a_covariance_is_learned_through_gaps():
    rng = np.random.default_rng(0)
    truth = on_both_axes(smooth_covariance(scatter(3), [1.0], 0.2))
    residuals = rng.multivariate_normal(np.zeros(6), truth, 1500).view(complex)
    residuals[rng.random(residuals.shape) < 0.15] = np.nan
    learned = ShapeModel.learned(scatter(3), residuals, np.eye(6), 4, rounds=4)
    assert learned.covariance == pytest.approx(truth, abs=0.12)


def test_polylines_are_measured_and_resampled_along_their_length():
    square = np.array([[0, 0], [2, 0], [2, 0], [2, 2], [0, 2.0]])
    assert (curve_length(square), curve_length(square, closed=True)) == (6, 8)
    assert resample(square, 3).tolist() == [[0, 0], [2, 1], [0, 2]]
    assert resample(square, 8, closed=True)[[1, -1]].tolist() == [[1, 0], [0, 1]]
    along, away = project_onto(square, np.array([[3, 0.5], [-1, 1]]), closed=True)
    assert (along.tolist(), away.tolist()) == ([2.5, 7], [1, 1])


def test_the_roundest_tilt_makes_a_weighted_shape_as_wide_as_it_is_long():
    rng = np.random.default_rng(0)
    shape, weights = (3 * rng.normal(size=20) + 1j * rng.normal(size=20)) * np.exp(0.7j), rng.random(20)
    tilt = roundest_tilt(shape, 1e9 * weights, stiffness=0)
    rounded = tilted(shape, tilt)
    before, after = (np.cov(z.real, z.imag, aweights=weights) for z in (shape, rounded))
    assert after == pytest.approx(np.sqrt(np.linalg.det(before)) * np.eye(2), abs=1e-6)
    assert tilted(rounded, -tilt) == pytest.approx(shape)
