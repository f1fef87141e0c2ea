"""No way out of a project ends the user's running work without a question."""

import time

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

from gui_support import answering, choose, press
from homolog.formats.project_file import save_project
from homolog.project import Project
from homolog.sample.catalogue import SAMPLES


def endless(*_, **__):
    from homolog.training import Progress

    while True:
        time.sleep(0.005)
        yield Progress("Learning")


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, *none))


def file_menu(window, submenu, entry):
    choose(choose(window.workspace.commands.menus["File"], submenu), entry)


WAYS_OUT = {
    "close": lambda window, _: press(window, "Ctrl+W"),
    "open": lambda window, _: press(window, "Ctrl+O"),
    "recent": lambda window, path: file_menu(window, "Open recent", str(path)),
    "sample": lambda window, _: file_menu(window, "Open a sample", SAMPLES[0].title),
    "drop": drop,
    "quit": lambda window, _: press(window, "Ctrl+Q"),
    "close button": lambda window, _: window.close(),
}


def test_every_way_out_asks_about_a_training(qtbot, bare_window, tmp_path, monkeypatch):
    window, other = bare_window, tmp_path / "other.homolog"
    save_project(Project(), other)
    window.workspace.settings.setValue("recent", [str(other)])
    monkeypatch.setattr("homolog.training.train_steps", endless)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(other), ""))
    monkeypatch.setattr(type(SAMPLES[0]), "load", lambda _: Project())
    document, runner = window.workspace.document, window.workspace.trainer.runner
    press(window, "Ctrl+T")
    project = document.project
    for name, leave in WAYS_OUT.items():
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        with answering(window, "Keep running") as asked:
            leave(window, other)
            qtbot.waitUntil(lambda: bool(asked))
        assert "Training" in asked[0] and runner.is_busy and document.project is project, name
    with answering(window, "Stop"):
        drop(window, other)
        qtbot.waitUntil(lambda: document.path == other)
    assert not runner.is_busy


@pytest.mark.parametrize(("title", "questions"), [("Writing a.mp4", 1), ("Picking varied frames", 0)])
def test_automatic_work_is_not_asked_about_and_an_export_only_on_quitting(
    bare_window, monkeypatch, title, questions
):
    monkeypatch.setattr("homolog.training.train_steps", endless)
    bare_window.workspace.trainer.train_quickly()
    bare_window.workspace.jobs.start(title, endless(), lasting=True)
    with answering(bare_window, "Stop") as asked:
        press(bare_window, "Ctrl+W")
        assert not asked and not bare_window.session.is_open
        assert bare_window.close() and len(asked) == questions
