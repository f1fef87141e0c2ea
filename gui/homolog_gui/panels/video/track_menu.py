"""What can be done to a track, and to the tracking, from the strip's menu."""

from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu

from homolog.project import frames
from homolog.project.arrivals import TrackDeletion, TrackSwap
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.picker import Picker
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.workspace import Workspace

MOST_LISTED = 12


def _literal(text: str) -> str:
    return text.replace("&", "&&")


class TrackMenu(QMenu):
    def __init__(
        self, workspace: Workspace, cursor: FrameCursor, player: Player, tracking: Tracking, picker: Picker
    ) -> None:
        super().__init__(workspace.window)
        self._workspace, self._document = workspace, workspace.document
        self._cursor, self._player = cursor, player
        self._tracking, self._picker = tracking, picker
        self.aboutToShow.connect(self._fill)

    def swap(self, other: str) -> None:
        cursor, track = self._cursor, self._cursor.track
        self._apply_swap("Swap tracks", TrackSwap(cursor.video, track, other, cursor.frame))
        self._document.notify(f"Tracks {track} and {other} are swapped from frame {cursor.frame:,} on.")

    def rename(self) -> None:
        cursor, track = self._cursor, self._cursor.track
        name, is_given = QInputDialog.getText(self._workspace.window, "Rename the track", "Name:", text=track)
        name = name.strip()
        if not is_given or not name or name == track:
            return
        present = frames.frames_of(self._document.project, cursor.video).values()
        if name in {*cursor.overview.names, *(each.key.name for instances in present for each in instances)}:
            self._document.report(f"There is already a track named “{name}”. To join the two, swap them.")
            return
        self._apply_swap("Rename the track", TrackSwap(cursor.video, track, name, 0))
        cursor.go(cursor.frame, name)

    def _apply_swap(self, text: str, swap: TrackSwap) -> None:
        self._cursor.leaving.emit()
        self._document.apply(text, frames.swap_tracks(self._document.project, *swap), meaning=swap)

    def remove(self) -> None:
        cursor = self._cursor
        cursor.leaving.emit()
        deletion = TrackDeletion(cursor.video, cursor.track)
        project = frames.remove_track(self._document.project, *deletion)
        teaches = project.false_tracks is not self._document.project.false_tracks
        self._document.apply("Delete the track", project, meaning=deletion)
        if teaches:
            self._document.notify(
                f"Deleted track {deletion.track}. The model will learn that it is no animal."
            )

    def remove_all(self) -> None:
        self._cursor.leaving.emit()
        self._document.apply(
            "Delete all tracks", frames.without_tracks(self._document.project, self._cursor.video)
        )

    def _fill(self) -> None:
        if self._player.is_playing:
            self._player.stop()
        cursor, track, is_idle = self._cursor, self._cursor.track, self._cursor.video != self._tracking.video
        self.clear()
        if track in cursor.overview.names:
            name = _literal(track)
            for other in [
                each for each in cursor.overview.nearest_first(cursor.frame) if each != cursor.track
            ][:MOST_LISTED]:
                text = f"Swap {name} and {_literal(other)} from here on"
                self.addAction(text, partial(self.swap, other)).setEnabled(is_idle)
            self.addAction(f"Rename track {name}…", self.rename).setEnabled(is_idle)
            self.addAction(f"Delete track {name}", self.remove).setEnabled(is_idle)
            self.addSeparator()
        self.addAction("Track from this frame on", partial(self._tracking.start, cursor.frame)).setEnabled(
            not self._tracking.is_busy
        )
        if cursor.tracks is not None:
            self.addAction("Delete all tracks, to start afresh", self.remove_all).setEnabled(is_idle)
        self.addAction("Pick more frames to label", partial(self._picker.pick_more, [cursor.video]))
        self.addAction("Number of animals, and region…", self._to_recordings)

    def _to_recordings(self) -> None:
        self._document.go_to_step("Images")
        self._document.show_tab("Recordings")
