import cv2
import pytest

from old_models_support import FOLDER, STORED, old_model


@pytest.mark.parametrize("kind", ["ssvm", "krr-mirror", "dinov2"])
def test_matchers_of_version_1_give_their_answers_among_clutter(kind):
    model = old_model(kind)
    slack = (
        3 if kind == "dinov2" and cv2.__version__ < "5" else 1
    )  # OpenCV 4 interpolates in steps of 1/32 px
    for pair, answer in zip(STORED["pairs"], STORED["answers"][kind]["matched"], strict=True):
        found = model.match(FOLDER / pair["a"], pair["points_a"], FOLDER / pair["b"], pair["points_b"])
        assert found.partner.tolist() == answer["partner"]
        assert found.confidence == pytest.approx(answer["confidence"], abs=0.005 * slack)
        assert found.rotation == pytest.approx(answer["rotation"], abs=0.05 * slack)
        assert found.scale == pytest.approx(answer["scale"], abs=0.001)
        assert found.mirrored == answer["mirrored"]
