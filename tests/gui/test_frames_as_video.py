"""TIFF series, folders of frames and the videos of old projects, as the window meets them."""

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLabel

from gui_support import click_banner, settle
from homolog.formats.project_file import save_project
from homolog.images.loading import write_image
from homolog.project import frame_key
from homolog.project.recordings import videos_of
from numbered_video_support import rewrapped
from old_projects_support import assert_on_their_pictures, shown_under_old_numbers, write_old_project
from video_support import ARENA

FRAMES = 6


def opened(qtbot, window, path):
    window.session.open_paths([path])
    settle(qtbot, window)
    return window.workspace.document


def frames_folder(folder, step=1):
    folder.mkdir()
    for frame in range(FRAMES):
        write_image(folder / f"f{frame}.png", np.roll(ARENA.picture(0), step * frame, axis=1) // 2)
    return folder


def assert_shown_as_video(window, video):
    document = window.workspace.document
    assert (document.workflow, document.project.files()) == ("video", [str(video)])
    assert window.assembly.video_strip.cursor_.info.frames == FRAMES
    assert f"of {FRAMES - 1}" in [each.text() for each in window.assembly.video_strip.findChildren(QLabel)]
    assert window.workspace.canvas.panes[0].picture is not None
    assert not window.banners.text("missing")


@pytest.mark.parametrize("axes", ["TYXS", "ZYXS"])
def test_a_time_series_opens_as_a_video_and_a_z_stack_is_offered_as_one(qtbot, window, tmp_path, axes):
    frames = np.array([ARENA.picture(frame) for frame in range(FRAMES)])
    tifffile.imwrite(stack := tmp_path / "a.tif", frames, imagej=True, metadata={"axes": axes})
    document = opened(qtbot, window, stack)
    if axes == "ZYXS":
        assert document.workflow == "specimens"
        click_banner(qtbot, window, "Open as a video")
    assert_shown_as_video(window, stack)


def test_a_folder_whose_images_hardly_differ_is_offered_as_a_video(qtbot, window, tmp_path):
    document = opened(qtbot, window, folder := frames_folder(tmp_path / "a", step=0))
    click_banner(qtbot, window, "Open as a video")
    assert_shown_as_video(window, folder)
    document.undo()
    assert (document.workflow, len(document.project.instances)) == ("specimens", FRAMES)


def test_any_other_folder_of_frames_opens_from_the_menu(qtbot, window, tmp_path, monkeypatch):
    opened(qtbot, window, folder := frames_folder(tmp_path / "a", step=40))
    assert not window.banners.text("frames")
    window.session.close_project()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    next(each for each in window.findChildren(QAction) if "folder of frames" in each.text()).trigger()
    settle(qtbot, window)
    assert_shown_as_video(window, folder)


def test_a_renamed_folder_is_located_by_its_frames(qtbot, window, tmp_path, monkeypatch):
    folder = frames_folder(tmp_path / "a")
    save_project(ARENA.project(folder, (0, 4)), tmp_path / "a.homolog")
    moved = folder.rename(tmp_path / "b")
    document = opened(qtbot, window, tmp_path / "a.homolog")
    assert window.banners.text("missing").startswith("1 video cannot")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    click_banner(qtbot, window, "Locate…")
    assert_shown_as_video(window, moved)
    assert frame_key(moved, 4) in {key.image for key in document.project.instances}


@pytest.mark.parametrize("is_put_back", [False, True])
def test_an_old_project_s_missing_video_is_renumbered_when_found(
    qtbot, window, tmp_path, monkeypatch, is_put_back
):
    (tmp_path / "away").mkdir()
    video = rewrapped(tmp_path / "away" / "a.mp4")
    shown = shown_under_old_numbers(video)
    path = write_old_project(tmp_path / "a.homolog", "a.mp4", {n: shown[n] for n in (1, 2, 3, 22)}, shown)
    document = opened(qtbot, window, path)
    if is_put_back:
        video.rename(tmp_path / "a.mp4")
        QGuiApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
        settle(qtbot, window)
    else:
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(video.parent))
        click_banner(qtbot, window, "Locate…")
        document.undo()
        settle(qtbot, window)
        assert videos_of(document.project) == [str(tmp_path / "a.mp4")]
        document.redo()
        settle(qtbot, window)
    assert_on_their_pictures(document.project, 4, len(shown))
