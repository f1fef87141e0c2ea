"""Offers the photographs that have arrived in a project's folders."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject

from homolog.images.newcomers import decline_images, new_images
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.notices import Banners

TOPIC = "new images"


class Newcomers(QObject):
    """It looks when a project opens, and whenever the user comes back to the window."""

    def __init__(self, workspace: Workspace, banners: Banners, add: Callable[[Sequence[Path]], None]) -> None:
        super().__init__(workspace.window)
        self._document, self._jobs, self._banners, self._add = (
            workspace.document,
            workspace.jobs,
            banners,
            add,
        )
        self._passed: set[str] | None = None  # not to be mentioned again; None before the first look
        self._document.project_changed.connect(self._on_project_changed)
        workspace.window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self.look()
        return False

    def look_afresh(self) -> None:
        """For a project that was read from a file: whatever it has not declined is new."""
        self._passed = set()
        self.look()

    def _on_project_changed(self, change: Change) -> None:
        """Whoever has just picked some images out of a folder does not want the others."""
        if change.instances_listed:
            self._banners.remove(TOPIC)
            self._passed = None
            self.look()

    def look(self) -> None:
        project = self._document.project
        if self._document.workflow == "specimens" and project.instances:
            self._jobs.call("", partial(new_images, project), lane=TOPIC, on_finished=self._offer)

    def _offer(self, files: list[str]) -> None:
        if self._passed is None:
            self._passed = set(files)
        new = [file for file in files if file not in self._passed]
        if not new:
            self._banners.remove(TOPIC)
            return
        which = f"{', such as' if new[1:] else ':'} {os.path.basename(new[0])}"
        text = f"Found {parts.count(len(new), 'new image')} beside the project's own{which}."
        actions = {"Add to the project": partial(self._take, new), "Leave out": partial(self._decline, new)}
        self._banners.post(TOPIC, text, actions, closable=False, offers="image-plus")

    def _take(self, files: list[str]) -> None:
        self._banners.remove(TOPIC)
        self._add([Path(file) for file in files if os.path.isfile(file)])

    def _decline(self, files: list[str]) -> None:
        self._banners.remove(TOPIC)
        self._document.apply("Leave out the new images", decline_images(self._document.project, files))
