"""The Recordings tab: every video of the study, and what is done to all of them."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from homolog.project import edits, file_of, image_title
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.exporter import KINDS, TrackExporter, has_tracks
from homolog_gui.panels.video.picker import MORE, Picker
from homolog_gui.panels.video.recording_list import RecordingList
from homolog_gui.panels.video.rig import RigForm
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.steady import Steady
from homolog_gui.widgets.step_panel import StepPanel

REFRESH_MILLISECONDS = 250  # while tracking runs


class RecordingsPanel(StepPanel):
    def __init__(
        self,
        workspace: Workspace,
        cursor: FrameCursor,
        catalogue: Catalogue,
        tracking: Tracking,
        picker: Picker,
    ) -> None:
        super().__init__()
        self._document, self._trainer, commands = workspace.document, workspace.trainer, workspace.commands
        self._cursor, self._catalogue, self._tracking, self._picker = cursor, catalogue, tracking, picker
        self._exporter = TrackExporter(workspace, cursor, catalogue)
        self.list = RecordingList(self._document, catalogue, tracking)
        self.rig = RigForm(workspace, cursor, catalogue, tracking)
        self.title, self.name = parts.ElidedLabel("", "title"), parts.ElidedLabel("", "heading")
        self.summary, self.problem = parts.label("", "muted"), parts.label("", "warning")
        add_folder = parts.button(
            "Add a folder…", commands[Command.ADD_FOLDER].trigger, icon="folder-plus-outline"
        )
        add_videos = parts.button(
            "Add videos…", commands[Command.ADD_IMAGES].trigger, icon="movie-plus-outline"
        )
        self.remove = parts.tool_button(
            "trash-can-outline", "Remove this recording from the project", self._remove
        )
        tip = f"Add {MORE} frames to label, from any of the recordings, that are unlike those so far"
        self.pick = parts.button("Pick more frames", self._pick, icon="image-search-outline", tip=tip)
        self.proceed = parts.button(
            "Next: Label", partial(self._document.go_to_step, "Label"), icon="arrow-right"
        )
        self.track = parts.button("", self._track_or_stop)
        tip = "Track every recording from its start, with the latest model. Labels and swaps are kept."
        self.again = parts.button("Track all again", self._track_again, icon="refresh", tip=tip)
        self.export = parts.button("Export all  ", icon="table-arrow-right", tip="A file for each recording")
        self._menu = QMenu(self.export)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.export.setMenu(self._menu)
        self._steady = Steady(self.track)
        heading = parts.row(self.name, self.remove)
        heading.setStretch(0, 1)
        whole = parts.column(self.title, self.summary, spacing=2), parts.row(add_folder, add_videos)
        one = parts.column(heading, self.problem, self.rig, spacing=4)
        actions = parts.row(self.pick, self.proceed), parts.row(self.track, self.again), self.export
        items = parts.column(*whole), one, None, parts.column(*actions, spacing=6)
        self.setLayout(parts.column(*items, margin=parts.PANEL_MARGIN, spacing=16))
        self._table = parts.holder(parts.column(self.list, margin=8))
        self._table.setParent(self)
        self._table.hide()
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._refresh)
        for signal in (
            *(self._document.project_changed, cursor.changed, catalogue.changed, tracking.changed),
            *(self._steady.released, self._trainer.placer_changed),
        ):
            signal.connect(self._refresh_soon)
        self.list.chosen.connect(cursor.visit)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh_soon(self) -> None:
        """Seldom while tracking runs, and at once when it has ended."""
        if self.isVisible() and not (self._soon.isActive() and self._tracking.video):
            self._soon.start(REFRESH_MILLISECONDS * bool(self._tracking.video))

    def _left(self) -> list[str]:
        return [video for video in self._catalogue.videos if not self._catalogue.is_done(video)]

    def _track_or_stop(self) -> None:
        if self._tracking.is_busy:
            self._tracking.stop()
        else:
            self._tracking.start_all(self._left())
        self._refresh()

    def _track_again(self) -> None:
        self._tracking.start_all(self._catalogue.videos, again=True)
        self._refresh()

    def _pick(self) -> None:
        self._picker.pick_more(self._catalogue.videos)

    def _remove(self) -> None:
        project, video = self._document.project, self._cursor.video
        keys = [key for key in project.instances if file_of(key.image) == video]
        self._document.apply("Remove the recording", edits.remove_instances(project, keys))
        self._document.notify(parts.native_keys(f"Removed {image_title(video)}. Ctrl+Z brings it back."))

    def _fill_menu(self) -> None:
        self._menu.clear()
        for key, kind in KINDS.items():
            self._menu.addAction(kind.title, partial(self._exporter.export_all, key))
        self._menu.addSeparator()
        smoothed = self._menu.addAction("Smoothed tracks", self._exporter.toggle_smoothing)
        smoothed.setCheckable(True)
        smoothed.setChecked(self._document.project.smooths_exports)

    def _refresh(self) -> None:
        catalogue, video = self._catalogue, self._cursor.video
        videos, infos = catalogue.videos, catalogue.infos
        self.offer(bottom=self._table if videos[1:] else None)
        self.list.refresh()
        if self.list.selected != video:
            self.list.select(video)
        self.rig.refresh()
        self.title.setText(parts.count(len(videos), "recording"))
        facts = [parts.count(sum(infos[each].frames for each in videos if each in infos), "frame")]
        facts.append(f"{sum(map(catalogue.is_done, videos)):,} tracked")
        facts += [f"{len(catalogue.problems):,} with a problem"] * bool(catalogue.problems)
        self.summary.setText(" · ".join(facts))
        self.name.setText(image_title(video) if video else "No recording is on screen")
        self.remove.setEnabled(bool(video))
        self.problem.setText(self.list.problem(video))
        self.problem.setVisible(bool(self.problem.text()))
        self._show_actions()

    def _show_actions(self) -> None:
        project, catalogue, is_busy = self._document.project, self._catalogue, self._tracking.is_busy
        left = [video for video in self._left() if video not in catalogue.problems]
        can_learn = bool(self._trainer.placer or self._tracking.usual_animals())
        if self._steady.allows(self.track, is_busy, at_once=is_busy):
            is_begun = bool(project.tracks and self._left())
            self.track.setText(" Stop" if is_busy else " Track the rest" if is_begun else " Track all")
            tip = (
                "Stop, and keep what has been tracked" if is_busy else "Track what is left of each recording"
            )
            self.track.setProperty("tip", tip)
            icon = "stop" if is_busy else "motion-play-outline"
            parts.set_primary(self.track, can_learn and bool(left) and not is_busy, icon)
            parts.disable_because(
                self.track, None if is_busy or self._left() else "Nothing is left to track."
            )
        parts.set_primary(self.proceed, not can_learn, "arrow-right")
        untracked = (
            None if any(map(partial(has_tracks, project), catalogue.videos)) else "Nothing is tracked yet."
        )
        parts.disable_because(self.again, "Tracking is running." if is_busy else untracked)
        parts.disable_because(self.export, untracked)
        parts.set_primary(self.export, not (untracked or left), "table-arrow-right")
        parts.disable_because(self.pick, None if catalogue.infos else "There is no video to pick from.")
