from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tifffile
from benchmarks.placers import fit_placer

from homolog.features.dense import Grid
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.settings import Settings
from homolog.structured.losses import LOSSES, DistanceLoss, TableLoss
from homolog.tasks.placing import Placer, Pose, compare_steps, learn_placing, update_placer
from homolog.tasks.placing.cleaning import without_strays
from homolog.tasks.placing.decoding import (
    PosedMaps,
    Scoring,
    gain,
)
from homolog.tasks.placing.examples import Example
from homolog.tasks.placing.learners import PlacingProblem, as_vector, ssvm_steps
from homolog.tasks.placing.recipe import RECIPE
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.validation import Trial
from placing_support import NAMES, draw_kite, errors, flipped, labelled

PLAN = RECIPE.training


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kites")
    return [labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(2)]


@pytest.fixture(scope="module")
def one_shot(kites):
    return finish(learn_placing(kites[:1], NAMES, Settings()))


def planted_trial(rng, placer):
    """One map peaks at the labels, and the other more strongly somewhere else."""
    mean, pose, grid = np.array([-0.3, 0.3, 0.3j, -0.3j]), Pose(0, 100), Grid.around(0, 2, 50, 50)
    truth = pose.to_image(mean + 0.02 * rng.normal(size=(4, 2)) @ [1, 1j])
    decoys = truth + 12 * np.exp(2j * np.pi * rng.random(4))
    gains = {
        name: gain(height * np.exp(-(np.abs(grid.centres() - at[:, None]) ** 2) / 12), 0.1).astype(np.float32)
        for name, at, height in (("honest", truth, 0.3), ("liar", decoys, 0.8))
    }
    prior = ShapePrior(mean, 0.08 * rng.normal(size=(6, 4, 2)) @ [1, 1j])
    return Trial(
        Example(None, (100, 100), pose, truth, truth[:0], 0), placer, [PosedMaps(pose, grid, gains, prior)]
    )


def test_the_ssvm_learns_which_map_to_trust():
    rng, start = np.random.default_rng(1), Scoring.untrained({"honest": 1, "liar": 1}, 4)
    trials = [planted_trial(rng, None) for _ in range(9)]
    steps = [
        each
        for each in ssvm_steps(trials[:6], start, LOSSES["hamming"], Settings(regularisation=0.1), PLAN)
        if each
    ]

    def right(scoring):
        return np.mean([np.abs(t.hypotheses[0].solve(scoring).positions - t.truth) < 3 for t in trials[6:]])

    assert steps[-1].objective < steps[0].objective / 2
    assert right(start) < 0.3 and right(steps[-1].scoring) == 1


def test_the_most_violating_output_beats_the_others_under_its_own_objective():
    start = Scoring.untrained({"honest": 1, "liar": 1}, 4)
    problem, weights = (
        PlacingProblem(planted_trial(np.random.default_rng(2), None), start, LOSSES["cauchy"], PLAN),
        as_vector(start) * [1, 0.2, 1, 1, 1],
    )
    rivals = {multiplier: problem.most_violating(weights, multiplier) for multiplier in (0, 3, 30)}
    for multiplier, own in rivals.items():
        values = [each.features @ weights + multiplier * each.distortion for each in rivals.values()]
        assert own.features @ weights + multiplier * own.distortion == pytest.approx(max(values))
    assert rivals[0].distortion < rivals[30].distortion <= 1
    assert rivals[0].features @ weights >= problem.truth(weights) @ weights - 1e-6


def test_the_loss_lifts_a_weaker_peak_exactly_when_it_outweighs_the_gap():
    """Without a price for the shape, each keypoint chooses alone between its label and its decoy."""
    start, trial = (
        Scoring.untrained({"honest": 1, "liar": 1}, 4),
        planted_trial(np.random.default_rng(2), None),
    )
    problem, gains = PlacingProblem(trial, start, LOSSES["hamming"], PLAN), trial.hypotheses[0].gains
    weights = np.array([9, 3, 0, 0, 0])
    gaps = 9 * gains["honest"].max(axis=1) - 3 * gains["liar"].max(axis=1)
    below, above = (problem.most_violating(weights, each) for each in (0.9 * gaps.min(), 1.1 * gaps.max()))
    assert below.distortion < 0.05 and above.distortion == pytest.approx(1, abs=0.01)
    assert above.features[1] == pytest.approx(gains["liar"].max(axis=1).mean())


def test_a_table_prices_a_keypoint_that_lies_on_another():
    trial = planted_trial(np.random.default_rng(2), SimpleNamespace(names=tuple("abcd")))
    posed, start = trial.hypotheses[0], Scoring.untrained({"honest": 1}, 4)
    trial = replace(trial, hypotheses=[replace(posed, gains={"honest": posed.gains["honest"][[1, 0, 2, 3]]})])

    def distortion(loss):
        return (
            PlacingProblem(trial, start, loss, PLAN).most_violating(np.array([9, 0.01, 0, 0]), 0).distortion
        )

    assert distortion(LOSSES["hamming"]) == pytest.approx(2 / 4, abs=0.01)
    assert distortion(TableLoss({("a", "b"): 0.2})) == pytest.approx((0.2 + 1) / 4, abs=0.01)


