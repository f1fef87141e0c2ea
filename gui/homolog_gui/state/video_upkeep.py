"""Keeps each video's fingerprint, and withholds a video that is no longer the one that was labelled."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from homolog.formats.project_file.frame_migration import Renumbering, find_renumberings, renumbered
from homolog.images.cache import clear_memory_caches
from homolog.images.video_changes import (
    bound_videos,
    describe_changed,
    differing_fingerprints,
    with_fingerprints,
)
from homolog.images.video_fingerprint import expect_fingerprints
from homolog.project import Project
from homolog_gui.state.history import Change
from homolog_gui.state.workflow import has_video
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.notices import Banners

LANE = "fingerprints"
ADVICE = (
    "All labels are kept. Locate the original. Use another file only if every frame has kept its number: "
    "after a cut at the start, the labels would lie on the wrong frames."
)


def use_anyway(count: int) -> str:
    return "Use this file anyway" if count == 1 else "Use these files anyway"


def _look(project: Project) -> tuple[dict[str, str], dict[str, str]]:
    """The fingerprints to note without a word, and those of videos that changed under their labels."""
    differing, bound = differing_fingerprints(project), bound_videos(project)
    changed = {video: now for video, now in differing.items() if video in bound}
    return {video: now for video, now in differing.items() if video not in bound}, changed


class VideoUpkeep(QObject):
    def __init__(self, workspace: Workspace, banners: Banners, locate: Callable[[], object]) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._banners, self._locate = banners, locate
        self._changed: Mapping[str, str] = {}
        self._has_videos = False
        self._document.opened.connect(self._on_opened)
        self._document.project_changed.connect(self._on_project_changed)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._on_application_state)

    def follow_files(self) -> None:
        self._has_videos = has_video(self._document.project)
        self.look()

    def look(self) -> None:
        if self._has_videos:
            work = partial(_look, self._document.project)
            self._jobs.call("", work, lane=LANE, on_finished=self._on_looked)
            if any(each.awaits_renumbering for each in self._document.project.recordings.values()):
                find = partial(find_renumberings, self._document.project)
                self._jobs.call("Reading the video", find, lane="renumbering", on_finished=self._renumber)
        else:
            self._jobs.cancel(LANE)
            self._on_looked(({}, {}))

    def _on_opened(self) -> None:
        self._changed = {}
        self._expect()

    def _on_project_changed(self, change: Change) -> None:
        if "recordings" in change.parts:
            self._expect()
            self.look()

    def _on_application_state(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:  # the user may come from a video editor
            self.look()

    def _expect(self) -> None:
        expect_fingerprints(bound_videos(self._document.project))

    def _on_looked(self, found: tuple[dict[str, str], dict[str, str]]) -> None:
        (noted, changed), project, before = found, self._document.project, self._changed
        self._changed = changed
        self._document.amend(with_fingerprints(project, noted))
        self._expect()
        if changed != before or any(project.recording(video).fingerprint for video in noted):
            clear_memory_caches()
            self._document.read_videos_again()
        if changed:
            text = f"{describe_changed(list(changed))} {ADVICE}"
            actions = {"Locate…": self._locate, use_anyway(len(changed)): self._accept}
            self._banners.post("changed", text, actions, closable=False)
        else:
            self._banners.remove("changed")

    def _renumber(self, found: Mapping[str, Renumbering]) -> None:
        """An old project's video was missing when it opened, and has been put back."""
        self._document.apply("Keep the labels on their frames", renumbered(self._document.project, found))

    def _accept(self) -> None:
        self._document.apply(
            "Use the changed video", with_fingerprints(self._document.project, self._changed)
        )
