"""Tracking videos in the background, one after the other. Each comes in as it is found, as one undo step."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from homolog.errors import HomologError
from homolog.images.video import probe
from homolog.project import Recording, Tracks, frames, image_title
from homolog.project.arrivals import Found
from homolog.project.facts import Animals
from homolog.project.recordings import first_untracked, fullest_frame, listed_titles, with_due, with_further
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.corrections import Corrections
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.intake import Intake
from homolog_gui.state.jobs import Job, Lane
from homolog_gui.state.training.current import CurrentModel
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.tasks.placing import Placer


def _track(
    placer: "Placer", video: str, start: int, labels: frames.Labels, before: Tracks, recording: Recording
) -> Iterator[Found | int]:
    """Also yields, once, the number of a frame with an animal that is left out.

    A frame that cannot be read has no animals, so that it is not left to do for ever.
    """
    from homolog.tasks.tracking import pose_array, track

    tracker = track(
        placer, video, start, None, recording.animals, recording.region, labels=labels, continuing=before
    )
    is_told = False
    for frame, found in tracker:
        if tracker.left_out and not is_told:
            is_told = True
            yield tracker.left_out.first
        yield from ((skipped, {}) for skipped in range(start, frame))
        yield frame, {name: pose_array(placement) for name, placement in found.items()}
        start = frame + 1
    yield from ((skipped, {}) for skipped in range(start, probe(video).frames))


class Tracking(QObject):
    changed = Signal()  # `status`, `is_busy`, `video` or `waiting`

    def __init__(self, workspace: Workspace, cursor: FrameCursor, catalogue: Catalogue) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._trainer = workspace.trainer
        self._cursor, self._catalogue = cursor, catalogue
        self._corrections, self._intake = Corrections(workspace, cursor), Intake(workspace, cursor)
        self.status = self.video = ""
        self.waiting: dict[str, int | None] = {}  # each with its first frame; None for where it is due
        self._job: Job | None = None
        self._model = CurrentModel()  # one for all that wait, or a study would mix several
        self._tracked: list[str] = []
        self._failed: list[str] = []
        # One job ends just before the next begins, so the trainer is asked a moment later.
        self._ready = QTimer(self, singleShot=True)
        self._ready.timeout.connect(self._start_if_ready)
        self._trainer.changed.connect(self._ready.start)
        self._document.opened.connect(self.stop)

    @property
    def is_busy(self) -> bool:
        return self._job is not None or bool(self.waiting)

    def usual_animals(self) -> Animals:
        """The number that a recording has unless the user says otherwise. None before the first label."""
        placer, fullest = self._trainer.placer, fullest_frame(self._document.project)
        if placer is None or (fullest and not self._trainer.current.is_from_file):
            return fullest or None
        from homolog.tasks.tracking import most_animals

        return most_animals(placer) or "any"

    def start(self, frame: int) -> None:
        """Track the video on screen from this frame to its end, once the model has learned the labels."""
        if not self.is_busy and self._cursor.info and self._prepare():
            self._enqueue({self._cursor.video: frame})

    def start_all(self, videos: Sequence[str], *, again: bool = False) -> None:
        """Track what is left of these, or all of them `again`. The project knows what is due."""
        if not (videos and (self.is_busy or self._prepare())):
            return
        self._catalogue.retry()
        project = self._document.project
        for video in videos:
            project = with_due(project, [video], 0 if again else first_untracked(project, video))
        if again:  # so that a slip can be taken back
            self._document.apply("Track all again", project)
        else:
            self._document.amend(project)
        self._enqueue(dict.fromkeys(videos))

    def stop(self) -> None:
        """What has been tracked stays."""
        self.waiting, self.status = {}, ""
        if self._job is not None:
            self._job.stop()
        self.changed.emit()

    def _prepare(self) -> bool:
        """False if there is no model, and nothing to learn one from."""
        if self._trainer.placer is None and not self._trainer.is_model_coming:
            if not any(instance.labels for instance in self._document.project.instances.values()):
                self._document.notify(
                    "Label the animals in a frame or two first, so that there is something to learn."
                )
                return False
            self._trainer.train_quickly()
        elif self._trainer.run and self._trainer.is_behind and self._trainer.has_untried_labels:
            self._trainer.catch_up()  # not one from a file, which has learned from labels that are not here
        self.status, self._tracked, self._failed = "Training…", [], []
        return True

    def _enqueue(self, videos: dict[str, int | None]) -> None:
        self.waiting |= videos
        self.changed.emit()
        self._ready.start()

    def _start_if_ready(self) -> None:
        if self._job or not self.waiting or self._trainer.is_model_coming:
            return
        if self._trainer.placer is None:
            QTimer.singleShot(50, self, self._give_up_unless_coming)
        else:
            self._model = self._trainer.current
            self._start_next()

    def _give_up_unless_coming(self) -> None:
        if self.waiting and not (self._job or self._trainer.is_model_coming):
            model = self._trainer.model
            if model is not None and model.placer is None:
                self._document.report(f"This model cannot track. {model.why_no_placer}")
            self.stop()

    def _start_next(self) -> None:
        self._cursor.leaving.emit()
        self.waiting = {video: n for video, n in self.waiting.items() if video in self._catalogue.videos}
        if not self.waiting:
            self._conclude()
            return
        project, video = self._document.project, next(iter(self.waiting))
        start = first_untracked(project, video) if (asked := self.waiting.pop(video)) is None else asked
        model = self._model.named_as(project.renamings).model
        assert model is not None and model.placer is not None
        placer = model.placer
        before = (project.tracks.get(video) or Tracks(())).with_names(placer.names)
        recording = project.recording(video)
        recording = replace(recording, animals=recording.animals or self.usual_animals())
        if start == 0:
            self._document.amend(with_further(project, video, None))
        self._intake.begin(video, start, placer.names, self._model.run_id)
        self.video = self._cursor.tracked = video
        self.status = "Looking for the animals…"
        self._job = self._jobs.start(
            "Tracking",
            _track(placer, video, start, frames.labels_of(project, video), before, recording),
            lane=Lane.TRACKING,
            on_items=partial(self._on_found, start, time.monotonic()),
            on_finished=self._on_finished,
            on_failed=self._on_failed,
            on_cancelled=self._on_cancelled,
        )
        self.changed.emit()

    def _on_found(self, start: int, began: float, items: list[Found | int]) -> None:
        for further in (each for each in items if isinstance(each, int)):
            if self.video in self._catalogue.videos:
                self._document.amend(with_further(self._document.project, self.video, further))
        if not (found := [each for each in items if not isinstance(each, int)]):
            return
        self._intake.add(found)
        infos, done = self._catalogue.infos, found[-1][0] + 1
        if self.video not in infos:
            return
        total, rate = infos[self.video].frames, (done - start) / max(time.monotonic() - began, 1e-3)
        later = (infos[v].frames - self._document.project.due.get(v, 0) for v in self.waiting if v in infos)
        left = (total - done + sum(later)) / rate
        wait = f"{left / 60:.0f} min" if left > 90 else f"{left:.0f} s"
        number = len(self._tracked) + len(self._failed) + 1
        which = f" {number} of {number + len(self.waiting)}" * (number + len(self.waiting) > 1)
        self.status = f"Tracking{which}: {(done - start) / max(total - start, 1):.0%}, {wait} left"
        self.changed.emit()

    def _on_finished(self, _: object = None) -> None:
        is_stopped = self._job is not None and self._job.stopped
        if self._keep(is_whole=not is_stopped):
            self._tracked.append(self.video)
        if is_stopped:
            self.waiting = {}
        self._go_on()

    def _on_failed(self, error: Exception) -> None:
        document, video = self._document, self.video
        self._keep(is_whole=False)
        if video not in document.project.tracks:
            document.amend(with_due(document.project, [video], None))
        self._catalogue.note_problem(video, str(error))
        if not (isinstance(error, HomologError) and (self.waiting or self._tracked or self._failed)):
            document.report(error)
        self._failed.append(video)
        self._go_on()

    def _on_cancelled(self) -> None:
        self._intake.abandon()
        if self.video in self._document.project.files():  # so it is the project that is closing
            self.waiting, self._tracked, self._failed = {}, [], []
        self._go_on()

    def _keep(self, *, is_whole: bool) -> bool:
        deleted = self._intake.deleted_tracks
        if has_tracked := self._intake.finish(is_whole=is_whole):
            self._corrections.carry_all(self.video, apart_from=deleted)
        return has_tracked

    def _go_on(self) -> None:
        self._job, self.video, self._cursor.tracked = None, "", ""
        if self.waiting:
            self._start_next()
        else:
            self._conclude()

    def _conclude(self) -> None:
        self.status, self._model, project = "", CurrentModel(), self._document.project
        self.changed.emit()
        tracked = {video: project.tracks[video] for video in self._tracked if video in project.tracks}
        lines = []
        if len(tracked) > 1:
            lines = [f"Tracked {len(tracked):,} recordings."]
        for video, tracks in tracked.items() if len(tracked) == 1 else ():
            amount = (
                f"{parts.count(len(tracks.track_names), 'track')} in {parts.count(tracks.tracked, 'frame')}"
            )
            lines = [
                f"{amount}. " + parts.native_keys("Shift+N goes to the next doubtful frame.")
                if video == self._cursor.video
                else f"{amount} of {image_title(video)}."
            ] * bool(tracks.blocks)
        if empty := [video for video, tracks in tracked.items() if not tracks.blocks]:
            where = f" in {listed_titles(empty)}" * (len(self._catalogue.videos) > 1)
            lines.append(f"No animal was found{where}. Label a few more frames, and track again.")
        if self._failed and len(self._failed) + len(tracked) > 1:
            lines.append(
                f"{listed_titles(self._failed)} could not be tracked. The list of recordings says why."
            )
        if lines:
            self._document.notify(" ".join(lines))
