"""A study of several recordings, of which one is broken. The tracker is a stand-in that gives the truth."""

import csv
import shutil
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

import homolog
from gui_support import (
    answering,
    choose,
    click_image,
    click_row,
    click_step,
    drag_image,
    press,
    settle,
    take_dialogs,
)
from homolog.formats.project_file import load_project, save_project
from homolog.images.video import probe
from homolog.project import Recording, Smoothing, Tracks, frames
from homolog.project.recordings import with_settings
from homolog.project.relinking import relink
from homolog_gui.panels.video import tracking
from video_support import FRAMES, beetles, true_tracks

NAMES = "a.mp4", "b.mp4", "c.mp4", "day 2/a.mp4"  # b is broken
PAUSE = 40


@pytest.fixture
def study(qtbot, window, tmp_path, tmp_path_factory, monkeypatch):
    """While `gate` is clear, the tracker waits before frame 40 of c.mp4."""
    project, model = beetles(tmp_path_factory.getbasetemp())
    truth, gate, asked, videos = (
        true_tracks(),
        threading.Event(),
        [],
        [str(tmp_path / "rig" / n) for n in NAMES],
    )
    (tmp_path / "rig" / "day 2").mkdir(parents=True)
    for video in videos:
        shutil.copy(project.files()[0], video)
    (tmp_path / "rig" / "b.mp4").write_bytes(b"not a video")
    save_project(relink(project, {project.files()[0]: videos[0]}), tmp_path / "a.homolog")

    def track(placer, video, start, labels, before, recording):
        stop = probe(video).frames
        asked.append((videos.index(video), start, recording.animals, recording.region))
        yield from further.get(video, ())
        for frame in range(start, stop):
            while (video, frame) == (videos[2], PAUSE) and not gate.wait(0.01):
                yield frame - 1, truth.at(frame - 1)
            yield frame, truth.at(frame)

    def wait(window=window):
        qtbot.waitUntil(lambda: not window.assembly.tracking.is_busy, timeout=60_000)
        settle(qtbot, window)

    def column(title):
        panel.list.refresh()
        titles = [panel.list.model().columns[n].title for n in range(panel.list.model().columnCount())]
        return [row.values[titles.index(title)] for row in panel.list.rows]

    further = {}
    gate.set()
    monkeypatch.setattr(tracking, "_track", track)
    monkeypatch.setattr("homolog.tasks.tracking.picking.MOST_COMPARED", 12)
    monkeypatch.setattr("homolog.tasks.tracking.corrections.REACH", 1)
    monkeypatch.setattr("homolog_gui.panels.video.intake.TAKING_IN_MILLISECONDS", 20)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "rig"))
    window.session.open_paths([tmp_path / "a.homolog"])
    settle(qtbot, window)
    window.workspace.trainer.set_model(model)
    said, document = [], window.workspace.document
    document.message_posted.connect(said.append)
    choose(window.workspace.commands.menus["File"], "Add a folder…")
    settle(qtbot, window)
    settle(qtbot, window)
    panel = window.assembly.recordings_panel
    yield SimpleNamespace(**locals())
    gate.set()


def banner_button(window, text):
    buttons = window.banners.findChildren(QPushButton)
    return next(each for each in buttons if each.text() == text and each.isVisible())


def test_a_folder_is_listed_and_frames_are_picked_from_all_in_the_same_undo_step(window, study):
    assert study.said[0] == "Added 3 videos." and "b.mp4 cannot be read" in study.said[-1]
    assert study.panel.isVisible() and study.panel.list.isVisible()
    assert study.column("Recording") == list(NAMES)
    assert study.column("State") == ["Not tracked", "Cannot be read", "Not tracked", "Not tracked"]
    assert study.column("Labelled") == [4, None, None, None]
    picked = [list(frames.frames_of(study.document.project, video)) for video in study.videos[2:]]
    assert all(any(each) for each in picked)
    press(window, "Ctrl+Z")
    assert study.document.project.files() == study.videos[:1]


