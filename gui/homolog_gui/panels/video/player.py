"""Playing and scrubbing. Frames go straight to the canvas, and the document moves only when they stop."""

import queue
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QPainter

from homolog.errors import ImageError
from homolog.images.video import frame_times, read_frame, read_frames
from homolog.project import frame_key, image_title
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.drawing import TrackPainter
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasPicture
from homolog_gui.widgets.canvas.layers import Spot, Tool
from homolog_gui.widgets.canvas.pane import Pane

LANE = "play"
AHEAD = 4  # frames decoded before they are due
TICK_MILLISECONDS = 5
LATE_SECONDS = 0.1  # past this the clock waits for the decoder, so that no frame is skipped

Decoded = tuple[int, float, CanvasPicture]  # the number, the time in seconds, the picture


def _decode(video: str, start: int, ready: queue.Queue[Decoded]) -> Iterator[None]:
    times = frame_times(video)
    with closing(read_frames(video, start)) as frames:
        for frame, pixels in frames:
            while ready.full():
                time.sleep(TICK_MILLISECONDS / 1000)
                yield
            ready.put((frame, float(times[frame]), CanvasPicture(pixels)))
            yield


def _read(video: str, frame: int) -> tuple[int, CanvasPicture | None]:
    with suppress(ImageError):  # said if the user stops on it
        return frame, CanvasPicture(read_frame(video, frame))
    return frame, None


class _Screen(Tool):
    """Has the canvas while frames pass, so that a click stops them and never labels the wrong one."""

    def __init__(self, player: "Player", painter: TrackPainter) -> None:
        self._player, self._painter = player, painter

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        self._painter.paint_poses(painter, pane, self._player.shown)

    def click(self, spot: Spot) -> None:
        self._player.stop()

    def cancel(self) -> None:
        self._player.interrupt()


class Player(QObject):
    changed = Signal()  # `is_playing`

    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__(workspace.window)
        self._document, self._canvas, self._jobs = workspace.document, workspace.canvas, workspace.jobs
        self._cursor = cursor
        self._screen = _Screen(self, TrackPainter(workspace, cursor))
        self.speed = 1.0
        self.shown = 0  # the frame whose picture is on the canvas
        self._ready: queue.Queue[Decoded] = queue.Queue(AHEAD)
        self._next: Decoded | None = None
        self._clock: tuple[float, float] | None = (
            None  # when the last frame was due, and its time in the video
        )
        self._timer = QTimer(self, interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def toggle(self) -> None:
        cursor = self._cursor
        if self.is_playing:
            self.stop()
        elif cursor.info:
            self._take_canvas()
            start = cursor.frame + 1 if cursor.frame + 1 < cursor.info.frames else 0
            self._ready, self._next, self._clock = queue.Queue(AHEAD), None, None
            self._jobs.start("", _decode(cursor.video, start, self._ready), lane=LANE)
            self._timer.start()
            self.changed.emit()

    def scrub(self, frame: int) -> None:
        """Show this frame as soon as can be. Frames that were asked for meanwhile are passed over."""
        if self.is_playing:
            self._halt()
        self._take_canvas()
        self._cursor.pass_over(self._cursor.clamped(frame))
        self._fetch()

    def stop(self, frame: int | None = None, track: str | None = None) -> None:
        """Go to a frame to work on it, by default the one that has been reached."""
        self._halt()
        if self._canvas.tool is self._screen:
            self._canvas.set_tool(None)
        self._cursor.go(self._cursor.frame if frame is None else frame, track)

    def interrupt(self) -> None:
        """Something else took the canvas: Esc, another step, or another image, which then has its way."""
        self._halt()
        QTimer.singleShot(0, self, self._settle)

    def _settle(self) -> None:
        if self._canvas.tool is not self._screen and len(self._document.view) == 1:
            self._cursor.go(self._cursor.frame)

    def _halt(self) -> None:
        self._timer.stop()
        self._jobs.cancel(LANE)
        self.changed.emit()

    def _take_canvas(self) -> None:
        if self._canvas.tool is not self._screen:
            if len(self._document.view) != 1:
                self._cursor.go(self._cursor.frame)
            self.shown = self._cursor.frame
            self._canvas.set_tool(self._screen)
            self._canvas.unsetCursor()

    def _fetch(self) -> None:
        cursor = self._cursor
        if cursor.frame != self.shown and not self._jobs.running(LANE):
            work = partial(_read, cursor.video, cursor.frame)
            self._jobs.call("", work, lane=LANE, on_finished=self._on_fetched)

    def _on_fetched(self, result: tuple[int, CanvasPicture | None]) -> None:
        self._show(*result)
        self._fetch()

    def _tick(self) -> None:
        if self._next is None:
            if self._ready.empty():
                if not self._jobs.running(LANE):
                    self.stop()
                return
            self._next = self._ready.get()
        (frame, moment, picture), now = self._next, time.monotonic()
        due = now if self._clock is None else self._clock[0] + (moment - self._clock[1]) / self.speed
        if now >= due:
            self._next, self._clock = None, (max(due, now - LATE_SECONDS), moment)
            self._show(frame, picture)
            self._cursor.pass_over(frame)

    def _follow_animal(self, frame: int) -> None:
        """A zoomed view goes along with the selected animal, unless the user is watching something else."""
        tracks, track, pane = self._cursor.tracks, self._cursor.track, self._canvas.panes[0]
        if tracks is not None and not pane.fitted:
            last, now = (tracks.poses(track, each, each + 1)[0, :, :2] for each in (self.shown, frame))
            if pane.in_view(pane.to_screen(last)).any():
                pane.keep_in_view(now[np.isfinite(now[:, 0])])

    def _show(self, frame: int, picture: CanvasPicture | None) -> None:
        self._follow_animal(frame)
        self.shown, pane = frame, self._canvas.panes[0]
        pane.title = image_title(frame_key(self._cursor.video, frame))
        self._canvas.set_marks(0, ())
        self._canvas.set_picture(0, picture)
