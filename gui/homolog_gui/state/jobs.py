"""Background work. This is the only module that starts threads.

A job is a generator that runs on its own thread and is handed a snapshot, never a Qt object. All its
callbacks run on the GUI thread, and it has exactly one ending: finished, failed or cancelled.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

POLL_MILLISECONDS = 8
PROGRESS_SECONDS = 0.1
LATE_SECONDS = 0.012
GIVE_WAY_SECONDS = 0.1

log = logging.getLogger(__name__)


class Lane(StrEnum):
    """The lanes that more than one module uses. Any other lane is private to the module that names it."""

    PRELOADING = "preloading"  # all else waits for it: two threads that import one package can break it
    TRAINING = "training"
    UPDATING = "updating the placer"
    ASSISTING = "assist"  # on the images on screen
    SUGGESTING = "suggest all"
    TRACKING = "tracking"
    MODEL = "model"  # loading one


class Pulse:
    """Lets jobs give way to the window.

    Painting takes and drops the GIL thousands of times, and beside a busy thread waits for it each time.
    So when the GUI thread misses its beat, jobs rest at their next yield until it has caught up.
    """

    def __init__(self) -> None:
        self._last = 0.0

    def beat(self) -> None:
        self._last = time.monotonic()

    def miss(self) -> None:
        """Say in advance that the GUI thread is about to be busy."""
        self._last = time.monotonic() - LATE_SECONDS

    def stand_aside(self) -> None:
        """Say that the GUI thread is waiting for a job, which must not wait for it in turn."""
        self._last = 0.0

    def give_way(self, halt: threading.Event) -> None:
        while LATE_SECONDS <= time.monotonic() - self._last < GIVE_WAY_SECONDS and not halt.wait(0.003):
            pass


@dataclass(eq=False)
class Job:
    """One piece of background work. Its fields are described at `Jobs.start`."""

    title: str
    steps: Iterator[Any]
    on_progress: Callable[[Any], object] | None = None
    on_items: Callable[[list[Any]], object] | None = None
    on_finished: Callable[[Any], object] | None = None
    on_failed: Callable[[Exception], object] | None = None
    on_cancelled: Callable[[], object] | None = None
    lane: str | None = None
    owner: QObject | None = None
    lasting: bool = False
    rests_for: tuple[str, ...] = ()
    running: bool = True  # until its ending is announced
    stopped: bool = False
    _is_resting: bool = False
    _halt: threading.Event = field(default_factory=threading.Event)
    _items: queue.SimpleQueue[Any] = field(default_factory=queue.SimpleQueue)
    _outcome: tuple[Any, Exception | None] | None = None
    _thread: threading.Thread | None = None
    _reported: float = 0.0
    _last_reported: Any = None

    def stop(self) -> None:
        """Finish at the next yield, with the last item as the result (None if there was none)."""
        self.stopped = True
        self._halt.set()

    def stop_now(self) -> None:
        """As `stop`, for a job with `on_progress` whose next item is not worth the wait."""
        if self.running:
            self.stop()
            self._report()
            self.running, self.lane = False, None  # nor need the next job of its lane wait
            if self.on_finished:
                self.on_finished(self._last_reported)

    def cancel(self) -> None:
        """End now. Whatever the thread still produces is dropped."""
        if self.running:
            self.running = False
            self._halt.set()
            if self.on_cancelled and self._is_wanted():
                self.on_cancelled()

    def _is_wanted(self) -> bool:
        return self.owner is None or isValid(self.owner)

    def _work(self, pulse: Pulse) -> None:
        try:
            try:
                result = self._consume(pulse)
            finally:
                if isinstance(self.steps, Generator):
                    self.steps.close()
        except Exception as error:
            self._outcome = (None, error)
        else:
            self._outcome = (result, None)

    def _consume(self, pulse: Pulse) -> Any:
        last = None
        pulse.give_way(self._halt)
        while not self._halt.is_set():
            try:
                last = next(self.steps)
            except StopIteration as end:
                return last if end.value is None else end.value
            if self.on_progress or self.on_items:
                self._items.put(last)
            while self._is_resting and not self._halt.wait(0.02):
                pass
            pulse.give_way(self._halt)
        return last

    def _report(self) -> None:
        items = [self._items.get() for _ in range(self._items.qsize())]
        if not items:
            return
        self._reported, self._last_reported = time.monotonic(), items[-1]
        if self.on_items:
            self.on_items(items)
        if self.on_progress and self.running:
            self.on_progress(items[-1])


class Jobs(QObject):
    """Runs any number of jobs side by side."""

    changed = Signal()  # a job began or ended
    failed = Signal(object)  # the exception of a job that has no handler of its own

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: list[Job] = []
        self._pulse = Pulse()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        # Queued: a timer does not fire while its own slot runs, and a callback may wait on a dialog.
        self._timer.timeout.connect(self._poll, Qt.ConnectionType.QueuedConnection)

    def start(self, title: str, steps: Iterator[Any], **options: Any) -> Job:
        """Run `steps` on a thread. The status bar shows `title`, unless it is empty.

        Options
        -------
        on_progress(item): the newest item, at most ten times a second.
        on_items(items): every item since the last call, at the same pace.
        on_finished(result): the generator's return value, or else its last item. Also called after `stop`.
        on_failed(error): without it, the window shows the error.
        on_cancelled(): also called when another project is opened or the window closes.
        lane: a name. The job cancels any other in its lane, and waits for that thread to end.
        owner: a QObject whose deletion silently cancels the job.
        lasting: the job goes on when another project is opened.
        rests_for: lanes. While any of them has work, this job rests at its next yield.
        """
        job = Job(title, steps, **options)
        if job.lane is not None:
            self.cancel(job.lane)
        self._jobs.append(job)
        # The job holds back until the click that started it has been dealt with.
        self._pulse.miss()
        QTimer.singleShot(1, self, self._pulse.beat)  # at 0 it would come before the painting
        self._launch(job)
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()
        return job

    def call(self, title: str, function: Callable[[], Any], **options: Any) -> Job:
        """Run a plain function as a job, with the options of `start`."""

        def steps() -> Generator[None, None, Any]:
            yield from ()
            return function()

        return self.start(title, steps(), **options)

    def running(self, lane: str | None = None) -> list[Job]:
        return [job for job in self._jobs if job.running and lane in (None, job.lane)]

    def is_idle(self) -> bool:
        """Whether every thread has ended, those of cancelled jobs too."""
        return not self._jobs

    def cancel(self, lane: str) -> None:
        for job in self.running(lane):
            job.cancel()

    def cancel_project_work(self) -> None:
        for job in self.running():
            if not job.lasting:
                job.cancel()

    def wait(self, lane: str) -> None:
        """Block until the lane is empty and its endings are announced."""
        while waiting := [job for job in self._jobs if job.lane == lane]:
            if waiting[0]._thread:
                self._pulse.stand_aside()
                waiting[0]._thread.join()
            self._attend(waiting[0])

    def shutdown(self) -> None:
        """Cancel everything and wait for the threads."""
        while running := self.running():
            running[0].cancel()
        for job in self._jobs:
            if job._thread:
                job._thread.join()
        self._jobs.clear()
        self._timer.stop()

    def _launch(self, job: Job) -> None:
        ahead = (other for other in self._jobs if other._thread and other.lane == job.lane)
        importing = (
            other._thread.is_alive()
            for other in self._jobs
            if other._thread and other.lane == Lane.PRELOADING
        )
        if (job.lane is None or not any(ahead)) and not any(importing):
            job._thread = threading.Thread(
                target=job._work, args=[self._pulse], name=f"homolog job {job.title}"
            )
            job._thread.start()

    def _poll(self) -> None:
        self._pulse.beat()
        for job in list(self._jobs):
            # A callback that opens a dialog lets this method run again inside it.
            if job in self._jobs:
                self._attend(job)
        if not self._jobs:
            self._timer.stop()

    def _attend(self, job: Job) -> None:
        if not job._is_wanted():
            job.cancel()
        job._is_resting = any(map(self.running, job.rests_for))
        if job._thread is None and job.running:
            self._launch(job)
        elif job._thread is None or not job._thread.is_alive():
            self._jobs.remove(job)
            self._end(job)
        elif job.running and not job._items.empty() and time.monotonic() - job._reported >= PROGRESS_SECONDS:
            self._pulse.miss()
            job._report()

    def _end(self, job: Job) -> None:
        if job.running:
            job._report()
        announce, job.running = job.running, False
        result, error = job._outcome or (None, None)
        job._outcome = None
        self.changed.emit()
        if not announce:
            log.debug("Cancelled: %s", job.title, exc_info=error)
        elif error is not None:
            (job.on_failed or self.failed.emit)(error)
        elif job.on_finished:
            job.on_finished(result)
