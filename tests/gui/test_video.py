"""The timeline and what is done to tracks, on a video whose tracks are known."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

from gui_support import choose, click_image, click_step, drag_image, press, settle
from homolog.formats.project_file import load_project, save_project
from homolog.project import Scale, frames, split_frame
from homolog_gui.panels.video import timeline
from video_support import FRAMES, LABELLED, beetles, true_tracks


@pytest.fixture
def strip(qtbot, window, tmp_path, tmp_path_factory):
    """The strip of a tracked video. Beetle 2 is doubtful in frame 33, and its tail is off around there."""
    project, model = beetles(tmp_path_factory.getbasetemp())
    truth, off = true_tracks(), np.zeros((len(project.names), 3), np.float32)
    off[2, 0] = 12
    faults = (
        (n, truth.at(n) | {"2": truth.at(n)["2"] + off - [0, 0, 0.5 * (n == 33)]}) for n in range(31, 36)
    )
    save_project(
        frames.with_tracks(project, project.files()[0], truth.with_frames(faults)), tmp_path / "a.homolog"
    )
    window.session.open_paths([tmp_path / "a.homolog"])
    settle(qtbot, window)
    window.workspace.trainer.set_model(model)
    click_step(window, "Label")
    settle(qtbot, window)
    return window.assembly.video_strip


def shown(window):
    [key] = window.workspace.document.view
    return split_frame(key.image)[1], key.name


def listed(window):
    return sorted({split_frame(key.image)[1] for key in window.workspace.document.project.instances})


def tracks(window):
    [found] = window.workspace.document.project.tracks.values()
    return found


def test_frames_that_are_passed_leave_nothing_behind(qtbot, window, strip):
    press(window, ".", ".", ">", ",")
    settle(qtbot, window)
    document = window.workspace.document
    assert (shown(window), strip.number.value()) == ((11, "1"), 11)
    assert document.instance.suggestions["head"][:2] == pytest.approx(
        true_tracks().at(11)["1"][0, :2], abs=1e-3
    )
    assert listed(window) == sorted([*LABELLED, 11])
    lane = QPoint(round(strip.timeline.x_of(20)), timeline.NUMBERS + timeline.MARKS + timeline.LANE + 4)
    qtbot.mouseClick(strip.timeline, Qt.MouseButton.LeftButton, pos=lane)
    settle(qtbot, window)
    assert (shown(window), listed(window), document.history.done) == ((20, "2"), list(LABELLED), [])


def test_a_click_while_playing_pauses_and_labels_nothing(qtbot, window, strip):
    press(window, "P")
    qtbot.waitUntil(lambda: strip.number.value() > 1)
    click_image(window, 0, 5, 5)
    assert not strip.player.is_playing
    assert shown(window)[0] == strip.number.value() > 1
    assert not window.workspace.document.history.done


def test_playing_stops_on_the_last_frame(qtbot, window, strip):
    strip.number.setValue(FRAMES - 4)
    press(window, "P")
    qtbot.waitUntil(lambda: not strip.player.is_playing)
    assert shown(window)[0] == FRAMES - 1


def test_a_correction_spreads_and_is_undone_in_one_step(qtbot, window, strip):
    def errors():
        return np.abs(tracks(window).poses("2", 31, 36) - true_tracks().poses("2", 31, 36))[:, 2, :2].max(
            axis=1
        )

    strip.doubtful.click()
    settle(qtbot, window)
    assert shown(window) == (33, "2")
    drag_image(window, 0, tracks(window).at(33)["2"][2, :2], true_tracks().at(33)["2"][2, :2])
    press(window, ".")
    settle(qtbot, window)
    assert errors().max() < 3
    assert 33 in listed(window)
    press(window, "Ctrl+Z")
    settle(qtbot, window)
    assert errors() == pytest.approx([12] * 5)
    assert not window.workspace.document.history.done


def test_a_deleted_point_stays_deleted(qtbot, window, strip):
    press(window, ".")
    settle(qtbot, window)
    window.workspace.document.select("tail")
    press(window, "Del", ".", ",")
    assert "tail" not in window.workspace.document.instance.suggestions
    press(window, ".", "Ctrl+Z")
    assert np.isfinite(tracks(window).at(1)["1"]).all()


def test_swapping_is_one_step_and_is_saved(qtbot, window, strip, tmp_path):
    def heads(found):
        return found.poses("1", 0, FRAMES)[:, 0].tolist()

    before = window.workspace.document.project
    strip.number.setValue(10)
    choose(strip.more.menu(), "Swap 1 and 2")
    expected = np.r_[tracks(window).poses("1", 0, 10), true_tracks().poses("2", 10, FRAMES)][:, 0, :2]
    assert np.array(heads(tracks(window)))[:, :2] == pytest.approx(expected)
    window.session.saver.flush()
    [saved] = load_project(tmp_path / "a.homolog").tracks.values()
    assert heads(saved) == heads(tracks(window))
    strip.number.setValue(0)
    press(window, "Ctrl+Z")
    strip.number.setValue(20)
    assert heads(tracks(window)) == heads(true_tracks())
    assert all(
        window.workspace.document.project.instances[key] == each for key, each in before.instances.items()
    )


def test_a_track_is_renamed_with_its_labels_and_deleted_without_them(window, strip, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("R&D <b>", True))
    choose(strip.more.menu(), "Rename")
    assert (tracks(window).track_names, shown(window)) == (("2", "R&D <b>"), (0, "R&D <b>"))
    choose(strip.more.menu(), "Delete track R&&D <b>")
    assert tracks(window).track_names == ("2",)
    assert sum(key.name == "R&D <b>" for key in window.workspace.document.project.instances) == len(LABELLED)


def test_a_false_track_is_kept_for_the_model_to_learn_from(qtbot, window, strip, trainer):
    document, [video] = window.workspace.document, window.workspace.document.project.tracks
    ghost = tracks(window).with_track("3", true_tracks(), "1")
    document.amend(frames.with_tracks(document.project, video, ghost))
    strip.cursor_.go(5, "3")
    assert not trainer.is_behind
    choose(strip.more.menu(), "Delete track 3")
    [false] = document.project.false_tracks[video].at(5).values()
    assert trainer.is_behind and false == pytest.approx(ghost.at(5)["3"])
    press(window, "Ctrl+Z")
    assert not document.project.false_tracks and "3" in tracks(window).track_names


def test_the_paths_give_distances_in_the_video_s_unit(qtbot, window, strip):
    document = window.workspace.document
    document.amend(replace(document.project, scales={document.project.files()[0]: Scale(2, "mm")}))
    click_step(window, "Inspect")
    settle(qtbot, window)
    panel = window.assembly.paths_panel
    walked = 2 * np.linalg.norm(np.diff(true_tracks().poses("1", 0, FRAMES)[:, 0, :2], axis=0), axis=1).sum()
    seen, distance, speed = (panel.cells[1, column].text().split() for column in range(1, 4))
    assert (seen, distance[1], speed[1]) == (["100%"], "mm", "mm/s")
    assert (float(distance[0]), float(speed[0])) == pytest.approx(
        (walked, walked / (FRAMES - 1) * 25), rel=0.03
    )
    qtbot.mouseClick(
        panel.plots[0].viewport(), Qt.MouseButton.LeftButton, pos=QPoint(panel.plots[0].width() - 5, 50)
    )
    assert shown(window)[0] == FRAMES - 1


def test_tracking_again_keeps_swaps_and_carried_corrections(qtbot, window, strip):
    def tails(track, found):
        return found.poses(track, 53, 57)[:, 2, :2]

    strip.number.setValue(52)
    choose(strip.more.menu(), "Swap 1 and 2")
    strip.number.setValue(54)
    settle(qtbot, window)
    head, _, tail = tracks(window).at(54)["1"][:3, :2]
    drag_image(window, 0, tail, 0.8 * tail + 0.2 * head)  # where the model would never put it
    strip.number.setValue(50)
    settle(qtbot, window)
    corrected = tracks(window)
    assert np.linalg.norm(tails("1", corrected) - tails("2", true_tracks()), axis=1).min() > 5
    choose(strip.more.menu(), "Track from this frame on")
    qtbot.waitUntil(lambda: not strip.tracking.is_busy, timeout=120_000)
    settle(qtbot, window)
    assert window.workspace.document.history.done[-1].text == "Track the video"
    for track in ("1", "2"):
        assert tails(track, tracks(window)) == pytest.approx(tails(track, corrected), abs=3)
    choose(strip.more.menu(), "Delete all tracks")
    settle(qtbot, window)
    assert (window.workspace.document.project.tracks, strip.track.text()) == ({}, " Track")


def test_a_zoomed_view_goes_along_with_the_animal(qtbot, window, strip):
    pane = window.workspace.canvas.panes[0]
    press(window, "Z")
    assert not pane.fitted
    for frame in (30, 59):
        strip.number.setValue(frame)
        assert pane.in_view(pane.to_screen(true_tracks().at(frame)["1"][:, :2])).all()
