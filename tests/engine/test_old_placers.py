import numpy as np
import pytest

from old_models_support import FOLDER, STORED, old_model


def misses(names, points, truth):
    """Each labelled point's error as a share of the leaf's length; an absent one is a whole length off."""
    found, true = dict(zip(names, np.array(points, float), strict=True)), np.array(list(truth.values()))
    errors = np.linalg.norm([found[name] for name in truth] - true, axis=1)
    return np.nan_to_num(errors / np.ptp(true, axis=0).max(), nan=1)


@pytest.mark.parametrize("kind", ["ssvm", "dinov2"])
def test_placers_of_version_1_are_no_worse_among_clutter(kind):
    model, then, now = old_model(kind), [], []
    for image, answer in STORED["answers"][kind]["placed"].items():
        placed = model.place(FOLDER / image)
        truth = {name: at for name, at in STORED["landmarks"][image].items() if name in placed.names}
        assert list(placed.names) == answer["names"]
        then += list(misses(answer["names"], answer["points"], truth))
        now += list(misses(placed.names, placed.points, truth))
    assert np.mean(np.array(now) <= 0.05) >= np.mean(np.array(then) <= 0.05)
    assert np.mean(now) <= 1.02 * np.mean(then)
    assert np.median(now) <= 1.02 * np.median(then)
