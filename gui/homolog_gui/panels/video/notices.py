"""Banners for what tracking has left: recordings that are still due, and an animal that was not counted."""

from functools import partial

from PySide6.QtCore import QObject

from homolog.project import image_title
from homolog.project.recordings import with_further, with_settings
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.notices import Banners

DUE, FURTHER = "tracking due", "further animal"


class TrackingNotices(QObject):
    def __init__(
        self, workspace: Workspace, banners: Banners, cursor: FrameCursor, tracking: Tracking
    ) -> None:
        super().__init__(workspace.window)
        self._document, self._banners = workspace.document, banners
        self._cursor, self._tracking = cursor, tracking
        self._document.opening_finished.connect(self._offer_due)
        self._document.project_changed.connect(self._on_project_changed)
        cursor.changed.connect(self._offer_further)
        tracking.changed.connect(self._on_tracking_changed)
        self._offer_due()
        self._offer_further()

    def _on_project_changed(self, change: Change) -> None:
        if "recordings" in change.parts:
            self._offer_further()
        if "due" in change.parts and self._banners.text(DUE):
            self._offer_due()

    def _on_tracking_changed(self) -> None:
        if self._tracking.is_busy:
            self._banners.remove(DUE)

    def _offer_due(self) -> None:
        if due := list(self._document.project.due):
            text = f"{parts.count(len(due), 'recording')} {'are' if due[1:] else 'is'} still to be tracked."
            self._banners.post(DUE, text, {"Continue": self._continue}, offers="motion-play-outline")
        else:
            self._banners.remove(DUE)

    def _continue(self) -> None:
        project = self._document.project
        self._tracking.start_all([video for video in project.files() if video in project.due])

    def _offer_further(self) -> None:
        recordings = self._document.project.recordings
        further = {video: each.further for video, each in recordings.items() if each.further is not None}
        if not further:
            self._banners.remove(FURTHER)
            return
        video = self._cursor.video if self._cursor.video in further else next(iter(further))
        others = f" So may {parts.count(len(further) - 1, 'other recording')}." * (len(further) > 1)
        text = f"{image_title(video)} may have one more animal than is tracked, in frame {further[video]:,}."
        actions = {
            "Show": partial(self._cursor.visit, video, further[video]),
            "Track it too": partial(self._add, video),
            "It is no animal": partial(self._dismiss, video),
        }
        self._banners.post(FURTHER, text + others, actions, closable=False)

    def _add(self, video: str) -> None:
        project = self._document.project
        animals = project.recording(video).animals or self._tracking.usual_animals()
        more = animals + 1 if isinstance(animals, int) else "any"
        self._document.apply("Add an animal", with_settings(project, [video], animals=more))
        self._tracking.start_all([video])

    def _dismiss(self, video: str) -> None:
        self._document.apply("Pass over the animal", with_further(self._document.project, video, None))
