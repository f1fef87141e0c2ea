import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import homolog
from homolog.cli import main
from homolog.compare import compare_steps
from homolog.errors import TrainingError
from homolog.geometry.positions import as_points
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, Scale, Tolerance
from homolog.project.records import Proposal
from homolog.reports.axes import Axes
from homolog.reports.scatter import ErrorScatter
from homolog.reports.titles import short_titles
from homolog.sample import specimens_project
from homolog.settings import Settings
from homolog.tasks.placing import Placing
from homolog.training import Report, train_steps
from homolog.training.placing_errors import PlacingErrors
from homolog.training.placing_report import placing_report, placing_verdict

NAMES = ("a", "b", "c")
TRIANGLE = np.array([[0.0, 0.0], [100.0, 0.0], [20.0, 60.0]])


def labelled(shapes, **more):
    keys = [InstanceKey(f"/{index}.png") for index in range(len(shapes))]
    instances = {
        key: Instance(key, {name: Keypoint(*xy) for name, xy in zip(NAMES, shape, strict=True)})
        for key, shape in zip(keys, shapes, strict=True)
    }
    return Project(instances, names=NAMES, **more)


def changed(project, index, name, **fields):
    each = list(project.instances.values())[index]
    labels = {**each.labels, name: each.labels[name]._replace(**fields)}
    return replace(project, instances={**project.instances, each.key: replace(each, labels=labels)})


def measure(project, found):
    return PlacingErrors.of(project, list(project.instances), NAMES, np.array(found, float))


def test_the_figures_equal_a_count_by_hand():
    project = changed(labelled([TRIANGLE, 2 * TRIANGLE]), 1, "c", visible=False)
    off = np.array([[(3, 4), (0, 6), (np.nan, np.nan)], [(0, 6), (1, 0), (50, 0)]])
    errors = measure(project, off + np.array([TRIANGLE, 2 * TRIANGLE]))
    figures = errors.figures()
    # The lost point counts as one length of 100; 6 px is wrong on the small object and right on the large.
    assert (figures.mean, figures.median, figures.pck) == (pytest.approx((5 + 6 + 100 + 6 + 1) / 5), 6, 60)
    assert (figures.labelled, figures.lost) == (5, 1)
    assert {name: each.mean for name, each in errors.by_landmark().items()} == {"c": 100, "a": 5.5, "b": 3.5}
    assert list(errors.by_landmark()) == ["c", "a", "b"] and [e.mean for e in errors.by_image().values()] == [
        37,
        3.5,
    ]


def test_errors_are_in_the_unit_of_the_scale_only_if_every_image_has_one():
    found = np.array([TRIANGLE, TRIANGLE]) + np.array([0, 4])
    scales = {"/0.png": Scale(0.5, "mm"), "/1.png": Scale(0.25, "mm")}
    errors = measure(labelled([TRIANGLE] * 2, scales=scales), found)
    assert (errors.unit, errors.figures().mean, errors.figures().mean_px) == ("mm", 1.5, 4)
    errors = measure(labelled([TRIANGLE] * 2, scales={"/0.png": scales["/0.png"]}), found)
    assert (errors.unit, errors.figures().mean) == ("px", 4)


def looped(seed, by_hand, count=200, tolerance=5.0, proposals=True):
    """With what was farther off than `tolerance` corrected. Also the placed points and their true errors."""
    rng, shape = np.random.default_rng(seed), np.linspace(0, 100, 20)[:, None] * [1, 0.5]
    misses = rng.lognormal(np.log(3), 0.8, (count, 20))
    found = shape + as_points(misses * np.exp(2j * np.pi * rng.random((count, 20))))

    def label(row, column):
        if row < by_hand:
            return Keypoint(*shape[column])
        proposed = Proposal(*found[row, column]) if proposals else None
        if misses[row, column] > tolerance:
            return Keypoint(*shape[column], origin="corrected", proposed=proposed)
        return Keypoint(*found[row, column], origin="accepted", proposed=proposed)

    keys, names = [InstanceKey(f"/{row}.png") for row in range(count)], tuple(map(str, range(20)))
    instances = {key: Instance(key, {n: label(row, int(n)) for n in names}) for row, key in enumerate(keys)}
    return Project(instances, names=names), found, misses


