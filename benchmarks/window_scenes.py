"""The scenes of benchmarks/window.py. Each prints its table rows as lines of JSON."""

import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from benchmarks import window_table, window_views
from benchmarks.common import seconds
from benchmarks.window_timing import (
    LEFT,
    Rows,
    frame_rate,
    is_drawn,
    load,
    megabytes,
    ms,
    pause_row,
    random_project,
    rest,
    until,
    write_many,
)
from homolog.formats import read_labels, write_labels
from homolog.formats.project_file import save_project
from homolog.images.loading import write_image
from homolog.project import Instance, Project
from homolog.sample import draw_leaf, sample_project
from homolog_gui.app import open_window
from homolog_gui.shell.main_window import MainWindow
from homolog_gui.widgets.commands import Command


def pauses(window: MainWindow, folder: Path) -> Rows:
    document, jobs, session = window.workspace.document, window.workspace.jobs, window.session
    save_project(sample_project(folder / "sample"), folder / "sample.homolog")
    write_labels(write_many(folder, 5000), folder / "many.csv")
    load(window, folder / "sample.homolog")
    rest(window, 1)
    yield pause_row("on opening the Train step", until(jobs.is_idle, partial(document.go_to_step, "Train")))
    rest(window)
    train, trainer = window.assembly.train_panel, window.workspace.trainer
    runner = trainer.runner
    yield pause_row("while training", until(lambda: trainer.run and jobs.is_idle(), trainer.train))
    for name, button in (("Stop", train.stop_button), ("Cancel", train.cancel_button)):
        waits = []
        for fraction in (0.1, 0.4, 0.7):
            until(
                lambda f=fraction: not runner.progress or runner.progress.fraction >= f,
                trainer.train,
            )
            waits.append(until(lambda: not runner.is_busy, button.click).total)
            rest(window)
        yield f"{name} takes effect, slowest of 3", ms(max(waits)), ""
    document.go_to_step("Label")
    rest(window)
    suggest = window.workspace.commands[Command.SUGGEST_ALL].trigger
    yield pause_row("while placing", until(jobs.is_idle, suggest))
    session.close_project()
    rest(window)
    shown: Callable[[], list[Any]] = lambda: [d for d in window.findChildren(QDialog) if d.isVisible()]  # noqa: E731
    reading = until(lambda: jobs.is_idle() and shown(), partial(session.import_labels, [folder / "many.csv"]))
    merging = until(lambda: is_drawn(window) and session.saver.is_saved, shown()[0].confirm.click)
    yield pause_row("while importing 150,000 points", reading, merging)
    rest(window)
    saving = until(lambda: document.path, partial(session.save_as, folder / "many.homolog"))
    yield pause_row("while saving them", saving)


def _browse_and_edit(window: MainWindow, path: Path) -> list[str]:
    canvas, opening = window.workspace.canvas, load(window, path)
    window.workspace.document.go_to_step("Label")
    rest(window)
    moves = [
        until(partial(is_drawn, window), partial(window.workspace.navigator.move, 1)).total for _ in range(15)
    ]
    rest(window)

    def edit() -> None:
        canvas.mark_dropped.emit(0, "p0", time.perf_counter() % 900, 100.0)
        QApplication.processEvents()

    saving = until(lambda: window.session.saver.is_saved, edit).total  # the first save is the slowest
    editing = seconds(edit, 31)
    return [
        f"{opening:.2f} s",
        ms(median(moves)),
        f"{1000 * editing:.1f} ms",
        f"{saving:.2f} s",
        f"{megabytes():.0f} MB",
    ]


def many_images(window: MainWindow, folder: Path) -> Rows:
    for count in (20, 5000):
        save_project(write_many(folder, count), folder / f"{count}.homolog")
    small, large = (_browse_and_edit(window, folder / f"{count}.homolog") for count in (20, 5000))
    for work, ours, beside in zip(
        ("open", "next image", "an edit", "first edit to disk", "memory"), large, small, strict=True
    ):
        yield f"5,000 images of 30 keypoints: {work}", ours, f"20 images: {beside}"


def update(window: MainWindow, folder: Path) -> Rows:
    """From leaving a newly labelled image, the sixth, to the updated model's suggestions on the next."""
    table, document = Path(os.environ.get("WINGS", "")), window.workspace.document
    labelled, noun = (
        (read_labels(table), "wing") if table.is_file() else (sample_project(folder / "sample"), "leaf")
    )
    keys = list(labelled.instances)[:7]
    instances = {key: labelled.instances[key] if key in keys[:5] else Instance(key) for key in keys}
    document.open(Project(instances, names=labelled.names))
    document.go_to_step("Label")
    training = until(lambda: document.instance.suggestions, partial(document.go_to, keys[5])).total
    rest(window)
    old = window.workspace.trainer.placer
    document.apply(
        "Label", replace(document.project, instances={**instances, keys[5]: labelled.instances[keys[5]]})
    )
    start = time.process_time()

    def is_done() -> object:
        return window.workspace.trainer.placer is not old and document.instance.suggestions

    total = until(is_done, partial(document.go_to, keys[6])).total
    beside = f"CPU time: {time.process_time() - start:.2f} s; training on the first five: {training:.1f} s"
    yield f"New suggestions after one more labelled {noun}", f"{total:.2f} s", beside


