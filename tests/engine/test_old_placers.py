import numpy as np
import pytest

from old_models_support import FOLDER, STORED, old_model


@pytest.mark.parametrize("kind", ["ssvm", "dinov2"])
def test_placers_of_version_1_give_their_answers_among_clutter(kind):
    model = old_model(kind)
    for image, answer in STORED["answers"][kind]["placed"].items():
        placed = model.place(FOLDER / image)
        assert list(placed.names) == answer["names"]
        assert placed.points == pytest.approx(np.array(answer["points"], float), abs=0.05, nan_ok=True)
        assert placed.confidence == pytest.approx(answer["confidence"], abs=0.003)
