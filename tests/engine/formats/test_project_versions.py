"""Projects that earlier releases wrote."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from homolog import load_model
from homolog.formats.project_file import load_project, save_project
from homolog.images.video_changes import fingerprinted
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Measure,
    Pair,
    Project,
    Recording,
    Scale,
    ties,
)
from homolog.training import labels_digest
from project_support import plain

FROM_TPS = Path(__file__).with_name("version-1-tps.homolog")
VERSION_2 = Path(__file__).with_name("version-2")
LEAVES = [InstanceKey(str(VERSION_2 / f"leaf-{number}.jpg")) for number in range(4)]


def test_a_version_1_project_from_tps_opens_whole(tmp_path):
    project = load_project(FROM_TPS)
    a, b, c = project.instances.values()
    assert a.labels == {"1": Keypoint(10, 40), "2": Keypoint(30.5, 20)}
    assert b.suggestions == {"2": Keypoint(31, 19, True, 0.75)}
    assert project.pairs == (Pair(a.key, c.key),)
    assert project.scales == {a.image: Scale(0.025), b.image: Scale(0.05)}
    assert a.curves == {
        "curve 1": Curve(((10, 40), (20, 25), (30.5, 20))),
        "curve 2": Curve(((1, 58), (3, 56))),
        "outline 1": Curve(((5, 55), (50, 55), (25.5, 10))),
    }
    assert [(d.closed, d.semilandmarks) for d in project.curves.values()] == [
        (False, 3),
        (False, 2),
        (True, 3),
    ]
    assert a.notes == {"TPS ID": "first", "TPS image height": "60"}
    assert (c.notes["TPS SCALE"], c.notes["TPS curves"]) == ("unknown", "CURVES=1\nPOINTS=2\n1 2\nthree 4")

    [run] = project.runs
    (tmp_path / "model.npz").write_bytes(run.model)
    assert run.title == "First run"
    assert load_model(tmp_path / "model.npz").settings.method == "ssvm"
    save_project(project, tmp_path / "new.homolog")
    assert replace(load_project(tmp_path / "new.homolog"), runs=()) == replace(project, runs=())


def test_version_2_specimens_open_whole():
    a, b, c, d = LEAVES
    names = ("stalk end", "base", "left tip", "left upper notch", "apex")
    first = [(38.21, 38.63), (73.83, 90.69), (132.2, 47.28), (101.16, 86.16), (139.78, 109.69)]
    third = [(66.18, 83.04), (128.79, 101.81), (104.22, 108.6), (127.38, 151.37)]
    fourth = [(127.25, 74.93), (81.36, 74.57), (45.86, 116.94), (50.7, 94.83), (12.43, 92.0)]
    instances = [
        Instance(
            a,
            {name: Keypoint(*xy) for name, xy in zip(names, first, strict=True)},
            notes={"TPS ID": "vine 0"},
            curves={"midrib": Curve(((73.83, 90.69), (80, 80), (139.78, 109.69)), (0, 2))},
        ),
        Instance(
            b,
            {
                "stalk end": Keypoint(80.7, 18.44, False),
                "base": Keypoint(92.52, 76.02, error=1.5, origin="accepted"),
                "left upper notch": Keypoint(107.5, 107.05),
                "apex": Keypoint(109.19, 135.21, origin="corrected"),
            },
            notes={"TPS ID": "vine 1"},
            curves={"midrib": Curve(((92.52, 76.02), (81, 79), (109.19, 135.21)), (), 0.5, "accepted")},
        ),
        Instance(
            c, {n: Keypoint(*xy, True, 0.9, None, "accepted") for n, xy in zip(names[1:], third, strict=True)}
        ),
        Instance(
            d,
            suggestions={name: Keypoint(*xy, True, 0.75, 2) for name, xy in zip(names, fourth, strict=True)},
            suggested_curves={"outline": Curve(((10, 10), (150, 20), (80, 150)), confidence=0.25)},
        ),
    ]
    project = load_project(VERSION_2 / "specimens.homolog")
    assert replace(project, runs=()) == Project(
        {each.key: each for each in instances},
        (Pair(a, b), Pair(a, c, "test"), Pair(b, d, unfinished=True)),
        names,
        colours={"apex": "#ff8800"},
        skeleton=(("base", "apex"),),
        sizes={leaf.image: (160, 160) for leaf in LEAVES},
        scales={a.image: Scale(0.5, "mm"), b.image: Scale(0.25, "mm")},
        curves={
            "midrib": CurveDefinition(False, "base", "apex", 8, "ridge"),
            "outline": CurveDefinition(True, None, None, 30, "edge"),
        },
        measures=(Measure("length", ("base", "apex")),),
        workflow="specimens",
    )
    assert project.instances[b].is_absent("left tip")
    assert not project.instances[d].is_absent("left tip")


def test_version_2_runs_open_and_are_not_out_of_date(tmp_path):
    project = load_project(VERSION_2 / "specimens.homolog")
    assert [(run.id[:8], run.title) for run in project.runs] == [
        ("06260df2", "Kernel ridge"),
        ("2846e44e", "Paper"),
    ]
    assert project.runs[1].curves["baseline"] == [(0, 75), (30, 75)]
    for run, method in zip(project.runs, ("krr", "ssvm"), strict=True):
        assert run.labels_digest == labels_digest(project)
        (tmp_path / "model.npz").write_bytes(run.model)
        assert load_model(tmp_path / "model.npz").settings.method == run.settings["method"] == method


def test_version_2_pairs_open_whole():
    project = load_project(VERSION_2 / "pairs.homolog")
    reference, x, y, _ = LEAVES
    assert (project.pairs, project.workflow) == ((Pair(x, reference), Pair(y, reference)), "pairs")
    assert [project.links(pair) for pair in project.pairs] == [["p1", "p2", "p3"], ["p5", "p6", "p7"]]
    assert [ties.suggested_ties(project, pair.moving_and_fixed) for pair in project.pairs] == [["p4"], ["p8"]]
    assert [each.points().tolist() for each in project.instances.values()] == [
        [[22, 31], [52, 51], [82, 71], [22, 32], [52, 52], [82, 72]],
        [[20, 30], [50, 50], [80, 70], [5, 6]],
        [[21, 30], [51, 50], [81, 70]],
    ]
    assert [point.origin for point in project.instances[x].labels.values()] == [*["accepted"] * 3, "clicked"]
    assert project.instances[y].suggestions == {"p8": Keypoint(111, 90, True, 0.9)}


def test_a_version_2_video_opens_whole_and_allows_any_number_of_animals():
    project, video = load_project(VERSION_2 / "video.homolog"), str(VERSION_2 / "beetles.mp4")
    assert [(*key, len(each.labels), each.labels["head"]) for key, each in project.instances.items()] == [
        (f"{video}#0", "1", 11, Keypoint(143.54, 76.23)),
        (f"{video}#0", "2", 11, Keypoint(25.96, 54.24)),
        (f"{video}#7", "1", 11, Keypoint(138.29, 79.09)),
        (f"{video}#7", "2", 11, Keypoint(28.04, 58.56)),
    ]
    assert (project.sizes, project.scales) == ({video: (160, 112)}, {video: Scale(0.1, "cm")})
    assert (project.recordings, project.workflow) == ({video: Recording(animals="any")}, "video")
    tracks = project.tracks[video]
    assert (tracks.names, tracks.searched, tracks.track_names) == (project.names, ((0, 10),), ("1", "2"))
    np.testing.assert_allclose(tracks.at(7)["2"][[0, -1]], [[28.04, 58.56, 0.75], [29.02, 33.75, 0.75]], 1e-6)


@pytest.mark.parametrize("name", ["specimens", "pairs", "video"])
def test_version_2_survives_a_save(tmp_path, name):
    project = load_project(VERSION_2 / f"{name}.homolog")
    save_project(project, tmp_path / "new.homolog")
    again = load_project(tmp_path / "new.homolog")
    assert plain(again) == plain(fingerprinted(project))
    assert all(run.labels_digest == labels_digest(again) for run in again.runs)
