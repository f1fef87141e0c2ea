"""Placing specimens with their labels and suggestions hidden."""

from dataclasses import replace

import pytest

from blind_support import blind_sheet, click_blind, place_all_blind
from gui_support import press, settle
from homolog.project import suggestions
from homolog.project.rewriting import with_instances
from homolog.project.sampling import is_by_hand
from homolog_gui.widgets.commands import Command


@pytest.fixture
def document(qtbot, window, leaves):
    """Two leaves are labelled. The rest have suggestions that are 9 px off, accepted on one of them."""
    keys = list(leaves.instances)[:5]
    project = replace(leaves, pairs=(), instances={key: leaves.instances[key] for key in keys}, observer="B")
    guessed = (
        replace(
            each,
            labels={},
            suggestions={n: p._replace(x=p.x + 9, confidence=0.7, run="r") for n, p in each.labels.items()},
        )
        for each in map(project.instances.get, keys[2:])
    )
    project, _ = suggestions.accept(with_instances(project, guessed), keys[2:3])
    window.workspace.document.open(project)
    settle(qtbot, window)
    return window.workspace.document


def test_a_specimen_is_placed_again_without_a_sight_of_its_labels(qtbot, window, document, leaves):
    before = document.instance
    window.workspace.commands[Command.PLACE_AGAIN].trigger()
    sheet = blind_sheet(qtbot, window)
    settle(qtbot, window)
    assert not sheet.canvas.panes[0].marks
    shown = {mark[1:3] for mark in sheet.canvas.guide.marks}
    assert shown
    assert shown.isdisjoint(point[:2] for point in before.labels.values())
    place_all_blind(qtbot, sheet, leaves, shift=(2, 0))
    after = document.instance
    assert after.labels is before.labels
    [repeat] = after.replicates.values()
    for name, point in before.labels.items():
        assert repeat.labels[name][:2] == pytest.approx((point.x + 2, point.y))
        assert (repeat.labels[name].origin, repeat.labels[name].observer) == ("clicked", "B")


def test_an_unfinished_repeat_is_kept_and_undo_stays_within_the_sitting(qtbot, window, document):
    names, command = document.project.names, window.workspace.commands[Command.PLACE_AGAIN]
    command.trigger()
    sheet = blind_sheet(qtbot, window)
    click_blind(qtbot, sheet, 50, 60)
    press(sheet, "Right", "Right", "S")
    sheet.leave.click()
    assert not sheet.isVisible()
    command.trigger()
    sheet = blind_sheet(qtbot, window)
    assert sheet.sitting.turn == names[2]
    click_blind(qtbot, sheet, 150, 90)
    press(sheet, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    [repeat] = document.instance.replicates.values()
    assert {name: point[:2] for name, point in repeat.labels.items()} == {names[0]: pytest.approx((52, 60))}
    assert repeat.unlooked == set(names[2:])


def test_a_few_placed_blind_become_labels_that_know_the_hidden_suggestion(
    qtbot, window, document, leaves, monkeypatch
):
    runs = []
    monkeypatch.setattr(window.workspace.trainer, "retrain", lambda: runs.append(document.project))
    window.workspace.commands[Command.PLACE_A_FEW_BLIND].trigger()
    place_all_blind(qtbot, blind_sheet(qtbot, window), leaves)
    instances = list(document.project.instances.values())
    assert all(map(is_by_hand, instances))
    assert runs == [document.project]
    for point in (point for each in instances[2:] for point in each.labels.values()):
        assert (point.proposed.x - point.x, point.run) == (pytest.approx(9), "r")
    assert [list(each.replicates) for each in instances[2:]] == [["earlier"], [], []]