def measure_all(project, found):
    return PlacingErrors.of(project, list(project.instances), project.names, found)


@pytest.mark.parametrize(("tolerance", "proposals"), [(5, False), (5, True), (2, True), (9, True)])
def test_accepted_points_are_no_errors_of_zero_nor_do_corrected_ones_stand_for_all(tolerance, proposals):
    project, found, misses = looped(0, 5, tolerance=tolerance, proposals=proposals)
    errors = measure_all(project, found)
    figures = errors.figures()
    assert (figures.median, figures.mean) == pytest.approx((np.median(misses), misses.mean()), rel=0.2)
    assert figures.pck == pytest.approx(100 * np.mean(misses <= 5), abs=6)
    assert errors.is_settled and f"estimated at {figures.accepted:,} accepted points" in errors.note


def test_an_image_that_was_wholly_accepted_is_no_evidence():
    project, found = labelled([TRIANGLE] * 4), np.array([TRIANGLE, *[TRIANGLE + np.array([0, 4])] * 3])
    for name in NAMES:
        project = changed(project, 0, name, origin="accepted")
    errors = measure(project, found)
    assert errors.figures().mean == 4 and errors.images == 3 and errors.is_settled
    assert not PlacingErrors.of(project, list(project.instances)[:1], NAMES, found[:1]).keys


@pytest.mark.parametrize(("by_hand", "tolerance", "is_known"), [(1, 5, False), (3, 5, True), (1, 2, True)])
def test_where_too_little_is_known_nothing_is_promised(by_hand, tolerance, is_known):
    errors = measure_all(*looped(1, by_hand, 8, tolerance)[:2])
    report = placing_report(errors, Placing(), Settings(), {})
    assert report.is_settled == is_known == report.verdict.startswith("Expect about")
    assert ("suggestions hidden" in report.verdict) != is_known


@pytest.mark.parametrize(
    ("tolerance", "pck"), [(Tolerance(0.03), 50), (Tolerance(3.9, "px"), 0), (Tolerance(1.5, "mm"), 50)]
)
def test_pck_follows_the_tolerance(tolerance, pck):
    shapes, scales = [TRIANGLE, 2 * TRIANGLE], {"/0.png": Scale(0.5, "mm"), "/1.png": Scale(0.25, "mm")}
    project = labelled(shapes, scales=scales, tolerance=tolerance)
    assert measure(project, np.array(shapes) + np.array([0, 4])).figures().pck == pck


def test_images_that_were_accepted_whole_do_not_teach_the_model_that_is_measured(leaves):
    own, copies = first(leaves, 3), first(leaves, 2, 3).instances
    for key, each in copies.items():
        copies[key] = replace(each, labels={n: p._replace(origin="accepted") for n, p in each.labels.items()})
    alone, beside = (
        list(train_steps(project, Settings(), learning_curve=False, match=False))[-1].report
        for project in (own, replace(own, instances={**own.instances, **copies}))
    )
    assert beside.has_copies and beside.placing.mean == alone.placing.mean
    assert "learned from 5 labelled" in beside.placing.judged_on


def test_a_flattered_and_a_cautious_figure_make_a_range_only_where_they_differ():
    errors = measure(labelled([TRIANGLE]), [TRIANGLE + np.array([0, 4])])
    assert placing_verdict(errors, 2).startswith("Expect between 2.0 px and 4.0 px.")
    assert placing_verdict(errors, 3.5).startswith("Expect about 4.0 px")


def test_labels_that_were_all_accepted_train_a_model_and_measure_nothing(leaves):
    instances = {
        key: replace(each, labels={n: p._replace(origin="accepted") for n, p in each.labels.items()})
        for key, each in first(leaves, 2).instances.items()
    }
    project = Project(instances, names=leaves.names)
    *_, last = train_steps(project, Settings(), learning_curve=False, match=False)
    assert last.placer and not last.report.placing and "placing_median" not in last.curves
    assert "suggestions hidden" in Report.from_json(last.model.report).verdict("placing")
    with pytest.raises(TrainingError, match="that you placed or corrected"):
        list(compare_steps(project, [Settings()], "placing"))


