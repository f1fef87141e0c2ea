"""The Export step's section for tracks."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from homolog.project.recordings import videos_of
from homolog_gui.panels.video.catalogue import Catalogue
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.exporter import KINDS, TrackExporter, has_tracks
from homolog_gui.panels.video.smoothing import SmoothingSwitch
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.choice import Choice


class VideoExports(QWidget):
    def __init__(self, workspace: Workspace, cursor: FrameCursor, catalogue: Catalogue) -> None:
        super().__init__()
        self._document, self._cursor = workspace.document, cursor
        self._exporter = TrackExporter(workspace, cursor, catalogue)
        self._summary = parts.label(role="muted")
        self.scope = Choice("Which recordings", {"all": "All recordings", "this": "This recording"})
        self.smoothed = SmoothingSwitch(self._document)
        self.preview = parts.button("Preview", self._preview, tip="See and set the smoothing, under Paths")
        self.buttons = {
            key: parts.button(
                kind.title, partial(self._export, key), icon=kind.icon, tip=kind.tip, primary=key == "csv"
            )
            for key, kind in KINDS.items()
        }
        grid = QGridLayout()
        grid.setSpacing(6)
        for place, button in enumerate(self.buttons.values()):
            grid.addWidget(button, *divmod(place, 2))
        smoothing = parts.row(self.smoothed, None, self.preview)
        items = parts.label("Tracks", "heading"), self.scope, self._summary, smoothing, grid
        self.setLayout(parts.column(*items))
        for signal in (self._cursor.changed, self.scope.activated, self.smoothed.toggled):
            signal.connect(self._refresh)
        self._refresh()

    def _is_for_all(self) -> bool:
        return not self.scope.isHidden() and self.scope.value() == "all"

    def _refresh(self) -> None:
        project, videos = self._document.project, videos_of(self._document.project)
        self.scope.setVisible(len(videos) > 1)
        chosen = videos if self._is_for_all() else [self._cursor.video]
        tracked = [project.tracks[video] for video in chosen if has_tracks(project, video)]
        amount = parts.count(sum(len(each.track_names) for each in tracked), "track")
        if self._is_for_all():
            amount += f" in {len(tracked):,} of {len(videos):,} recordings, a file for each"
        else:
            amount += f" in {parts.count(sum(each.tracked for each in tracked), 'frame')}"
        what = "smoothed predictions" if project.smooths_exports else "every prediction with its confidence"
        self._summary.setText(
            f"{amount}: {what}, and your corrections in their place."
            if tracked
            else "Press Track, under the video, to get every animal's keypoints in every frame."
        )
        for button in (*self.buttons.values(), self.preview):
            parts.disable_because(button, None if tracked else "The video has not been tracked yet.")

    def _preview(self) -> None:
        self._document.go_to_step("Inspect")
        self._document.show_tab("Paths")

    def _export(self, key: str) -> None:
        (self._exporter.export_all if self._is_for_all() else self._exporter.export_one)(key)
