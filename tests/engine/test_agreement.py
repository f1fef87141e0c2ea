"""The agreement of two labellings, against the textbook's computation, and the command that gives it."""

import json
from dataclasses import replace

import numpy as np
import pytest

import homolog
from agreement_support import (
    NAMES,
    points_of,
    project_of,
    sequential_squares,
    specimens,
    textbook_repeatability,
    textbook_superimposition,
)
from homolog.cli import main
from homolog.errors import InputError
from homolog.project import Instance, InstanceKey, Project, Scale
from homolog.project.rewriting import with_instances, with_names_replaced, without
from homolog.tasks.agreement import compare_projects, intervals
from homolog.tasks.agreement.anova import procrustes_anova
from homolog.tasks.agreement.verdict import verdict_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def agreement(a, b, **options):
    return compare_projects(project_of(a), project_of(b), **options).agreement


def test_the_figures_are_the_textbooks(rng):
    a = specimens(rng, 14)
    b = a + rng.normal(0, 3, a.shape) + np.array([[4, 0], [0, 0], [0, 0], [0, 0], [0, 0]])
    found, rows = agreement(a, b), textbook_superimposition(np.concatenate([a, b]))
    gaps, specimen = np.linalg.norm(a - b, axis=2), np.tile(np.arange(14), 2)
    assert (found.mean_px.value, found.median_px) == pytest.approx((gaps.mean(), np.median(gaps)))
    assert [each.mean_px for each in found.landmarks.values()] == pytest.approx(gaps.mean(axis=0))
    shape = found.shape
    assert shape.variance_kept.value == pytest.approx(
        rows[14:].var(axis=0).sum() / rows[:14].var(axis=0).sum()
    )
    assert shape.repeatability.value == pytest.approx(textbook_repeatability(rows, specimen))
    assert shape.anova.repeatability == pytest.approx(shape.repeatability.value)
    means = textbook_superimposition(rows.reshape(2, 14, 5, 2).mean(axis=1))
    assert shape.mean_shift.value == pytest.approx(np.linalg.norm(means[0] - means[1]))
    each = [textbook_repeatability(rows[:, 2 * n : 2 * n + 2], specimen) for n in range(5)]
    assert [landmark.repeatability for landmark in found.landmarks.values()] == pytest.approx(each)


def test_an_unbalanced_anova_has_sequential_sums_of_squares(rng):
    specimen = np.r_[np.arange(9).repeat(2), rng.integers(0, 9, 11)]
    observer = rng.integers(0, 3, len(specimen))
    rows = rng.normal(0, 3, (9, 8))[specimen] + rng.normal(size=(3, 8))[observer] + rng.normal(size=(29, 8))
    anova = procrustes_anova(rows[:, ::2] + 1j * rows[:, 1::2], specimen, observer)
    expected = sequential_squares(rows, specimen, observer)
    assert np.array([(row.df, row.ss) for row in anova.rows]) == pytest.approx(expected)
    squares = expected[:, 1] / expected[:, 0]
    assert [row.f for row in anova.rows[:2]] == pytest.approx(squares[:2] / squares[2])
    assert anova.repeatability == pytest.approx(textbook_repeatability(rows, specimen))


