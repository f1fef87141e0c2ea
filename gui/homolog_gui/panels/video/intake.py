"""Takes tracked frames into the project as they come, and keeps them in step with edits, undo and redo."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from homolog.project import Recording, Tracks, frames
from homolog.project.arrivals import Arrivals, Found, TrackDeletion, TrackSwap
from homolog.project.recordings import with_due
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.history import Change, Step
from homolog_gui.state.jobs import Lane
from homolog_gui.state.rebasing import rebased
from homolog_gui.state.workspace import Workspace

TAKING_IN_MILLISECONDS = 500


class Intake(QObject):
    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self._cursor = workspace.document, workspace.jobs, cursor
        self._arrivals: Arrivals | None = None  # while tracking runs
        self._video = self._run = ""
        self._found: list[Found] = []
        self._recording = Recording()  # as it was at the start
        self._due: int | None = None  # likewise
        self._own: Tracks | None = None  # as last put into the project
        self._held: Tracks | None = None  # as they were, while a swap or a deletion is undone or redone
        self._timer = QTimer(self, interval=TAKING_IN_MILLISECONDS)
        self._timer.timeout.connect(self._take_in)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.replaying.connect(self._on_replaying)
        self._document.replayed.connect(self._on_replayed)

    @property
    def deleted_tracks(self) -> set[str]:
        """Those that were deleted while this tracking ran."""
        return self._arrivals.deleted_tracks if self._arrivals else set()

    def begin(self, video: str, start: int, keypoints: tuple[str, ...], run: str) -> None:
        self._arrivals = Arrivals(self._document.project, video, start, keypoints)
        self._video, self._run = video, run
        self._recording, self._due = (
            self._document.project.recording(video),
            self._document.project.due.get(video),
        )
        self._timer.start()

    def add(self, found: list[Found]) -> None:
        self._found += found

    def finish(self, *, is_whole: bool) -> bool:
        """Make all that came one undo step. False if nothing did."""
        from homolog.tasks.tracking.naming import agree_names

        self._take_in()
        self._cursor.leaving.emit()
        document, video, arrivals = self._document, self._video, self._arrivals
        is_meeting_due, is_outdated = self._is_meeting_due(), self._is_outdated()
        self.abandon()
        if is_outdated and video in document.project.tracks:
            document.amend(with_due(document.project, [video], 0))
        if is_meeting_due and is_whole:
            document.amend(with_due(document.project, [video], None))
        if arrivals is None or arrivals.stop == arrivals.start or video not in document.project.tracks:
            return False
        self._cursor.tracked = ""
        after = agree_names(document.project, video, is_new=arrivals.before is None)
        earlier = {**document.project.tracks, video: arrivals.before}
        before = replace(document.project, tracks={file: each for file, each in earlier.items() if each})
        document.amend(with_due(before, [video] * is_meeting_due, self._due))
        document.apply("Track the video", after)
        return True

    def abandon(self) -> None:
        self._timer.stop()
        self._arrivals, self._found, self._own, self._held = None, [], None, None

    def _take_in(self) -> None:
        arrivals, found, self._found = self._arrivals, self._found, []
        if arrivals is None or not found:
            return
        if self._video not in self._document.project.files():  # it was removed or relinked meanwhile
            self._jobs.cancel(Lane.TRACKING)
            return
        self._cursor.leaving.emit()
        project = self._document.project
        tracks = arrivals.added(project, project.tracks.get(self._video), found)
        self._put(tracks.by_run(self._run, arrivals.start, arrivals.stop))
        if self._is_meeting_due():  # so that after a crash it goes on from here
            self._document.amend(with_due(self._document.project, [self._video], arrivals.stop))

    def _is_outdated(self) -> bool:
        now, then = self._document.project.recording(self._video), self._recording
        return (now.animals, now.region) != (then.animals, then.region)

    def _is_meeting_due(self) -> bool:
        """Not if it began after the frame that was due."""
        is_due = self._arrivals is not None and self._due is not None and self._arrivals.start <= self._due
        return is_due and not self._is_outdated()

    def _put(self, tracks: Tracks) -> None:
        self._own = tracks
        self._document.amend(frames.with_tracks(self._document.project, self._video, tracks))
        self._cursor.refresh(self._video)

    def _sides(self, change: Change) -> tuple[Tracks | None, Tracks | None]:
        """The video's tracks before and after the change; None twice if it leaves all tracks alone."""
        old, new = change.parts.get("tracks", ({}, {}))
        return old.get(self._video), new.get(self._video)

    def _on_project_changed(self, change: Change) -> None:
        """Corrections and changed landmarks reach the tracks that undoing this tracking goes back to."""
        (old, new), arrivals = self._sides(change), self._arrivals
        if arrivals and arrivals.before and old and new and new not in (old, self._own) and not self._held:
            is_renaming = old.blocks is new.blocks and len(old.names) == len(new.names)
            renamed = dict(zip(old.names, new.names, strict=True)) if is_renaming else {}
            arrivals.follow(rebased(old, new, arrivals.before).only_searched(), renamed)
        if new is not self._own:
            self._own = None

    def _on_replaying(self, step: Step) -> None:
        old, new = self._sides(step.change)
        if self._arrivals is None or old is new:
            return
        if isinstance(step.meaning, TrackSwap | TrackDeletion):
            self._cursor.leaving.emit()
            self._held = self._document.project.tracks.get(self._video)
        elif not (old and new) or old.searched != new.searched or old.runs != new.runs:
            # The tracks that this run goes on from would go. So it ends, and is itself what is undone.
            for job in self._jobs.running(Lane.TRACKING):
                job.stop_now()

    def _on_replayed(self, step: Step, is_undo: bool) -> None:
        arrivals, tracks, self._held = self._arrivals, self._held, None
        if arrivals is None or tracks is None:
            return
        if isinstance(step.meaning, TrackSwap):
            self._put(arrivals.swapped(tracks, step.meaning))
        elif isinstance(step.meaning, TrackDeletion) and (source := self._sides(step.change)[0]):
            track = step.meaning.track
            self._put(
                arrivals.restored(tracks, track, source) if is_undo else arrivals.deleted(tracks, track)
            )
