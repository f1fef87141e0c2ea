"""Placing specimens in the blind sheet with real clicks."""

from types import SimpleNamespace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui_support import PATIENCE_MILLISECONDS, click_image


def blind_sheet(qtbot, window):
    dialog = window.assembly.blind_placing.dialog
    qtbot.waitUntil(dialog.isActiveWindow)
    return dialog


def click_blind(qtbot, dialog, x, y):
    qtbot.waitUntil(lambda: dialog.canvas.panes[0].picture is not None, timeout=PATIENCE_MILLISECONDS)
    click_image(SimpleNamespace(workspace=dialog), 0, x, y)


def place_all_blind(qtbot, dialog, truth, shift=(0, 0)):
    """Click each landmark where the project `truth` has it, until the sheet closes."""
    while dialog.isVisible():
        labels = truth.instances[dialog.sitting.key].labels
        if (turn := dialog.sitting.turn) is None:
            QTest.keyClick(dialog.canvas, Qt.Key.Key_Return)
        elif turn in labels:
            click_blind(qtbot, dialog, labels[turn].x + shift[0], labels[turn].y + shift[1])
            assert dialog.sitting.turn != turn
        else:
            dialog.skip.click()
