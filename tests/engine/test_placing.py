from dataclasses import replace

import cv2
import numpy as np
import pytest
from benchmarks.placers import fit_placer

from dinov2_support import write_tiny_dinov2
from homolog.errors import ImageError, InputError, ModelError, TrainingError
from homolog.images.cache import clear_memory_caches
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.sample import draw_leaf
from homolog.settings import Settings
from homolog.tasks.placing import Placer, examples, rank_unlabelled, why_not_placeable
from placing_support import NAMES, draw_kite, errors, flipped, labelled


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kites")
    return [labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(4)]


@pytest.fixture(scope="module")
def placer(kites):
    return finish(fit_placer(kites, NAMES))


def test_points_are_placed_to_a_fraction_of_a_pixel(placer):
    for seed in range(10, 14):
        pixels, points = draw_kite(seed)
        placement = placer.place(pixels)
        assert placement.names == NAMES
        assert errors(placement, points).max() < 0.6
        assert placement.confidence.min() > 0.9


def test_sample_leaves_are_placed_with_an_honest_confidence(leaf_model):
    right, confidence = [], []
    for seed in range(900, 908):
        pixels, truth = draw_leaf(seed)
        placement, size = leaf_model.place(pixels), np.ptp(list(truth.values()), axis=0).max()
        shown = [name in truth for name in placement.names]
        points = [truth.get(name, (0, 0)) for name in placement.names]
        right += list(errors(placement, points)[shown] < 0.05 * size)
        confidence += list(placement.confidence[shown])
    assert np.mean(right) > 0.9
    assert abs(np.mean(confidence) - np.mean(right)) < 0.1


@pytest.mark.parametrize("angle", [0.3, 1.6, np.pi])
def test_an_object_is_found_when_turned(placer, angle):
    pixels, points = draw_kite(20, angle)
    assert errors(placer.place(pixels), points).max() < 1.5


def test_points_come_back_in_the_pixels_of_a_resized_or_widened_image(placer):
    pixels, points = draw_kite(21)
    assert errors(placer.place(cv2.resize(pixels, None, fx=5, fy=5)), (points + 0.5) * 5 - 0.5).max() < 4
    wide = cv2.copyMakeBorder(pixels, 0, 0, 900, 0, cv2.BORDER_REPLICATE)
    assert errors(placer.place(wide), points + np.array([900, 0])).max() < 1


def test_a_covered_point_is_absent_and_the_rest_stay(placer):
    pixels, points = draw_kite(22)
    cv2.circle(pixels, points[1].round().astype(int).tolist(), 28, (225, 225, 225), -1)
    placement = placer.place(pixels)
    assert np.isnan(placement.points[1]).all() and placement.confidence[1] == 0
    assert np.delete(errors(placement, points), 1).max() < 1


def test_a_point_beyond_the_edge_is_absent(placer):
    pixels, points = draw_kite(23)
    placement = placer.place(pixels[: int(points[4, 1]) - 18])
    assert np.isnan(placement.points[4]).all()
    assert errors(placement, points)[[0, 1, 3]].max() < 1


@pytest.mark.parametrize("shape", [(320, 340), (1, 1), (3, 40)])
def test_nothing_is_found_on_a_blank_image(placer, shape):
    placement = placer.place(np.full(shape, 225, np.uint8))
    assert np.isnan(placement.points).all() and not placement.confidence.any()


def test_a_region_or_one_fixed_point_chooses_between_two_objects(placer):
    (left, on_left), (right, on_right) = draw_kite(24), draw_kite(25)
    both, on_right = np.hstack([left, right]), on_right + np.array([340, 0])
    for points, region in ((on_left, (0, 0, 340, 320)), (on_right, (9000, 320, 340, -5))):
        assert errors(placer.place(both, region=region), points).max() < 1
        assert errors(placer.place(both, fixed={"c": tuple(points[2])}), points).max() < 1


def test_fixed_points_are_kept_exactly_and_unknown_names_ignored(placer):
    pixels, points = draw_kite(26)
    evidence = placer.analyse(pixels)
    placement = evidence.solve({"a": (12.25, 300.5), "a tie point": (1, 2)})
    assert placement.points[0].tolist() == [12.25, 300.5] and placement.confidence[0] == 1
    assert errors(placement, points)[1:].max() < 1
    everything = dict(zip(NAMES, points + 40, strict=True))
    np.testing.assert_array_equal(placer.place(pixels, fixed=everything).points, points + 40)


def test_left_and_right_handed_objects_are_learned_together(tmp_path, kites):
    mixed = finish(fit_placer([*kites[:2], labelled(tmp_path / "left.png", *flipped(*draw_kite(3)))]))
    for pixels, points in (draw_kite(27), flipped(*draw_kite(27))):
        evidence = mixed.analyse(pixels)
        assert errors(evidence.solve(), points).max() < 1
        losses, transform = evidence.loss_map("b")
        row, column = np.unravel_index(losses.argmin(), losses.shape)
        assert np.linalg.norm(transform @ [column, row, 1] - points[1]) < 4
        assert 0 <= losses.min() < 0.5 and losses.max() == 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_two_images_and_a_single_keypoint_are_enough(kites, count):
    few = [replace(each, labels=dict(list(each.labels.items())[:count])) for each in kites[:2]]
    pixels, points = draw_kite(28)
    assert errors(finish(fit_placer(few)).place(pixels), points[:count]).max() < 1.5


