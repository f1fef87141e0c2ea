"""Settings of the Python process that keep the window responsive and safe beside its threads."""

import gc
import sys
from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import QObject, QTimer

from homolog_gui.jobs import Jobs

SWITCH_SECONDS = 0.0005  # how long painting waits for a busy Python thread, each time it needs the GIL
TICK_MILLISECONDS = 250
YOUNG_OBJECTS = 2000
SWEEPS_BETWEEN_FULL = 40
PRELOADING = "preloading"
PRELOAD_AFTER_MILLISECONDS = 150
LATE_MODULES = (
    *("natsort", "PIL.JpegImagePlugin", "PIL.PngImagePlugin", "homolog.formats.registry"),
    *("homolog.sample", "homolog_gui.panels.assist", "homolog_gui.panels.exchange"),
    *("scipy.optimize", "scipy.spatial.distance", "pyqtgraph"),
    *("homolog_gui.panels.train", "homolog_gui.panels.inspect", "homolog_gui.panels.export"),
)


def preload(jobs: Jobs, then: Callable[[], object]) -> None:
    """Import in the background what launch put off, so that no later click pays for it."""

    def start() -> None:
        jobs.start("", map(import_module, LATE_MODULES), lane=PRELOADING, lasting=True, on_finished=finish)

    def finish(_: object) -> None:
        gc.freeze()
        then()

    QTimer.singleShot(PRELOAD_AFTER_MILLISECONDS, jobs, start)


class Collector(QObject):
    """Collects garbage on the GUI thread only, so that no job ever destroys a Qt object."""

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._sweeps = 0
        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)

    def start(self) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.disable()
        gc.freeze()  # what exists by now lives as long as the window, and need not be searched again
        self._timer.start()

    def _tick(self) -> None:
        if gc.get_count()[0] >= YOUNG_OBJECTS:
            self._sweeps += 1
            gc.collect(1)
        elif self._sweeps >= SWEEPS_BETWEEN_FULL and self._jobs.is_idle():
            self._sweeps = 0
            gc.collect()
