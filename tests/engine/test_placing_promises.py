"""What a user relies on: held-out figures are held out, confidence means something, and a model stays put."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from benchmarks.placers import fit_placer
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import homolog
from homolog.errors import TrainingError
from homolog.features import BUILT_IN
from homolog.learning.progress import finish
from homolog.project import Keypoint, Pair, Project, edits
from homolog.sample import draw_leaf
from homolog.settings import Settings
from homolog.tasks.placing import Placer, fitting, learn_placing, update_placer
from homolog.tasks.placing.fitting import fit_evidence
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.training_set import arrange
from homolog.training import train_steps
from placing_support import NAMES, draw_kite, errors, labelled


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kites")
    return [labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(3)]


@pytest.fixture(scope="module")
def ridge_placer(kites):
    return finish(fit_placer(kites[:1], method="krr", regularisation=1e-4, seed=5))


def blotches(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (32, 34, 3), np.uint8)
    return cv2.resize(coarse, (340, 320), interpolation=cv2.INTER_CUBIC)


def test_labels_that_only_memory_can_find_are_missed_when_held_out(tmp_path):
    rng = np.random.default_rng(0)
    points = [draw_kite(seed)[1] + rng.uniform(-25, 25, (5, 2)) for seed in range(3)]
    instances = [labelled(tmp_path / f"{n}.png", blotches(n), each) for n, each in enumerate(points)]
    placing = finish(learn_placing(instances, NAMES, Settings()))
    held_out = np.linalg.norm(placing.held_out.points - points, axis=2)
    assert np.median(errors(placing.placer.place(blotches(0)), points[0])) < 3
    assert np.median(np.nan_to_num(held_out, nan=100)) > 10


def test_nothing_in_a_fold_s_placer_comes_from_its_own_pixels(tmp_path):
    def placers(pixels):
        instances = [labelled(tmp_path / "0.png", pixels, draw_kite(0)[1]), other]
        training = arrange(instances, NAMES, instances, RECIPE)
        return training, finish(fit_evidence(training, BUILT_IN, False, training.folds))

    other = labelled(tmp_path / "1.png", *draw_kite(1))
    training, before = placers(draw_kite(0)[0])
    _, after = placers(blotches(0))
    for index, (first, second) in enumerate(zip(before, after, strict=True)):
        first, second = first.state(), second.state()
        changed = {k for k in first if first[k].dtype.kind == "f" and not np.allclose(first[k], second[k])}
        if index == 1 + training.examples[0].fold:
            assert changed == set() and len(first["residuals"]) == 1
        else:
            assert {"parts_weights", "parts_projection", "filters"} <= changed


def test_neither_test_images_nor_suggestions_teach(kites, tmp_path):
    def arrays(instances, pairs=()):
        project = Project({each.key: each for each in instances}, pairs, NAMES)
        *_, last = train_steps(project, Settings(), learning_curve=False, match=False)
        return last.placer.state()

    suggested = labelled(tmp_path / "suggested.png", *draw_kite(7))
    suggested = replace(suggested, labels={}, suggestions={n: Keypoint(9, 9, confidence=1) for n in NAMES})
    tested = Pair(kites[1].key, kites[2].key, "test")
    np.testing.assert_equal(arrays([*kites, suggested], (tested,)), arrays(kites[:1]))


def test_confidence_and_expected_error_tell_right_points_from_wrong_ones(leaf_model):
    rows, rng = [], np.random.default_rng(0)
    for seed in range(910, 918):
        pixels, truth = draw_leaf(seed)
        size, hidden = np.ptp(list(truth.values()), axis=0).max(), list(truth.values())[seed % 9]
        smear = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), tuple(map(int, hidden)), 90, 1, -1) > 0
        pixels[smear] = np.roll(pixels, rng.integers(25, 40, 2), axis=(0, 1))[smear] // 2 + 60
        placed = leaf_model.place(pixels)
        off = errors(placed, [truth.get(name, (np.nan, np.nan)) for name in placed.names]) / size
        rows += list(np.c_[off, placed.confidence, placed.expected_error / size][np.isfinite(off)])
    off, confidence, expected = np.transpose(rows)
    assert roc_auc_score(off < 0.05, confidence) > 0.8
    assert spearmanr(expected, off)[0] > 0.4


def test_a_stored_placer_follows_the_recipe_that_it_carries(ridge_placer):
    state, (pixels, points) = ridge_placer.state(), draw_kite(50, angle=np.pi)
    recipe = json.loads(str(state["recipe"]))
    recipe["search"] |= {"widens": False, "tries_mirror": False}
    narrow = state | {"recipe": np.array(json.dumps(recipe))}
    found = [Placer.from_state(each, features="sift", features_folder=None) for each in (state, narrow)]
    assert found[0].recipe == ridge_placer.recipe
    assert [bool((errors(each.place(pixels), points) < 2).all()) for each in found] == [True, False]


def test_an_update_without_a_change_keeps_the_run_s_seed_and_lambda(ridge_placer, kites):
    stored = Placer.from_state(ridge_placer.state(), features="sift", features_folder=None)
    before, after = ridge_placer.state(), finish(update_placer(stored, kites[:1])).state()
    assert after["parts_kernel"][2] == pytest.approx(1e-4)
    np.testing.assert_array_equal(after["parts_centres"], before["parts_centres"])
    assert not np.array_equal(finish(fit_placer(kites[:1])).state()["parts_centres"], before["parts_centres"])


@pytest.fixture
def spoil(monkeypatch):
    """Makes wild the weights of those fine detectors that have seen every image, up to that many times."""

    def arm(times):
        fit, left = fitting._fit_detectors, iter(range(times))

        def spoilt(views, recipe, *others):
            final, *folds = yield from fit(views, recipe, *others)
            if recipe.layer == "parts" and next(left, None) is not None:
                noise = np.random.default_rng(0).normal(0, 300, final.ridge.weights.shape).astype(np.float32)
                final = replace(final, ridge=replace(final.ridge, weights=noise))
            return [final, *folds]

        monkeypatch.setattr(fitting, "_fit_detectors", spoilt)

    return arm


def test_a_fit_that_fails_on_its_own_images_is_made_again(kites, spoil):
    spoil(1)
    placing, (pixels, points) = finish(learn_placing(kites[:2], NAMES, Settings())), draw_kite(51)
    assert errors(placing.placer.place(pixels), points).max() < 1
    assert "made again" in placing.notes[0]


def test_a_model_that_fails_on_its_own_images_is_never_handed_over(kites, ridge_placer, spoil):
    spoil(99)
    project = Project({each.key: each for each in kites[:1]}, names=NAMES)
    with pytest.raises(TrainingError, match="could not find the keypoints again"):
        for progress in train_steps(project, Settings(), match=False):
            assert progress.placer is None
    with pytest.raises(TrainingError, match="Train it again"):
        finish(update_placer(ridge_placer, kites[:1]))


def test_a_landmark_added_late_is_learned_from_one_image_and_found_on_all_the_others(tmp_path):
    drawn = [draw_kite(seed) for seed in range(8)]
    done = [labelled(tmp_path / f"{n}.png", pixels, points[:4]) for n, (pixels, points) in enumerate(drawn)]
    project = edits.add_names(Project({each.key: each for each in done}, names=NAMES[:4]), ["e"])
    first, *others = edits.set_label(project, done[0].key, "e", Keypoint(*drawn[0][1][4])).instances.values()
    waiting = [replace(each, suggestions={"e": Keypoint(1, 1, confidence=0.5)}) for each in others]
    placing = finish(learn_placing([first, *waiting], NAMES, Settings()))
    assert len(placing.held_out.keys) == 8
    for pixels, points in drawn[1:]:
        assert errors(placing.placer.place(pixels), points)[4] < 1
    thresholds = placing.placer.localiser.scoring.thresholds
    assert thresholds[4] <= thresholds[:4].min()  # it was never seen to be hidden


@pytest.mark.parametrize("loss", [None, "hamming"])
def test_a_loss_that_was_left_to_the_learner_stays_so_in_the_file(leaf_model, tmp_path, loss):
    replace(leaf_model, settings=Settings(loss=loss)).save(tmp_path / "model.npz")
    assert homolog.load_model(tmp_path / "model.npz").settings.loss == (loss and homolog.LOSSES[loss])