@pytest.mark.parametrize(
    ("miss", "curve", "advice"),
    [
        (2, (), ""),
        (9, (), "Label more images, or try the DINOv2"),
        (9, ((2, 9.1), (4, 9)), "More labels add little"),
    ],
)
def test_a_poor_result_says_what_to_try(miss, curve, advice):
    found = TRIANGLE + np.array([(0, miss), (0, miss), (0, 2.5 * miss)])
    errors = measure(labelled([TRIANGLE]), [found])
    report = placing_report(errors, Placing(), Settings(), {"placing_learning": curve})
    assert report.verdict.startswith(f"Expect about {miss}.0 px; the worst landmark is c, at ")
    assert report.verdict.endswith("But 100% of keypoints miss the tolerance.") == bool(advice)
    assert report.advice.startswith(advice) and bool(report.advice) == bool(advice)


def test_a_planted_error_points_one_way_on_the_mean_shape_however_the_objects_lie():
    shape, miss = TRIANGLE @ (1, 1j), np.array([0, 0, 3j])
    poses = [lambda z: z, lambda z: 2j * z + 500, lambda z: 0.5 * np.exp(1j) * z, lambda z: -z.conj()]
    truth, found = (
        np.array([pose(z) for pose in poses]).view(float).reshape(4, 3, 2) for z in (shape, shape + miss)
    )
    scatter = ErrorScatter.of(measure(labelled(truth), found))
    mean, offsets = scatter.mean @ (1, 1j), scatter.offsets @ (1, 1j)
    assert np.allclose(offsets / (mean[1] - mean[0]), miss / 100)
    assert abs(mean[1] - mean[0]) == pytest.approx(100)


@pytest.mark.parametrize(
    ("paths", "titles"),
    [
        (["/a/060_0003.png", "/a/060_0071.png"], ["060_0003", "060_0071"]),
        (["/a/2024_wing_017_left_x.tif", "/a/2024_wing_018_right_x.tif"], ["…017_left", "…018_right"]),
        (["/a/beetles-1.mp4#1", "/a/beetles-1.mp4#70"], ["frame 1", "frame 70"]),
        (["/left/1.png", "/right/1.png"], ["left/1", "right/1"]),
        (
            ["/a/specimen_wing_1_2.png", "/a/specimen_wing_2_1.png"],
            ["…1_2", "…2_1"],
        ),
    ],
)
def test_short_titles_keep_what_differs(paths, titles):
    assert list(short_titles(map(InstanceKey, paths)).values()) == titles


def test_lengths_that_span_powers_of_ten_get_a_logarithmic_axis():
    points = np.array([[0, 80.0], [1, 2.4], [2, 1.9]])
    axes = Axes.around(points, may_be_log=True)
    assert all(value == pytest.approx(np.log10(float(text))) for value, text in axes.y_ticks) and axes.y_ticks
    assert not Axes.around(points).is_log and not Axes.around(points[1:], may_be_log=True).is_log


def first(project, count, start=0):
    return Project(dict(list(project.instances.items())[start : start + count]), names=project.names)


def test_train_evaluate_and_the_report_give_the_same_figures(leaves, tmp_path, capsys):
    def command(*words):
        assert main([str(word) for word in words]) == 0
        return capsys.readouterr().out

    folder, moved, model = tmp_path / "first", tmp_path / "moved", tmp_path / "m.npz"
    folder.mkdir()
    copies = {
        (key := InstanceKey(shutil.copy(each.image, folder))): replace(each, key=key)
        for each in first(leaves, 3).instances.values()
    }
    homolog.write_labels(Project(copies, names=leaves.names), folder / "labels.csv")
    trained = command("train", folder / "labels.csv", "-o", model, "--report", tmp_path / "run.html")
    folder.rename(moved)
    report = Report.from_json(homolog.load_model(model).report).placing
    figures = json.loads(command("evaluate", model, moved / "labels.csv", "--json"))["placing"]
    assert [figures[name] for name in ("mean_px", "median_px", "pck")] == [
        report.mean,
        report.median,
        report.pck,
    ]
    assert trained.splitlines()[:2] == command("evaluate", model, moved / "labels.csv").splitlines()[:2]
    tight = json.loads(command("evaluate", model, moved / "labels.csv", "--json", "--tolerance", 0.002))
    assert tight["placing"]["pck"] < report.pck and tight["placing"]["within"].startswith("0.2% of")
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert (
        report.verdict in trained
        and report.verdict in page
        and page.index("Placing") < page.index("Matching")
        and "as the model learned from them: 3" in page
        and "of links are right on" not in page
    )


