"""Which keypoints are seen together, and in which pose; and that no label is dropped."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.placers import fit_placer
from benchmarks.placing_ablation import changed

from homolog.features import BUILT_IN
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.tasks.placing import Placer, fitting, selection
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.training_set import arrange
from homolog.tasks.placing.visibility import Sides, without_rivals
from placing_support import NAMES, draw_kite, flipped, labelled

RIGHT, LEFT = (("nose", "tail", f"eye_{side}", f"hip_{side}", f"toe_{side}") for side in "rl")


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    right = [labelled(folder / f"{seed}.png", *draw_kite(seed), RIGHT) for seed in range(2)]
    left = labelled(folder / "2.png", *flipped(*draw_kite(2)), LEFT)
    state = finish(fit_placer([*right, left], list(dict.fromkeys(RIGHT + LEFT)))).state()
    return Placer.from_state(state, features="sift", features_folder=None)


@pytest.mark.parametrize("names", [RIGHT, LEFT])
def test_an_animal_in_profile_gets_its_near_side_only(profiles, names):
    pixels, points = draw_kite(40) if names is RIGHT else flipped(*draw_kite(40))
    placed = profiles.place(pixels)
    shown = {name: xy for name, xy in zip(placed.names, placed.points, strict=True) if np.isfinite(xy).all()}
    assert shown.keys() == set(names) and placed.mirrored == (names is LEFT)
    np.testing.assert_allclose([shown[name] for name in names], points, atol=2)
    assert profiles.pose_of(dict(zip(names[1:3], points[1:3], strict=True))).mirrored == (names is LEFT)


def test_sides_that_are_labelled_together_are_no_profile():
    names = ["eye_l", "eye_r", "ear_l", "ear_r"]
    assert not Sides.of(names, np.ones((4, 4), complex))
    apart = np.where([[0, 1, 0, 1], [0, 1, 0, 1], [1, 0, 1, 0]], 1j, np.nan)
    assert Sides.of(names, apart).mirrored(apart).tolist() == [False, False, True]


@pytest.mark.parametrize(("copies", "expected"), [(6, [1, 0, 0, 1, 1]), (1, [1, 1, 1, 1, 1])])
def test_keypoints_that_were_never_seen_together_are_not_shown_together(copies, expected):
    seen = np.tile([[1, 1, 1, 0, 0], [1, 0, 0, 1, 1]], (copies, 1))
    prior = ShapePrior(np.arange(5) * 0.2j, np.where(seen, 0j, np.nan))
    shown = without_rivals(np.ones(5, bool), np.array([0.9, 0.8, 0.1, 0.5, 0.6]), prior)
    assert shown.tolist() == expected


def test_every_labelled_instance_is_chosen(tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "image_size", lambda _: (1000, 1000))
    points = np.random.default_rng(0).uniform(0, 1000, (300, 5, 2)).tolist()
    instances = [
        Instance(InstanceKey(f"{n}.png"), {name: Keypoint(*xy) for name, xy in zip(NAMES, own, strict=True)})
        for n, own in enumerate(points)
    ]
    assert len(selection.select(instances, NAMES, RECIPE.training.labels)[1]) == 300


def test_the_detectors_grow_with_the_labels_and_the_samples_do_not(tmp_path):
    instances = [labelled(tmp_path / f"{seed}.png", *draw_kite(seed)) for seed in range(8)]
    small = {"views": 1, "most_cells": 1_000, "most_projected": 3}
    recipe = changed(RECIPE, {f"training.sampling.{name}": each for name, each in small.items()})
    recipe = changed(recipe, {"training.most_growth": 1.5})
    (placer,) = finish(fitting.fit_evidence(arrange(instances, NAMES, instances, recipe), BUILT_IN, False))
    ridge, usual = placer.localiser.detectors["context"].ridge, RECIPE.training.detector("context")
    assert len(ridge.centres) == 1.5 * usual.centres
    assert usual.ridge / ridge.regularisation == pytest.approx(1_000)


def test_an_object_whose_keypoints_are_all_unlikely_is_lost_until_one_is_held(profiles):
    pixels, points = draw_kite(41)
    weights = profiles.calibration.confidence_weights * 0
    weights[[0, -1]] = -2, -30  # a confidence of 0.12
    doubting = replace(profiles, calibration=replace(profiles.calibration, confidence_weights=weights))
    lost, held = doubting.place(pixels), doubting.place(pixels, fixed={"nose": points[0]})
    assert lost.pose is None and np.isnan(lost.points).all() and not lost.confidence.any()
    np.testing.assert_allclose(held.points[:5], points, atol=2)


def test_keypoints_that_come_and_go_may_move_far_together_unless_nobody_looked_for_them():
    residuals = np.random.default_rng(0).normal(0, 0.01, (5, 4)) + 0j
    residuals[1:, 2:] = np.nan
    prior = ShapePrior(np.array([0, 0.5, 0.5j, 0.5 + 0.5j]), residuals)

    def price(shape, moved):
        away = np.kron(np.isin(range(4), moved), [0.5, 0])
        return away @ np.linalg.solve(shape.covariance, away)

    assert price(prior, [2, 3]) < 3 and min(price(prior, [2]), price(prior, [0, 1])) > 20
    assert price(replace(prior, unlooked=np.array([0, 0, 0.8, 0.8])), [2, 3]) > 20
