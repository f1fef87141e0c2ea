"""A video that is no longer the one that was labelled, as the window meets it."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from gui_support import click_banner, press, settle, take_dialogs
from homolog.formats.project_file import load_project, save_project
from homolog.images.loading import load_image
from homolog.project import Project, edits
from video_support import ARENA, trim


@pytest.fixture
def film(tmp_path):
    """A labelled video with its project beside it, and a copy of it under another name elsewhere."""
    video = tmp_path / "film.mp4"
    ARENA.film(video, 12)
    save_project(ARENA.project(video, (0, 4)), tmp_path / "a.homolog")
    (tmp_path / "backup").mkdir()
    shutil.copy(video, tmp_path / "backup" / "day 1.mov")
    return video


def opened(qtbot, window, film):
    window.session.open_paths([film.with_name("a.homolog")])
    settle(qtbot, window)
    return window.workspace.document


def locate(qtbot, window, monkeypatch, folder):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    click_banner(qtbot, window, "Locate…")


def is_shown(window):
    return window.workspace.canvas.panes[0].picture is not None


def test_a_trimmed_video_is_withheld_until_the_user_takes_it(qtbot, window, film):
    before = load_project(film.with_name("a.homolog"))
    trim(film)
    document = opened(qtbot, window, film)
    assert not is_shown(window) and not window.assembly.video_strip.track.isEnabled()
    assert "film.mp4" in window.banners.text("changed")
    press(window, "Ctrl+T")
    settle(qtbot, window)
    assert ["film.mp4" in text for text in take_dialogs(window)] == [True]
    assert document.project == before

    click_banner(qtbot, window, "Use this file anyway")
    assert is_shown(window) and window.assembly.video_strip.cursor_.info.frames == 9
    assert not window.banners.text("changed") and document.project.instances == before.instances
    document.undo()
    settle(qtbot, window)
    assert not is_shown(window) and window.banners.text("changed")
    window.close()
    assert load_image(f"{film}#0").shape == (ARENA.height, ARENA.width, 3)


def test_a_video_that_changes_under_the_open_window_is_noticed_and_so_is_its_return(qtbot, window, film):
    def come_back():
        QGuiApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
        settle(qtbot, window)

    opened(qtbot, window, film)
    trim(film)
    come_back()
    assert not is_shown(window) and window.banners.text("changed")
    shutil.copy(film.parent / "backup" / "day 1.mov", film)
    come_back()
    assert is_shown(window) and not window.banners.text("changed")


@pytest.mark.parametrize("mishap", [trim, Path.unlink])
def test_locate_takes_the_same_recording_under_any_name(qtbot, window, film, monkeypatch, mishap):
    ARENA.film(film.parent / "backup" / "film.mp4", 7)
    mishap(film)
    document = opened(qtbot, window, film)
    locate(qtbot, window, monkeypatch, film.parent / "backup")
    assert document.project.files() == [str(film.parent / "backup" / "day 1.mov")]
    assert is_shown(window) and not window.banners.text("changed") + window.banners.text("missing")


def test_locate_refuses_another_recording_of_the_same_name(qtbot, window, film, monkeypatch):
    (film.parent / "other").mkdir()
    trim(other := film.rename(film.parent / "other" / "film.mp4"))
    document = opened(qtbot, window, film)
    locate(qtbot, window, monkeypatch, other.parent)
    assert document.project.files() == [str(film)] and str(other) in window.banners.text("namesakes")
    click_banner(qtbot, window, "Use this file anyway")
    assert document.project.files() == [str(other)] and is_shown(window)
    assert not window.banners.text("changed")


def test_an_old_project_gets_its_fingerprint_when_it_is_first_opened(qtbot, window, film):
    away = film.rename(film.with_name("away"))
    save_project(ARENA.project(film, (0, 4)), film.with_name("a.homolog"))
    away.rename(film)
    assert not opened(qtbot, window, film).history.done
    press(window, "Ctrl+W")
    trim(film)
    opened(qtbot, window, film)
    assert window.banners.text("changed")


def test_a_video_with_nothing_on_it_may_change(qtbot, window, film):
    save_project(edits.add_images(Project(), [str(film)]), film.with_name("a.homolog"))
    first = opened(qtbot, window, film).project.recording(str(film))
    press(window, "Ctrl+W")
    trim(film)
    document = opened(qtbot, window, film)
    assert is_shown(window) and not window.banners.text("changed")
    assert "" != document.project.recording(str(film)).fingerprint != first.fingerprint