def test_observers_who_share_no_specimen_have_no_effect_of_their_own(rng):
    specimen = np.arange(6).repeat(2)
    anova = procrustes_anova(rng.normal(size=(12, 4)) + 0j, specimen, specimen // 3)
    assert [row.effect for row in anova.rows] == ["Specimen", "Residual"]


def test_intervals_from_ten_specimens_hold_the_truth_about_as_often_as_they_say(rng):
    mean = np.exp(2j * np.pi * np.arange(8) / 8) / np.sqrt(8)
    shift = 0.01 * mean**3 / np.linalg.norm(mean**3)

    def figures(count):
        own, first, second = 0.01 * rng.normal(size=(3, count, 8, 2)) @ (1, 1j) / np.arange(1, 9) ** 0.7
        a, b = mean + 3 * own + first, mean + shift + 2.5 * own + second
        sums = abs(a - b).sum(axis=1)
        shapes = intervals.variance_kept, intervals.repeatability, intervals.mean_shift
        return np.array([intervals.mean_error(sums, np.full(count, 8.0)), *(each(a, b) for each in shapes)])

    truth, tries = figures(20_000)[:, 0], np.array([figures(10) for _ in range(400)])
    covered = ((tries[..., 1] <= truth) & (truth <= tries[..., 2])).mean(axis=0)
    assert (covered > 0.91).all()
    assert (covered[:3] < 0.985).all()


def test_bias_follows_the_specimen_however_it_lies_and_is_in_the_scales_unit(rng):
    a = specimens(rng, 8, spread=0.5) @ (1, 1j) * np.exp(1j * rng.uniform(0, 7, (8, 1)))
    b = a.copy()
    b[:, 0] += 5 * (a[:, 1] - a[:, 0]) / abs(a[:, 1] - a[:, 0])
    ours, theirs = (project_of(np.stack([each.real, each.imag], axis=-1)) for each in (a, b))
    theirs = replace(theirs, scales=dict.fromkeys(theirs.files(), Scale(0.1, "mm")))
    found = compare_projects(ours, theirs).agreement
    assert found.unit == "mm"
    assert [each.bias for each in found.landmarks.values()] == pytest.approx([0.5, 0, 0, 0, 0], abs=1e-3)
    along = found.shape.mean[1] - found.shape.mean[0]
    bias = found.shape.offsets.mean(axis=0)[0]
    assert bias @ along / np.linalg.norm(bias) / np.linalg.norm(along) > 0.999


def test_mirror_images_are_pointed_out_or_reflected(rng):
    a = specimens(rng, 9)
    b = a + rng.normal(0, 4, a.shape)
    upright = agreement(a, b)
    a[:3, :, 0] *= -1
    b[:3, :, 0] *= -1
    assert "flatter" in agreement(a, b).notes[0]
    assert agreement(a, b, reflect=True).shape.repeatability == pytest.approx(upright.shape.repeatability)


def test_a_missing_point_costs_its_specimen_and_a_rare_landmark_itself(rng):
    a = specimens(rng, 10)
    b = project_of(a + rng.normal(0, 2, a.shape))
    lacking = [("spot", "tip"), *[("spot",)] * 6]
    edited = (
        replace(i, labels=without(i.labels, *n)) for i, n in zip(b.instances.values(), lacking, strict=False)
    )
    found = compare_projects(project_of(a), with_instances(b, edited)).agreement
    assert (found.points, found.only_a, found.only_b) == (42, 8, 0)
    assert (len(found.shape.specimens), found.shape.names) == (9, NAMES[:4])
    assert (found.landmarks["spot"].compared, found.landmarks["spot"].repeatability) == (3, None)
    assert all(each.bias <= each.mean for name, each in found.landmarks.items() if name != "spot")
    assert "“spot”" in found.notes[0]
    assert "wing0.png" in found.notes[1]


def test_objects_are_paired_by_position_and_images_by_the_ends_of_their_paths(rng):
    shapes = specimens(rng, 6) + 1000 * np.arange(6)[:, None, None]
    images = ["male/1.png", "male/1.png", "female/1.png", "female/2.png", "a/3.png", "b/3.png"]

    def project(keys, shift):
        instances = {key: Instance(key, points_of(s + shift)) for key, s in zip(keys, shapes, strict=False)}
        return Project(instances, names=NAMES)

    ours = project([InstanceKey(f"/here/{e}", str(n)) for n, e in enumerate(images)], 0)
    theirs = project(
        [InstanceKey(f"/there/{e}", str(1 - n)) for n, e in enumerate([*images[:4], "3.png"])], 1
    )
    found = compare_projects(ours, theirs)
    assert (len(found.agreement.specimens), found.agreement.mean_px.value) == (4, pytest.approx(2**0.5))
    assert [each.images for each in found.only] == [["3.png", "3.png"], ["3.png"]]


@pytest.mark.parametrize(
    ("noise", "shrink", "grade", "word"),
    [(0.5, 1, "good", "Report"), (0.5, 0.85, "fair", "shrinks"), (12, 1, "poor", "Label more")],
)
def test_the_verdict_follows_the_figures(rng, noise, shrink, grade, word):
    mean, own = specimens(rng, 1), rng.normal(0, 8, (30, 5, 2))
    found = agreement(mean + own, mean + shrink * own + rng.normal(0, noise, own.shape))
    verdict = verdict_of(found, "the model", is_model=True)
    assert verdict.grade == grade
    assert word in verdict.meaning + verdict.advice


def test_specimens_of_one_shape_are_refused(rng):
    same = specimens(rng, 4, spread=0)
    with pytest.raises(InputError, match="same shape"):
        agreement(same, same + rng.normal(size=same.shape))


def run(capsys, tmp_path, a, b, *options, suffix=".csv"):
    paths = [str(tmp_path / "a.csv"), str(tmp_path / f"b{suffix}")]
    for project, path in zip((a, b), paths, strict=True):
        homolog.write_labels(project, path, image_height=600)
    status = main(["agreement", *paths, *options])
    return status, *capsys.readouterr()


def test_the_command_names_what_only_one_side_has_and_takes_predictions(rng, capsys, tmp_path):
    a = specimens(rng, 8)
    b = a + rng.normal(0, 2, a.shape)
    theirs = with_names_replaced(project_of(b[:6], tmp_path, confidence=0.9), {"spot": "eye"})
    status, out, notes = run(capsys, tmp_path, project_of(a, tmp_path), theirs, "--json")
    found = json.loads(out)
    assert status == 0
    assert found["mean_px"] == pytest.approx(np.linalg.norm(a - b, axis=2)[:6, :4].mean())
    assert set(found["by_keypoint"]) == set(NAMES[:4])
    assert set(found["shape"]) == {"variance_kept", "repeatability", "mean_shift"}
    assert all(
        found["intervals"][name][0] <= x <= found["intervals"][name][1] for name, x in found["shape"].items()
    )
    assert found["only_a"]["images"] == ["wing6.png", "wing7.png"]
    assert (found["only_a"]["names"], found["only_b"]["names"]) == (["spot"], ["eye"])
    assert "2 images are only in" in notes


def test_a_file_agrees_wholly_with_itself(rng, capsys, tmp_path):
    project = project_of(specimens(rng, 5), tmp_path)
    found = json.loads(run(capsys, tmp_path, project, project, "--json")[1], parse_constant=pytest.fail)
    assert found["mean_px"] == 0
    assert list(found["shape"].values()) == pytest.approx([1, 1, 0], abs=1e-9)
    assert "The shapes agree well" in run(capsys, tmp_path, project, project)[1]


def test_too_few_in_common_is_an_error_that_shows_both_sides(rng, capsys, tmp_path):
    a = specimens(rng, 5)
    ours = project_of(a, tmp_path)
    status, out, error = run(capsys, tmp_path, ours, project_of(a[:2], tmp_path), "--json")
    assert (status, out) == (1, "")
    assert "too few specimens in common: 2, where 3 are needed" in error
    error = run(capsys, tmp_path, ours, with_names_replaced(ours, {n: n.upper() for n in NAMES}))[2]
    assert all(text in error for text in ("too few landmark names", "“tip”", "“TIP”"))


def test_the_numbers_of_a_tps_file_take_the_other_files_names(leaves, capsys, tmp_path):
    found = json.loads(run(capsys, tmp_path, leaves, leaves, "--json", suffix=".tps")[1])
    assert set(found["by_keypoint"]) == set(leaves.names)
    assert found["mean_px"] < 1e-6
