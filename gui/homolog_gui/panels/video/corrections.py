"""Carries the user's edits on a tracked frame into the tracks, and to the frames around it."""

from collections.abc import Collection
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from homolog.project import InstanceKey, Project, frames, split_frame
from homolog.project.standing import is_corrected
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.history import Change, compare
from homolog_gui.state.jobs import Job
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.project import Instance
    from homolog.tasks.tracking.corrections import Carried

PAUSE_MILLISECONDS = 300


class Corrections(QObject):
    """What it changes joins the undo step of the edit, so that one undo takes back both."""

    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._cursor = cursor
        self._edited: dict[InstanceKey, bool] = {}  # with whether a point was moved or added
        self._recorded = self._document.history.recorded
        self._following: dict[Job, str] = {}  # each with its video
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self._flush)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.opened.connect(self._on_opened)
        self._cursor.leaving.connect(self._flush)

    def carry_all(self, video: str, apart_from: Collection[str] = ()) -> None:
        """Carry every label again, as new predictions know nothing of what was carried into the old."""
        project = self._document.project
        if video in project.tracks:
            instances = chain.from_iterable(frames.frames_of(project, video).values())
            keys = [each.key for each in instances if each.labels and each.key.name not in apart_from]
            self._carry(video, keys, announce=False)

    def _on_opened(self) -> None:
        self._abandon()
        self._recorded = self._document.history.recorded

    def _on_project_changed(self, change: Change) -> None:
        if self._document.history.undone:
            self._abandon()  # the correction was taken back
        elif "tracks" in change.parts and self._recorded != self._document.history.recorded:
            carried = {video for job, video in self._following.items() if job.running}
            self._abandon()  # the tracks were swapped under it
            for video in carried:
                self.carry_all(video)
        recorded, self._recorded = self._recorded, self._document.history.recorded
        if recorded == self._recorded or "tracks" in change.parts:  # not an edit of the user's to instances
            return
        edited: dict[InstanceKey, tuple[Instance | None, Instance | None]] = dict(change.edited)
        if change.instances_listed:
            old, new = change.parts["instances"]
            edited = {key: (old.get(key), new.get(key)) for key in old.keys() | new.keys()}
        for key, (before, after) in edited.items():
            video, frame = split_frame(key.image)
            tracks = self._document.project.tracks.get(video)
            if before is not after and tracks and frame is not None and tracks.is_searched(frame):
                self._edited[key] = self._edited.get(key, False) or bool(
                    after and is_corrected(before, after)
                )
                self._timer.start()

    def _abandon(self) -> None:
        self._edited.clear()
        while self._following:
            self._following.popitem()[0].cancel()

    def _flush(self) -> None:
        edited, self._edited = self._edited, {}
        for key, was_moved in edited.items():
            project, (video, frame) = self._document.project, split_frame(key.image)
            instances = frames.frames_of(project, video).get(frame or 0)
            if frame is None or not instances or video not in project.tracks:
                continue
            if video != self._cursor.tracked or self._cursor.is_lent(video, frame):
                tracks = frames.following_instances(project.tracks[video], {frame: instances})
                self._join(frames.with_tracks(project, video, tracks))
                if was_moved and key in project.instances:
                    self._carry(video, [key], announce=True)

    def _carry(self, video: str, keys: list[InstanceKey], *, announce: bool) -> None:
        from homolog.tasks.tracking.corrections import carry_labels

        steps, done = carry_labels(self._document.project, keys), partial(self._on_carried, video, announce)
        job = self._jobs.start(
            "Following your corrections", steps, lane=f"carry {keys[:2]}", on_finished=done
        )
        self._following = {each: own for each, own in self._following.items() if each.running} | {job: video}

    def _on_carried(self, video: str, announce: bool, carried: "list[Carried] | None") -> None:
        from homolog.tasks.tracking.corrections import with_carried

        if not carried or video not in self._document.project.tracks:
            return
        self._flush()
        project, changed = self._document.project, {each.frame for each in carried}
        project = frames.with_tracks(project, video, with_carried(project.tracks[video], carried))
        self._join(frames.with_frames(project, video, changed & frames.frames_of(project, video).keys()))
        if announce:
            self._document.notify(
                f"The correction carried over to {parts.count(len(changed), 'frame')} around it."
            )

    def _join(self, project: Project) -> None:
        if compare(self._document.project, project):
            self._document.history.extend(self._document.project, project)
            self._document.amend(project)