def test_each_learner_and_loss_gives_its_own_held_out_answers(kites):
    losses = "hamming", "squared", DistanceLoss(np.sqrt)
    choices = [Settings(method, loss) for method in ("ssvm", "krr") for loss in losses]
    answers = [each[1].points for each in compare_steps(kites, NAMES, choices) if isinstance(each, tuple)]
    assert len({each.tobytes() for each in answers}) == len(choices)
    assert np.abs(np.array(answers) - [each.points() for each in kites]).max() < 2


def test_kernel_ridge_keeps_its_loss_and_lambda(kites):
    placing = finish(
        learn_placing(kites[:1], NAMES, Settings("krr", DistanceLoss(np.sqrt), regularisation=1e-4))
    )
    stored = Placer.from_state(placing.placer.state(), features="sift", features_folder=None)
    assert stored.localiser.scoring.prices[200] == pytest.approx(np.sqrt(0.5))
    assert placing.regularisation == pytest.approx(1e-4)


def test_one_image_is_enough_and_its_figure_comes_with_a_warning(one_shot):
    pixels, points = draw_kite(40)
    placement = one_shot.placer.place(pixels)
    assert errors(placement, points).max() < 1.5 and (placement.expected_error > 0).all()
    assert "copies" in one_shot.measured_on
    assert list(dict.fromkeys(step.phase for step in one_shot.steps)) == [
        "Mean shape",
        "Evidence",
        "Latent SSVM",
        "Refinement",
    ]


def test_exposure_does_not_matter(one_shot):
    pixels, _ = draw_kite(41)
    dim = (pixels * 0.3 + 15).round().astype(np.uint8)
    assert errors(one_shot.placer.place(dim), one_shot.placer.place(pixels).points).max() < 0.2


def test_a_ten_bit_tiff_is_placed_like_its_eight_bit_original(one_shot, tmp_path):
    pixels, _ = draw_kite(41)
    tifffile.imwrite(tmp_path / "kite.tif", pixels.astype(np.uint16) * 4)
    assert (
        errors(one_shot.placer.place(tmp_path / "kite.tif"), one_shot.placer.place(pixels).points).max() < 0.2
    )


def test_a_large_object_is_refined_to_its_own_pixels(tmp_path):
    def large(seed):
        pixels, points = draw_kite(seed)
        pixels, points = cv2.resize(pixels, None, fx=7, fy=7), 7 * points + 3
        for point in (16 * points).round().astype(int).tolist():
            cv2.circle(pixels, point, 2 * 16, (255, 255, 255), -1, cv2.LINE_AA, 4)
        return pixels, points

    placer = finish(fit_placer([labelled(tmp_path / "large.bmp", *large(0))]))
    (pixels, points), coarse = large(44), replace(placer, refiners=placer.refiners[:1])
    assert errors(placer.place(pixels), points).mean() < 0.7 * errors(coarse.place(pixels), points).mean()


def test_a_mirror_image_is_placed_and_reported(one_shot):
    placer, (pixels, points) = one_shot.placer, flipped(*draw_kite(42))
    for mirror in (False, True):
        placement = replace(placer, localiser=replace(placer.localiser, mirror=mirror)).place(pixels)
        assert placement.mirrored and errors(placement, points).max() < 1.5
    assert placer.pose_of(dict(zip(NAMES, points, strict=True))).distance(placement.pose) < 0.02
    assert not placer.place(draw_kite(42)[0]).mirrored


def test_an_update_learns_the_correction(one_shot, kites):
    moved = [
        replace(each, labels={**each.labels, "a": each.labels["a"]._replace(x=each.labels["a"].x + 9)})
        for each in kites
    ]
    pixels, points = draw_kite(43)
    points[0, 0] += 9
    assert errors(one_shot.placer.place(pixels), points)[0] > 8
    assert errors(finish(update_placer(one_shot.placer, moved)).place(pixels), points).max() < 1.5


def test_keypoints_past_those_that_are_decoded_together_follow_them(tmp_path):
    rng = np.random.default_rng(3)
    pixels = cv2.resize(
        rng.integers(0, 256, (24, 24, 3), np.uint8), (192, 192), interpolation=cv2.INTER_CUBIC
    )
    points = rng.uniform(40, 150, (70, 2))
    placer = finish(fit_placer([labelled(tmp_path / "cloth.png", pixels, points, map(str, range(70)))]))
    matrix = cv2.getRotationMatrix2D((96, 96), 9, 1.05)
    placement = placer.place(cv2.warpAffine(pixels, matrix, (192, 192)))
    assert errors(placement, cv2.transform(points[None], matrix)[0]).max() < 1


def test_many_stray_labels_are_left_out_and_clean_ones_kept():
    rng, names = np.random.default_rng(4), [str(index) for index in range(10)]
    clean = np.exp(2j * np.pi * np.arange(10) / 10) * rng.uniform(0.7, 1, 10) + 0.02 * rng.normal(
        size=(8, 10)
    )
    strays = np.eye(8, 10, dtype=bool)

    def kept(shapes):
        posed = 100 * shapes * np.exp(1j * np.arange(8))[:, None]
        labels = [{n: Keypoint(z.real, z.imag) for n, z in zip(names, row, strict=True)} for row in posed]
        instances, notes = without_strays(
            [Instance(InstanceKey("a.png"), each) for each in labels], names, PLAN.labels
        )
        return [[name in each.labels for name in names] for each in instances], len(notes)

    assert kept(np.where(strays, -0.5 * clean, clean)) == ((~strays).tolist(), 1)
    assert kept(clean) == ([[True] * 10] * 8, 0)
