import errno
import json
import logging
import os
import shutil
import sys
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QFileDialog, QPushButton

from gui_support import click_image, press, settle, take_dialogs
from homolog.formats import project_file
from homolog.formats.project_file import load_project, save_project
from homolog.project import Project


def point_count(project):
    return sum(len(instance.labels) for instance in project.instances.values())


def click_button(parent, text):
    [button] = [each for each in parent.findChildren(QPushButton) if each.text() == text and each.isVisible()]
    button.click()


def wait_for_save(qtbot, window):
    qtbot.waitUntil(lambda: window.session.saver.is_saved, timeout=30_000)


def reopen(qtbot, open_window, path):
    window = open_window()
    window.session.open_paths([path])
    settle(qtbot, window)
    return window


@pytest.fixture
def saved(qtbot, bare_window, bare_images, monkeypatch):
    """The path of a project with one point, open in `bare_window`."""
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(bare_images / "翅膀"), ""))
    click_image(bare_window, 0, 20, 20)
    press(bare_window, "Ctrl+S")
    settle(qtbot, bare_window)
    return bare_images / "翅膀.homolog"


@pytest.fixture
def full_disk(monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        yield lambda full: patch.setattr(os, "fsync", fail) if full else patch.undo()


def test_edits_reach_the_projects_file_by_themselves(qtbot, bare_window, saved):
    click_image(bare_window, 0, 60, 60)
    wait_for_save(qtbot, bare_window)
    document = bare_window.workspace.document
    assert load_project(saved) == replace(document.project, sizes={document.view[0].image: (200, 120)})
    assert bare_window.status.saving.text() == "All changes saved"


def test_work_that_was_never_saved_is_offered_again(qtbot, bare_window, open_window, bare_images):
    click_image(bare_window, 0, 20, 20)
    assert bare_window.close()
    click_button((fresh := open_window()).start_screen, "Recover")
    settle(qtbot, fresh)
    assert (point_count(fresh.workspace.document.project), fresh.session.saver.title) == (1, "wings")
    fresh.close()
    again = reopen(qtbot, open_window, bare_images)
    click_button(again.banners, "Recover it")
    settle(qtbot, again)
    assert point_count(again.workspace.document.project) == 1


def test_a_saved_project_leaves_no_draft_and_reopens_where_it_was_left(qtbot, bare_window, saved):
    press(bare_window, "D", "D", "Ctrl+W")
    qtbot.wait(1)
    assert not bare_window.session.store.drafts()
    click_button(bare_window.start_screen, "Open")
    settle(qtbot, bare_window)
    assert bare_window.workspace.document.path == saved
    assert bare_window.toolbar.position.text() == "Image 3 of 4"


def test_a_failed_save_stays_on_screen_until_it_is_mended(qtbot, bare_window, saved, full_disk):
    full_disk(True)
    click_image(bare_window, 0, 60, 60)
    qtbot.waitUntil(lambda: "No space left" in bare_window.banners.text("save"), timeout=30_000)
    assert point_count(load_project(saved)) == 1
    asked = []
    QTimer.singleShot(0, lambda: asked.extend(take_dialogs(bare_window)))
    assert not bare_window.close()
    assert "will be lost" in asked[0]
    full_disk(False)
    wait_for_save(qtbot, bare_window)
    assert (point_count(load_project(saved)), bare_window.banners.text("save")) == (2, "")


def test_a_file_changed_elsewhere_is_left_alone_and_the_edits_go_to_a_draft(qtbot, bare_window, saved):
    save_project(Project(names=("theirs",)), saved)
    click_image(bare_window, 0, 60, 60)
    assert bare_window.session.saver.flush()
    assert "changed by someone else" in bare_window.banners.text("save")
    assert load_project(saved).names == ("theirs",)
    bare_window.session.saver.release()
    [draft] = bare_window.session.store.drafts()
    assert point_count(load_project(draft.path)) == 2


def test_save_as_keeps_any_file_but_the_projects_own_and_spares_its_images(qtbot, bare_window, saved):
    def save_as(path):
        bare_window.session.save_as(path)
        settle(qtbot, bare_window)

    document, told = bare_window.workspace.document, []
    document.message_posted.connect(told.append)
    click_image(bare_window, 0, 60, 60)
    save_as(saved)
    assert point_count(load_project(saved)) == 2 and not list(saved.parent.glob("*.bak"))
    theirs, link = saved.with_stem("theirs"), saved.with_stem("link")
    save_project(Project(names=("theirs",)), theirs)
    save_as(theirs)
    assert load_project(f"{theirs}.bak").names == ("theirs",) and "theirs.homolog.bak" in told[-1]
    link.symlink_to(document.view[0].image)
    before = link.read_bytes()
    save_as(link)
    assert "also an input" in take_dialogs(bare_window)[0]
    assert link.read_bytes() == before and document.path == theirs


def test_a_second_window_cannot_overwrite_the_first(qtbot, bare_window, saved, open_window):
    second = reopen(qtbot, open_window, saved)
    assert "another window" in second.banners.text("copy")
    press(second, "Ctrl+2")
    click_image(second, 0, 60, 60)
    second.session.save_as(saved)
    assert "open in another window" in take_dialogs(second)[0]
    second.close()
    assert point_count(load_project(saved)) == 1
    bare_window.close()
    assert reopen(qtbot, open_window, saved).workspace.document.path == saved


def test_a_newer_or_damaged_file_is_refused_and_the_open_project_stays(
    qtbot, bare_window, saved, monkeypatch
):
    newer, damaged = saved.with_stem("newer"), saved.with_stem("damaged")
    with monkeypatch.context() as patch:
        patch.setattr(project_file.writing, "VERSION", project_file.VERSION + 1)
        save_project(Project(), newer)
    damaged.write_bytes(newer.read_bytes()[:200])
    for path, cause in ((newer, "newer Homolog"), (damaged, "is damaged")):
        bare_window.session.open_project(path)
        settle(qtbot, bare_window)
        assert cause in take_dialogs(bare_window)[0]
        assert bare_window.workspace.document.path == saved


def import_file(qtbot, window, path):
    window.session.open_paths([path])
    settle(qtbot, window)
    [dialog] = [each for each in window.findChildren(QDialog) if each.isVisible()]
    dialog.confirm.click()
    settle(qtbot, window)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def test_a_point_added_to_labels_with_a_windows_path_is_kept(qtbot, window, bare_images, tmp_path):
    (path := tmp_path / "labels" / "wing1.json").parent.mkdir()
    shapes = [{"label": "tip", "shape_type": "point", "points": [[20.5, 20.5]]}]
    path.write_text(json.dumps({"imagePath": "..\\wings\\wing1.png", "shapes": shapes}))
    import_file(qtbot, window, path)
    press(window, "Ctrl+2", "T")
    click_image(window, 0, 60, 60)
    press(window, "Ctrl+W")
    [draft] = window.session.store.drafts()
    [instance] = load_project(draft.path).instances.values()
    assert (instance.image, instance.points().tolist()) == (
        str(bare_images / "wing1.png"),
        [[20, 20], [60, 60]],
    )


def test_imported_labels_do_not_slide_onto_an_image_that_has_none(qtbot, bare_window, bare_images):
    (path := bare_images / "labels.csv").write_text(
        "image,keypoint,x,y\nwing1.png,tip,1,1\nwing3.png,tip,3,3\n"
    )
    import_file(qtbot, bare_window, path)
    instances = bare_window.workspace.document.project.instances.values()
    assert [instance.points().tolist() for instance in instances] == [[[1, 1]], [], [[3, 3]], []]


def test_an_empty_project_replaces_the_open_one(qtbot, bare_window, saved):
    save_project(Project(), saved.with_stem("empty"))
    bare_window.session.open_project(saved.with_stem("empty"))
    settle(qtbot, bare_window)
    assert bare_window.steps.panel("Pairs").list.model().rowCount() == 0
    assert bare_window.steps.panel("Label").landmarks.list.model().rowCount() == 0


def test_a_folder_that_holds_a_project_offers_it(qtbot, bare_window, saved):
    press(bare_window, "Ctrl+W")
    bare_window.session.open_paths([saved.parent])
    settle(qtbot, bare_window)
    click_button(bare_window.banners, "Open it")
    settle(qtbot, bare_window)
    assert point_count(bare_window.workspace.document.project) == 1


def test_a_project_moved_with_its_images_opens(qtbot, bare_window, saved, open_window, tmp_path):
    bare_window.close()
    moved = saved.parent.rename(tmp_path / "elsewhere")
    window = reopen(qtbot, open_window, moved / saved.name)
    assert window.workspace.canvas.pixels(0) is not None
    assert not window.banners.text("missing")


def test_moved_images_keep_their_labels_and_are_relinked_in_one_step(
    qtbot, bare_window, saved, open_window, tmp_path, monkeypatch
):
    bare_window.close()
    (folder := tmp_path / "archive" / "2026").mkdir(parents=True)
    for image in saved.parent.glob("*.png"):
        shutil.move(image, folder)
    window = reopen(qtbot, open_window, saved)
    assert "4 images cannot be found" in window.banners.text("missing")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder.parent))
    click_button(window.banners, "Locate…")
    settle(qtbot, window)
    assert (window.workspace.canvas.pixels(0) is not None, window.banners.text("missing")) == (True, "")
    window.close()
    project = load_project(saved)
    assert (point_count(project), {os.path.dirname(key.image) for key in project.instances}) == (
        1,
        {str(folder)},
    )


