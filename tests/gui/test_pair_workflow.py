"""From a folder of bare pairs to runs whose figures say what they were measured on."""

import shutil
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QPushButton

from formats_support import write
from gui_support import choose, click_step, press, settle
from homolog.formats.project_file import save_project
from homolog.settings import Settings
from homolog.training import Progress, Report, make_run, train_steps
from homolog_gui.panels.exchange import ImportDialog
from homolog_gui.panels.train.curves import INCOMPARABLE
from homolog_gui.widgets.commands import Command
from step_support import Hold, answer_file_dialogs, click, few_leaves, open_step, pick


def pairs(window):
    found = window.workspace.document.project.pairs
    return [(pair.a.title[4:-4], pair.b.title[4:-4], pair.split) for pair in found]


def open_pairs(qtbot, window, monkeypatch, folder):
    answer_file_dialogs(monkeypatch, folder)
    click(window.start_screen.pairs)
    settle(qtbot, window)
    return window.steps.panel("Pairs")


def labels(path, *numbers):
    rows = "".join(f"wings/wing{n}.png,{name},{x},30\n" for n in numbers for name, x in (("a", 9), ("b", 70)))
    return write(path, f"image,keypoint,x,y\n{rows}")


def preview(qtbot, window, path, *numbers):
    window.session.import_labels([labels(path, *numbers)])
    return import_dialog(qtbot, window)


def import_dialog(qtbot, window):
    settle(qtbot, window)
    return next(dialog for dialog in window.findChildren(ImportDialog) if dialog.isVisible())


def test_the_start_screen_leads_to_pairing_two_by_two(qtbot, window, monkeypatch, bare_images):
    panel = open_pairs(qtbot, window, monkeypatch, bare_images)
    assert window.workspace.document.step == "Pairs" and panel.make_pairs.isVisible()
    choose(panel.make_pairs.menu(), "Two by two")
    assert pairs(window) == [("1", "2", "train"), ("3", "10", "train")]


def test_two_folders_are_paired_by_name(qtbot, window, monkeypatch, bare_images, tmp_path):
    panel, later = open_pairs(qtbot, window, monkeypatch, bare_images), tmp_path / "later"
    shutil.copytree(bare_images, later, ignore=shutil.ignore_patterns("wing2.png"))
    answer_file_dialogs(monkeypatch, later)
    window.workspace.commands[Command.ADD_FOLDER].trigger()
    settle(qtbot, window)
    choose(panel.make_pairs.menu(), "Across two folders")
    assert pairs(window) == [(n, n, "train") for n in ("1", "3", "10")]
    assert window.toast.text() == "Made 3 pairs by name. Without a partner: wing2.png."


def test_a_label_file_becomes_the_test_set_and_no_pair_comes_twice(
    qtbot, window, monkeypatch, bare_images, tmp_path
):
    choose(open_pairs(qtbot, window, monkeypatch, bare_images).make_pairs.menu(), "Neighbours")
    write(tmp_path / "first-pairs.csv", "image_a,image_b\nwings/wing2.png,wings/wing1.png\n")
    click(preview(qtbot, window, tmp_path / "first.csv", 1, 2).confirm)
    before = pairs(window)
    assert len(before) == 3
    dialog = preview(qtbot, window, tmp_path / "second.csv", 3, 10)
    qtbot.mouseClick(dialog.as_test, Qt.MouseButton.LeftButton, pos=QPoint(8, 8))
    settle(qtbot, window)
    assert "1 test pair. Removes 1 training pair" in dialog.effect.text()
    click(dialog.confirm)
    assert pairs(window) == [("1", "2", "train"), ("3", "10", "test")]
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    press(window, "Ctrl+Z")
    assert pairs(window) == before


