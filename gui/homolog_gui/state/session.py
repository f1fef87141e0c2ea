"""Opening, saving and closing projects."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox

from homolog.errors import HomologError
from homolog.formats.project_file import SUFFIX, load_project
from homolog.images.listing import IMAGE_SUFFIXES, is_image_name
from homolog.images.video_changes import fingerprinted
from homolog.project import Project, Workflow, edits, file_of, is_video_name
from homolog.project.frames import with_images_as_video
from homolog.project.recordings import videos_of
from homolog.project.references import VIDEO_SUFFIXES
from homolog.sample.catalogue import Sample
from homolog_gui.state.adding import Additions, find_additions
from homolog_gui.state.history import Change
from homolog_gui.state.newcomers import Newcomers
from homolog_gui.state.storage import bookmarks
from homolog_gui.state.storage.saver import Saver, Stamp, stamp
from homolog_gui.state.storage.store import Store
from homolog_gui.state.unfinished import may_cut_short
from homolog_gui.state.upkeep import Upkeep
from homolog_gui.state.workflow import has_video
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.notices import Banners

PROJECT_FILTER = f"Homolog projects (*{SUFFIX})"
UNTITLED = "Untitled"
RECENT_COUNT = 8
OPENING = "opening"
MODEL_SUFFIX = ".npz"


def _read_project(path: Path) -> tuple[Project, Stamp]:
    before = stamp(path)
    return load_project(path), before


def _label_files(folder: Path) -> list[Path]:
    from homolog.formats.reading import OPENED_SUFFIXES

    names = (name for name in os.listdir(folder) if name.lower().endswith(OPENED_SUFFIXES))
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def _folder_title(folder: Path) -> str:
    is_generic = folder.name.lower() in ("images", "img", "imgs", "frames", "photos")
    return (folder.parent if is_generic else folder).name or UNTITLED


class Session(QObject):
    recent_changed = Signal()
    import_requested = Signal(object)  # the label files; none if the user is to be asked

    def __init__(self, workspace: Workspace, store: Store, banners: Banners) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document, self._jobs = workspace, workspace.document, workspace.jobs
        self.store, self._banners = store, banners
        self.saver = Saver(self._document, self._jobs, store, self)
        self.saver.begin(self._document.project, UNTITLED, "")
        self.saver.changed.connect(self._on_saver_changed)
        self._document.project_changed.connect(self._on_project_changed)
        self.locate_images = Upkeep(workspace, banners).locate_images
        self._newcomers = Newcomers(workspace, banners, self.add_images)
        self._listed_path: Path | None = None

    @property
    def is_open(self) -> bool:
        document = self._document
        return bool(
            document.project.instances or document.path or document.history.done or document.history.undone
        )

    # Opening

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Do the natural thing with whatever was dropped or named on the command line."""
        images = [path for path in paths if path.is_dir() or is_image_name(path) or is_video_name(path)]
        projects = [path for path in paths if path.suffix.lower() == SUFFIX]
        labels = [path for path in paths if path not in images]
        if absent := [path for path in paths if not path.exists()]:
            self._document.report(f"{absent[0]} was not found. Check its path.")
        elif projects:
            self.open_project(projects[0])
        elif models := [path for path in labels if path.suffix.lower() == MODEL_SUFFIX]:
            if self._document.view:
                self._workspace.model_loader.open_file(models[0])
            else:
                self._document.report(f"{models[0].name} is a model. Open the images first, then load it.")
        elif labels:
            self.import_labels(labels)
        else:
            self.add_images(images)

    def open_project(self, path: Path | None = None) -> None:
        path = path or self._workspace.ask_open_path("Open a project", PROJECT_FILTER)
        if path is not None and not self.saver.holds(path):
            path = Path(os.path.abspath(path))
            work, show = partial(_read_project, path), partial(self._on_project_read, path)
            self._jobs.call("Opening", work, lane=OPENING, on_finished=show)

    def open_sample(self, sample: Sample) -> None:
        show = partial(self._begin, title=sample.title, origin=sample.title)
        self._jobs.call(
            "Drawing the sample", lambda: fingerprinted(sample.load()), lane=OPENING, on_finished=show
        )

    def choose_images(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES))
        self.add_images(
            self._workspace.ask_open_paths("Add images or a video", f"Images and videos ({patterns})")
        )

    def choose_folder(self, workflow: Workflow | None = None) -> None:
        if folder := self._workspace.ask_folder("Add a folder of images or videos"):
            self.add_images([folder], workflow)

    def choose_frames(self) -> None:
        if folder := self._workspace.ask_folder("Choose a folder of numbered frames"):
            self.add_images([folder], "video")

    def add_images(self, paths: Sequence[Path], workflow: Workflow | None = None) -> None:
        """`workflow` is that of a new project; without it, the images decide. For video, they are frames."""
        if paths:
            folder = Path(os.path.abspath(paths[0] if paths[0].is_dir() else paths[0].parent))
            add = partial(self._on_images_found, folder, paths[0].is_dir(), workflow)
            self._jobs.call(
                "Looking for images", partial(find_additions, paths, workflow == "video"), on_finished=add
            )

    def import_labels(self, paths: Sequence[Path] = ()) -> None:
        if paths and not self.is_open:
            self._begin(Project(), paths[0].stem, os.path.abspath(paths[0]))
        self._banners.remove("labels")
        self.import_requested.emit(list(paths))

    def _offer_labels(self, folder: Path, files: Sequence[Path]) -> None:
        """The halves of a set come one after the other, so that each keeps its pairs and its split."""
        from homolog.formats.import_plan import train_and_test

        halves = train_and_test(files)
        is_many = bool(files[1:]) and not halves
        first = (halves or files)[0]
        text = f"This folder also holds {first.name}{' and more' * is_many}, which may be labels."

        def take() -> None:
            self.import_labels([folder if is_many else first])
            if halves:
                self._offer_labels(folder, halves[1:])

        self._banners.post("labels", text, {"Import…": take})

    def _on_project_read(self, path: Path, result: tuple[Project, Stamp]) -> None:
        title = path.name.split(".")[0] if self.store.is_draft(path) else path.stem
        self._begin(result[0], title, str(path), path, result[1])

    def _on_images_found(
        self,
        folder: Path,
        whole_folder: bool,
        workflow: Workflow | None,
        found: Additions,
    ) -> None:
        before, listing = self._document.project, found.listing
        project = found.added_to(before)
        added = len(project.instances) - len(before.instances)
        if self.is_open:
            self._document.apply("Add images", project)
            self._show_new_videos(before)
            noun = "video" if found.videos.issuperset(listing.found) else "image"
            unadded = "They are here already." if project is before else "Opened as a video."
            self._document.notify(f"Added {parts.count(added, noun)}." if added else unadded)
        else:
            keys = list(project.instances)
            pair = [(keys[0], keys[1])] if len(keys) == 2 and not has_video(project) else []
            first = Path(listing.found[0])
            alone = len(listing.found) == 1 and bool(found.videos)
            title, origin = (first.stem, first) if alone else (_folder_title(folder), folder)
            self._begin(replace(edits.add_pairs(project, pair), workflow=workflow), title, str(origin))
            if saved := next(folder.glob(f"*{SUFFIX}"), None):
                text = f"This folder holds the project {saved.stem}, with its own labels."
                self._banners.post("project", text, {"Open it": partial(self.open_project, saved)})
            elif whole_folder and (files := _label_files(folder)):
                self._offer_labels(folder, files)
        if listing.note:
            self._banners.post("passed over", listing.note, {})
        if found.possible_video and workflow is None and added == len(listing.found):
            self._offer_video(*found.possible_video)

    def _show_new_videos(self, before: Project) -> None:
        """They would otherwise change nothing on screen."""
        document, earlier = self._document, set(videos_of(before))
        if videos := [video for video in videos_of(document.project) if video not in earlier]:
            document.show([key for key in document.project.instances if file_of(key.image) == videos[0]][:1])
            if (earlier or videos[1:]) and document.workflow == "video":
                document.go_to_step("Images")
                document.show_tab("Recordings")

    def _offer_video(self, video: str, files: Sequence[str]) -> None:
        def take() -> None:
            self._banners.remove("frames")
            project = with_images_as_video(self._document.project, video, files)
            self._document.apply("Open as a video", project)

        text = (
            f"These {len(files):,} images look like the frames of a recording."
            if files[1:]
            else f"{os.path.basename(video)} is a stack, shown as the brightest of its slices."
        )
        self._banners.post("frames", text, {"Open as a video": take}, offers="filmstrip")

    def _begin(
        self, project: Project, title: str, origin: str, file: Path | None = None, read: Stamp = None
    ) -> None:
        if not self.secure(quitting=False):
            return
        self._jobs.cancel_project_work()
        self._banners.clear()
        if not self.saver.begin(project, title, origin, file, read):
            text = f"{title} is open in another window. This window has a copy, which leaves that file alone."
            self._banners.post("copy", text, {"Save as…": self.save_as})
        elif origin and (drafts := self.store.drafts(origin)):
            text = f"You have unsaved work on {title} from {drafts[0].when}."
            self._banners.post("draft", text, {"Recover it": partial(self.open_project, drafts[0].path)})
        if file is not None:
            bookmarks.restore(self._workspace.settings, file, self._document)
            self._newcomers.look_afresh()
        if project.runs or project.loaded_model:
            self._workspace.model_loader.reopen()
        self.recent_changed.emit()

    # Saving and closing

    def save(self) -> None:
        if self._document.path is None:
            self.save_as()
        else:
            self.saver.save_now()

    def save_as(self, path: Path | None = None) -> None:
        name = str(self._document.path or self.saver.title + SUFFIX)
        path = path or self._workspace.ask_save_path("Save the project", name, PROJECT_FILTER)
        if path is None:
            return
        if path.suffix.lower() != SUFFIX:
            path = path.with_name(path.name + SUFFIX)
            if path.exists():
                self._document.report(f"{path} exists. Choose that file to replace it, or type another name.")
                return
        try:
            self.saver.save_as(path)
        except HomologError as error:
            self._document.report(error)

    def close_project(self) -> None:
        self._begin(Project(), UNTITLED, "")

    def secure(self, *, quitting: bool = True) -> bool:
        """Get the work onto disk before it leaves the screen. False if the user would rather stay."""
        if not may_cut_short(self._workspace, quitting=quitting):
            return False
        kept = self.saver.flush()
        if self._document.path or self.saver.has_draft:
            bookmarks.remember(self._workspace.settings, self.saver.file, self._document)
        if self.saver.is_saved:
            return True
        fate = (
            "They are kept as unsaved work on the start screen."
            if kept
            else "They will be lost if you go on."
        )
        text = f"Your latest edits are not in the project's file. {fate}\n\n{self.saver.problem}"
        box = parts.message_box(self._workspace.window, "Not saved", text)
        box.setStandardButtons(QMessageBox.StandardButton.Close | QMessageBox.StandardButton.Cancel)
        box.button(QMessageBox.StandardButton.Close).setText("Go on" if kept else "Lose the edits")
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        return box.exec() == QMessageBox.StandardButton.Close

    def _on_saver_changed(self) -> None:
        if self.saver.problem:
            actions = {"Save as…": self.save_as, "Try again": self.saver.save_now}
            self._banners.post("save", f"Not saved. {self.saver.problem}", actions, closable=False)
        else:
            self._banners.remove("save")
        if self._document.path not in (None, self._listed_path):
            self._listed_path = self._document.path
            self._banners.remove("copy")
            self._set_recent([str(self._listed_path), *map(str, self.recent())])

    # Recent projects

    def recent(self) -> list[Path]:
        names = self._workspace.settings.value("recent", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    def forget(self, path: Path) -> None:
        """Take a project off the start screen. A draft is deleted."""
        if self.store.is_draft(path):
            self.store.discard(path)
        self._set_recent([str(other) for other in self.recent() if other != path])

    def _set_recent(self, names: list[str]) -> None:
        self._workspace.settings.setValue("recent", list(dict.fromkeys(names))[:RECENT_COUNT])
        self._workspace.settings.sync()
        self.recent_changed.emit()

    def _on_project_changed(self, change: Change) -> None:
        if change.instances_listed and self.saver.title == UNTITLED and self._document.view:
            folder = Path(self._document.view[0].image).parent
            self.saver.rename_draft(_folder_title(folder), str(folder))
