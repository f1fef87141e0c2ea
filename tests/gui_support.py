"""Fixtures and helpers for tests that drive the real window."""

import threading
from contextlib import contextmanager

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QPushButton

from homolog.images.loading import write_image
from homolog_gui.shell.main_window import MainWindow

PATIENCE_MILLISECONDS = 120_000


def settle(qtbot, window):
    """Wait until no job is running and the screen shows the result."""
    for _ in range(2):
        qtbot.waitUntil(window.workspace.jobs.is_idle, timeout=PATIENCE_MILLISECONDS)
        qtbot.wait(1)


def screen_point(window, side, x, y):
    return QPointF(*window.workspace.canvas.shown_panes()[side].to_screen((x, y)))


def _send_mouse(window, kind, at, button="LeftButton", held=False, modifier="NoModifier"):
    # QTest rounds positions to whole pixels, which would hide errors of half a pixel.
    canvas, button = window.workspace.canvas, Qt.MouseButton[button]
    changed = Qt.MouseButton.NoButton if kind == "MouseMove" else button
    down = button if held else Qt.MouseButton.NoButton
    event = QMouseEvent(
        QEvent.Type[kind], at, canvas.mapToGlobal(at), changed, down, Qt.KeyboardModifier[modifier]
    )
    QApplication.sendEvent(canvas, event)


def hover_image(window, side, x, y):
    _send_mouse(window, "MouseMove", screen_point(window, side, x, y))


def click_image(window, side, x, y, button="LeftButton", modifier="NoModifier"):
    """Click at (x, y) in the pixels of the image on that side."""
    at = screen_point(window, side, x, y)
    window.workspace.canvas.setFocus()
    _send_mouse(window, "MouseMove", at)
    _send_mouse(window, "MouseButtonPress", at, button, True, modifier)
    _send_mouse(window, "MouseButtonRelease", at, button, False, modifier)


def drag_image(window, side, start, end, release=True):
    first, last = screen_point(window, side, *start), screen_point(window, side, *end)
    _send_mouse(window, "MouseButtonPress", first, held=True)
    for share in (0.25, 0.5, 0.75, 1):
        _send_mouse(window, "MouseMove", first + (last - first) * share, held=True)
    if release:
        _send_mouse(window, "MouseButtonRelease", last)


def press(window, *keys):
    """Type shortcuts such as "D" or "Ctrl+Z" into whatever has the focus."""
    for key in keys:
        QTest.keySequence(window.focusWidget() or window, QKeySequence(key))


def click_step(window, step):
    window.header.steps.buttons[window.workspace.document.steps.index(step)].click()


def take_dialogs(window):
    """The texts of the message boxes on screen, which are then closed."""
    boxes = [box for box in window.findChildren(QMessageBox) if box.isVisible()]
    texts = [box.text() for box in boxes]
    for box in boxes:
        box.reject()
    return texts


@contextmanager
def answering(window, button):
    """Press this button of each question that is asked meanwhile. Gives the list of their texts."""

    def answer():
        for box in window.findChildren(QMessageBox):
            for each in box.buttons():
                if box.isVisible() and each.text().startswith(button):
                    asked.append(box.text())
                    each.click()

    asked, timer = [], QTimer(interval=5)
    timer.timeout.connect(answer)
    timer.start()
    try:
        yield asked
    finally:
        timer.stop()


@pytest.fixture
def no_question_waits(qapp):
    """A question that a test does not expect would block the whole suite. It fails that test instead."""

    def look():
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox) and box.buttons()[1:]:
            if box.property("seen waiting"):
                unanswered.append(box.text())
                box.reject()
            box.setProperty("seen waiting", True)

    unanswered, timer = [], QTimer(interval=10_000)
    timer.timeout.connect(look)
    timer.start()
    yield
    timer.stop()
    assert not unanswered


@pytest.fixture
def open_window(qtbot, tmp_path, no_question_waits, hub):
    """Opens windows that share one private settings folder, and checks that they leave nothing behind."""
    windows = []

    def open_one():
        window = MainWindow(tmp_path / "application")
        windows.append(window)
        window.workspace.settings.setValue("assist/partner", False)  # it costs a second for each pair
        window.workspace.settings.setValue("assist/automatic_placing", False)
        window.workspace.settings.setValue("features_offered", True)  # its banner would move the image
        window.resize(1280, 690)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield open_one
    faults = [text for window in windows for text in take_dialogs(window) if "fault of its own" in text]
    for window in windows:
        window.session.secure = lambda: True  # a test may end on a failed save, and nobody is there to ask
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not faults
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("homolog job")]


@pytest.fixture
def window(open_window):
    """The main window on its start screen."""
    return open_window()


@pytest.fixture
def trainer(window):
    return window.workspace.trainer


@pytest.fixture
def sample_window(qtbot, window, leaves, monkeypatch):
    """The main window after a click on the sample."""
    monkeypatch.setattr("homolog.sample.sample_project", lambda folder=None: leaves)
    window.start_screen.samples["pairs"].click()
    settle(qtbot, window)
    return window


@pytest.fixture
def workspace(sample_window):
    return sample_window.workspace


@pytest.fixture
def bare_images(tmp_path):
    """A folder of four noisy images of 200 by 120 pixels, with a red pixel at (50, 30)."""
    folder = tmp_path / "wings"
    folder.mkdir()
    for number in (1, 2, 3, 10):
        pixels = np.random.default_rng(number).integers(60, 110, (120, 200, 3), dtype=np.uint8)
        pixels[30, 50] = (255, 0, 0)
        write_image(folder / f"wing{number}.png", pixels)
    return folder


@pytest.fixture
def bare_window(qtbot, window, bare_images):
    """The main window in the Label step, on the first of the bare images."""
    window.session.open_paths([bare_images])
    settle(qtbot, window)
    click_step(window, "Label")
    settle(qtbot, window)
    return window


def choose(menu, text):
    """Open a menu and trigger the entry that starts with `text`."""
    menu.aboutToShow.emit()
    [action] = [action for action in menu.actions() if action.text().startswith(text)]
    assert action.isEnabled()
    action.trigger()
    menu.close()
    return QMenu.menuInAction(action)  # after action.menu(), PySide 6.9 deletes the submenu


def click_row(qtbot, view, row, modifier="NoModifier"):
    at = view.visualRect(view.model().index(row, 0)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier[modifier], at)


def drag_tile(board, index, offset):
    """Drag the point of a tile of the review sheet by this many screen pixels, as x + iy."""
    start, left = board.box(index).center(), Qt.MouseButton.LeftButton
    end, none = start + QPointF(offset.real, offset.imag), Qt.MouseButton.NoButton
    for kind, at, changed, down in (
        ("MouseButtonPress", start, left, left),
        ("MouseMove", start + QPointF(9, 9), none, left),
        ("MouseMove", end, none, left),
        ("MouseButtonRelease", end, left, none),
    ):
        event = QMouseEvent(QEvent.Type[kind], at, at, changed, down, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(board.viewport(), event)
        board.viewport().repaint()


def look_at_sheet(qtbot, window):
    """Wait until the review sheet has painted its page."""
    board = window.assembly.review_panel.sheet.board
    board.viewport().repaint()
    qtbot.waitUntil(lambda: not board.is_loading(), timeout=60_000)
    settle(qtbot, window)


def click_banner(qtbot, window, text):
    [button] = [b for b in window.banners.findChildren(QPushButton) if b.isVisible() and b.text() == text]
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    settle(qtbot, window)