def test_all_are_tracked_and_exported_past_the_broken_one(qtbot, window, study, tmp_path, monkeypatch):
    study.panel.track.click()
    study.wait()
    assert study.column("State") == ["Tracked", "Cannot be read", "Tracked", "Tracked"]
    assert (study.column("Doubtful"), study.column("Tracks")) == ([0, None, 0, 0], [2, None, 2, 2])
    assert any("Tracked 3 recordings. b.mp4 could not" in text for text in study.said)
    assert not study.document.project.due and not take_dialogs(window)

    (tmp_path / "out" / "c-tracks.csv").mkdir(parents=True)  # which cannot be written
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    choose(study.panel.export.menu(), "Table")
    settle(qtbot, window)
    [told] = take_dialogs(window)
    assert (
        "2 of the 4 recordings" in told
        and "Without tracks: b.mp4" in told
        and "Not written for c.mp4" in told
    )
    for name, video in (("a-tracks.csv", study.videos[0]), ("day 2-a-tracks.csv", study.videos[3])):
        back = homolog.read_labels(tmp_path / "out" / name)
        assert back.files() == [video]
        np.testing.assert_allclose(
            back.tracks[video].poses("2", 1, 20), study.truth.poses("2", 1, 20), atol=1e-2
        )

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "far.csv"), ""))
    click_step(window, "Export")
    window.assembly.video_exports.buttons["distances"].click()
    settle(qtbot, window)
    take_dialogs(window)
    with open(tmp_path / "far.csv", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if (row["track"], row["keypoint"]) == ("1", "head")]
    walked = np.linalg.norm(np.diff(study.truth.poses("1", 0, FRAMES)[:, 0, :2], axis=0), axis=1).sum()
    assert [row["recording"] for row in rows] == ["a.mp4", "c.mp4", "day 2/a.mp4"]
    assert [float(row["distance"]) for row in rows] == pytest.approx([walked] * 3, rel=0.03)


def test_tracking_again_goes_on_after_a_restart(qtbot, window, open_window, study, tmp_path):
    study.panel.track.click()
    study.wait()
    study.gate.clear()
    study.panel.again.click()
    qtbot.waitUntil(lambda: study.document.project.due.get(study.videos[2]) == PAUSE)
    assert study.column("State") == ["Tracked", "Cannot be read", "Tracking, 66%", "Waiting"]
    with answering(window, "Stop"):
        press(window, "Ctrl+W")
    assert load_project(tmp_path / "a.homolog").due == {study.videos[2]: PAUSE, study.videos[3]: 0}
    study.gate.set()
    study.asked.clear()
    later = open_window()
    later.session.open_paths([tmp_path / "a.homolog"])
    settle(qtbot, later)
    later.workspace.trainer.set_model(study.model)
    banner_button(later, "Continue").click()
    study.wait(later)
    assert [each[:2] for each in study.asked] == [(2, PAUSE), (3, 0)]
    assert not later.workspace.document.project.due


def test_removing_the_recording_that_is_being_tracked_does_not_stop_the_rest(qtbot, study):
    study.gate.clear()
    study.panel.track.click()
    qtbot.waitUntil(lambda: study.videos[2] in study.document.project.tracks)
    click_row(qtbot, study.panel.list, 2)
    study.panel.remove.click()
    study.wait()
    assert study.column("State") == ["Tracked", "Cannot be read", "Tracked"]
    assert study.videos[2] not in {*study.document.project.tracks, *study.document.project.due}


def test_the_animals_and_region_of_a_rig_reach_the_tracker(qtbot, window, study, tmp_path):
    study.panel.track.click()
    study.wait()
    click_row(qtbot, study.panel.list, 0)
    settle(qtbot, window)
    rig, region = study.panel.rig, (20, 30, 250, 190)
    assert rig.animals.currentText() == "As labelled: 2"
    rig.draw.click()
    drag_image(window, 0, region[2:], region[:2])
    qtbot.keyClick(rig.animals, Qt.Key.Key_End)
    assert study.column("State") == ["To track again", "Cannot be read", "Tracked", "Tracked"]
    choose(rig.copy.menu(), "All other recordings (2)")
    assert study.column("Region") == ["230 × 160 px", "Whole frame", "230 × 160 px", "230 × 160 px"]
    study.asked.clear()
    study.panel.track.click()
    study.wait()
    assert study.asked == [(number, 0, "any", region) for number in (0, 2, 3)]
    window.session.saver.flush()
    assert load_project(tmp_path / "a.homolog").recording(study.videos[3]).region == region
    press(window, "Ctrl+Z")
    assert study.column("State") == ["Tracked", "Cannot be read", "Tracked", "To track again"]


