"""The strip under the canvas: the transport, the Track button and the timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QHideEvent, QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QFrame, QMenu, QSpinBox, QToolButton

from homolog.project.recordings import first_untracked
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.picker import Picker
from homolog_gui.panels.video.player import Player
from homolog_gui.panels.video.timeline import Timeline
from homolog_gui.panels.video.track_menu import TrackMenu
from homolog_gui.panels.video.tracking import Tracking
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.commands import Command
from homolog_gui.widgets.steady import Steady

SPEEDS = {"¼×": 0.25, "½×": 0.5, "1×": 1.0, "2×": 2.0, "4×": 4.0}
STRIDE = 10  # frames, with Shift


class VideoStrip(QFrame):
    def __init__(
        self, workspace: Workspace, cursor: FrameCursor, player: Player, tracking: Tracking, picker: Picker
    ) -> None:
        super().__init__()
        self.setObjectName("bottom")
        self._workspace, self._document = workspace, workspace.document
        self._trainer = workspace.trainer
        self.cursor_, self.player = cursor, player
        self.tracking = tracking
        self._commands: list[QAction] = []
        workspace.commands.separate("Go")
        back = self._command("Previous frame", partial(self._step, -1), ",", "skip-previous-outline")
        self._play = self._command("Play or pause", self.player.toggle, "P", "play")
        on = self._command("Next frame", partial(self._step, 1), ".", "skip-next-outline")
        self._command(f"{STRIDE} frames back", partial(self._step, -STRIDE), "<")
        self._command(f"{STRIDE} frames on", partial(self._step, STRIDE), ">")
        self._command(Command.NEXT_DOUBTFUL, partial(self._to_doubt, 1), "Shift+N")
        self._command("Previous doubtful frame", partial(self._to_doubt, -1), "Shift+P")
        self._tracking_command = workspace.commands.add("Model", Command.TRACK, self._start_tracking)

        self.number = QSpinBox()
        self.number.setAccessibleName("Frame")
        self.number.setToolTip("Type a frame's number")
        self.number.setKeyboardTracking(False)
        self.number.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.number.valueChanged.connect(self._on_typed)
        self.number.editingFinished.connect(self.number.clearFocus)
        self._place = parts.label(role="muted", wrap=False)
        self.status = parts.ElidedLabel(role="muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        tip = parts.native_keys("Go to where a track is least sure, or is lost or found (Shift+N)")
        self.doubtful = parts.button(
            "Next doubtful", partial(self._to_doubt, 1), icon="alert-outline", tip=tip
        )
        self.track = parts.button("", self._track_or_stop, primary=True)
        self._steady = Steady(self.track)
        self._steady.released.connect(self._refresh)
        self.more = parts.tool_button("dots-vertical", "Swap, rename or delete tracks; pick more frames")
        self.more.setMenu(TrackMenu(workspace, cursor, player, tracking, picker))
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for control in (self.doubtful, self.track, self.more):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.timeline = Timeline(cursor, player)
        self.timeline.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.timeline.setFocusProxy(workspace.canvas)  # so that the keys work again after the frame's box

        transport = parts.row(
            *map(parts.action_button, (back, self._play, on)), self._speed_button(), spacing=0
        )
        row = parts.row(
            transport, self.number, self._place, self.status, self.doubtful, self.track, self.more, spacing=8
        )
        row.setStretch(3, 1)
        row.setContentsMargins(8, 6, 6, 0)
        self.setLayout(parts.column(row, self.timeline, spacing=2))
        for signal in (
            self.cursor_.changed,
            self.player.changed,
            self.tracking.changed,
            self._trainer.placer_changed,
        ):
            signal.connect(self._refresh)
        self.cursor_.moved.connect(self._show_frame)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        for command in self._commands:
            command.setEnabled(False)

    def _command(self, text: str, slot: Callable[[], object], key: str, icon: str | None = None) -> QAction:
        self._commands.append(self._workspace.commands.add("Go", text, slot, key, icon=icon))
        return self._commands[-1]

    def _speed_button(self) -> QToolButton:
        button = QToolButton(self)
        button.setText("1×")
        button.setToolTip("Speed of play")
        button.setAccessibleName("Speed of play")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(button)
        for text in SPEEDS:
            menu.addAction(text, partial(self._set_speed, button, text))
        button.setMenu(menu)
        return button

    def _set_speed(self, button: QToolButton, text: str) -> None:
        self.player.speed = SPEEDS[text]
        button.setText(text)

    def _step(self, frames: int) -> None:
        self.player.stop(self.cursor_.frame + frames)

    def _on_typed(self, frame: int) -> None:
        self.player.stop(frame)
        self._workspace.canvas.setFocus()
        QTimer.singleShot(0, self, self._show_frame)

    def _to_doubt(self, way: int) -> None:
        doubts, here = self.cursor_.overview.doubts[::way], self.cursor_.frame
        if doubts:
            self.player.stop(*next((doubt for doubt in doubts if (doubt[0] - here) * way > 0), doubts[0]))
            if markers.is_huddled(self._workspace.canvas.panes[0]):
                self._workspace.canvas.zoom_to_marks()
        else:
            self._document.notify(
                "No frame is doubtful." if self.cursor_.tracks else "Track the video first."
            )

    def _untracked(self) -> int | None:
        """The first frame that has not been tracked, if there is one."""
        first, info = first_untracked(self._document.project, self.cursor_.video), self.cursor_.info
        return first if info is None or first < info.frames else None

    def _track_or_stop(self) -> None:
        if self.tracking.is_busy:
            self.tracking.stop()
        else:
            self._start_tracking()

    def _start_tracking(self) -> None:
        self.tracking.start(self._untracked() or 0)

    def _refresh(self) -> None:
        cursor, info = self.cursor_, self.cursor_.info
        for command in self._commands:
            command.setEnabled(info is not None and self.isVisible())
        self._tracking_command.setEnabled(info is not None and not self.tracking.is_busy)
        self._play.setIcon(theme.icon("pause" if self.player.is_playing else "play"))
        for control in (self.number, self.more, self.timeline):
            control.setEnabled(info is not None)
        self.doubtful.setVisible(cursor.tracks is not None)
        if self._steady.allows(self.track, self.tracking.is_busy, at_once=self.tracking.is_busy):
            self._show_track_button()
        self._show_status()
        self._show_frame()

    def _show_track_button(self) -> None:
        cursor, info, untracked = self.cursor_, self.cursor_.info, self._untracked()
        if self.tracking.is_busy:
            text, icon, tip = "Stop", "stop", "Stop, and keep what has been tracked"
        elif untracked is None:
            text, icon, tip = (
                "Track again",
                "refresh",
                "Track the whole video with the latest model. Your labels, corrections and swaps are kept.",
            )
        else:
            text, icon = "Continue" if untracked else "Track", "motion-play-outline"
            tip = "Follow every animal through the video, training first if need be"
        is_primary = text in ("Track", "Continue") and bool(cursor.overview.labelled or self._trainer.placer)
        self.track.setText(f" {text}")
        self.track.setIcon(theme.icon(icon, "on_accent" if is_primary else "text"))
        self.track.setProperty("tip", tip)
        parts.set_role(self.track, "primary" if is_primary else "plain")
        parts.disable_because(
            self.track, None if info or self.tracking.is_busy else "No readable video is on screen."
        )

    def _show_status(self) -> None:
        info, overview = self.cursor_.info, self.cursor_.overview
        facts = [f"{len(overview.labelled):,} labelled"]
        facts += (
            [parts.count(len(overview.doubts), "doubtful spot")]
            if overview.names
            else [f"{len(overview.chosen):,} to label"] * bool(overview.chosen)
        )
        problem = info.problem if info else ""
        summary = (
            f"Cut off after {parts.count(info.frames, 'frame')}" if info and problem else ", ".join(facts)
        )
        self.status.setText(self.tracking.status or (summary if self.cursor_.video else ""))
        self.status.setToolTip(parts.tooltip(problem))
        parts.set_role(self.status, "warning" if problem and not self.tracking.status else "muted")

    def _show_frame(self) -> None:
        cursor, info = self.cursor_, self.cursor_.info
        self.number.blockSignals(True)
        self.number.setMaximum(max(info.frames - 1 if info else 0, cursor.frame))
        self.number.setValue(cursor.frame)
        self.number.blockSignals(False)
        self.number.lineEdit().deselect()
        time = ""
        if info and len(cursor.times):
            minutes, seconds = divmod(cursor.times[min(cursor.frame, info.frames - 1)], 60)
            time = f"   {minutes:.0f}:{seconds:05.2f}"
        self._place.setText(f"of {info.frames - 1:,}{time}" if info else "")
