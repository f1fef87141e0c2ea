"""What the scenes of the window's benchmarks share: timing the event loop, and projects to open."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from homolog.images.loading import write_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project
from homolog.sample import draw_leaf
from homolog_gui.shell.main_window import MainWindow

Rows = Iterator[tuple[str, str, str]]
PATIENCE_SECONDS = 120
LEFT = Qt.MouseButton.LeftButton


class Timing(NamedTuple):
    total: float
    pause: float  # the longest between two turns of the event loop
    busy: float  # the most CPU time that the GUI thread itself took between two turns


def until(done: Callable[[], object], action: Callable[[], object] = int) -> Timing:
    """Run the event loop from `action` until `done`."""
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    ticks = [(time.perf_counter(), time.thread_time())]

    def tick() -> None:
        ticks.append((time.perf_counter(), time.thread_time()))
        if ticks[-1][0] - ticks[0][0] > PATIENCE_SECONDS or done():
            loop.quit()

    timer.timeout.connect(tick)
    action()
    timer.start()
    loop.exec()
    timer.stop()
    total = ticks[-1][0] - ticks[0][0]
    assert total <= PATIENCE_SECONDS, "the work never ended"
    return Timing(total, *np.diff(ticks, axis=0).max(axis=0))


def pause_row(work: str, *timings: Timing) -> tuple[str, str, str]:
    _, pause, busy = np.max(timings, axis=0)
    return f"Longest pause {work}", ms(pause), f"the GUI thread's own CPU time: {ms(busy)}"


def rest(window: MainWindow, duration: float = 0.3) -> Timing:
    end = time.perf_counter() + duration
    return until(
        lambda: (
            time.perf_counter() > end and window.workspace.jobs.is_idle() and window.session.saver.is_saved
        )
    )


def ms(duration: float) -> str:
    return f"{1000 * duration:.0f} ms"


def megabytes() -> float:
    return float(psutil.Process().memory_info().rss / 2**20)


def frame_rate(frame: Callable[[int], object], frames: int = 60) -> str:
    start = time.perf_counter()
    for number in range(frames):
        frame(number)
        QApplication.processEvents()
    return f"{frames / (time.perf_counter() - start):.3g} frames/s"


def is_drawn(window: MainWindow) -> bool:
    panes = window.workspace.canvas.shown_panes()
    return bool(panes) and all(pane.picture for pane in panes)


def load(window: MainWindow, path: Path) -> float:
    opened = lambda: window.workspace.document.path == path and is_drawn(window)  # noqa: E731
    duration = until(opened, partial(window.session.open_project, path)).total
    rest(window)
    return duration


def random_project(images: list[Path], points: int, size: tuple[int, int], named: bool) -> Project:
    names, generator = [f"p{number}" for number in range(points)], np.random.default_rng(0)
    keys = [InstanceKey(str(image)) for image in images]
    spots = (generator.uniform(0, size, (points, 2)).round(2).tolist() for _ in keys)
    instances = {
        key: Instance(key, {name: Keypoint(*xy) for name, xy in zip(names, spot, strict=True)})
        for key, spot in zip(keys, spots, strict=True)
    }
    return Project(instances, tuple(Pair(a, b) for a, b in pairwise(keys)), tuple(names) if named else ())


def write_many(folder: Path, count: int) -> Project:
    (folder := folder / str(count)).mkdir()
    images = [folder / f"{number}.jpg" for number in range(count)]
    write_image(images[0], draw_leaf(0, 1024)[0])
    for image in images[1:]:
        os.link(images[0], image)
    return random_project(images, 30, (1024, 1024), named=True)
