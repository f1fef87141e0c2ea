from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from dinov2_support import write_tiny_dinov2
from gui_support import answering, click_step, settle, take_dialogs
from homolog.errors import FeaturesError
from homolog.features import FEATURES
from homolog.features.weights import Weights
from homolog.formats.project_file import save_project
from homolog.project import Keypoint, Pair, Run, edits
from homolog.settings import Settings
from homolog.training import labels_digest
from homolog_gui.panels.train.curves import CHANGED, OTHER_COLOUR
from step_support import Hold, answer_file_dialogs, click, few_leaves, open_step, painted, pick, relabelled


def has_learned(progress):
    return "train" in progress.curves


@pytest.fixture
def project(leaves):
    return few_leaves(leaves)


@pytest.fixture
def panel(qtbot, window, project):
    return open_step(qtbot, window, project, "Train")


@pytest.fixture
def document(window):
    return window.workspace.document


def train(qtbot, window):
    click(window.assembly.train_panel.train_button)
    settle(qtbot, window)
    return window.workspace.trainer.run


def nudge(document):
    key = list(document.project.instances)[-1]
    x, y, *_ = document.project.instances[key].labels["base"]
    document.apply("Move", edits.set_label(document.project, key, "base", Keypoint(x + 1, y)))


def test_curves_and_links_are_drawn_while_training_runs(qtbot, window, panel, document, monkeypatch, trainer):
    hold = Hold(monkeypatch, has_learned)
    click(panel.train_button)
    hold.reach(qtbot, trainer)
    qtbot.waitUntil(
        lambda: bool(document.prediction) and document.prediction.model is trainer.runner.progress.model
    )
    assert {link.kind for link in window.workspace.canvas.links} & {"right", "wrong"}
    accuracy = panel.curves.plots[0]
    assert [line.name for line in accuracy.lines] == ["1 test pair", "Train", "Untrained search"]
    assert painted(qtbot, accuracy, accuracy.lines[0].colour) > 50
    assert trainer.run is None and not panel.train_button.isVisible()
    hold.release()
    settle(qtbot, window)
    assert panel.result.verdict.text() == trainer.run.report["verdict"]
    assert "PAC-Bayes" in panel.result.details.text()


def test_stop_keeps_the_model_and_training_can_start_again(qtbot, window, panel, monkeypatch, trainer):
    hold = Hold(monkeypatch, has_learned)
    click(panel.train_button)
    hold.reach(qtbot, trainer)
    so_far = trainer.runner.progress.model
    click(panel.stop_button)
    settle(qtbot, window)
    assert trainer.model is so_far and trainer.run.title.endswith("(stopped)")
    hold.release()
    assert train(qtbot, window).title == "2. Latent SSVM, Hamming"


@pytest.mark.parametrize(
    ("button", "condition"), [("cancel_button", has_learned), ("stop_button", lambda p: p.model)]
)
def test_cancel_or_too_early_a_stop_restores_the_last_model(
    qtbot, window, panel, document, monkeypatch, leaf_model, button, condition, trainer
):
    trainer.set_model(leaf_model)
    hold = Hold(monkeypatch, condition)
    click(panel.train_button)
    hold.reach(qtbot, trainer)
    assert trainer.model is not leaf_model
    click(getattr(panel, button))
    settle(qtbot, window)
    assert trainer.model is leaf_model and not document.project.runs and panel.train_button.isVisible()


def test_two_windows_train_at_once_and_one_closes_mid_run(
    qtbot, open_window, window, panel, project, monkeypatch, trainer
):
    other = open_window()
    other_panel = open_step(qtbot, other, project, "Train")
    hold = Hold(monkeypatch, has_learned)
    for each in (panel, other_panel):
        click(each.train_button)
        hold.reach(qtbot, trainer)
    with answering(other, "Stop"):
        assert other.close() and other.workspace.jobs.is_idle()
    hold.release()
    settle(qtbot, window)
    assert len(window.workspace.document.project.runs) == 1 and not other.workspace.document.project.runs


