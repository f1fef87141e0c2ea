import numpy as np
import pytest
from scipy.spatial.distance import cdist

from old_models_support import ANSWERS, FOLDERS, STORED, misses, old_model, stored_kinds


def assert_no_worse(then, now):
    assert np.mean(np.array(now) <= 0.05) >= np.mean(np.array(then) <= 0.05)
    assert np.mean(now) <= 1.02 * np.mean(then)
    assert np.median(now) <= 1.02 * np.median(then)


@pytest.mark.parametrize(("kind", "version"), stored_kinds("placed"))
def test_old_placers_are_no_worse(kind, version):
    model, then, now = old_model(kind, version), [], []
    for image, answer in ANSWERS[version][kind]["placed"].items():
        placed = model.place(FOLDERS[version] / image)
        truth = {name: at for name, at in STORED[version]["landmarks"][image].items() if name in placed.names}
        assert list(placed.names) == answer["names"]
        then += list(misses(answer["names"], answer["points"], truth))
        now += list(misses(placed.names, placed.points, truth))
    assert_no_worse(then, now)


def test_an_old_placer_keeps_its_confidence_and_its_curves():
    model = old_model("ssvm-curves", 2)
    for image, answer in list(ANSWERS[2]["ssvm-curves"]["placed"].items())[2:4]:
        placed = model.place(FOLDERS[2] / image)
        assert placed.confidence == pytest.approx(answer["confidence"], abs=0.05)
        assert list(placed.curves) == list(answer["curves"]) == ["midrib", "outline"]
        for name, points in answer["curves"].items():
            assert np.median(cdist(points, placed.curves[name]).min(axis=1)) < 0.5
            assert 0 < placed.curve_confidence[name] < 1 and 0 < placed.curve_error[name].mean() < 20


def test_an_old_placer_finds_every_small_animal():
    stored = ANSWERS[2]["beetles"]
    found = old_model("beetles", 2).place_all(FOLDERS[2] / "beetles.png")
    assert len(found) == len(stored["all"]) == 2
    then, now = [], []
    for truth in stored["truth"].values():
        then += list(min((misses(each["names"], each["points"], truth) for each in stored["all"]), key=sum))
        now += list(min((misses(each.names, each.points, truth) for each in found), key=sum))
    assert_no_worse(then, now)
