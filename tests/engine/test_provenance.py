"""Who placed what, and who looked for what."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from formats_support import key, project_of
from homolog.learning.progress import finish
from homolog.project import Curve, Keypoint, Proposal, Tracks, curves, edits, frames, study, suggestions
from homolog.project.merging import Rules, merge_steps

HERE = Path.home()
A, B = key(HERE, "a.png"), key(HERE, "b.png")
LAY = Proposal(7, 8, 0.5, 1.5)


@pytest.fixture
def suggested():
    project = project_of(HERE, {"a.png": {"tip": (1, 2)}, "b.png": {}}, names=("tip", "base"), observer="Ana")
    found = {"tip": Keypoint(3, 3, True, 0.9), "base": Keypoint(7, 8, True, 0.5, 1.5)}
    return suggestions.suggest(project, {A: found, B: found}, run="run-1")


def label(project, name="base", on=A):
    return project.instances[on].labels[name]


def test_accepting_notes_the_observer_the_run_and_the_suggestion(suggested):
    expected = Keypoint(7, 8, True, None, 1.5, "accepted", "Ana", "run-1", LAY)
    assert label(suggestions.accept(suggested, [A])[0]) == expected
    assert label(edits.set_label(suggested, A, "base", Keypoint(7, 8))) == expected
    some, count = suggestions.accept(suggested, [B], points=["base"], curves=[])
    assert (count, label(some, on=B), list(some.instances[B].suggestions)) == (1, expected, ["tip"])


def test_a_correction_remembers_the_first_suggestion_and_the_last_observer(suggested):
    moved = study.set_observer(edits.set_label(suggested, A, "base", Keypoint(9, 8)), "Ben")
    assert label(moved) == Keypoint(9, 8, True, None, None, "corrected", "Ana", "run-1", LAY)
    assert label(edits.set_label(moved, A, "base", Keypoint(9, 8, False))) == label(moved)._replace(
        visible=False
    )
    again = edits.set_label(moved, A, "base", Keypoint(1, 1))
    assert label(again) == Keypoint(1, 1, True, None, None, "corrected", "Ben", "run-1", LAY)
    assert label(edits.set_label(moved, A, "tip", Keypoint(0, 0)), "tip") == Keypoint(0, 0, observer="Ben")


def test_swapping_two_accepted_points_corrects_both(suggested):
    swapped = edits.reassign(suggestions.accept(suggested, [B])[0], B, "tip", "base")
    assert label(swapped, on=B) == Keypoint(3, 3, True, None, None, "corrected", "Ana", "run-1", LAY)
    assert label(swapped, "tip", B).proposed == Proposal(3, 3, 0.9)


def test_a_curve_remembers_its_suggestion(suggested):
    line, other = ((0, 0), (5, 5)), ((0, 0), (6, 4))
    project = suggestions.suggest_curves(suggested, {A: {"vein": Curve(line, confidence=0.5)}}, run="run-1")
    accepted = suggestions.accept(project, [A])[0]
    assert accepted.instances[A].curves["vein"] == Curve(line, (), None, "accepted", "Ana", "run-1", line)
    for start in (project, accepted):
        drawn = curves.set_curve(start, A, "vein", Curve(other)).instances[A].curves["vein"]
        assert drawn == Curve(other, (), None, "corrected", "Ana", "run-1", line)


def test_nobody_has_looked_for_a_landmark_that_is_added_later(suggested):
    project = edits.add_names(suggestions.discard(suggested, [A, B]), ["notch"])
    labelled, bare = project.instances.values()
    assert [labelled.is_absent(name) for name in project.names] == [False, True, False]
    assert [labelled.is_undecided(name) for name in project.names] == [False, False, True]
    assert all(map(bare.is_undecided, project.names))
    assert edits.set_label(project, B, "tip", Keypoint(1, 1)).instances[B].is_absent("notch")


def test_deleting_judges_and_discarding_does_not(suggested):
    project = suggestions.suggest(edits.add_names(suggested, ["notch"]), {A: {"notch": Keypoint(4, 4)}})
    assert suggestions.discard(project, [A]).instances[A].is_undecided("notch")
    for start in (
        project,
        suggestions.accept(project, [A])[0],
        edits.set_label(project, A, "notch", Keypoint(5, 5)),
    ):
        assert edits.remove_keypoint(start, A, "notch").instances[A].is_absent("notch")


def test_an_import_s_new_landmark_was_looked_for_only_where_the_file_has_labels():
    ours = project_of(HERE, {"a.png": {"tip": (1, 2)}, "b.png": {"tip": (1, 2)}})
    theirs = project_of(HERE, {"b.png": {"tip": (1, 2)}, "c.png": {"notch": (3, 4)}})
    a, b, c = finish(merge_steps(ours, theirs, Rules())).project.instances.values()
    assert (a.is_undecided("notch"), b.is_absent("notch"), c.is_absent("tip")) == (True, True, True)


def test_a_tracked_frame_suggests_a_later_landmark_until_it_is_judged():
    project = project_of(HERE, {("v.mp4#0", "1"): {"tip": (1, 2)}}, names=("tip", "hidden"))
    [frame], video = project.instances, str(HERE / "v.mp4")
    tracks = (
        Tracks(("tip", "hidden", "late")).with_frames([(0, {"1": np.ones((3, 3))})]).by_run("run-1", 0, 1)
    )
    project = replace(edits.add_names(project, ["late"]), tracks={video: tracks})
    project = frames.with_frames(frames.with_frames(project, video, [0]), video, [0])
    assert project.instances[frame].suggestions == {"late": Keypoint(1, 1, True, 1, run="run-1")}
    judged = edits.remove_keypoint(project, frame, "late")
    assert frames.with_frames(judged, video, [0]).instances[frame].suggestions == {}
