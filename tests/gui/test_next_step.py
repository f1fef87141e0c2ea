"""What the buttons offer, and that none changes under the pointer."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication

from gui_support import click_step, look_at_sheet, settle
from homolog.project import Instance, Project, suggestions
from homolog_gui.widgets import parts
from homolog_gui.widgets.steady import Steady


def point_at(button):
    QApplication.sendEvent(button, QEnterEvent(QPointF(), QPointF(), QPointF()))


def leave(*widgets):
    for widget in widgets:
        QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))


def guessed(instance, confidence):
    points = {name: point._replace(confidence=confidence) for name, point in instance.labels.items()}
    return Instance(instance.key, suggestions=points)


@pytest.fixture
def begin(qtbot, window, leaves):
    """Shows the first of four suggested leaves, after some labelled ones."""

    def with_leaves(labelled, confidence):
        whole = [each for each in leaves.instances.values() if each.labels][: labelled + 4]
        mixed = whole[:labelled] + [guessed(each, confidence) for each in whole[labelled:]]
        document = window.workspace.document
        document.open(replace(Project({each.key: each for each in mixed}), names=leaves.names))
        click_step(window, "Label")
        document.show([mixed[labelled].key])
        settle(qtbot, window)
        return document, window.assembly.assist_panel, [each.key for each in mixed]

    return with_leaves


def test_more_labels_are_asked_for_while_most_points_are_doubtful(begin):
    document, panel, keys = begin(5, 0.4)
    assert (panel.first.text(), panel.second.text()) == ("Accept and go on", "Review 4 on the sheet")
    assert panel.status.text().startswith("100% of the suggested points are doubtful")
    document.show(keys[:1])
    assert panel.first.text() == "Label another image"
    instances = document.project.instances
    surer = {
        key: {n: p._replace(confidence=0.9) for n, p in instances[key].suggestions.items()}
        for key in keys[6:]
    }
    document.amend(suggestions.suggest(document.project, surer))
    assert panel.first.text() == "Review 4 on the sheet"


def test_the_button_under_the_pointer_keeps_its_meaning(qtbot, window, begin):
    document, panel, keys = begin(4, 0.9)
    point_at(panel.first)
    place = panel.first.mapTo(window, panel.first.rect().center())
    qtbot.mouseClick(panel.first, Qt.MouseButton.LeftButton)
    assert (panel.first.text(), panel.second.text()) == ("Accept and go on", "Review 3 on the sheet")
    assert panel.first.isEnabled() and panel.first.mapTo(window, panel.first.rect().center()) == place

    document.show(keys[:1])  # where there is nothing to accept
    assert (panel.first.text(), panel.first.isEnabled()) == ("Accept and go on", False)
    leave(panel.first)
    document.show(keys[1:2])
    assert (panel.first.isEnabled(), panel.second.text()) == (False, "Review 3 on the sheet")
    leave(panel)
    assert (panel.first.text(), panel.first.isEnabled()) == ("Review 3 on the sheet", True)


def test_one_click_too_many_on_the_sheet_does_not_leave_it(qtbot, window, begin):
    document, _, keys = begin(1, 0.9)
    click_step(window, "Review")
    look_at_sheet(qtbot, window)
    button = window.assembly.review_panel.sheet.accept
    point_at(button)
    document.apply("Accept", suggestions.accept(document.project, keys)[0])
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert document.step == "Review"
    leave(button)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert document.step == "Export"


def test_a_job_can_be_stopped_at_once_and_its_end_starts_no_other(qtbot):
    button = parts.button("Track")
    qtbot.addWidget(button)
    button.show()
    steady = Steady(button)
    assert steady.allows(button, "start")
    point_at(button)
    assert steady.allows(button, "stop", at_once=True) and button.isEnabled()
    assert not steady.allows(button, "start") and not button.isEnabled()
    with qtbot.waitSignal(steady.released):
        leave(button)
    assert steady.allows(button, "start") and button.isEnabled()
