"""Which frame of which video is on screen.

The rest of the window works on instances. So the frame on screen is lent some, made from the tracks, and
gives them back when it is left, unless it has been labelled.
"""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.images.video import VideoInfo, probe, stated_times
from homolog.project import Tracks, frames, split_frame
from homolog.project.video_overview import VideoOverview
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace


def _probe(video: str) -> tuple[VideoInfo | None, Floats]:
    try:
        return probe(video), stated_times(video)
    except ImageError:  # the canvas says why
        return None, np.zeros(0)


class FrameCursor(QObject):
    moved = Signal()  # `frame`, also while playing
    changed = Signal()  # `video`, `info` or `overview`
    leaving = Signal()  # lent instances are about to go

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self.video = ""  # empty on a still image
        self.info: VideoInfo | None = None  # until it is known, and if the video cannot be read
        self.times: Floats = np.zeros(0)  # of each frame, in seconds, if `info` is there and the file says
        self.frame = 0
        self._overview, self._is_stale = VideoOverview(), False
        # One edit can change the project several times, and an hour of frames is summarised only once.
        self._announcing = QTimer(self, singleShot=True)
        self._announcing.timeout.connect(self.changed)
        self.tracked = ""  # the video that is being tracked: its animals may yet take their tracks' names
        self._lent: set[tuple[str, int]] = set()
        self._refreshed: Tracks | None = None  # the tracks that the suggestions were last made from
        self._tidying = QTimer(self, singleShot=True)
        self._tidying.timeout.connect(self._tidy)
        self._document.opened.connect(self._on_opened)
        self._document.videos_changed.connect(self._forget_video)
        self._document.view_changed.connect(self._follow_view)
        self._document.project_changed.connect(self._on_project_changed)
        self._follow_view()

    @property
    def tracks(self) -> Tracks | None:
        return self._document.project.tracks.get(self.video)

    @property
    def overview(self) -> VideoOverview:
        if self._is_stale:
            present = frames.frames_of(self._document.project, self.video) if self.video else {}
            labelled = {
                frame for frame, instances in present.items() if any(i.is_labelled for i in instances)
            }
            chosen = [
                frame for frame in present if frame not in labelled and not self.is_lent(self.video, frame)
            ]
            self._overview.update(self.tracks, sorted(labelled), chosen)
            self._is_stale = False
        return self._overview

    @property
    def track(self) -> str:
        """The track of the instance that the user is working on."""
        return self._document.view[0].name if self._document.view else ""

    def is_lent(self, video: str, frame: int) -> bool:
        return (video, frame) in self._lent

    def keep(self, video: str, kept: list[int]) -> None:
        """These frames keep their instances when they are left."""
        self._lent -= {(video, frame) for frame in kept}

    def clamped(self, frame: int) -> int:
        return max(0, min(frame, self.info.frames - 1 if self.info else self.frame))

    def pass_over(self, frame: int) -> None:
        """Say that the canvas shows this frame for a moment. The document stays where it is."""
        self.frame = frame
        self.moved.emit()

    def go(self, frame: int, track: str | None = None) -> None:
        """Show a frame to work on, with `track` as the instance, or else the present one if it is there."""
        document, video, frame = self._document, self.video, self.clamped(frame)
        if not video:
            return
        self.leaving.emit()
        present = frames.frames_of(document.project, video).get(frame, [])
        if not present:
            self._lent.add((video, frame))
        if all(each.is_empty for each in present):
            document.amend(frames.with_frames(document.project, video, [frame]))
            present = frames.frames_of(document.project, video)[frame]
        wanted = self.track if track is None else track
        key = next((each.key for each in present if each.key.name == wanted), present[0].key)
        if document.view == (key,):
            document.view_changed.emit()  # the canvas may have shown other frames meanwhile
        else:
            keypoint = document.keypoint
            document.show((key,))
            document.select(keypoint)
        self._tidy()

    def visit(self, video: str, frame: int | None = None) -> None:
        """Show any of the project's videos: at this frame, or else at the first that has instances."""
        present = frames.frames_of(self._document.project, video)
        if frame is not None and frame not in present:
            self._lent.add((video, frame))
            self._document.amend(frames.with_frames(self._document.project, video, [frame]))
            present = frames.frames_of(self._document.project, video)
        self._document.show((present[min(present) if frame is None else frame][0].key,))

    def refresh(self, video: str) -> None:
        """Bring the suggestions of the frames that have instances up to date with the tracks."""
        project = self._document.project
        stale = [
            frame
            for frame, instances in frames.frames_of(project, video).items()
            if video != self.tracked or not any(each.is_labelled for each in instances)
        ]
        if video == self.video:
            self._refreshed = project.tracks.get(video)
        self._document.amend(frames.with_frames(project, video, stale))

    def _tidy(self) -> None:
        self.leaving.emit()
        shown = {split_frame(key.image) for key in self._document.view}
        for video, frame in self._lent - shown:
            self._lent.remove((video, frame))
            self._document.amend(frames.without_frame(self._document.project, video, frame))
        if self.video and self._refreshed is not self.tracks:  # imported, or undone
            self.refresh(self.video)

    def _on_opened(self) -> None:
        self._lent.clear()
        self._forget_video()

    def _forget_video(self) -> None:
        self.video, self.info = "", None

    def _follow_view(self) -> None:
        view = self._document.view
        file, frame = split_frame(view[0].image) if view else ("", None)
        video = "" if frame is None else file
        if video != self.video:
            self.video, self.info = video, None
            self._refreshed = self.tracks
            if video:
                found = partial(self._on_probed, video)
                self._jobs.call("Reading the video", partial(_probe, video), lane="probe", on_finished=found)
            self._summarise()
        self._tidying.start(0)
        self.pass_over(frame or 0)

    def _on_probed(self, video: str, found: tuple[VideoInfo | None, Floats]) -> None:
        if video == self.video:
            self.info, self.times = found
            self.changed.emit()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed or change.labels_changed or "tracks" in change.parts:
            self._summarise()
        if "tracks" in change.parts:
            self._tidying.start(0)

    def _summarise(self) -> None:
        self._is_stale = True
        self._announcing.start(0)