def _pyqtgraph_rates(window: MainWindow) -> list[str]:
    """The same two images and their points in pyqtgraph's items, without the links."""
    import pyqtgraph

    plot, views = pyqtgraph.GraphicsLayoutWidget(size=window.workspace.canvas.size().toTuple()), []
    for side, pane in enumerate(window.workspace.canvas.panes):
        views.append(plot.addViewBox(lockAspect=True, invertY=True))
        pixels = window.workspace.canvas.pixels(side)
        views[-1].addItem(pyqtgraph.ImageItem(pixels, axisOrder="row-major", autoDownsample=True))
        views[-1].addItem(pyqtgraph.ScatterPlotItem(pos=pane.points))
    plot.show()
    rest(window)
    pan = frame_rate(lambda n: [view.translateBy(x=40 * (-1) ** n) for view in views], 2)
    zoom = frame_rate(lambda n: [view.scaleBy([1.3 if n else 1 / 1.3] * 2) for view in views], 2)
    return [f"pyqtgraph, without links: {rate}" for rate in (pan, zoom)]


def large_images(window: MainWindow, folder: Path) -> Rows:
    images, canvas = [folder / "a.jpg", folder / "b.jpg"], window.workspace.canvas
    write_image(images[0], np.tile(draw_leaf(0, 1024)[0], (6, 9, 1))[:5774, :8660])
    shutil.copy(*images)
    save_project(random_project(images, 1000, (8660, 5774), named=False), folder / "large.homolog")
    load(window, folder / "large.homolog")
    window.workspace.document.go_to_step("Label")
    rest(window)
    canvas.views_linked, middle = True, canvas.panes[0].rect.center()
    pan = frame_rate(lambda n: canvas.pan(0, np.array([3.0 * (-1) ** n, 1.0])))
    zoom = frame_rate(lambda n: canvas.zoom(1.1 if n < 30 else 1 / 1.1, middle))
    canvas.fit()
    start = QPointF(*canvas.panes[0].to_screen(canvas.panes[0].points[0])).toPoint()
    QTest.mousePress(canvas, LEFT, pos=start)
    drag = frame_rate(lambda n: QTest.mouseMove(canvas, start + QPoint(5 + n, n)))
    QTest.mouseRelease(canvas, LEFT, pos=start + QPoint(65, 60))
    assert window.workspace.document.history.done, "the point was not dragged"
    for work, ours, beside in zip(
        ("pan", "zoom", "drag"), (pan, zoom, drag), (*_pyqtgraph_rates(window), ""), strict=True
    ):
        yield f"Two 50-megapixel images, 1,000 links: {work}", ours, beside


def _use_the_views(window: MainWindow, path: Path) -> None:
    """Play a tracked video, and look at its frames on the review sheet."""
    document = window.workspace.document
    until(lambda: document.path == path and is_drawn(window), partial(window.session.open_project, path))
    strip = window.assembly.video_strip
    until(lambda: strip.cursor_.info)
    first = strip.cursor_.frame
    until(lambda: strip.cursor_.frame > first + 2, strip.player.toggle)
    strip.player.stop(0)
    board = window.assembly.review_panel.sheet.board
    until(lambda: board.seen and not board.is_loading(), partial(document.go_to_step, "Review"))


def soak(window: MainWindow, folder: Path, cycles: int = int(os.environ.get("CYCLES", 50))) -> Rows:
    sample, film, sizes = sample_project(folder / "sample"), window_views.tracked_beetles(folder, 1), []
    for _ in range(cycles):
        save_project(sample, path := folder / "leaves.homolog")
        until(lambda p=path: window.workspace.document.path == p, partial(window.session.open_project, path))
        runner = window.workspace.trainer.runner
        until(lambda t=runner: not t.progress or t.progress.has_learned, window.header.train.click)
        until(lambda t=runner: not t.is_busy, runner.stop)
        assert window.workspace.trainer.run, "the stopped run was not kept"
        save_project(film, folder / "film.homolog")
        _use_the_views(window, folder / "film.homolog")
        sizes.append(megabytes())
    rest(window)
    marks = range(cycles // 5, cycles + 1, cycles // 5)
    *earlier, last = (f"{median(sizes[mark - cycles // 10 : mark]):.0f} MB" for mark in marks)
    beside = ", ".join(f"{size} after {mark}" for size, mark in zip(earlier, marks, strict=False))
    yield f"Memory after {cycles} cycles of train, stop, open a video, play, review", last, beside
    yield "Threads left running after them", str(threading.active_count() - 1), ""


def main(scene: str, folder: str) -> None:
    window = open_window(Path(folder, "application"))
    sys.excepthook = sys.__excepthook__
    window.resize(1280, 720)
    rest(window)
    for prepare in window.steps.preparations():  # as the window does in its first second or two
        prepare()
    rest(window)
    try:
        for row in (globals() | vars(window_views) | vars(window_table))[scene](window, Path(folder)):
            print(json.dumps(row), flush=True)
    finally:
        window.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