def test_a_run_uses_the_labels_as_they_were_and_says_when_they_change(
    qtbot, window, panel, project, document, monkeypatch, trainer
):
    hold = Hold(monkeypatch, lambda progress: True)
    click(panel.train_button)
    nudge(document)
    edited = document.project.instances
    hold.release()
    settle(qtbot, window)
    assert trainer.run.labels_digest == labels_digest(project) and document.project.instances is edited
    assert panel.curves.staleness.text() == CHANGED
    document.undo()
    settle(qtbot, window)
    assert panel.curves.staleness.text() == "" and trainer.run is not None


def test_opening_another_project_ends_the_run(
    qtbot, window, panel, document, leaves, monkeypatch, tmp_path, trainer
):
    save_project(few_leaves(leaves, 2), tmp_path / "other.homolog")
    hold = Hold(monkeypatch, has_learned)
    click(panel.train_button)
    hold.reach(qtbot, trainer)
    with answering(window, "Stop") as asked:
        window.session.open_paths([tmp_path / "other.homolog"])
        settle(qtbot, window)
    assert "“Training” is still running" in asked[0]
    assert len(document.project.instances) == 4 and not document.project.runs
    assert trainer.model is None and not trainer.runner.is_busy


def test_thin_pairs_are_named_or_handled(qtbot, window, leaves):
    project = few_leaves(leaves, 6)
    test, (first, second, empty, single, double, in_line) = project.pairs[0], list(project.instances)[2:]
    for key, count in ((empty, 0), (single, 1), (double, 2), (in_line, 5)):
        project = relabelled(
            project, key, {name: Keypoint(100 + 40 * n, 200) for n, name in enumerate(project.names[:count])}
        )
    pairs = (test, *(Pair(first, key) for key in (second, empty, single, double, in_line)))
    panel = open_step(qtbot, window, replace(project, pairs=pairs), "Train")
    assert train(qtbot, window) is not None
    assert (
        panel.result.skipped.isVisible()
        and "leaf-04.jpg: it has only one link" in panel.result.skipped.text()
    )


def test_without_a_labelled_pair_the_panel_says_what_is_needed(qtbot, window, leaves, document):
    project = few_leaves(leaves, 2)
    first, second = list(project.instances)[2:]
    project = replace(
        project,
        instances={key: project.instances[key] for key in (first, second)},
        pairs=(Pair(first, second),),
    )
    panel = open_step(qtbot, window, relabelled(project, second, {}), "Train")
    assert not panel.train_button.isEnabled() and "one is enough" in panel.summary.text()
    window.workspace.commands["Train"].trigger()
    settle(qtbot, window)
    assert take_dialogs(window) == [panel.summary.text()]
    document.apply("Label", project)
    settle(qtbot, window)
    assert panel.summary.text() == "1 pair to learn from." and train(qtbot, window) is not None


def test_shuffled_labels_are_called_no_better_than_untrained(qtbot, window, leaves):
    project, random = few_leaves(leaves, 4), np.random.default_rng(0)
    for key, leaf in list(project.instances.items())[2:]:
        project = relabelled(
            project,
            key,
            dict(zip(random.permutation(list(leaf.labels)).tolist(), leaf.labels.values(), strict=True)),
        )
    tests = leaves.pairs[:8]
    instances = {key: leaves.instances[key] for pair in tests for key in (pair.a, pair.b)} | dict(
        project.instances
    )
    panel = open_step(
        qtbot, window, replace(project, instances=instances, pairs=(*tests, *project.pairs[1:])), "Train"
    )
    train(qtbot, window)
    assert "no better than the untrained baseline" in panel.result.verdict.text()
    assert panel.result.verdict.property("role") == "warning"


def test_runs_come_back_with_the_project_and_can_be_compared(
    qtbot, window, panel, document, tmp_path, trainer
):
    first = train(qtbot, window)
    click(panel.form.method.buttons[1])
    pick(panel.form.loss.choice, "huber")
    second = train(qtbot, window)
    save_project(document.project, tmp_path / "leaves.homolog")
    panel.form.set_settings(Settings())
    window.session.open_paths([tmp_path / "leaves.homolog"])
    settle(qtbot, window)
    click_step(window, "Train")
    accuracy, area = panel.curves.plots[0], panel.curves
    assert trainer.run.id == second.id and panel.form.settings().chosen_loss().key == "huber"
    assert np.array_equal(accuracy.lines[0].points, second.curves["test"])

    pick(area.other, first.id)
    assert (
        np.array_equal(accuracy.lines[1].points, first.curves["test"])
        and painted(qtbot, accuracy, OTHER_COLOUR) > 30
    )
    pick(area.runs, first.id)
    settle(qtbot, window)
    assert trainer.model.settings.method == panel.form.settings().method == "ssvm"

    click(area.delete)
    settle(qtbot, window)
    assert [run.id for run in document.project.runs] == [trainer.run.id] == [second.id]
    document.undo()
    assert area.runs.count() == 2


