"""Tracking a video in the background. The results come in as they are found, and end as one undo step."""

import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.project import Tracks, frames
from homolog.project.arrivals import Found
from homolog_gui.panels.video.corrections import Corrections
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.intake import Intake
from homolog_gui.state.jobs import Job, Lane
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer


def _track(
    placer: "Placer", video: str, start: int, labels: frames.Labels, before: Tracks
) -> Iterator[Found]:
    from homolog.tasks.tracking import pose_array, track

    for frame, found in track(placer, video, start, labels=labels, continuing=before):
        yield frame, {name: pose_array(placement) for name, placement in found.items()}


class Tracking(QObject):
    changed = Signal()  # `status` or `is_busy`

    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._trainer = workspace.trainer
        self._cursor = cursor
        self._corrections, self._intake = Corrections(workspace, cursor), Intake(workspace, cursor)
        self.status = ""
        self._job: Job | None = None
        self._waiting: int | None = None  # the frame to start from, once there is a model
        self._video = ""
        # One job ends just before the next begins, so the trainer is asked a moment later.
        self._ready = QTimer(self, singleShot=True)
        self._ready.timeout.connect(self._start_if_ready)
        self._trainer.changed.connect(self._ready.start)
        self._document.opened.connect(self.stop)

    @property
    def is_busy(self) -> bool:
        return self._job is not None or self._waiting is not None

    def start(self, frame: int) -> None:
        """Track the video on screen from this frame to its end, once the model has learned the labels."""
        if self.is_busy or not self._cursor.info:
            return
        if self._trainer.placer is None and not self._trainer.is_model_coming:
            if not any(instance.labels for instance in self._document.project.instances.values()):
                self._document.notify(
                    "Label the animals in a frame or two first, so that there is something to learn."
                )
                return
            self._trainer.train_quickly()
        elif self._trainer.run and self._trainer.is_behind and self._trainer.has_untried_labels:
            self._trainer.catch_up()  # not one from a file, which has learned from labels that are not here
        self._waiting, self._video, self.status = frame, self._cursor.video, "Training…"
        self.changed.emit()
        self._ready.start()

    def stop(self) -> None:
        """What has been tracked stays."""
        self._waiting, self.status = None, ""
        if self._job is not None:
            self._job.stop()
        self.changed.emit()

    def _start_if_ready(self) -> None:
        placer, start, info = self._trainer.placer, self._waiting, self._cursor.info
        if start is None or self._trainer.is_model_coming:
            return
        if placer is None or info is None or self._cursor.video != self._video:
            QTimer.singleShot(50, self, self._give_up_unless_coming)
            return
        self._cursor.leaving.emit()
        project, video = self._document.project, self._video
        self._waiting, before = None, (project.tracks.get(video) or Tracks(())).with_names(placer.names)
        self._intake.begin(video, start, placer.names, self._trainer.current.run_id)
        self._cursor.names_agree, self.status = False, "Looking for the animals…"
        self._job = self._jobs.start(
            "Tracking",
            _track(placer, video, start, frames.labels_of(project, video), before),
            lane=Lane.TRACKING,
            on_items=partial(self._on_found, start, info.frames, time.monotonic()),
            on_finished=self._on_finished,
            on_failed=self._on_failed,
            on_cancelled=self._end,
        )
        self.changed.emit()

    def _give_up_unless_coming(self) -> None:
        if self._waiting is not None and not self._trainer.is_model_coming:
            model = self._trainer.model
            if model is not None and model.placer is None:
                self._document.report(f"This model cannot track. {model.why_no_placer}")
            self.stop()

    def _on_found(self, start: int, total: int, began: float, found: list[Found]) -> None:
        self._intake.add(found)
        done = found[-1][0] + 1
        rate = (done - start) / max(time.monotonic() - began, 1e-3)
        left = (total - done) / rate
        wait = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
        self.status = f"Tracking: {(done - start) / (total - start):.0%}, {wait} left"
        self.changed.emit()

    def _on_finished(self, _: object = None) -> None:
        document, video, deleted = self._document, self._video, self._intake.deleted_tracks
        has_tracked = self._intake.finish()
        self._end()
        if not has_tracked:
            return
        tracked = document.project.tracks[video]
        self._corrections.carry_all(video, apart_from=deleted)
        count = sum(stop - start for start, stop in tracked.searched)
        names = tracked.track_names
        document.notify(
            f"{parts.count(len(names), 'track')} in {parts.count(count, 'frame')}. "
            + parts.native_keys("Shift+N goes to the next doubtful frame.")
            if names
            else "No animal was found. Label a few more frames, and track again."
        )

    def _on_failed(self, error: Exception) -> None:
        self._on_finished()
        self._document.report(error)

    def _end(self) -> None:
        self._intake.abandon()
        self._job, self.status, self._cursor.names_agree = None, "", True
        self.changed.emit()