def test_a_region_that_is_set_while_tracking_runs_is_still_due(qtbot, study):
    study.gate.clear()
    study.panel.track.click()
    qtbot.waitUntil(lambda: study.videos[2] in study.document.project.tracks)
    study.document.apply(
        "Set the region", with_settings(study.document.project, study.videos[2:3], region=(9, 9, 99, 99))
    )
    study.gate.set()
    study.wait()
    assert study.column("State")[2:] == ["To track again", "Tracked"]


def test_a_further_animal_is_shown_and_added(qtbot, window, study):
    study.further[study.videos[3]] = [33]
    study.panel.track.click()
    study.wait()
    assert study.column("State")[2:] == ["Tracked", "One more animal?"]
    study.further.clear()
    study.asked.clear()
    banner_button(window, "Show").click()
    assert study.document.view[0].image == f"{study.videos[3]}#33"
    banner_button(window, "Track it too").click()
    study.wait()
    assert study.asked == [(3, 0, 3, None)]
    assert not window.banners.text("further animal")


def test_one_ruler_scales_every_recording(qtbot, window, study):
    click_row(qtbot, study.panel.list, 0)
    settle(qtbot, window)
    study.panel.rig.measure.click()
    settle(qtbot, window)
    scale = window.assembly.scale_panel
    assert scale.scope.currentText() == "Videos without a scale (4)"
    for x in (40, 240):
        click_image(window, 0, x, 100)
    qtbot.keyClicks(scale.length, "100\r")
    assert study.column("Scale") == ["0.5 mm/px"] * 4


def test_the_export_is_smoothed_as_previewed_and_the_project_stays_raw(
    qtbot, window, study, tmp_path, monkeypatch
):
    video, truth, document = study.videos[2], study.truth, study.document
    wild = truth.with_frames((n, {"1": truth.at(n)["1"] * [0.5, 0.5, 0.5]}) for n in (30, 31))
    document.amend(frames.with_tracks(document.project, video, wild))
    click_row(qtbot, study.panel.list, 2)
    click_step(window, "Inspect")
    settle(qtbot, window)
    panel = window.assembly.paths_panel
    panel.form.cut_off.setValue(0.5)
    panel.form.gap.setValue(1)
    settle(qtbot, window)
    assert np.isnan(panel.traced.paths["1"].smoothed[30:32]).all()
    panel.form.gap.stepUp()
    panel.smoothed.click()
    settle(qtbot, window)
    shown = panel.traced.paths["1"].smoothed
    assert shown[30:32, :2] == pytest.approx(truth.poses("1", 30, 32)[:, 0, :2], abs=1)
    click_step(window, "Export")
    exports = window.assembly.video_exports
    qtbot.keyClicks(exports.scope, "This")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "c.csv"), ""))
    exports.buttons["csv"].click()
    settle(qtbot, window)
    written = homolog.read_labels(tmp_path / "c.csv").tracks[video]
    assert written.poses("1", 0, FRAMES)[:, 0] == pytest.approx(shown, abs=1e-2)
    window.session.saver.flush()
    saved = load_project(tmp_path / "a.homolog")
    assert (saved.smoothing, saved.smooths_exports) == (Smoothing(0.5, 2), True)
    np.testing.assert_array_equal(saved.tracks[video].poses("1", 0, FRAMES), wild.poses("1", 0, FRAMES))


def test_the_real_tracker_keeps_to_the_number_and_names_a_frame_with_more(tmp_path_factory):
    project, model = beetles(tmp_path_factory.getbasetemp())
    none, one = Tracks(project.names), Recording(animals=1)
    items = list(tracking._track(model.placer, project.files()[0], 30, {}, none, one))
    [further] = [each for each in items if isinstance(each, int)]
    items.remove(further)
    assert [(frame, len(poses)) for frame, poses in items] == [(frame, 1) for frame in range(30, FRAMES)]
    assert 30 <= further < 45
