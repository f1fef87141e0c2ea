"""A study's measurement error, from the button to the methods paragraph."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

import homolog
from blind_support import blind_sheet, place_all_blind
from gui_support import PATIENCE_MILLISECONDS, answering, choose, click_row, click_step, settle
from homolog.project.blind_check import check_specimens
from homolog.project.rewriting import with_instances
from homolog.training.blind_check import unlearned
from homolog_gui.panels.agreement.methods import MethodsDialog
from homolog_gui.panels.exchange.import_dialog import ImportDialog


@pytest.fixture
def project(leaves):
    return replace(leaves, pairs=(), instances=dict(list(leaves.instances.items())[:6]))


@pytest.fixture
def panel(qtbot, window, project):
    window.workspace.document.open(project)
    click_step(window, "Inspect")
    window.workspace.document.show_tab("Agreement")
    settle(qtbot, window)
    window.assembly.blind_placing.random = Random(0)
    return window.steps.panel("Inspect")


def titles(qtbot, panel, count):
    qtbot.waitUntil(lambda: len(panel.table.rows) == count, timeout=PATIENCE_MILLISECONDS)
    return [row.key for row in panel.table.rows]


def test_a_blind_check_judges_a_model_that_has_not_seen_its_specimens(
    qtbot, window, trainer, panel, project, leaf_model, tmp_path, monkeypatch
):
    document = window.workspace.document
    trainer.set_model(leaf_model)
    panel.start.click()
    sheet = blind_sheet(qtbot, window)
    drawn = check_specimens(document.project)
    assert len(unlearned(leaf_model, drawn)) < len(drawn) == 3
    place_all_blind(qtbot, sheet, project, shift=(1, 0))
    assert titles(qtbot, panel, 2) == ["Blind check", "Unnamed, twice"]
    settle(qtbot, window)
    assert unlearned(trainer.model, drawn) == drawn
    errors = []
    for each in drawn:
        found = trainer.model.place(each.image)
        points = zip(found.names, found.points, strict=True)
        errors += [np.hypot(x - p.x - 1, y - p.y) for name, (x, y) in points if (p := each.labels.get(name))]
    qtbot.waitUntil(lambda: panel.table.rows[0].values[2].value == pytest.approx(np.nanmean(errors)))
    assert panel.table.rows[1].values[2].value == pytest.approx(1)
    assert "Placed twice by hand, the repeatability is 1.00" in panel.board.meaning.text()
    assert not panel.board.grab().toImage().allGray()

    monkeypatch.setattr(type(window.workspace), "ask_save_path", lambda _, __, name, ___: tmp_path / name)
    for entry in ("Errors", "Procrustes", "Replicates", "Methods"):
        choose(panel.export.menu(), entry)
    settle(qtbot, window)
    assert (tmp_path / "replicates.tps").read_text().count("LM=") == 9
    assert len((tmp_path / "landmark-errors.csv").read_text().splitlines()) == len(project.names) + 1
    assert "Observer" in (tmp_path / "anova.csv").read_text()
    methods = window.findChild(MethodsDialog)
    methods.copy_button.click()
    methods.accept()
    assert panel.board.figures[0][1].text() in QGuiApplication.clipboard().text()

    with answering(window, "End it"):
        panel.end.click()
        assert titles(qtbot, panel, 1) == ["Unnamed, twice"]
    assert not check_specimens(document.project)


def test_a_colleagues_file_is_kept_beside_the_users_own_labels(
    qtbot, window, panel, project, tmp_path, monkeypatch
):
    document = window.workspace.document
    with answering(window, "Yes") as asked:
        QTest.keyClicks(panel.observer, "A\r")
        qtbot.waitUntil(lambda: bool(asked))
    moved = (
        replace(each, labels={name: p._replace(y=p.y + 2) for name, p in each.labels.items()})
        for each in project.instances.values()
    )
    homolog.write_labels(with_instances(project, moved), tmp_path / "B.csv")
    monkeypatch.setattr(type(window.workspace), "ask_open_paths", lambda *_: [tmp_path / "B.csv"])
    panel.colleague.click()
    settle(qtbot, window)
    dialog = window.findChild(ImportDialog)
    assert "6 replicates" in dialog.effect.text()
    dialog.confirm.click()
    document.set_workflow("specimens")
    assert titles(qtbot, panel, 1) == ["A and B"]
    click_row(qtbot, panel.table, 0)
    assert panel.board.figures[0][1].text() == "2.0 px"

    ours = document.instance.labels
    window.workspace.commands.menus["Model"].aboutToShow.emit()
    choose(window.assembly.blind_placing.replicates, "Use “B”")
    assert {point.observer for point in document.instance.labels.values()} == {"B"}
    assert [each.labels for each in document.instance.replicates.values()] == [ours]
