"""What each of the project's videos holds, or why it cannot be read."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QObject, Signal

from homolog.errors import ImageError
from homolog.images.video import VideoInfo, probe
from homolog.project.recordings import first_untracked, videos_of
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace

LANE = "catalogue"


def _read(videos: Sequence[str]) -> Iterator[tuple[str, VideoInfo | str]]:
    for video in videos:
        try:
            yield video, probe(video)
        except ImageError as error:
            yield video, str(error)


class Catalogue(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self.videos: list[str] = []
        self.infos: dict[str, VideoInfo] = {}
        self.problems: dict[str, str] = {}
        self._document.opened.connect(self._read_again)
        self._document.videos_changed.connect(self._read_again)
        self._document.project_changed.connect(self._on_project_changed)
        self._read_again()

    def is_done(self, video: str) -> bool:
        """Whether it is known that no frame is left to track."""
        info = self.infos.get(video)
        return info is not None and first_untracked(self._document.project, video) >= info.frames

    def note_problem(self, video: str, problem: str) -> None:
        self.problems[video] = problem
        self.changed.emit()

    def retry(self) -> None:
        """A file may have been copied again, or its drive plugged in."""
        self.infos = {video: info for video, info in self.infos.items() if video not in self.problems}
        self.problems = {}
        self._read_unknown()

    def _read_again(self) -> None:
        self.videos, self.infos = videos_of(self._document.project), {}
        self.retry()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed and (videos := videos_of(self._document.project)) != self.videos:
            self.videos = videos
            self.retry()

    def _read_unknown(self) -> None:
        self._jobs.cancel(LANE)
        if unknown := [video for video in self.videos if video not in self.infos]:
            self._jobs.start("Reading the videos", _read(unknown), lane=LANE, on_items=self._on_read)
        self.changed.emit()

    def _on_read(self, found: list[tuple[str, VideoInfo | str]]) -> None:
        for video, outcome in found:
            if isinstance(outcome, str):
                self.problems[video] = outcome
            else:
                self.infos[video] = outcome
        self.changed.emit()
