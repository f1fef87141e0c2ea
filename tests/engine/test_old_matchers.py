from dataclasses import replace

import cv2
import pytest

from homolog.model.file import from_bytes, to_bytes
from old_models_support import ANSWERS, FOLDERS, STORED, old_model, stored_kinds


@pytest.mark.parametrize(("kind", "version"), stored_kinds("matched"))
def test_old_matchers_give_their_answers_among_clutter(kind, version):
    model, folder = old_model(kind, version), FOLDERS[version]
    # OpenCV 4 interpolates in steps of 1/32 px.
    slack = 3 if kind.startswith("dinov2") and cv2.__version__ < "5" else 1
    for pair, answer in zip(STORED[version]["pairs"], ANSWERS[version][kind]["matched"], strict=True):
        found = model.match(folder / pair["a"], pair["points_a"], folder / pair["b"], pair["points_b"])
        assert found.partner.tolist() == answer["partner"]
        assert found.confidence == pytest.approx(answer["confidence"], abs=0.005 * slack)
        assert found.rotation == pytest.approx(answer["rotation"], abs=0.05 * slack)
        assert found.scale == pytest.approx(answer["scale"], abs=0.001)
        assert found.mirrored == answer["mirrored"]


@pytest.mark.parametrize(
    ("kind", "version", "features", "tokens", "tilt"),
    [
        ("ssvm", 1, "sift/1", 600, False),
        ("dinov2", 1, "dinov2/1", 600, False),
        ("dinov2-krr", 2, "dinov2/2", 360, True),
    ],
)
def test_what_differed_is_kept_when_an_old_matcher_is_saved_again(kind, version, features, tokens, tilt):
    model = replace(old_model(kind, version), placer=None)
    matcher = from_bytes(to_bytes(model)).matcher
    assert (matcher.describer.features.id, matcher.describer.crops.upright_tokens) == (features, tokens)
    assert matcher.recipe.search.tilt == tilt and matcher.recipe == model.matcher.recipe
