"""From bare images to a reloaded model, by the mouse and the keyboard."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gui_support import click_image, click_step, press, settle
from homolog_gui.panels.export.snippet import SnippetDialog
from step_support import answer_file_dialogs, click, painted, pick

MATCH_WITHOUT_QT = """
import json, sys, homolog
found = homolog.load_model(sys.argv[1]).match(*json.loads(sys.argv[2]))
print(json.dumps([found.partner.tolist(), found.confidence.tolist(), "PySide6" in sys.modules]))
"""


def open_bare_images(qtbot, window, monkeypatch, folder):
    answer_file_dialogs(monkeypatch, folder)
    click(window.start_screen.folder)
    settle(qtbot, window)


def label_every_image(qtbot, window, truth):
    click_step(window, "Label")
    press(window, "N")
    qtbot.keyClicks(window.focusWidget(), ", ".join(truth[0].labels))
    press(window, "Return", "Esc")
    for leaf in truth:
        settle(qtbot, window)
        for point in leaf.labels.values():
            click_image(window, 0, point.x, point.y)
        press(window, "D")


def train_and_see_the_curves(qtbot, window, learner, loss):
    panel = window.assembly.train_panel
    click(panel.form.method.buttons[learner])
    pick(panel.form.loss.choice, loss)
    click(panel.train_button)
    settle(qtbot, window)
    plots = [plot for plot in panel.bottom.plots if plot.isVisible()]
    for plot in plots:
        assert painted(qtbot, plot, plot.lines[-1].colour) > 10
    return [plot.accessibleName() for plot in plots]


def test_load_label_train_export_and_reload(qtbot, open_window, leaves, monkeypatch, tmp_path):
    truth = list(leaves.instances.values())[:5]
    folder = tmp_path / "leaves"
    folder.mkdir()
    for leaf in truth[:3]:
        shutil.copy(leaf.image, folder)
    window = open_window()
    document, trainer = window.workspace.document, window.workspace.trainer
    open_bare_images(qtbot, window, monkeypatch, folder)
    label_every_image(qtbot, window, truth[:3])
    for labelled, leaf in zip(document.project.instances.values(), truth, strict=False):
        assert labelled.points() == pytest.approx(leaf.points(), abs=0.01)

    click_step(window, "Train")
    panel = window.assembly.train_panel
    assert train_and_see_the_curves(qtbot, window, 0, "absolute")[:2] == [
        "Held-out error (px)",
        "Held-out PCK (%)",
    ]
    click(panel.switch.buttons[1])
    click(panel.form.advanced.header)
    panel.form.place.click()
    assert train_and_see_the_curves(qtbot, window, 1, "gaussian")[0] == "Links right (%)"
    assert [run.title for run in document.project.runs] == [
        "1. Latent SSVM, Absolute",
        "2. Kernel ridge, Gaussian",
    ]
    # A quick run's steps are still being played.
    qtbot.waitUntil(lambda: document.prediction is not None and document.prediction.model is trainer.model)
    shown = document.prediction

    click_step(window, "Export")
    path = answer_file_dialogs(monkeypatch, tmp_path / "model.npz")
    click(window.assembly.export_panel.model.export)
    settle(qtbot, window)
    window.findChild(SnippetDialog).accept()

    other = open_window()
    other.workspace.document.open(replace(document.project, runs=()))
    other.workspace.document.show(document.view)
    click_step(other, "Export")
    click(other.assembly.export_panel.model.load)
    settle(qtbot, other)
    reloaded = other.workspace.document.prediction.matches
    assert np.array_equal(reloaded.partner, shown.matches.partner)
    assert np.array_equal(reloaded.confidence, shown.matches.confidence)

    unseen = [part for leaf in (truth[4], truth[0]) for part in (leaf.image, leaf.points().tolist())]
    expected = trainer.model.match(*unseen)
    shutil.rmtree(folder)
    command = [sys.executable, "-c", MATCH_WITHOUT_QT, path, json.dumps(unseen)]
    partner, confidence, has_qt = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert partner == expected.partner.tolist() and not has_qt
    assert confidence == pytest.approx(expected.confidence.tolist(), abs=1e-6)


def test_two_clicks_lead_from_launch_to_a_trained_model(qtbot, sample_window, trainer):
    sample_window.assembly.train_panel.form.place.setChecked(False)  # for speed
    click(sample_window.header.train)
    settle(qtbot, sample_window)
    document = sample_window.workspace.document
    assert document.step == "Train" and trainer.run.report["better"]
    assert [link.verdict for link in document.prediction.links].count("right") >= 10
