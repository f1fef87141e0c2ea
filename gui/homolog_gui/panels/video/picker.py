"""Chooses varied frames to label: by itself for videos that have just come in, and more when asked."""

from collections.abc import Generator, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer

from homolog.project import file_of, frames
from homolog.project.recordings import listed_titles
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

FIRST, MORE = 10, 5  # frames
LANE = "pick frames"


def _pick(known: Mapping[str, list[int]], count: int) -> Generator[float, None, dict[str, list[int]]]:
    from homolog.tasks.tracking.picking import pick_frames

    return (yield from pick_frames(known, count))


class Picker(QObject):
    def __init__(self, workspace: Workspace, cursor: FrameCursor, catalogue: Catalogue) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._cursor, self._catalogue = cursor, catalogue
        self._seen: set[str] = set()
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._greet)
        self._document.opened.connect(self._seen.clear)
        catalogue.changed.connect(self._soon.start)
        self._soon.start()

    def pick_more(self, videos: Sequence[str]) -> None:
        self._start({video: self._listed(video) for video in videos}, MORE)

    def _listed(self, video: str) -> list[int]:
        present = frames.frames_of(self._document.project, video).items()
        return [
            frame
            for frame, instances in present
            if any(each.holds_work for each in instances) or not self._cursor.is_lent(video, frame)
        ]

    def _is_bare(self, video: str) -> bool:
        project = self._document.project
        first = frames.frames_of(project, video).get(0, [])
        return self._listed(video) == [0] and not (
            video in project.tracks or any(i.holds_work for i in first)
        )

    def _greet(self) -> None:
        """Each new recording gets a frame, and the first ones get enough between them to begin with."""
        videos = self._catalogue.videos
        self._seen.intersection_update(videos)
        new = [video for video in videos if video not in self._seen]
        self._seen.update(new)
        if bare := list(filter(self._is_bare, new)):
            known = {video: [0] * (video == self._cursor.video) for video in bare}
            count = max(len(bare), FIRST if bare == videos else MORE)
            self._start(known, count - (self._cursor.video in known))

    def _start(self, known: Mapping[str, list[int]], count: int) -> None:
        add = partial(self._add, known, self._document.history.recorded)
        lane = f"{LANE} {list(known)}"
        self._jobs.start("Picking varied frames", _pick(known, count), lane=lane, on_finished=add)

    def _add(self, known: Mapping[str, list[int]], recorded: int, picked: Mapping[str, list[int]]) -> None:
        document, history = self._document, self._document.history
        project, shown = document.project, {file_of(key.image) for key in document.view}
        picked = {video: some for video, some in picked.items() if video in self._catalogue.videos}
        for video, some in picked.items():
            self._cursor.keep(video, some)
            project = frames.with_frames(project, video, some)
            if not (known[video] or 0 in some or video in shown):  # frame 0 only stood in for the video
                project = frames.without_frame(project, video, 0)
        if history.recorded == recorded and history.done and not history.undone:
            before = history.done[-1].change.parts.get("instances", [project.instances])[0]
            if known.keys().isdisjoint(file_of(key.image) for key in before):
                history.extend(document.project, project)  # or undoing would leave the videos in
        document.amend(project)
        self._announce(list(known), picked)

    def _announce(self, videos: Sequence[str], picked: Mapping[str, list[int]]) -> None:
        unreadable = [video for video in videos if video in self._catalogue.problems]
        lines = [f"{listed_titles(unreadable)} cannot be read."] if unreadable else []
        if picked:
            amount = parts.count(sum(map(len, picked.values())), "varied frame")
            source = f" from {parts.count(len(picked), 'recording')}" * (len(videos) > 1)
            lines.insert(0, f"Picked {amount} to label{source}. A and D move between them.")
        if set(videos) <= set(self._catalogue.videos) or picked:
            self._document.notify(" ".join(lines) or "There is no further frame to pick.")
