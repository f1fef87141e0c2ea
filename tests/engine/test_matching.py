"""`model.match`, for both learners and the untrained model."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import homolog
from homolog.images.loading import write_image
from homolog.model import untrained_model
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.sample import draw_leaf


@pytest.fixture(scope="module", params=["ssvm", "krr", "untrained"])
def model(request, leaves):
    return (
        untrained_model()
        if request.param == "untrained"
        else homolog.train(leaves, request.param, place=False)
    )


def leaf(seed):
    pixels, named = draw_leaf(seed, 320)
    return pixels, np.array(list(named.values()))


def moved(pixels, points, degrees, scale, size=(640, 480)):
    """Turned clockwise on the screen, scaled, and put off-centre in an image of another shape."""
    matrix = cv2.getRotationMatrix2D((160, 160), -degrees, scale)
    matrix[:, 2] += np.array(size) * 0.45 - 160
    image = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return image, points @ matrix[:, :2].T + matrix[:, 2]


@pytest.mark.parametrize(
    ("degrees", "scale", "size"), [(0, 1, (640, 480)), (73, 0.6, (300, 900)), (-150, 1.3, (640, 480))]
)
def test_a_planted_rotation_and_scale_are_recovered(model, degrees, scale, size):
    pixels, points = leaf(100)
    other, others = moved(pixels, points, degrees, scale, size)
    found = model.match(pixels, points, other, others)
    assert found.partner.tolist() == list(range(len(points)))
    assert (found.rotation, found.scale) == pytest.approx((degrees, scale), abs=0.01)
    assert points @ found.transform[:, :2].T + found.transform[:, 2] == pytest.approx(others, abs=0.01)
    assert abs(found.angles[found.angle_scores.argmax()] - degrees) <= 23
    assert found.confidence.min() > 0.5 and not found.mirrored


def test_shuffling_the_points_changes_nothing(model):
    (a, points_a), (b, points_b) = leaf(101), leaf(102)
    rng = np.random.default_rng(0)
    order_a, order_b = rng.permutation(len(points_a)), rng.permutation(len(points_b))
    plain, shuffled = (
        model.match(a, points_a, b, points_b),
        model.match(a, points_a[order_a], b, points_b[order_b]),
    )
    assert np.array_equal(
        np.where(shuffled.partner >= 0, order_b[shuffled.partner], -1), plain.partner[order_a]
    )
    assert np.array_equal(shuffled.confidence, plain.confidence[order_a])
    assert np.array_equal(shuffled.probabilities, plain.probabilities[np.ix_(order_a, order_b)])
    assert shuffled.rotation == plain.rotation


def test_points_without_a_partner_are_left_unmatched(model):
    pixels, points = leaf(103)
    other, others = moved(pixels, points, 40, 1)
    found = model.match(pixels, points[:-1], other, others[1:])
    assert found.partner.tolist() == [-1, *range(len(points) - 2)]


def test_confidence_tells_right_links_from_wrong_ones_within_a_pair(model):
    """Every third point of B has a decoy a pixel away, which is as good a partner."""
    rng, lower = np.random.default_rng(0), []
    for seed in (100, 101):
        pixels, points = leaf(seed)
        others = np.vstack([points, points[::3]])
        found = model.match(pixels, points, pixels, others + rng.normal(size=others.shape) / 2)
        right = found.partner == np.arange(len(points))
        lower += list((found.confidence[~right, None] < found.confidence[right] - 0.1).ravel())
    assert len(lower) > 15 and np.mean(lower) > 0.7


ODD = {
    "none": [],
    "one": [(50, 60)],
    "two": [(50, 60), (200, 90)],
    "coincident": [(80, 80)] * 4,
    "collinear": [(40 * k, 30 * k) for k in range(1, 6)],
    "outside": [(-500, -400), (-450, -300), (5000, 20)],
}


@pytest.mark.parametrize("first", ODD)
def test_degenerate_points_get_a_legal_answer(model, first):
    pixels, points = leaf(104)
    for second in [*ODD.values(), points]:
        found = model.match(pixels, ODD[first], pixels[:, ::-1], second)
        linked = found.partner[found.partner >= 0]
        assert len(found.partner) == len(ODD[first]) and len(set(linked)) == len(linked)
        assert (linked < len(second)).all() and ((found.confidence >= 0) & (found.confidence <= 1)).all()
        assert np.isfinite([found.rotation, found.scale]).all() and np.isfinite(found.transform).all()


def test_hundreds_of_points_are_matched():
    rng = np.random.default_rng(0)
    pixels, points = (
        cv2.GaussianBlur(rng.integers(0, 256, (320, 320, 3), np.uint8), (0, 0), 2),
        rng.uniform(30, 290, (350, 2)),
    )
    other, others = moved(pixels, points, 115, 1.1)
    found = untrained_model().match(pixels, points, other, others)
    assert np.mean(found.partner == np.arange(350)) > 0.98


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([1, 2, 3], "shape"),
        ([[1, np.nan]], "Row 0"),
        ([["a", "b"]], "numbers"),
        (np.zeros((2001, 2)), "limit"),
    ],
)
def test_bad_points_are_refused_with_the_cause(points, cause):
    pixels, good = leaf(100)
    with pytest.raises(homolog.HomologError, match=f"(?s)(?=.*points_b).*{cause}"):
        untrained_model().match(pixels, good, pixels, points)


def test_mirror_images_are_matched_only_when_asked_for(tmp_path):
    rng = np.random.default_rng(0)
    pixels = cv2.GaussianBlur(rng.integers(0, 256, (320, 320, 3), np.uint8), (0, 0), 3)
    points = rng.uniform(40, 280, (9, 2))
    flipped = pixels[:, ::-1].copy(), points * [-1, 1] + [319, 0]
    instances = {}
    for index in range(4):
        image, places = moved(*(flipped if index % 2 else (pixels, points)), 50 * index, 1)
        key = InstanceKey(str(tmp_path / f"{index}.png"))
        write_image(key.image, image)
        instances[key] = Instance(key, {str(name): Keypoint(*xy) for name, xy in enumerate(places)})
    keys = list(instances)
    project = replace(Project(instances), pairs=tuple(Pair(a, b) for a in keys for b in keys if a < b))
    other, others = moved(*flipped, 25, 0.8)

    found = homolog.train(project, mirror=True, place=False).match(pixels, points, other, others)
    assert found.mirrored and found.partner.tolist() == list(range(9))
    assert (found.rotation, found.scale) == pytest.approx((25, 0.8), abs=0.01)
    assert points @ found.transform[:, :2].T + found.transform[:, 2] == pytest.approx(others, abs=0.01)
    assert not untrained_model().match(pixels, points, other, others).mirrored


@pytest.mark.parametrize("degrees", [150, -30])
def test_the_usual_rotation_decides_for_an_object_that_is_alike_after_half_a_turn(tmp_path, degrees):
    half = np.random.default_rng(0).uniform(-100, 100, (4, 2))
    blank, points = np.full((320, 320, 3), 128, np.uint8), 160 + np.vstack([half, -half])
    other, others = moved(blank, points, degrees, 1)
    instances = {}
    for name, image, places in (("a", blank, points), ("b", other, others)):
        key = InstanceKey(str(tmp_path / f"{name}.png"))
        write_image(key.image, image)
        instances[key] = Instance(key, {str(name): Keypoint(*xy) for name, xy in enumerate(places)})
    model = homolog.train(Project(instances, (Pair(*instances),)), place=False)
    found = model.match(blank, points, *moved(blank, points, degrees + 10, 0.8, (700, 300)))
    assert found.rotation == pytest.approx(degrees + 10, abs=0.01)
