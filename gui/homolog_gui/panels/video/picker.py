"""Chooses varied frames to label: by itself for a video that has just come in, and more when asked."""

import os
from collections.abc import Generator
from functools import partial

from PySide6.QtCore import QObject

from homolog.project import frames
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts

FIRST, MORE = 10, 5  # frames
LANE = "pick frames"


def _pick(video: str, count: int, known: list[int]) -> Generator[float, None, list[int]]:
    from homolog.tasks.tracking.picking import pick_frames

    return (yield from pick_frames({video: known}, count)).get(video, [])


class Picker(QObject):
    def __init__(self, workspace: Workspace, cursor: FrameCursor) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs = workspace.document, workspace.jobs
        self._cursor = cursor
        self._seen: set[str] = set()
        self._document.opened.connect(self._seen.clear)
        self._cursor.changed.connect(self._greet)

    def pick_more(self) -> None:
        self._start(MORE)

    def _greet(self) -> None:
        cursor, overview = self._cursor, self._cursor.overview
        if cursor.info and cursor.video not in self._seen:
            self._seen.add(cursor.video)
            if overview.chosen == [0] and not overview.labelled and cursor.tracks is None:
                self._start(FIRST - 1)

    def _start(self, count: int) -> None:
        video, overview = self._cursor.video, self._cursor.overview
        steps = _pick(video, count, overview.labelled + overview.chosen)
        self._jobs.start(
            "Picking varied frames", steps, lane=f"{LANE} {video}", on_finished=partial(self._add, video)
        )

    def _add(self, video: str, picked: list[int]) -> None:
        project = self._document.project
        if not picked:
            self._document.notify(f"Every frame of {os.path.basename(video)} is in the list already.")
        elif video in project.files():
            self._cursor.keep(video, picked)
            self._document.amend(frames.with_frames(project, video, picked))
            self._document.notify(
                f"Picked {parts.count(len(picked), 'varied frame')} to label. A and D move between them."
            )
