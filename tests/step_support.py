"""Helpers for the tests of the Train, Inspect and Export steps."""

import threading
from dataclasses import replace
from itertools import combinations

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from gui_support import click_step, settle
from homolog.project import Pair
from homolog.training import train_steps


def few_leaves(leaves, count=3):
    """A project that trains in a moment: the sample's first test pair, and a few training leaves."""
    test, keys = leaves.pairs[0], list(leaves.instances)[:count]
    instances = {key: leaves.instances[key] for key in (test.a, test.b, *keys)}
    return replace(leaves, instances=instances, pairs=(test, *(Pair(a, b) for a, b in combinations(keys, 2))))


def relabelled(project, key, labels):
    return replace(
        project, instances={**project.instances, key: replace(project.instances[key], labels=labels)}
    )


def open_step(qtbot, window, project, step, model=None):
    window.workspace.document.open(project)
    window.workspace.trainer.set_model(model)
    click_step(window, step)
    settle(qtbot, window)
    panel = window.steps.panel(step)
    if step == "Train":
        panel.form.place.setChecked(False)
    return panel


def click(widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def cell_centre(table, row, column=0):
    index = table.model().index(row, column)
    table.scrollTo(index)
    return table.visualRect(index).center()


def click_cell(table, row, column=0):
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell_centre(table, row, column))


def pick(combo, value):
    """Pick from a drop-down list with the arrow keys."""
    steps = combo.findData(value) - combo.currentIndex()
    for _ in range(abs(steps)):
        QTest.keyClick(combo, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
    assert combo.currentData() == value


def answer_file_dialogs(monkeypatch, path):
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
    return path


def click_chart(chart, point):
    """At a point in the data's units."""
    QTest.mouseClick(
        chart.viewport(), Qt.MouseButton.LeftButton, pos=QPointF(*chart.to_screen(point)).toPoint()
    )


def painted(qtbot, plot, colour):
    """How many pixels inside the plot's axes have that colour."""
    qtbot.waitUntil(lambda: plot.extent() is not None)
    plot.settle()
    image = plot.grab(plot.area.toRect()).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.array(image.constBits()).reshape(-1, 4)[:, :3].astype(int)
    return int((np.abs(pixels - QColor(colour).getRgb()[:3]).max(axis=1) < 12).sum())


class Hold:
    """Keeps real training at the first record that meets a condition, so that a test can act mid-run."""

    def __init__(self, monkeypatch, condition):
        self._condition, self._released = condition, threading.Event()
        monkeypatch.setattr("homolog.training.train_steps", self._steps)

    def _steps(self, *arguments, **options):
        for progress in train_steps(*arguments, **options):
            yield progress
            while self._condition(progress) and not self._released.wait(0.005):
                yield progress

    def reach(self, qtbot, trainer):
        runner = trainer.runner
        qtbot.waitUntil(lambda: bool(runner.progress and self._condition(runner.progress)), timeout=120_000)

    def release(self):
        self._released.set()
