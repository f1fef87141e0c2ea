import os

import numpy as np
import pytest

from homolog.errors import SaveError
from homolog.images.loading import load_image
from homolog.sample import NAMES, draw_leaf, leaf_curves, litter, sample_project


def test_a_seed_always_gives_the_same_leaf():
    (first, points), (again, same), (other, _) = (draw_leaf(seed, 128) for seed in (3, 3, 4))
    assert first.shape == (128, 128, 3) and first.dtype == np.uint8
    assert np.array_equal(first, again) and points == same
    assert not np.array_equal(first, other)


def test_landmarks_lie_on_the_painted_leaf(leaves):
    for leaf in leaves.instances.values():
        is_leaf = load_image(leaf.image)[..., 2] < 125  # the paper has more blue, even in shadow
        for name, point in leaf.labels.items():
            x, y = round(point.x), round(point.y)
            assert is_leaf[y - 3 : y + 4, x - 3 : x + 4].any(), (leaf.image, name)


def test_training_and_test_pairs_share_no_image(leaves):
    train, test = (
        {key for pair in leaves.pairs if pair.split == split for key in (pair.a, pair.b)}
        for split in ("train", "test")
    )
    assert len(test) == 8 and not train & test


def test_some_leaves_are_unlabelled_and_some_lack_a_tip(leaves):
    counts = [len(leaf.labels) for leaf in leaves.instances.values()]
    assert len(counts) == 24 and counts.count(0) == 4
    assert max(counts) == len(NAMES) == 12 and 11 in counts


def test_training_visibly_helps(leaf_model):
    assert leaf_model.report["test"] > leaf_model.report["baseline"] + 10


def test_only_missing_leaves_are_drawn_again(tmp_path):
    project = sample_project(tmp_path)
    lost, kept = (key.image for key in list(project.instances)[:2])
    pixels, written = load_image(lost), os.stat(kept).st_mtime_ns
    os.remove(lost)
    assert sample_project(tmp_path) == project
    assert np.array_equal(load_image(lost), pixels) and os.stat(kept).st_mtime_ns == written


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SaveError, match="Could not make the folder"):
        sample_project(tmp_path / "file" / "leaves")


def test_the_outline_runs_along_the_painted_edge_and_the_midrib_joins_its_landmarks():
    (pixels, points), curves = draw_leaf(0), leaf_curves(0)
    assert np.allclose(curves["midrib"][[0, -1]], [points["base"], points["apex"]], atol=0.02)
    x, y = curves["outline"].T
    clockwise_area = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert clockwise_area == pytest.approx((pixels[..., 2] < 135).sum(), rel=0.08)


def test_only_the_harder_samples_training_labels_are_wrong(tmp_path, monkeypatch):
    monkeypatch.setattr(litter, "paint_litter", lambda seed: np.zeros((8, 8, 3), np.uint8))
    wrong = []
    for seed, leaf in zip(
        (*litter.TRAIN, *litter.TEST), litter.litter_project(tmp_path).instances.values(), strict=True
    ):
        true = litter.landmarks(litter.grow_leaf(seed), litter.SIZE)
        wrong.append(np.mean([leaf.labels[name][:2] != xy for name, xy in true.items()]))
        assert len(leaf.labels) == len(true) + litter.STRAY_POINTS
    assert 0.08 < np.mean(wrong[: len(litter.TRAIN)]) < 0.22 and not any(wrong[len(litter.TRAIN) :])
