from dataclasses import replace

import cv2
import numpy as np
import pytest

from homolog.errors import InputError
from homolog.geometry.warp import Warp, Window, fit_warp
from homolog.geometry.warp_matrix import KINDS, apply_matrix, fit_matrix
from homolog.images.pyramid import Pyramid
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.reports.overlay import Overlaid, compose

GRID = np.mgrid[0:301:100, 0:301:100].reshape(2, -1).T.astype(float)
TILT = np.array([[1.1, 0.2, 5], [-0.1, 0.9, 20], [8e-4, -3e-4, 1]])


def misses(found, true):
    return np.linalg.norm(found - true, axis=1)


def bend(points):
    return points @ [[0, -2], [2.2, 0]] + 15 * np.sin(points[:, ::-1] / 80) + 7


def side(name, points, suggested=False):
    points = {f"p{index}": Keypoint(*point) for index, point in enumerate(points)}
    return Instance(InstanceKey(name), {} if suggested else points, points if suggested else {})


def test_the_warp_follows_a_bend_ignores_outliers_and_can_be_undone():
    rng = np.random.default_rng(0)
    points, fresh = rng.uniform(0, 400, (120, 2)), rng.uniform(40, 360, (50, 2))
    partners = bend(points)
    partners[:15] += rng.uniform(60, 200, (15, 2)) * rng.choice([-1, 1], (15, 2))
    warp = fit_warp(points, partners)
    assert np.median(misses(warp(fresh), bend(fresh))) < 1
    assert set(np.argsort(warp.trust)[:15]) == set(range(15))
    window = Window(np.array([10.0, 20.0]), 1.5, (90, 130))
    np.testing.assert_allclose(
        warp.field(window).reshape(-1, 2), warp(window.nodes().reshape(-1, 2)), atol=0.1
    )
    assert misses(warp.inverse()(warp(fresh)), fresh).max() < 0.05


def test_held_out_residuals_equal_fitting_without_each_group():
    noise, groups = np.full(16, 0.5), np.arange(16) // 2
    warp = fit_warp(GRID, bend(GRID), certain=16)
    found = warp.held_out_residuals(bend(GRID), noise, groups)
    without = warp.refitted(GRID[2:], bend(GRID)[2:], noise[2:], 14)
    bent = replace(without, matrix=np.eye(3))(GRID[:2])
    np.testing.assert_allclose(
        found[:2], apply_matrix(np.linalg.inv(warp.matrix), bend(GRID)[:2]) - bent, atol=1e-6
    )


def test_a_homography_is_recovered_from_four_links():
    corners = GRID[[0, 3, 12, 15]]
    found = fit_matrix(corners, cv2.perspectiveTransform(corners[None], TILT)[0], "homography")
    np.testing.assert_allclose(found / found[2, 2], TILT, atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("points", [[[3, 4]], [[3, 4], [3, 4]], [[0, 0], [9, 9]], [[0, 0], [5, 5], [9, 9]]])
def test_few_coincident_or_collinear_links_give_an_unmirrored_warp(points, kind):
    points = np.array(points, float)
    np.testing.assert_allclose(
        fit_warp(points, points + 5, kind)(np.array([[20.0, 1.0]])), [[25, 6]], atol=1e-6
    )


def test_the_smooth_warp_follows_every_label_but_not_a_stray_suggestion():
    moved = GRID + 40 * (np.arange(16) == 5)[:, None]
    own, suggested = (
        Overlaid.through(side("a", GRID, each), side("b", moved, each), "smooth") for each in (False, True)
    )
    assert abs(own.lookup(moved) - GRID).max() < 2 and abs(suggested.lookup(moved) - GRID).max() > 30
    for pair in (own, suggested):
        assert np.hypot(*pair.residuals.T).argmax() == 5
        np.testing.assert_allclose(pair.residuals[5], [-40, -40], atol=6)


def test_swapped_links_fold_the_warp_between_them_and_a_mirror_does_not():
    swapped, extent = GRID[[*range(5), 6, 5, *range(7, 16)]], np.array([300.0, 300.0])
    places, _ = Overlaid.through(side("a", GRID), side("b", swapped), "smooth").folds(extent, extent)
    assert misses(places, [100, 150]).min() < 5
    assert (
        len(
            Overlaid.through(side("a", [300, 0] + GRID * [-1, 1]), side("b", GRID), "smooth").folds(
                extent, extent
            )[0]
        )
        == 0
    )


def test_one_link_is_too_few_to_align():
    with pytest.raises(InputError, match="at least two points"):
        Overlaid.through(side("a", GRID[:1]), side("b", GRID[:1]), "smooth")


def test_the_fixed_image_shows_wherever_the_moving_one_does_not_reach():
    moving, fixed = Pyramid(np.full((8, 16, 3), 200, np.uint8)), np.full((16, 16, 3), 100, np.uint8)
    layers = moving, fixed, Warp(np.eye(3), np.zeros(2), 16), Window(np.zeros(2), 1, (16, 16))
    assert compose(*layers, "blend", 0.25, 2)[[0, 8], 0, 0].tolist() == [125, 100]
    board = compose(*layers, "checkerboard", 1, 2)[..., 0]
    assert board[0, :6].tolist() == [200, 200, 100, 100, 200, 200] and board[2, 0] == 100
    assert (board[8:] == 100).all()


def test_a_shrunken_overlay_keeps_pixel_centres_and_does_not_alias():
    pixels = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    layers = (
        Pyramid(pixels),
        pixels[:30, :40],
        Warp(np.eye(3), np.zeros(2), 160),
        Window(np.full(2, 1.5), 4, (30, 40)),
    )
    assert abs(compose(*layers, "blend", 1, 1) - pixels.reshape(30, 4, 40, 4, 3).mean(axis=(1, 3))).max() <= 1
