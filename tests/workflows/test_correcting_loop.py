"""Label one, correct a few, accept the rest: the model, the tolerance and the card keep up."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from gui_support import PATIENCE_MILLISECONDS, choose, click_step, drag_image, press, settle
from homolog.project import Instance, Project, Scale, Tolerance
from homolog.project.measures import set_scale
from homolog.settings import Settings
from homolog.training import make_run, train_steps
from homolog_gui.panels.assist.tolerance import ToleranceDialog
from homolog_gui.widgets.commands import Command
from placing_support import NAMES, draw_kite, labelled
from step_support import click, pick


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """One labelled kite and four bare ones, with a run."""
    folder = tmp_path_factory.mktemp("kites")
    first, *rest = (labelled(folder / f"{seed}.png", *draw_kite(seed)) for seed in range(5))
    instances = first, *(Instance(each.key) for each in rest)
    project = Project({each.key: each for each in instances}, names=NAMES, workflow="specimens")
    *_, last = train_steps(project, Settings(), learning_curve=False, match=False)
    return replace(project, runs=(make_run(project, last, "1. Run"),))


@pytest.fixture
def document(qtbot, window, trained):
    """Reopened, on the second kite, with suggestions on all."""
    document = window.workspace.document
    document.open(trained)
    window.workspace.model_loader.reopen()
    click_step(window, "Label")
    settle(qtbot, window)
    window.workspace.canvas.setFocus()
    press(window, "D", "Shift+G")
    settle(qtbot, window)
    return document


def confidences(document):
    return np.array(
        [[p.confidence for p in e.suggestions.values()] for e in [*document.project.instances.values()][1:]]
    )


def test_accept_all_after_an_update_takes_the_new_model_s_points(
    qtbot, window, document, trainer, monkeypatch
):
    panel, keys, old = window.assembly.assist_panel, list(document.project.instances), trainer.placer
    assert not panel.fared.isVisible()
    x, y = document.instance.suggestions["b"][:2]
    drag_image(window, 0, (x, y), (x + 6, y + 8))
    settle(qtbot, window)
    press(window, "Shift+Return")
    assert panel.fared.text().startswith("Last batch: 4 kept, 1 moved by ~10 px")
    monkeypatch.setattr(trainer, "_run_examples", 10)  # or a whole run would follow
    trainer.catch_up()
    choose(panel.assistant.accept_above, "50%")
    assert "Renewing" in panel.status.text() and not document.project.instances[keys[-1]].labels
    qtbot.waitUntil(lambda: bool(document.project.instances[keys[-1]].labels), timeout=PATIENCE_MILLISECONDS)
    for key in keys[2:]:
        labels = document.project.instances[key].labels
        by_new, by_old = (
            each.place(key.image).points[[*map(NAMES.index, labels)]] for each in (trainer.placer, old)
        )
        points = np.array([point[:2] for point in labels.values()])
        assert np.abs(points - by_new).max() < 1e-3 < np.abs(points - by_old).max()
    press(window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert not panel.fared.isVisible()


def test_confidence_follows_a_tolerance_in_millimetres_on_each_image_s_scale(
    qtbot, window, document, trainer
):
    keys, before = list(document.project.instances), confidences(document)
    points = [each.suggestions["a"][:2] for each in list(document.project.instances.values())[1:]]
    project = set_scale(document.project, [key.image for key in keys], Scale(0.1, "mm"))
    document.apply("Scale", set_scale(project, [keys[-1].image], Scale(0.001, "mm")))
    window.workspace.commands[Command.TOLERANCE].trigger()
    dialog = window.findChild(ToleranceDialog)
    pick(dialog.unit, "mm")
    dialog.amount.selectAll()
    QTest.keyClicks(dialog.amount, dialog.amount.textFromValue(0.05))
    click(dialog.ok)
    assert document.project.tolerance == Tolerance(0.05, "mm")
    # That is half a pixel, but fifty on the last image.
    qtbot.waitUntil(lambda: bool((confidences(document) != before).all()), timeout=PATIENCE_MILLISECONDS)
    after = confidences(document)
    assert (after[:-1] < 0.5).all() and (after[-1] > before[-1]).all()
    moved = [each.suggestions["a"][:2] for each in list(document.project.instances.values())[1:]]
    assert np.allclose(points, moved, atol=0.5) and window.workspace.progress.doubtful >= after[:-1].size
    click_step(window, "Train")
    assert window.assembly.train_panel.tolerance.text() == "Tolerance: 0.05 mm…"


def test_the_card_asks_for_blind_points_where_the_labels_are_the_model_s(qtbot, window, document, trainer):
    click_step(window, "Train")
    card = window.assembly.train_panel.result
    assert "confidence are not yet measured" in card.verdict.text()
    assert not card.tiles.isVisible() and not card.place_blind.isVisible()
    window.assembly.assistant.does.accept_above(0.0)
    assert card.fared.text() == "Last batch: 4 images accepted whole"
    trainer.train_quickly()
    settle(qtbot, window)
    assert "suggestions hidden" in card.verdict.text() and not card.tiles.isVisible()
    click(card.place_blind)
    dialog = window.assembly.blind_placing.dialog
    assert dialog.isVisible() and len(dialog.sitting.keys) == 3
    dialog.reject()
