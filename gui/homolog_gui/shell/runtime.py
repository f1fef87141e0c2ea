"""Settings of the Python process that keep the window responsive and safe beside its threads."""

import ctypes
import gc
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pkgutil import iter_modules, walk_packages

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer

import homolog
from homolog_gui import panels
from homolog_gui.state.jobs import Jobs, Lane

SWITCH_SECONDS = 0.0005  # how long painting waits for a busy Python thread, each time it needs the GIL
TICK_MILLISECONDS = 50  # what a job allocates in this time is searched in a few
YOUNG_OBJECTS = 2000
SWEEPS_BETWEEN_FULL = 100
TICKS_BETWEEN_TRIMS = 100
QUIET_TICKS = 40  # a full sweep of a large project is felt, so it waits for a break, unless long overdue
M_ARENA_MAX = -8
PRELOAD_AFTER_SECONDS = 0.15
LATE_LIBRARIES = ("natsort", "PIL.JpegImagePlugin", "PIL.PngImagePlugin", "scipy.spatial.distance")
NOT_PRELOADED = ("homolog.cli", "homolog.features.dinov2_network")
QT_CLASSES_AT_ONCE = 60


def preload(jobs: Jobs, then: Callable[[], object]) -> None:
    """Import what launch put off, so that no later click pays for it.

    Only what is free of Qt is imported in the background. PySide keeps its classes in a table that the GUI
    thread reads without the GIL, so defining one on another thread can crash the window.
    """

    def import_engine() -> Iterator[object]:
        time.sleep(PRELOAD_AFTER_SECONDS)  # the window is painted first
        yield from map(import_module, LATE_LIBRARIES)
        for module in walk_packages(homolog.__path__, "homolog."):
            if not module.name.startswith(NOT_PRELOADED):
                yield import_module(module.name)

    def take_turn(_: object = None) -> None:
        if next(turns, None):
            QTimer.singleShot(1, jobs, take_turn)
        else:
            gc.freeze()
            then()

    turns = _import_panels()
    jobs.start("", import_engine(), lane=Lane.PRELOADING, lasting=True, on_finished=take_turn)


def _import_panels() -> Iterator[object]:
    for module in (QtCore, QtGui, QtWidgets):  # PySide makes a class when asked, and pyqtgraph asks for all
        names = dir(module)
        for start in range(0, len(names), QT_CLASSES_AT_ONCE):
            yield [getattr(module, name) for name in names[start : start + QT_CLASSES_AT_ONCE]]
    yield from map(import_module, ("pyqtgraph", "homolog_gui.widgets.charts"))
    for package in iter_modules(panels.__path__, f"{panels.__name__}."):
        yield import_module(package.name)


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "malloc_trim") else None


class Collector(QObject):
    """Collects garbage on the GUI thread only, so that no job ever destroys a Qt object."""

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._sweeps = self._ticks = self._quiet = 0
        self._allocator = _glibc()
        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)

    def start(self) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        if self._allocator:
            # Left alone, glibc keeps a heap for each thread's jobs, and gives little of them back.
            self._allocator.mallopt(M_ARENA_MAX, 1)
        gc.disable()
        gc.freeze()  # what exists by now lives as long as the window, and need not be searched again
        self._timer.start()

    def _tick(self) -> None:
        self._ticks += 1
        self._quiet = self._quiet + 1 if self._jobs.is_idle() else 0
        if self._allocator and self._ticks % TICKS_BETWEEN_TRIMS == 0:
            self._allocator.malloc_trim(0)
        if gc.get_count()[0] >= YOUNG_OBJECTS:
            self._sweeps += 1
            gc.collect(1)
        elif self._quiet and self._sweeps >= SWEEPS_BETWEEN_FULL * (1 if self._quiet > QUIET_TICKS else 10):
            self._sweeps = 0
            gc.collect()
