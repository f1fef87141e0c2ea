"""Confidence and expected error rest on a person's own points."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.confidence import corrected
from benchmarks.placers import fit_placer
from scipy.stats import cauchy

from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.tasks.placing.calibration import Calibration, Claims, calibrate
from homolog.tasks.placing.cues import CUES
from homolog.tasks.placing.evidence import observed
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.symmetry import one_sided
from placing_support import draw_kite, errors, flipped, labelled

PLAN, PLAIN = RECIPE.training.confidence, np.eye(CUES)[:1]
LEFT = ("nose", "tail", "eye_l", "hip_l", "toe_l")


def calibrated(distances, accepted=False, counted=True, tolerance=0.05, shares=(0, 0), lapse=0.0):
    """What it then says of a keypoint like these: its confidence and its error."""
    cues, flags = np.tile(PLAIN, (*distances.shape, 1)), np.ones(distances.shape, bool)
    claims = Claims(cues, distances, flags & counted, flags & accepted, np.full((len(cues), 1), tolerance))
    fitted = replace(calibrate(claims, *shares, replace(PLAN, lapse=lapse), 0), offsets=np.zeros(1))
    return fitted.confidence(PLAIN, tolerance).item(), fitted.error(PLAIN, 0).item()


@pytest.fixture(scope="module")
def true_errors():
    """With a median of 0.02."""
    logs = cauchy(np.log(0.02), PLAN.error_width).rvs((3_000, 2), np.random.default_rng(0))
    return np.exp(logs.clip(-20, 0))


@pytest.mark.parametrize("tolerance", [0.02, 0.05])
def test_many_clicked_labels_give_the_median_error_and_the_share_within_the_tolerance(true_errors, tolerance):
    sure, error = calibrated(true_errors, tolerance=tolerance)
    assert sure == pytest.approx(np.mean(true_errors <= tolerance), abs=0.01)
    assert error == pytest.approx(0.02, rel=0.05)


def test_an_accepted_point_is_no_error_of_zero_and_corrected_ones_do_not_stand_for_all(true_errors):
    is_accepted = true_errors <= 0.05
    sure, error = calibrated(np.where(is_accepted, 0, true_errors), is_accepted)
    assert error == pytest.approx(0.02, rel=0.15) and sure == pytest.approx(is_accepted.mean(), abs=0.01)


def test_without_evidence_the_usual_weights_stand(true_errors):
    usual = Calibration.usual(1, PLAN)
    expected = usual.confidence(PLAIN).item(), usual.error(PLAIN, 0).item()
    assert calibrated(true_errors[:9] / 100, counted=False) == pytest.approx(expected)


def test_held_out_errors_count_for_more_where_other_lessons_copy_the_labels(true_errors):
    own, guessed, accepted = (calibrated(true_errors, shares=each) for each in [(0, 0), (0.7, 0), (0, 0.9)])
    assert own[0] > guessed[0] > accepted[0] and own[1] < guessed[1] < accepted[1]


def test_where_half_of_the_held_out_points_fail_no_cue_makes_one_certain():
    distances, flags = np.tile([0.01, 0.2], (200, 1)), np.ones((200, 2), bool)
    claims = Claims(np.tile(PLAIN, (200, 2, 1)), distances, flags, ~flags, np.full((200, 1), 0.05))
    fitted = replace(calibrate(claims, 0, 0, PLAN, 0), offsets=np.zeros(1))
    assert fitted.confidence(PLAIN + 50 * np.eye(CUES)[1]).item() == pytest.approx(0.9)
    assert calibrated(distances, lapse=PLAN.lapse)[0] == pytest.approx(calibrated(distances)[0], abs=0.02)


def test_one_image_of_many_keypoints_says_less_than_as_many_images():
    assert calibrated(np.full((1, 40), 0.2))[0] > calibrated(np.full((40, 1), 0.2))[0] + 0.1


def test_accepted_points_are_bounds_only_beside_a_persons_own():
    def instance(*origins):
        return Instance(
            InstanceKey("a"), {n: Keypoint(0, 0, origin=o) for n, o in zip("ab", origins, strict=True)}
        )

    kinds = [("clicked", "clicked"), ("corrected", "accepted"), ("accepted", "accepted")]
    exact, bounded = observed([instance(*each) for each in kinds], "ab")
    assert exact.tolist() == [[1, 1], [1, 0], [0, 0]] and bounded.tolist() == [[0, 0], [0, 1], [0, 0]]


@pytest.fixture(scope="module")
def left_side(tmp_path_factory):
    first = labelled(tmp_path_factory.mktemp("left") / "0.png", *draw_kite(0), LEFT)
    return first, finish(fit_placer([first], LEFT))


def test_accepting_a_models_points_does_not_shrink_its_expected_error(left_side, tmp_path):
    first, placer = left_side
    others = [corrected(placer, labelled(tmp_path / f"{n}.png", *draw_kite(n), LEFT)) for n in (1, 2, 3)]
    assert {point.origin for each in others for point in each.labels.values()} == {"accepted"}
    as_clicked = [
        replace(each, labels={name: Keypoint(*point[:2]) for name, point in each.labels.items()})
        for each in others
    ]
    honest, flattered = (
        finish(fit_placer([first, *each], LEFT)).place(draw_kite(40)[0]).expected_error
        for each in (others, as_clicked)
    )
    assert np.isfinite(honest).all() and np.median(honest) > 1.3 * np.median(flattered)


def test_a_mirror_image_does_not_get_the_names_of_the_labelled_side_unless_one_is_held(left_side):
    placer, (pixels, points) = left_side[1], flipped(*draw_kite(40))
    placed, held = placer.place(pixels), placer.place(pixels, fixed={"eye_l": points[2]})
    assert placed.mirrored and np.isfinite(placed.points[:, 0]).tolist() == [1, 1, 0, 0, 0]
    assert errors(held, points).max() < 2


def test_a_wrong_correction_of_one_point_leaves_the_good_ones(left_side):
    placer, (pixels, points) = left_side[1], draw_kite(41)
    assert errors(placer.place(pixels, fixed={"nose": points[0] + 25}), points)[1:].max() < 1.5


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["eye_l", "Left hip", "toeL", "leftear", "R knee", "nose"], [0, 1, 2, 3, 4]),
        (["L3", "L4", "bright spot", "cleft", "tail", "r4+5", "ALL"], []),
        (["eye_l", "eye_r", "ear_l", "ear_r"], []),
        (["left tip", "base"], []),
    ],
)
def test_which_names_are_of_one_side(names, expected):
    assert one_sided(names).tolist() == expected
