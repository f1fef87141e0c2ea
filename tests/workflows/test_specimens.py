"""The morphometrician's job on the sample: one labelled leaf to checked, exported labels."""

from math import dist
from pathlib import Path

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog

from gui_support import click_image, drag_tile, look_at_sheet, press, settle
from homolog import read_labels
from homolog.project import suggestions
from homolog_gui.panels.exchange.export_dialog import ExportDialog
from homolog_gui.panels.review.on_screen import image_to_tile


def test_bare_leaves_become_checked_and_exported_labels(qtbot, window, leaves, tmp_path, monkeypatch):
    truth = {
        key: each.labels for key, each in leaves.instances.items() if len(each.labels) == len(leaves.names)
    }
    keys, document = list(truth)[:5], window.workspace.document
    window.workspace.settings.setValue("assist/automatic_placing", True)
    window.session.add_images([Path(key.image) for key in keys])
    settle(qtbot, window)
    press(window, "Ctrl+2", "N")
    qtbot.keyClicks(window.focusWidget(), ",".join(leaves.names))
    press(window, "Return", "Esc")
    for name in leaves.names:
        click_image(window, 0, *truth[keys[0]][name][:2])
    press(window, "D")
    settle(qtbot, window)
    assert document.instance.suggestions and not document.instance.labels  # after one labelled image

    assist = window.assembly.assist_panel
    assert assist.second.text() == "Suggest the other 3"
    qtbot.mouseClick(assist.second, Qt.MouseButton.LeftButton)
    settle(qtbot, window)
    planted = dict(document.project.instances[keys[3]].suggestions)
    planted["base"] = planted["base"]._replace(x=truth[keys[3]]["base"].x + 20)
    document.amend(suggestions.suggest(document.project, {keys[3]: planted}))

    press(window, "Ctrl+3")
    board, presses = window.assembly.review_panel.sheet.board, 0
    while document.step == "Review" and presses < 30:
        look_at_sheet(qtbot, window)
        for index, key in enumerate(board.keys if board.subject.kind == "landmark" else ()):
            (frame,), box = board.frames([index]), board.box(index)
            right = truth[key][board.subject.name]
            if abs(frame.centre - complex(right.x, right.y)) > 5:
                miss = image_to_tile(frame, box).map(QPointF(right.x, right.y)) - box.center()
                drag_tile(board, index, complex(miss.x(), miss.y()))
        press(window, "Return")
        presses += 1
    assert presses <= len(leaves.names) + 1

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "leaves.csv"), ""))
    window.assembly.export_panel.labels.export.click()
    settle(qtbot, window)
    window.findChild(ExportDialog).confirm.click()
    settle(qtbot, window)
    written = read_labels(tmp_path / "leaves.csv").instances
    assert (
        max(
            dist(written[key].labels[name][:2], truth[key][name][:2]) for key in keys for name in leaves.names
        )
        <= 5
    )
    assert document.project.instances[keys[3]].labels["base"].origin == "corrected"
