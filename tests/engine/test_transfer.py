from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from homolog.errors import InputError
from homolog.geometry.warp import Window
from homolog.learning.progress import finish
from homolog.model import untrained_model
from homolog.sample import draw_leaf
from homolog.tasks.registration import register, register_steps
from homolog.tasks.registration.patches import correlate

transfer = untrained_model().transfer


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
    image_b = cv2.remap(
        smooth, back(Window(np.zeros(2), 1, shape).nodes()).astype(np.float32), None, cv2.INTER_LINEAR
    )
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


@pytest.mark.parametrize("side", [70, 220])
def test_unrelated_images_are_not_aligned_and_get_low_confidence(side):
    found = register(stained(tissue(0, side)), stained(tissue(1, side)))
    assert not found.aligned and found.points_a.shape == found.points_b.shape == (0, 2)
    confidence = found.transfer(
        np.r_[np.random.default_rng(0).uniform(0, side, (20, 2)), [[900, 900]]]
    ).confidence
    assert np.median(confidence) < 0.5
    assert confidence[-1] == 0


def test_confidence_falls_where_the_images_differ_and_only_there():
    image_a, image_b = stained(tissue(0)), stained(tissue(0))
    image_b[90:210, 90:210] = stained(tissue(1))[90:210, 90:210]
    replaced = np.random.default_rng(0).uniform(125, 175, (20, 2))
    kept = np.random.default_rng(0).uniform((25, 25), (55, 275), (20, 2))
    found = register(image_a, image_b)
    assert found.aligned
    assert found.transfer(kept).confidence.min() > 0.9
    assert np.median(found.transfer(replaced).confidence) < 0.6
    guided = finish(found.guided_by((replaced[:1], replaced[:1])))
    assert guided.transfer(replaced[:1]).confidence == pytest.approx(1)


def test_a_point_follows_a_piece_that_moved_by_itself():
    image_a, image_b = stained(tissue(0)), stained(tissue(0))
    image_b[120:170, 126:176] = image_a[120:170, 120:170]
    found, point = register(image_a, image_b), np.array([[145.0, 145.0]])
    sought, warped = (misses(found.apply(point, refine=each), [151, 145])[0] for each in (True, False))
    assert sought < 0.3 < warped / 2


@pytest.fixture(scope="module")
def mirrored():
    image_a = stained(tissue(2))
    image_b, points_a, points_b = planted(image_a, 70, 1, (300, 300), bend=0, mirror=True)
    return register(image_a, image_b), points_a, points_b


def test_a_mirror_image_gets_right_and_well_spread_tie_points(mirrored):
    found, points_a, points_b = mirrored
    truth = cv2.estimateAffine2D(points_a, points_b)[0]
    assert found.aligned and found.mirrored and len(found.points_a) == 60
    assert misses(found.points_b, found.points_a @ truth[:, :2].T + truth[:, 2]).max() < 1
    assert found.confidence.min() > 0.8 and pdist(found.points_a).min() > 12
    assert np.histogram2d(*found.points_a.T, bins=3, range=[(0, 300)] * 2)[0].min() > 0
    np.testing.assert_array_equal(found.apply(points_a), found.transfer(points_a).points)
    assert misses(found.apply(points_a, refine=False), points_b).max() < 0.5


@pytest.mark.parametrize("kind", ["similarity", "affine", "homography"])
def test_a_matrix_is_of_its_kind_and_is_what_apply_uses(mirrored, kind):
    found, points_a, points_b = replace(mirrored[0], kind=kind), *mirrored[1:]
    np.testing.assert_allclose(
        found.apply(points_a), cv2.perspectiveTransform(points_a[None], found.matrix)[0]
    )
    assert misses(found.apply(points_a), points_b).max() < 0.3
    assert found.matrix[2, :2].any() == (kind == "homography")
    assert (np.ptp(np.linalg.svd(found.matrix[:2, :2])[1]) < 1e-12) == (kind == "similarity")


def test_links_are_kept_and_agreeing_ones_cost_no_new_search(mirrored):
    found, points_a, points_b = mirrored
    links = points_a[:4], points_b[:4] + 1
    assert list(found.guided_by(links)) == []
    guided = finish(found.guided_by(links))
    np.testing.assert_allclose(guided.transfer(links[0]).points, links[1])
    assert cdist(guided.points_a, links[0]).min() > 5


def test_a_trained_model_vetoes_the_tie_points_that_it_doubts(mirrored):
    class DoubtsTheLeftHalf:
        def match(self, image_a, points_a, image_b, points_b):
            partner = np.where(points_a[:, 0] < 150, -1, np.arange(len(points_a)))
            return SimpleNamespace(partner=partner, confidence=np.full(len(partner), 0.7))

    scored = replace(mirrored[0], _model=DoubtsTheLeftHalf())
    assert len(scored.points_a) > 15 and scored.points_a[:, 0].min() >= 150
    np.testing.assert_allclose(scored.confidence, 0.7)


def test_a_steep_tilt_is_found():
    image, corners = stained(tissue(3)), np.float32([[0, 0], [299, 0], [299, 299], [0, 299]])
    tilt = cv2.getPerspectiveTransform(corners, np.float32([[90, 0], [200, 50], [200, 260], [90, 310]]))
    points = np.random.default_rng(0).uniform(30, 270, (20, 2))
    found = register(image, cv2.warpPerspective(image, tilt, (300, 300)), kind="homography")
    assert found.aligned
    assert misses(found.apply(points), cv2.perspectiveTransform(points[None], tilt)[0]).max() < 1


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="similarity, affine"):
        register(np.zeros((9, 9)), np.zeros((9, 9)), kind="rigid")


def test_patches_correlate_as_the_equation_says():
    here, there = np.random.default_rng(0).normal(size=(2, 1, 16, 16, 4)).astype(np.float32)
    bell = np.exp(-0.5 * (np.arange(-4, 5) / (0.55 * 5)) ** 2)
    weights = np.outer(bell, bell)[..., None] / bell.sum() ** 2
    a, b = here[0, 4:13, 4:13] * [1, 1, 1, 0.5], there[0, 3:12, 6:15] * [1, 1, 1, -0.5]
    expected = (weights * a * b).sum() / np.sqrt((weights * a**2).sum() * (weights * b**2).sum())
    assert correlate(here, there, 3, -0.5)[0, 3 - 1, 3 + 2] == pytest.approx(expected, rel=0.01)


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