def test_an_unexpected_exception_is_logged_and_shown_and_the_labels_are_saved(
    qtbot, bare_window, saved, tmp_path, monkeypatch
):
    for owner, name in ((sys, "excepthook"), (threading, "excepthook"), (logging.getLogger(), "handlers")):
        monkeypatch.setattr(owner, name, [] if name == "handlers" else getattr(owner, name))
    bare_window.errors.install()
    click_image(bare_window, 0, 60, 60)
    with qtbot.waitSignal(bare_window.errors.unexpected):
        QTimer.singleShot(0, lambda: {}["<b>odd"])
    settle(qtbot, bare_window)
    logging.getLogger().handlers[0].close()
    assert "KeyError: '<b>odd'" in take_dialogs(bare_window)[0]
    assert "Traceback" in (tmp_path / "application" / "homolog.log").read_text()
    assert point_count(load_project(saved)) == 2


def test_only_drafts_whose_work_is_in_a_saved_project_are_cleared(qtbot, open_window, bare_window, saved):
    store, before = bare_window.session.store, bare_window.workspace.document.project
    click_image(bare_window, 0, 60, 60)
    more = bare_window.workspace.document.project
    press(bare_window, "Ctrl+Z")
    bare_window.close()
    stale, precious = store.new_draft("stale", ""), store.new_draft("precious", "")
    save_project(before, stale)
    save_project(more, precious)
    reopen(qtbot, open_window, saved)
    assert [draft.path for draft in store.drafts()] == [precious]
