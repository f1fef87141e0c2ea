"""Notices images that have moved or been resized since they were labelled, and offers to mend that."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from homolog.images.listing import list_images
from homolog.project import Project, file_of
from homolog.project.relinking import find_moved, missing_images, relink
from homolog.project.resizing import Resized, describe_resized, keep_labels, rescale, resized_images
from homolog_gui.state.history import Change
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.notices import Banners


def _find_moves(project: Project, folder: Path) -> dict[str, str]:
    return find_moved(missing_images(project), list_images([folder], videos=True).found)


def _find_resized(project: Project) -> dict[str, Resized]:
    from homolog.formats.common.findings import size_if_readable

    return resized_images(project, size_if_readable)


class Upkeep(QObject):
    def __init__(self, workspace: Workspace, banners: Banners) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document, self._jobs = workspace, workspace.document, workspace.jobs
        self._banners = banners
        self._files: set[str] | None = None  # as last looked at
        self._document.opened.connect(self._forget)
        self._document.project_changed.connect(self._on_project_changed)

    def locate_images(self, folder: Path | None = None) -> None:
        if folder := folder or self._workspace.ask_folder("Choose the folder that now holds the images"):
            work = partial(_find_moves, self._document.project, folder)
            self._jobs.call("Looking for images", work, on_finished=self._on_moves_found)

    def _on_moves_found(self, moves: dict[str, str]) -> None:
        project = relink(self._document.project, moves)
        if project is self._document.project:
            self._document.report(
                "None of the missing images could be told by name in that folder. Try another."
            )
        else:
            self._document.apply("Relink images", project)
            self._document.notify(f"Found {parts.count(len(moves), 'image')}.")

    def _forget(self) -> None:
        self._files = None

    def _on_project_changed(self, change: Change) -> None:
        project = self._document.project
        # A save notes the sizes of newly labelled images, which changes none that were known.
        old, new = change.parts.get("sizes", ({}, {}))
        look = any(new.get(file, size) != size for file, size in old.items())
        if change.instances_listed:
            before, self._files = self._files, {file_of(key.image) for key in project.instances}
            look |= before != self._files
        if look:
            self._jobs.call(
                "", partial(missing_images, project), lane="missing", on_finished=self._on_missing_found
            )
            self._jobs.call(
                "", partial(_find_resized, project), lane="resized", on_finished=self._on_resized_found
            )

    def _on_resized_found(self, resized: Mapping[str, Resized]) -> None:
        self._banners.remove("resized")
        if resized:
            actions = {
                "Rescale the labels": partial(self._mend, "Rescale the labels", rescale, resized),
                "They are right": partial(self._mend, "Keep the labels", keep_labels, resized),
            }
            self._banners.post("resized", describe_resized(resized), actions)

    def _mend(self, text: str, edit: Callable[..., Project], resized: Mapping[str, Resized]) -> None:
        self._banners.remove("resized")
        self._document.apply(text, edit(self._document.project, resized))

    def _on_missing_found(self, missing: list[str]) -> None:
        if missing:
            images = parts.count(len(missing), "image")
            which = f", such as {missing[0]}" if missing[1:] else f": {missing[0]}"
            text = f"{images} cannot be found{which}. All labels are kept."
            self._banners.post("missing", text, {"Locate…": self.locate_images})
        else:
            self._banners.remove("missing")