def test_retraining_from_another_step_catches_up_and_keeps_one_run(
    qtbot, window, project, document, monkeypatch, trainer
):
    document.open(project)
    click_step(window, "Label")
    window.assembly.train_panel.form.place.setChecked(False)
    hold = Hold(monkeypatch, has_learned)
    trainer.train_quickly()
    hold.reach(qtbot, trainer)
    assert trainer.model is None
    nudge(document)
    trainer.train_quickly()
    hold.release()
    settle(qtbot, window)
    assert document.step == "Label" and document.project.runs == (trainer.run,)
    assert trainer.run.labels_digest == labels_digest(document.project)


def test_the_form_gives_back_any_settings(panel):
    for settings in (
        Settings(preset="paper", place=False),
        Settings(objective="slack", loss="gaussian", mirror=True, seed=12, features="dinov2"),
        Settings("krr", kernel="linear", regularisation="n^-1/2"),
    ):
        panel.form.set_settings(settings)
        assert panel.form.settings().to_json() == settings.to_json()


def test_the_paper_preset_takes_over_what_it_fixes(panel):
    form = panel.form
    click(form.advanced.header)
    pick(form.features, "dinov2")
    form.preset.click()
    assert (form.settings().features, form.settings().objective) == ("sift", "sampled")
    assert not form.features.isEnabled() and "paper preset" in form.features.toolTip()
    click(form.method.buttons[1])
    assert form.settings().preset is None and form.kernel.isVisible() and not form.objective.isVisible()


@pytest.mark.parametrize("reply", ["Cancel", "Download", "Choose a folder…"])
def test_dinov2_asks_before_it_downloads(qtbot, window, leaves, document, monkeypatch, tmp_path, reply):
    attempts = []

    def offline(_):
        attempts.append(True)
        yield 0.5
        raise FeaturesError("Could not download.")

    write_tiny_dinov2(tmp_path, depth=1)
    answer_file_dialogs(monkeypatch, tmp_path)
    monkeypatch.setattr(Weights, "find", lambda _, folder=None: folder and Path(folder, "model.safetensors"))
    monkeypatch.setattr(Weights, "download_steps", offline)
    panel = open_step(qtbot, window, few_leaves(leaves, 2), "Train")
    pick(panel.form.features, "dinov2")
    assert train(qtbot, window) is None and not attempts
    question = window.findChild(QMessageBox)
    click(next(button for button in question.buttons() if button.text().replace("&", "") == reply))
    settle(qtbot, window)
    assert (
        take_dialogs(window) == ["Could not download."] * (reply == "Download")
        and panel.train_button.isVisible()
    )
    folders = [run.settings["features_folder"] for run in document.project.runs]
    assert folders == [str(tmp_path)] * reply.startswith("Choose")


def test_a_dinov2_run_asks_for_weights_that_this_computer_lacks(
    qtbot, window, panel, document, monkeypatch, trainer
):
    monkeypatch.setattr(Weights, "find", lambda _, folder=None: None)
    run = Run("1", "1. Elsewhere", "", Settings(features="dinov2").to_json(), {}, {}, "", b"")
    document.amend(replace(document.project, runs=(run,)))
    pick(panel.curves.runs, run.id)
    settle(qtbot, window)
    assert take_dialogs(window) == [FEATURES["dinov2"].backbone.weights.question] and trainer.model is None


def test_with_no_labels_the_way_back_is_offered(qtbot, bare_window):
    click_step(bare_window, "Train")
    settle(qtbot, bare_window)
    click(bare_window.assembly.train_panel.label_button)
    assert bare_window.workspace.document.step == "Label"