def test_a_folder_offers_its_training_labels_and_then_its_test_set(qtbot, window, monkeypatch, bare_images):
    labels(bare_images.parent / "train.csv", 1, 2)
    labels(bare_images.parent / "test.csv", 3, 10)
    write(bare_images.parent / "train-pairs.csv", "image_a,image_b\nwings/wing2.png,wings/wing1.png\n")
    open_pairs(qtbot, window, monkeypatch, bare_images.parent)
    for _ in range(2):
        qtbot.wait(1)
        click(next(b for b in window.findChildren(QPushButton) if b.text() == "Import…" and b.isVisible()))
        click(import_dialog(qtbot, window).confirm)
    assert pairs(window) == [("2", "1", "train"), ("3", "10", "test")]
    assert window.workspace.document.pair_index == 0
    click_step(window, "Label")
    settle(qtbot, window)
    onward = window.assembly.assist_panel.first
    assert onward.text().strip() == "Next: Train"
    click(onward)
    assert window.workspace.document.step == "Train"


def test_specimens_take_a_test_set_by_its_name_and_stay_specimens(qtbot, bare_window, tmp_path):
    click(preview(qtbot, bare_window, tmp_path / "test.csv", 1, 2).confirm)
    assert not pairs(bare_window)  # there was nothing else to learn from
    click(preview(qtbot, bare_window, tmp_path / "wings_test.csv", 3, 10).confirm)
    assert pairs(bare_window) == [("3", "10", "test")]
    assert bare_window.workspace.document.workflow == "specimens"


def test_each_figure_says_its_pairs_and_a_new_project_starts_from_the_defaults(
    qtbot, window, leaves, tmp_path
):
    tested = few_leaves(leaves)
    untested = replace(tested, pairs=tested.pairs[1:])
    *_, last = train_steps(untested, Settings("krr", "huber", place=False), learning_curve=False)
    first = make_run(untested, last, "1. Earlier")
    panel = open_step(qtbot, window, replace(tested, runs=(first,)), "Train")
    click(panel.train_button)
    settle(qtbot, window)
    area, figure = panel.curves, f"{window.workspace.trainer.run.report['test']:.1f}%"
    assert area.runs.currentText() == f"2. Kernel ridge, Huber: {figure} test"
    assert figure in panel.result.verdict.text() and area.staleness.text() == ""
    pick(area.other, first.id)
    assert [line.name for line in area.plots[0].lines] == [
        "This run, 1 test pair",
        "Run 1, 3 validation pairs",
    ]
    assert area.staleness.text() == INCOMPARABLE
    weights = dict(area.weights.weights)
    assert "Predicted same landmark" in weights and "Same name" not in weights
    click_step(window, "Inspect")
    settle(qtbot, window)
    total = window.assembly.inspect_panel.matching.total
    assert total.text() == f"{figure} of links right on 1 test pair."

    save_project(tested, tmp_path / "new.homolog")
    window.session.open_paths([tmp_path / "new.homolog"])
    settle(qtbot, window)
    assert panel.form.settings().to_json() == Settings(features="auto").to_json()


def test_the_title_has_the_loss_of_the_task_that_is_shown(qtbot, window, leaves, leaf_model):
    last = Progress(model=leaf_model, report=Report.from_json(leaf_model.report))
    run = make_run(leaves, last, "1. Latent SSVM, Hamming (stopped)")
    panel = open_step(qtbot, window, replace(leaves, runs=(run,)), "Train")
    assert panel.curves.runs.itemText(0).startswith("1. Latent SSVM, Hamming (stopped): ")
    click(panel.switch.buttons[0])
    assert panel.curves.runs.itemText(0).startswith("1. Latent SSVM, Gaussian (stopped): ")


def test_the_paper_preset_explains_itself_and_its_card_comes_before_placing(
    qtbot, window, leaves, monkeypatch, trainer
):
    panel = open_step(qtbot, window, few_leaves(leaves), "Train")
    panel.form.set_settings(Settings(preset="paper"))
    hold = Hold(monkeypatch, lambda progress: progress.matcher_is_final)
    click(panel.train_button)
    hold.reach(qtbot, trainer)
    assert panel.result.isVisible() and "Train without it" in panel.result.verdict.text()
    assert panel.curves.plots[1].lines[0].name.startswith("Noisy")
    click(panel.cancel_button)
    settle(qtbot, window)
