"""There is one current model: the one that suggests is the one that is measured and exported."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

import homolog
from gui_support import choose, click_row, click_step, drag_image, press, settle, take_dialogs
from homolog.formats.project_file import save_project
from homolog.project import Instance, Project
from homolog.settings import Settings
from homolog.training import Progress, make_run, train_steps
from homolog.training.unseen import Unseen, fingerprint
from homolog_gui.panels.export.snippet import SnippetDialog
from sharing_support import made_once
from step_support import Hold, answer_file_dialogs, click

LABELLED = 5


@pytest.fixture(scope="module")
def project(tmp_path_factory, leaves):
    """Five labelled leaves with their run, and two bare ones."""

    def make(_):
        whole = [each for each in leaves.instances.values() if len(each.labels) == len(leaves.names)]
        instances = whole[:LABELLED] + [Instance(each.key) for each in whole[LABELLED : LABELLED + 2]]
        project = Project({each.key: each for each in instances}, names=leaves.names)
        *_, last = train_steps(project, Settings(), learning_curve=False, match=False)
        return replace(project, runs=(make_run(project, last, "1. First"),))

    return made_once(tmp_path_factory.getbasetemp(), "five-leaves-run", make)


@pytest.fixture
def corrected(qtbot, window, project, tmp_path):
    """The window after the user has corrected the first suggestion on the first bare leaf."""
    workspace = window.workspace
    workspace.settings.setValue("assist/automatic_placing", True)
    save_project(project, tmp_path / "leaves.homolog")
    window.session.open_project(tmp_path / "leaves.homolog")
    settle(qtbot, window)
    workspace.document.go_to(list(project.instances)[LABELLED])
    click_step(window, "Label")
    settle(qtbot, window)
    x, y = next(iter(workspace.document.instance.suggestions.values()))[:2]
    drag_image(window, 0, (x, y), (x + 9, y + 9))
    settle(qtbot, window)
    return window


def export(qtbot, window, monkeypatch, path):
    answer_file_dialogs(monkeypatch, path)
    click_step(window, "Export")
    click(window.assembly.export_panel.model.export)
    settle(qtbot, window)
    dialog = window.findChild(SnippetDialog)
    code, defined = dialog.code.toPlainText(), {}
    dialog.accept()
    exec(code, defined)  # the lines run as they are
    assert defined["found"].names
    return homolog.load_model(path)


def test_export_gives_the_model_whose_suggestions_are_on_screen(
    qtbot, corrected, trainer, monkeypatch, tmp_path
):
    window, document, before = corrected, corrected.workspace.document, trainer.model
    form = window.assembly.train_panel.form
    form.seed.setValue(7)
    press(window, "Shift+Return", "D")
    settle(qtbot, window)
    shown, image = document.instance.suggestions, document.instance.image

    def gap(model):
        placed = model.place(image)
        found = dict(zip(placed.names, placed.points, strict=True))
        return max(np.abs(found[name] - point[:2]).max() for name, point in shown.items())

    assert gap(export(qtbot, window, monkeypatch, tmp_path / "model.npz")) < 0.01 < gap(before)
    assert "updated with your corrections" in window.assembly.export_panel.model.origin.text()
    assert len(document.project.runs) == 1 and form.seed.value() == 7

    whose = "for the 5 labelled examples that it had. The model has since been updated with 6."
    click_step(window, "Train")
    assert whose in window.assembly.train_panel.result.source.text()
    click_step(window, "Inspect")
    settle(qtbot, window)
    total = window.assembly.inspect_panel.placing.total.text()
    assert total.startswith("Measured on 5 images") and whose in total


def test_export_first_learns_the_edits_that_no_update_has_followed(
    qtbot, corrected, trainer, monkeypatch, tmp_path
):
    window, key = corrected, corrected.workspace.document.instance.key
    press(window, "Shift+Return")
    click_step(window, "Export")
    assert "learns your latest edits" in window.assembly.export_panel.model.origin.text()
    exported = export(qtbot, window, monkeypatch, tmp_path / "model.npz")
    assert fingerprint(key) in Unseen.in_model(exported).taught and not trainer.is_behind


def test_a_loaded_model_is_exported_as_it_came(qtbot, corrected, trainer, monkeypatch, tmp_path):
    window, document = corrected, corrected.workspace.document
    trainer.model.save(tmp_path / "theirs.npz")
    window.session.open_paths([tmp_path / "theirs.npz"])
    settle(qtbot, window)
    press(window, "Shift+Return")
    exported = export(qtbot, window, monkeypatch, tmp_path / "model.npz")
    assert fingerprint(document.instance.key) not in Unseen.in_model(exported).taught
    assert "has not seen your latest edits" in window.assembly.export_panel.model.origin.text()


def test_a_run_that_ends_after_a_correction_does_not_lose_it(qtbot, corrected, trainer, monkeypatch):
    window, key = corrected, corrected.workspace.document.instance.key
    press(window, "Ctrl+Z")
    records = [Progress("Starting"), Progress(model=replace(trainer.model), done=True)]
    monkeypatch.setattr("step_support.train_steps", lambda *_, **__: iter(records))
    hold = Hold(monkeypatch, lambda progress: not progress.done)
    trainer.train_quickly()
    hold.reach(qtbot, trainer)
    first = trainer.run
    press(window, "Shift+Return", "D")
    qtbot.waitUntil(lambda: not trainer.is_behind, timeout=120_000)
    hold.release()
    settle(qtbot, window)
    assert trainer.run not in (None, first) and not trainer.is_behind
    assert fingerprint(key) in Unseen.in_model(trainer.model).taught


def rename_first(qtbot, window, name):
    landmarks = window.steps.panel("Label").landmarks
    landmarks.list.scrollToTop()
    click_row(qtbot, landmarks.list, 0)
    choose(landmarks.more.menu(), "Rename")
    qtbot.keyClicks(window.focusWidget(), name)
    press(window, "Return")
    qtbot.waitUntil(lambda: name in window.workspace.document.project.names)
    window.workspace.canvas.setFocus()


def test_the_model_follows_a_rename_and_its_undoing_without_learning(
    qtbot, corrected, trainer, project, monkeypatch, tmp_path
):
    window, document, before = corrected, corrected.workspace.document, trainer.placer
    press(window, "Ctrl+Z")
    trainer.set_model(trainer.model, trainer.run)
    rename_first(qtbot, window, "petiole")
    assert trainer.placer.names == ("petiole", *project.names[1:]) and not trainer.is_behind
    press(window, "Ctrl+Z")
    assert trainer.placer.names == project.names
    press(window, "Ctrl+Shift+Z", "D")
    settle(qtbot, window)
    assert "petiole" in document.instance.suggestions and trainer.placer.localiser is before.localiser
    assert export(qtbot, window, monkeypatch, tmp_path / "model.npz").placer.names[0] == "petiole"

    save_project(document.project, tmp_path / "again.homolog")
    window.session.open_project(tmp_path / "again.homolog")
    settle(qtbot, window)
    assert trainer.placer.localiser is not before.localiser and trainer.placer.names[0] == "petiole"


def test_a_run_that_began_before_a_rename_ends_with_the_new_name(qtbot, corrected, trainer, monkeypatch):
    records = [Progress("Starting"), Progress(model=replace(trainer.model), done=True)]
    monkeypatch.setattr("step_support.train_steps", lambda *_, **__: iter(records))
    hold, first = Hold(monkeypatch, lambda progress: not progress.done), trainer.run
    trainer.train_quickly()
    hold.reach(qtbot, trainer)
    rename_first(qtbot, corrected, "petiole")
    hold.release()
    settle(qtbot, corrected)
    assert trainer.run not in (None, first) and trainer.placer.names[0] == "petiole"


def test_a_loaded_model_stays_while_the_user_labels_until_they_give_it_up(
    qtbot, corrected, trainer, tmp_path
):
    window, document = corrected, corrected.workspace.document
    trainer.model.save(tmp_path / "theirs.npz")
    window.session.open_paths([tmp_path / "theirs.npz"])
    settle(qtbot, window)
    loaded = trainer.model
    press(window, "Shift+Return", "D")
    settle(qtbot, window)
    assert document.instance.suggestions and trainer.model is loaded
    press(window, "Shift+G")
    settle(qtbot, window)
    for answer in ("Keep this model", "Train a new one"):
        assert trainer.model is loaded and not trainer.is_learning
        window.assembly.assist_panel.assistant.relearn.trigger()
        [box] = [box for box in window.findChildren(QMessageBox) if box.isVisible()]
        assert "theirs.npz" in box.text() and "6 labelled examples" in box.text()
        click(next(button for button in box.buttons() if button.text() == answer))
    assert trainer.runner.is_busy
    trainer.runner.cancel()
    settle(qtbot, window)
    assert trainer.model is loaded

    rename_first(qtbot, window, "petiole")
    save_project(document.project, tmp_path / "again.homolog")
    window.session.open_project(tmp_path / "again.homolog")
    settle(qtbot, window)
    assert trainer.current.file == tmp_path / "theirs.npz" and trainer.model is not loaded
    assert trainer.placer.names[0] == "petiole"
    save_project(document.project, tmp_path / "third.homolog")
    (tmp_path / "theirs.npz").unlink()
    window.session.open_project(tmp_path / "third.homolog")
    settle(qtbot, window)
    assert "theirs.npz, has moved" in take_dialogs(window)[0] and trainer.run