def test_the_run_and_evaluate_measure_the_test_images_as_place_does(leaves, tmp_path, capsys):
    tested, distances = first(leaves, 2, 12), []
    instances, pair = {**first(leaves, 2).instances, **tested.instances}, Pair(*tested.instances, "test")
    *_, last = train_steps(
        Project(instances, (pair,), leaves.names), Settings(), learning_curve=False, match=False
    )
    model = last.model
    for each in tested.instances.values():
        placed = model.place(each.image)
        found = np.array([placed.points[placed.names.index(name)] for name in each.labels])
        length = np.ptp(each.points(), axis=0).max()
        distances += list(np.nan_to_num(np.linalg.norm(found - each.points(), axis=1), nan=length))
    assert model.report["placing"]["mean_px"] == pytest.approx(np.mean(distances), abs=1e-3)
    replace(model, report={}).save(tmp_path / "m.npz")
    homolog.write_labels(first(tested, 1), tmp_path / "one.csv")
    assert main(["evaluate", str(tmp_path / "m.npz"), str(tmp_path / "one.csv"), "--json"]) == 0
    printed = capsys.readouterr()
    assert "does not record what it learned from" in printed.err
    figures, count = json.loads(printed.out), len(next(iter(tested.instances.values())).labels)
    assert figures["placing"]["median_px"] == pytest.approx(np.median(distances[:count]), abs=1e-3)
    assert figures["pairs"] == 0 and len(figures["placing"]["by_keypoint"]) == count


def test_one_image_without_pairs_trains_a_placer_and_leaves_matching_untrained(leaves):
    project = first(leaves, 1)
    last, (leaf,) = list(train_steps(project, Settings()))[-1], project.instances.values()
    assert "copies" in last.report.placing.judged_on and "no labelled pair" in last.report.verdict("matching")
    assert "Expect" not in last.report.verdict("placing") and not last.model.report["unseen"]["placements"]
    assert len(last.curves["placing_mean"]) == len(last.placing_steps) == len(last.report.phases["placing"])
    assert last.curves["placing_mean"][-1][1] == pytest.approx(last.report.placing.mean, abs=1e-3)
    partner = last.model.match(leaf.image, leaf.points(), leaf.image, leaf.points()).partner
    assert partner.tolist() == list(range(len(leaf.labels)))


def test_curves_alone_train(leaves):
    sample = specimens_project(next(iter(leaves.instances)).image.rpartition("leaf-")[0])
    drawn = {
        each.key: Instance(each.key, curves={"midrib": each.curves["midrib"]})
        for each in first(sample, 1).instances.values()
    }
    model = homolog.train(
        Project(drawn, curves={"midrib": replace(sample.curves["midrib"], start=None, end=None)})
    )
    (leaf,) = drawn.values()
    assert (
        np.abs(
            model.place(leaf.image).curves["midrib"][[0, -1]]
            - np.array(leaf.curves["midrib"].points)[[0, -1]]
        ).max()
        < 10
    )


def test_placing_is_ranked_by_the_error_that_each_run_would_report(leaves):
    project, choices = first(leaves, 3), [Settings("krr", "squared"), Settings("ssvm", "gaussian")]
    ranking = list(compare_steps(project, choices, "placing"))[-1].ranking
    best, other = ((-each.accuracy.value, each.error.value) for each in ranking)
    assert best < other and ranking[0].error.spread > 0
    report = list(train_steps(project, ranking[1].settings, learning_curve=False, match=False))[-1].report
    assert (
        report.placing.median == pytest.approx(ranking[1].error.value, abs=1e-3) and report.matching is None
    )
