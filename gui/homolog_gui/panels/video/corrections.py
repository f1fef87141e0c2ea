"""Carries the user's edits on a tracked frame into the tracks, and to the frames around it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from homolog.arrays import Floats
from homolog.project import InstanceKey, Project, frames, split_frame
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.history import Change, compare
from homolog_gui.state.jobs import Job
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

if TYPE_CHECKING:
    from homolog.project import Instance

PAUSE_MILLISECONDS = 300


def _is_corrected(old: "Instance | None", new: "Instance") -> bool:
    before = {**old.suggestions, **old.labels} if old else {}
    return any(name not in before or before[name][:2] != point[:2] for name, point in new.labels.items())


class Corrections(QObject):
    """What it changes joins the undo step of the edit, so that one undo takes back both."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._cursor = workspace.shared(FrameCursor)
        self._edited: dict[InstanceKey, bool] = {}  # with whether a point was moved or added
        self._recorded = self._document.history.recorded
        self._following: list[Job] = []
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self._flush)
        self._document.project_changed.connect(self._on_project_changed)
        self._document.opened.connect(self._on_opened)
        self._cursor.leaving.connect(self._flush)

    def _on_opened(self) -> None:
        self._abandon()
        self._recorded = self._document.history.recorded

    def _on_project_changed(self, change: Change) -> None:
        if self._document.history.undone or (
            "tracks" in change.parts and self._recorded != self._document.history.recorded
        ):
            self._abandon()  # the correction was taken back, or the tracks were swapped under it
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
                    after and _is_corrected(before, after)
                )
                self._timer.start()

    def _abandon(self) -> None:
        self._edited.clear()
        while self._following:
            self._following.pop().cancel()

    def _flush(self) -> None:
        edited, self._edited = self._edited, {}
        for key, is_corrected in edited.items():
            project, (video, frame) = self._document.project, split_frame(key.image)
            instances = frames.frames_of(project, video).get(frame or 0)
            if frame is None or not instances or video not in project.tracks:
                continue
            if self._cursor.names_agree or self._cursor.is_lent(video, frame):
                tracks = frames.following_instances(project.tracks[video], {frame: instances})
                self._join(frames.with_tracks(project, video, tracks))
                if is_corrected and key in project.instances:
                    self._improve(video, frame, key.name)

    def _improve(self, video: str, frame: int, track: str) -> None:
        from homolog.tasks.tracking.corrections import improve_around

        project, placer = self._document.project, self._document.placer
        if placer is not None:
            steps = improve_around(placer, project, video, frame, track)
            done = partial(self._on_improved, video, track)
            lane = f"correction {frame} {track}"
            self._following.append(
                self._jobs.start("Following the correction", steps, lane=lane, on_finished=done)
            )

    def _on_improved(self, video: str, track: str, poses: dict[int, Floats] | None) -> None:
        project = self._document.project
        tracks = project.tracks.get(video)
        if not poses or tracks is None:
            return
        if any(len(pose) != len(tracks.names) for pose in poses.values()):
            return
        self._flush()
        project, tracks = self._document.project, self._document.project.tracks[video]
        tracks = tracks.with_frames(
            (frame, tracks.at(frame) | {track: pose}) for frame, pose in poses.items()
        )
        project = frames.with_tracks(project, video, tracks)
        self._join(frames.with_frames(project, video, poses.keys() & frames.frames_of(project, video).keys()))
        self._document.notify(f"The correction carried over to {parts.count(len(poses), 'frame')} around it.")

    def _join(self, project: Project) -> None:
        if compare(self._document.project, project):
            self._document.history.extend(self._document.project, project)
            self._document.amend(project)
