"""Notices images that have moved or been resized since they were labelled, and offers to mend that."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject

from homolog.formats.project_file.frame_migration import Renumbering, find_renumberings, renumbered
from homolog.images.listing import list_images
from homolog.images.video_changes import (
    bound_videos,
    changed_videos,
    describe_changed,
    find_recordings,
    with_fingerprints,
)
from homolog.images.video_fingerprint import video_fingerprint
from homolog.project import Project, file_of, is_video_name
from homolog.project.recordings import videos_of
from homolog.project.relinking import find_moved, missing_images, relink
from homolog.project.resizing import Resized, describe_resized, keep_labels, rescale, resized_images
from homolog_gui.state.history import Change
from homolog_gui.state.video_upkeep import VideoUpkeep, use_anyway
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.notices import Banners


class Located(NamedTuple):
    moves: dict[str, str]
    namesakes: dict[str, tuple[str, str]]  # for a missing video, another recording, and its fingerprint
    renumberings: dict[str, Renumbering]  # of the videos that an old project has waited for


def _locate(project: Project, folder: Path) -> Located:
    """A labelled video is known by its content, and anything else by its name."""
    candidates, missing = list_images([folder], videos=True).found, missing_images(project)
    lost, bound = [*missing, *changed_videos(project)], bound_videos(project)
    in_place = set(project.files()).difference(lost)
    if not all(map(is_video_name, set(videos_of(project)).intersection(lost))):  # a folder of frames may be
        candidates += dict.fromkeys(map(os.path.dirname, candidates))
    wanted = {video: mark for video in lost if (mark := project.recording(video).fingerprint)}
    moves = find_recordings(wanted, (each for each in candidates if each not in in_place))
    taken = set(moves.values())
    left = [each for each in candidates if each not in taken]
    by_name = find_moved([file for file in missing if file not in moves], left).items()
    moves |= {old: new for old, new in by_name if old not in bound}
    return Located(
        moves,
        {old: (new, video_fingerprint(new)) for old, new in by_name if old in bound and new not in in_place},
        find_renumberings(relink(project, moves)),
    )


def _find_resized(project: Project) -> dict[str, Resized]:
    from homolog.formats.common.findings import size_if_readable

    return resized_images(project, size_if_readable)


class Upkeep(QObject):
    def __init__(self, workspace: Workspace, banners: Banners) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document, self._jobs = workspace, workspace.document, workspace.jobs
        self._banners = banners
        self._videos = VideoUpkeep(workspace, banners, self.locate_images)
        self._files: set[str] | None = None  # as last looked at
        self._document.opened.connect(self._forget)
        self._document.project_changed.connect(self._on_project_changed)

    def locate_images(self, folder: Path | None = None) -> None:
        if folder := folder or self._workspace.ask_folder("Choose the folder that now holds the files"):
            work = partial(_locate, self._document.project, folder)
            self._jobs.call("Looking for images", work, on_finished=self._on_located)

    def _on_located(self, located: Located) -> None:
        moves, namesakes, renumberings = located
        project = renumbered(relink(self._document.project, moves), renumberings)
        self._banners.remove("namesakes")
        if project is not self._document.project:
            noun = self._noun(moves)
            self._document.apply("Relink images", project)
            self._document.notify(f"Found {parts.count(len(moves), noun)}.")
        elif not (moves or namesakes):
            self._document.report(
                "None of the missing files is in that folder. Images are known by their names, and labelled "
                "videos by their content. Try another folder."
            )
        self._videos.look()  # the original may have been put back
        if namesakes:
            text = describe_changed([new for new, _ in namesakes.values()])
            take = partial(self._take_namesakes, namesakes)
            self._banners.post("namesakes", text, {use_anyway(len(namesakes)): take})

    def _take_namesakes(self, namesakes: Mapping[str, tuple[str, str]]) -> None:
        self._banners.remove("namesakes")
        before = self._document.project
        project = relink(before, {old: new for old, (new, _) in namesakes.items()})
        came = set(project.files()).difference(before.files())
        noted = {new: fingerprint for new, fingerprint in namesakes.values() if new in came}
        self._document.apply("Use the changed video", with_fingerprints(project, noted))

    def _noun(self, files: Iterable[str]) -> str:
        return "video" if set(videos_of(self._document.project)).issuperset(files) else "image"

    def _forget(self) -> None:
        self._files = None

    def _on_project_changed(self, change: Change) -> None:
        project = self._document.project
        # A save notes the sizes of newly labelled images, which changes none that were known.
        old, new = change.parts.get("sizes", ({}, {}))
        look = any(new.get(file, size) != size for file, size in old.items())
        if change.instances_listed:
            before, self._files = self._files, {file_of(key.image) for key in project.instances}
            if before != self._files:
                look = True
                self._videos.follow_files()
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
            images = parts.count(len(missing), self._noun(missing))
            which = f", such as {missing[0]}" if missing[1:] else f": {missing[0]}"
            text = f"{images} cannot be found{which}. All labels are kept."
            self._banners.post("missing", text, {"Locate…": self.locate_images})
        else:
            self._banners.remove("missing")
