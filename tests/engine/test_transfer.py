import cv2
import numpy as np
import pytest

from homolog.errors import InputError
from homolog.geometry.warp import fit_matrix, fit_warp, grid
from homolog.learning.progress import finish
from homolog.sample import draw_leaf
from homolog.tasks.registration import register_steps, transfer


def tissue(seed, side=300):
    """Blobs of several sizes, in one channel from 0 to 1."""
    rng = np.random.default_rng(seed)
    layers = [cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), sigma) * sigma for sigma in (2, 5, 14)]
    return 1 / (1 + np.exp(-6 * sum(layers)))


def stained(density, low=(245, 235, 240), high=(110, 30, 130)):
    return (low + density[..., None] * np.subtract(high, low)).astype(np.uint8)


def planted(pixels, degrees, scale, shape, bend=4.0, mirror=False):
    """Image B, with 40 points of A and their true partners, under a turn, a zoom and a ripple."""
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1 / scale)[:, :2] * [1, -1 if mirror else 1]
    size = np.array(pixels.shape[1::-1])

    def back(points_b):
        points = (points_b - np.array(shape[::-1]) / 2) @ turn.T + size / 2
        return points + bend * np.sin(points[..., ::-1] / 45)

    smooth = cv2.GaussianBlur(pixels, (0, 0), max(0.4 / scale, 0.1))
    image_b = cv2.remap(smooth, back(grid(np.zeros(2), 1, shape)).astype(np.float32), None, cv2.INTER_LINEAR)
    points_b = np.random.default_rng(0).uniform(0.1, 0.9, (400, 2)) * shape[::-1]
    points_b = points_b[(abs(back(points_b) / size - 0.5) < 0.42).all(axis=1)][:40]
    return image_b, back(points_b), points_b


def misses(found, true):
    return np.linalg.norm(found - true, axis=1)


@pytest.mark.parametrize(
    ("degrees", "scale", "shape", "stain"),
    [
        (137, 0.7, (240, 300), {"low": (230, 230, 235), "high": (150, 110, 60)}),
        (255, 1.6, (520, 480), {"low": (0, 10, 0), "high": (40, 250, 90)}),  # light on dark
        (20, 2.5, (330, 330), {}),  # a fifth of A's area
    ],
)
def test_a_planted_warp_is_recovered(degrees, scale, shape, stain):
    image_b, points_a, points_b = planted(stained(tissue(0), **stain), degrees, scale, shape)
    found = transfer(stained(tissue(0)), points_a, image_b)
    assert np.median(misses(found.points, points_b)) < 0.4 * max(scale, 1)
    assert misses(found.points, points_b).max() < 2 * max(scale, 1)
    assert np.median(found.confidence) > 0.9


def test_unrelated_images_and_points_out_of_view_get_low_confidence():
    points = np.r_[np.random.default_rng(0).uniform(40, 260, (20, 2)), [[900, 900]]]
    confidence = transfer(stained(tissue(0)), points, stained(tissue(1))).confidence
    assert np.median(confidence) < 0.5
    assert confidence[-1] == 0


def test_links_reveal_a_mirror_and_agreeing_ones_cost_no_new_search():
    image_a = stained(tissue(2))
    image_b, points_a, points_b = planted(image_a, 70, 1, (300, 300), mirror=True)
    unguided = finish(register_steps(image_a, image_b))
    assert np.median(misses(unguided.transfer(points_a).points, points_b)) > 20

    guided = finish(unguided.guided_by((points_a[:4], points_b[:4])))
    found = guided.transfer(points_a)
    assert np.median(misses(found.points, points_b)) < 0.5
    np.testing.assert_allclose(found.points[:4], points_b[:4])
    assert list(guided.guided_by((points_a[:5], points_b[:5]))) == []


def test_one_link_settles_a_symmetric_image():
    half = draw_leaf(0, 160)[0]
    image = np.vstack([half, half[::-1, ::-1]])
    points = np.array([[80.0, 70.0], [60.0, 100.0], [100.0, 230.0]])
    for truth in (points, [159, 319] - points):
        found = transfer(image, points[1:], image, links=(points[:1], truth[:1]))
        assert misses(found.points, truth[1:]).max() < 1


@pytest.mark.parametrize("shapes", [((1, 1), (50, 70)), ((3, 400), (60, 2))])
def test_blank_and_tiny_images_give_finite_unconfident_answers(shapes):
    a, b = (np.full((*shape, 3), 90, np.uint8) for shape in shapes)
    registration = finish(register_steps(a, b))
    found = registration.transfer([[0, 0]])
    assert np.isfinite(found.points).all()
    assert found.confidence[0] < 0.1
    assert registration.transfer([]).points.shape == (0, 2)


@pytest.mark.parametrize(
    ("points", "links"), [([1, 2], None), ([[1, np.nan]], None), ("ab", None), ([[1, 2]], ([[1, 2]], []))]
)
def test_malformed_points_are_refused(points, links):
    with pytest.raises(InputError, match=r"points_a|links must"):
        transfer(stained(tissue(0, 20)), points, stained(tissue(0, 20)), links=links)


def test_the_warp_follows_a_bend_and_ignores_outliers():
    def truth(points):
        return points @ [[0, -2], [2.2, 0]] + 15 * np.sin(points[:, ::-1] / 80) + 7

    rng = np.random.default_rng(0)
    points, fresh = rng.uniform(0, 400, (120, 2)), rng.uniform(40, 360, (50, 2))
    partners = truth(points)
    partners[:15] += rng.uniform(60, 200, (15, 2)) * rng.choice([-1, 1], (15, 2))
    warp = fit_warp(points, partners)
    assert np.median(misses(warp(fresh), truth(fresh))) < 1
    assert set(np.argsort(warp.trust)[:15]) == set(range(15))
    window = (np.array([10.0, 20.0]), 1.5, (90, 130))
    exact = warp(grid(*window).reshape(-1, 2))
    np.testing.assert_allclose(warp.field(*window).reshape(-1, 2), exact, atol=0.1)


@pytest.mark.parametrize("points", [[[3, 4]], [[3, 4], [3, 4]], [[0, 0], [9, 9]], [[0, 0], [5, 5], [9, 9]]])
def test_few_coincident_or_collinear_links_give_an_unmirrored_warp(points):
    points = np.array(points, float)
    np.testing.assert_allclose(fit_matrix(points, points + 5), [[1, 0, 5], [0, 1, 5]], atol=1e-9)
    np.testing.assert_allclose(fit_warp(points, points + 5)(np.array([[20.0, 1.0]])), [[25, 6]], atol=1e-6)
