"""What version 2 of the project file added, and how version 1 files come to have it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from formats_support import key
from homolog import load_model
from homolog.formats.project_file import load_project, save_project
from homolog.learning.progress import finish
from homolog.project import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Measure,
    Pair,
    Project,
    Scale,
    Tracks,
    edits,
    frame_key,
    suggestions,
)
from homolog.project.merging import Rules, merge_steps
from homolog.project.relinking import missing_images, relink

FROM_TPS = Path(__file__).with_name("version-1-tps.homolog")
POSE = np.array([[1, 2, 0.5], [np.nan] * 3], np.float32)


def full(folder):
    video = str(folder / "clip #1.mp4")
    wing, frame = key(folder, "wing.png"), InstanceKey(frame_key(video, 0), "fly")
    instances = [
        Instance(
            wing,
            labels={
                "a": Keypoint(1, 2, error=0.5, origin="accepted"),
                "b": Keypoint(3, 4, origin="corrected"),
            },
            curves={"vein": Curve(((1, 2), (2, 2.5), (3, 4)), (0, 2), origin="corrected")},
            suggested_curves={"edge": Curve(((0, 0), (9, 0), (5, 5)), confidence=0.75)},
        ),
        Instance(frame, {"a": Keypoint(5, 6)}, {"b": Keypoint(7, 8, True, 0.5, 1.5)}),
    ]
    return Project(
        {instance.key: instance for instance in instances},
        names=("a", "b"),
        sizes={wing.image: (80, 60), video: (64, 48)},
        scales={wing.image: Scale(0.5, "µm"), video: Scale(2, "mm")},
        curves={"vein": CurveDefinition(False, "a", "b", 12, "edge"), "edge": CurveDefinition(closed=True)},
        measures=(Measure("length", ("a", "b")),),
        tracks={video: Tracks(("a", "b")).with_frames([(3, {"fly": POSE}), (700, {"other": POSE + 1})])},
        workflow="video",
    )


def assert_same(project, expected):
    assert replace(project, tracks={}) == replace(expected, tracks={})
    assert list(project.curves) == list(expected.curves)
    assert list(project.tracks) == list(expected.tracks)
    for tracks, wanted in zip(project.tracks.values(), expected.tracks.values(), strict=True):
        assert (tracks.names, tracks.searched) == (wanted.names, wanted.searched)
        np.testing.assert_equal(list(tracks.frames()), list(wanted.frames()))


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


def test_every_new_field_is_stored(tmp_path):
    save_project(full(tmp_path), tmp_path / "a.homolog")
    assert_same(load_project(tmp_path / "a.homolog"), full(tmp_path))


@pytest.mark.parametrize("ours_is_empty", [True, False])
def test_merging_carries_every_field(tmp_path, ours_is_empty):
    ours = Project() if ours_is_empty else full(tmp_path)
    assert_same(finish(merge_steps(ours, full(tmp_path), Rules())).project, full(tmp_path))


def test_relinking_carries_every_field(tmp_path):
    project = full(tmp_path)
    moves = {file: str(tmp_path / "new" / Path(file).name) for file in missing_images(project)}
    assert_same(relink(project, moves), full(tmp_path / "new"))


def test_a_landmark_s_name_is_followed_everywhere(tmp_path):
    renamed = edits.rename(full(tmp_path), "a", "tip")
    [tracks] = renamed.tracks.values()
    assert (renamed.curves["vein"].start, renamed.measures[0].landmarks) == ("tip", ("tip", "b"))
    assert tracks.names == ("tip", "b")
    removed = edits.remove_name(renamed, "b")
    [tracks] = removed.tracks.values()
    assert (removed.curves["vein"].end, removed.measures) == (None, ())
    assert tracks.at(3)["fly"].tolist() == [[1, 2, 0.5]]


def test_a_file_s_facts_go_with_its_last_instance(tmp_path):
    project = full(tmp_path)
    wing, frame = project.instances
    left = edits.remove_instances(project, [frame])
    assert (list(left.sizes), list(left.scales), left.tracks) == ([wing.image], [wing.image], {})


def test_a_label_remembers_its_origin(tmp_path):
    project = full(tmp_path)
    wing, frame = project.instances

    def label(project, name):
        return project.instances[frame].labels[name]

    accepted, count = suggestions.accept(project, [wing, frame])
    assert (count, accepted.instances[wing].curves["edge"].origin) == (2, "accepted")
    assert label(accepted, "b") == Keypoint(7, 8, error=1.5, origin="accepted")
    assert label(edits.set_label(project, frame, "b", Keypoint(7, 8)), "b") == label(accepted, "b")
    assert label(edits.set_label(accepted, frame, "b", Keypoint(7, 8, False)), "b").origin == "accepted"
    for start in (project, accepted):
        assert label(edits.set_label(start, frame, "b", Keypoint(9, 8)), "b") == Keypoint(
            9, 8, origin="corrected"
        )
    assert label(edits.set_label(project, frame, "a", Keypoint(0, 0)), "a").origin == "clicked"