def test_tie_points_strays_and_unfinished_images_do_no_harm(kites):
    first, second, third, fourth = kites
    first = replace(first, labels={**first.labels, "tie": Keypoint(5, 5), "e": Keypoint(9e4, -4e3)})
    fourth = replace(fourth, labels={"a": fourth.labels["a"]})
    steps = fit_placer([first, second, third, fourth], NAMES[::-1])
    pixels, points = draw_kite(29)
    placement = finish(steps).place(pixels)
    assert placement.names == NAMES[::-1]
    assert errors(placement, points[::-1])[1:].max() < 2


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ([""], "needs a labelled image"),
        (["ab", "cd"], "same name on two images"),
        (["ab", "ab", "cd", "cd", "ef", "ef"], "one pair only"),
        ([range(2001)] * 2, "at most 2,000"),
    ],
)
def test_it_says_why_it_cannot_learn(names, reason):
    instances = [
        Instance(InstanceKey(f"{i}.png"), {str(n): Keypoint(1, 2) for n in each})
        for i, each in enumerate(names)
    ]
    assert reason in why_not_placeable(instances)
    with pytest.raises(TrainingError, match=reason):
        finish(fit_placer(instances))


def test_labels_that_miss_their_images_are_refused(kites):
    astray = replace(kites[1], labels={name: Keypoint(5000, 20) for name in NAMES})
    with pytest.raises(TrainingError, match="inside their images"):
        finish(fit_placer([kites[0], astray]))


@pytest.mark.parametrize(
    "options",
    [
        {"region": (1, 2, 3)},
        {"region": (900, 0, 950, 50)},
        {"fixed": {"a": (np.nan, 1)}},
        {"fixed": [(1, 2)]},
    ],
)
def test_bad_options_are_refused(placer, options):
    with pytest.raises(InputError, match=r"region|fixed"):
        placer.place(draw_kite(0)[0], **options)


def test_an_image_too_long_to_search_is_refused(placer, monkeypatch):
    monkeypatch.setattr("homolog.tasks.placing.search.MOST_CELLS", 500)
    with pytest.raises(ImageError, match="longer than it is wide"):
        placer.place(np.zeros((4, 20_000), np.uint8))


def test_retraining_reads_only_what_changed_and_the_cache_changes_nothing(kites, monkeypatch):
    clear_memory_caches()
    cold, read, load = finish(fit_placer(kites[:2])).state(), [], examples.open_image
    monkeypatch.setattr(examples, "open_image", lambda path: read.append(path) or load(path))
    write_image(kites[1].image, draw_kite(1)[0])
    fractions = list(fit_placer(kites[:2]))
    assert read == [kites[1].image]
    assert fractions == sorted(fractions) and 0 <= fractions[0] < fractions[-1] <= 1
    np.testing.assert_equal(finish(fit_placer(kites[:2])).state(), cold)


def test_the_stored_placer_answers_the_same_and_damage_is_noticed(placer):
    state, pixels = placer.state(), draw_kite(30)[0]
    stored = Placer.from_state(state, features="sift", features_folder=None)
    np.testing.assert_array_equal(stored.place(pixels).points, placer.place(pixels).points)
    for key in state:
        array = np.atleast_1d(state[key])
        spoilt = np.full(array.shape, np.nan)
        for damaged in (
            {**state, key: array[:-1] if array.size else array.T},
            {**state, key: spoilt},
            {k: v for k, v in state.items() if k != key},
        ):
            with pytest.raises(ModelError, match="damaged"):
                Placer.from_state(damaged, features="sift", features_folder=None)


def test_a_pretrained_network_is_used_and_stored(kites, tmp_path):
    write_tiny_dinov2(tmp_path)
    options = {"features": "dinov2", "features_folder": str(tmp_path)}
    state = finish(fit_placer(kites[:2], features=Settings(**options).chosen_features())).state()
    pixels, points = draw_kite(31)
    assert "tokens_weights" in state
    assert errors(Placer.from_state(state, **options).place(pixels), points).max() < 3


def test_the_next_image_is_the_one_that_the_model_doubts(placer, kites, tmp_path):
    noise = np.random.default_rng(0).normal(0, 45, (320, 340, 3))
    easy, hard = draw_kite(32)[0], (draw_kite(33)[0] * 0.5 + 60 + noise).clip(0, 255).astype(np.uint8)
    (tmp_path / "broken.png").write_bytes(b"")
    unlabelled = [
        Instance(InstanceKey(str(tmp_path / "broken.png"))),
        labelled(tmp_path / "easy.png", easy, np.zeros(0)),
        labelled(tmp_path / "hard.png", hard, np.zeros(0)),
    ]
    for model in (placer, None):
        assert finish(rank_unlabelled(model, kites, unlabelled)) == [unlabelled[2].key, unlabelled[1].key]
    unlabelled[1] = replace(unlabelled[1], suggestions={"a": Keypoint(1, 2, True, 0.01)})
    assert finish(rank_unlabelled(placer, kites, unlabelled))[0] == unlabelled[1].key
