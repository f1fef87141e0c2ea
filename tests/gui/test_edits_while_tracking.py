"""Landmarks and tracks are edited, and edits undone, while frames keep arriving."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtWidgets import QInputDialog

from gui_support import answering, choose, click_step, press, settle
from homolog.formats.project_file import load_project, save_project
from homolog.project import Run, Tracks, edits, frames
from homolog_gui.panels.video import tracking
from video_support import FRAMES, beetles, true_tracks

TRACKED, PAUSE = 25, 40


@pytest.fixture
def video(qtbot, window, tmp_path, tmp_path_factory, monkeypatch):
    """Tracked up to frame 25. The tracker gives the truth, and waits before frame 40 until it is let go."""
    project, model = beetles(tmp_path_factory.getbasetemp())
    truth, gate, [file] = true_tracks(), threading.Event(), project.files()
    begun = Tracks(truth.names).with_frames((n, truth.at(n)) for n in range(TRACKED))
    save_project(frames.with_tracks(project, file, begun), tmp_path / "a.homolog")

    def track(placer, video, start, labels, before, recording):
        frame = start if before.is_searched(start) else start - 1
        own = {"1": "101", "2": "102"}
        own |= {who(pose, frame): name for name, pose in before.at(frame).items()}
        for frame in range(start, FRAMES):
            while frame == PAUSE and not gate.wait(0.01):
                yield frame - 1, {own[name]: pose for name, pose in truth.at(frame - 1).items()}
            yield frame, {own[name]: pose for name, pose in truth.at(frame).items()}

    def start(frame=None):
        strip.tracking.start(frame) if frame is not None else strip.track.click()
        qtbot.waitUntil(lambda: tracks().run_at(PAUSE - 1) == "run", timeout=60_000)

    def finish():
        gate.set()
        qtbot.waitUntil(lambda: not strip.tracking.is_busy, timeout=60_000)
        settle(qtbot, window)

    def tracks():
        return document.project.tracks.get(file) or Tracks(())

    monkeypatch.setattr(tracking, "_track", track)
    monkeypatch.setattr("homolog.tasks.tracking.corrections.REACH", 1)
    monkeypatch.setattr("homolog_gui.state.training.current.CurrentModel.run_id", "run")
    monkeypatch.setattr("homolog_gui.panels.video.intake.TAKING_IN_MILLISECONDS", 20)
    window.session.open_paths([tmp_path / "a.homolog"])
    settle(qtbot, window)
    window.workspace.trainer.set_model(model)
    click_step(window, "Label")
    settle(qtbot, window)
    document, strip = window.workspace.document, window.assembly.video_strip
    yield SimpleNamespace(
        start=start, finish=finish, tracks=tracks, strip=strip, document=document, file=file
    )
    gate.set()


def who(pose, frame):
    poses = true_tracks().at(frame)
    return min(poses, key=lambda name: np.nanmax(np.abs(poses[name][:2, :2] - pose[:2, :2])))


def beetles_of(tracks):
    """For each track, the beetle that it is on in each tracked frame."""
    return {
        track: "".join(
            who(poses[track], frame) if track in poses else "-" for frame, poses in tracks.frames()
        )
        for track in tracks.track_names
    }


def whole(count=FRAMES):
    return {"1": "1" * count, "2": "2" * count}


def edit(video, monkeypatch, entry):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("7", True))
    video.strip.number.setValue(10)
    choose(video.strip.more.menu(), entry)


@pytest.mark.parametrize("start", [None, 5], ids=["continued", "again"])
@pytest.mark.parametrize("entry", ["Swap 1 and 2", "Rename", "Delete track"])
def test_an_undone_edit_leaves_every_frame(window, video, monkeypatch, entry, start):
    edit(video, monkeypatch, entry)
    video.start(start)
    press(window, "Ctrl+Z")
    assert beetles_of(video.tracks()) == whole(PAUSE)
    video.finish()
    assert beetles_of(video.tracks()) == whole()
    press(window, "Ctrl+Z")
    assert beetles_of(video.tracks()) == whole(TRACKED)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("Swap 1 and 2", {"1": "1" * 10 + "2" * 50, "2": "2" * 10 + "1" * 50}),
        ("Rename", {"7": "1" * 60, "2": "2" * 60}),
        ("Delete track", {"2": "2" * 60}),
    ],
)
def test_a_redone_edit_reaches_every_frame(window, video, monkeypatch, entry, expected):
    edit(video, monkeypatch, entry)
    press(window, "Ctrl+Z")
    video.start()
    press(window, "Ctrl+Y", "Ctrl+Z")
    assert beetles_of(video.tracks()) == whole(PAUSE)
    press(window, "Ctrl+Y")
    video.finish()
    found = beetles_of(video.tracks())
    if entry == "Delete track":  # its labels stay
        assert found.pop("1").count("1") == 4
    assert found == expected


def test_undo_takes_back_the_tracking_before_it_brings_back_all_tracks(window, video):
    choose(video.strip.more.menu(), "Delete all tracks")
    video.start()
    press(window, "Ctrl+Z")
    assert not video.strip.tracking.is_busy and not video.document.project.tracks
    press(window, "Ctrl+Y")
    assert beetles_of(video.tracks()) == whole(PAUSE)
    press(window, "Ctrl+Z", "Ctrl+Z")
    assert beetles_of(video.tracks()) == whole(TRACKED)


@pytest.mark.parametrize("meanwhile", [False, True], ids=["before", "meanwhile"])
def test_predictions_follow_renamed_and_removed_landmarks(window, video, meanwhile):
    document, truth = video.document, true_tracks()
    if meanwhile:
        video.start()
    document.apply("Rename", edits.rename(document.project, "head", "snout"))
    document.apply("Remove", edits.remove_name(document.project, truth.names[-1]))
    if not meanwhile:
        video.start()
    video.finish()
    assert video.tracks().names == document.project.names == ("snout", *truth.names[1:-1])
    expected = truth.poses("1", 0, FRAMES)[:, :-1, :2]
    assert video.tracks().poses("1", 0, FRAMES)[..., :2] == pytest.approx(expected, abs=0.01)
    press(window, "Ctrl+Z")
    assert (video.tracks().names, video.tracks().stop) == (document.project.names, TRACKED)


def test_tracking_again_keeps_a_landmark_that_the_model_lacks(video):
    document, begun = video.document, video.tracks()
    wider = {block: np.hstack([rows, rows[:, :1] + [3, 0, 0]]) for block, rows in begun.blocks.items()}
    begun = Tracks((*begun.names, "spot"), wider, begun.searched)
    document.amend(frames.with_tracks(edits.add_names(document.project, ["spot"]), video.file, begun))
    video.start(0)
    video.finish()
    assert video.tracks().names == begun.names
    assert video.tracks().poses("2", 1, 20)[:, -1] == pytest.approx(begun.poses("2", 1, 20)[:, -1])


def test_closing_asks_and_keeps_what_was_tracked(qtbot, window, video, tmp_path):
    video.start()
    with answering(window, "Keep running") as asked:
        press(window, "Ctrl+W")
    assert "Tracking" in asked[0] and video.strip.tracking.is_busy
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    with answering(window, "Stop"):
        press(window, "Ctrl+W")
    assert not window.session.is_open
    assert beetles_of(load_project(tmp_path / "a.homolog").tracks[video.file]) == whole(PAUSE)


def test_tracking_first_learns_the_latest_labels(window, video, trainer):
    document, run = video.document, Run("run", "1", "", {}, {}, {}, "", b"")
    document.amend(replace(document.project, runs=(run,)))
    trainer.set_model(trainer.model, run)
    document.select("tail")
    press(window, "Del")
    assert trainer.is_behind
    video.start()
    assert not trainer.is_behind
