"""What "right" means."""

from dataclasses import replace

import pytest

import homolog
from homolog.cli import main
from homolog.errors import InputError
from homolog.project import Project, Scale, Tolerance
from homolog.project.tolerance import reach_px
from placing_support import NAMES, draw_kite, labelled


def kites(folder, count):
    instances = [labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(count)]
    return Project(names=NAMES, instances={each.key: each for each in instances})


@pytest.mark.parametrize(
    ("tolerance", "expected"),
    [
        (Tolerance(0.02), [4, 4, 4]),
        (Tolerance(3, "px"), [3, 3, 3]),
        (Tolerance(0.5, "mm"), [5, 25, 15]),  # the last image has no scale, and takes the others' median
        (Tolerance(2, "furlongs"), [10, 10, 10]),
    ],
)
def test_a_tolerance_becomes_pixels_on_each_image(tolerance, expected):
    project = Project(scales={"a.png": Scale(0.1, "mm"), "b.png": Scale(20, "µm")}, tolerance=tolerance)
    assert [reach_px(project, f"{name}.png", 200) for name in "abc"] == pytest.approx(expected)


@pytest.mark.parametrize("share", [0, -1, 2, float("nan"), "0.02"])
def test_a_tolerance_that_is_no_share_is_refused(tmp_path, share):
    with pytest.raises(InputError, match="For 2%, give"):
        homolog.train(kites(tmp_path, 1), tolerance=share)


def test_the_command_s_tolerance_reaches_the_stored_placer(tmp_path):
    homolog.write_labels(kites(tmp_path, 1), tmp_path / "labels.csv")
    assert not main(
        ["train", str(tmp_path / "labels.csv"), "-o", str(tmp_path / "m.npz"), "--tolerance=0.02"]
    )
    assert homolog.load_model(tmp_path / "m.npz").placer.recipe.decoding.tolerance == 0.02


def test_a_project_s_tolerance_in_pixels_reaches_the_placer(tmp_path):
    model = homolog.train(replace(kites(tmp_path, 1), tolerance=Tolerance(2, "px")))
    assert model.placer.recipe.decoding.tolerance_px == 2
