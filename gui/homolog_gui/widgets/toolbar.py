"""The strip above the canvas, and the commands that change how the images are seen."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QSlider, QToolButton, QWidget, QWidgetAction

from homolog_gui.widgets import parts
from homolog_gui.widgets.canvas import PairCanvas
from homolog_gui.widgets.canvas.picture import Tone
from homolog_gui.widgets.commands import Command, Commands

ZOOM_STEP = 2**0.5
TONE_STEP = 10
QUARTER_TURN, MIRROR = np.array([[0.0, -1], [1, 0]]), np.array([[-1.0, 0], [0, 1]])


class Toolbar(QFrame):
    def __init__(self, canvas: PairCanvas, commands: Commands, settings: QSettings) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        self._canvas, self._settings = canvas, settings
        self.position = parts.label(wrap=False)
        self.position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.position.setMinimumWidth(110)
        self.state = parts.ElidedLabel("", "muted")
        add = partial(commands.add, "View")
        zooms = [
            add("Zoom out", partial(canvas.zoom, 1 / ZOOM_STEP), "-", "Ctrl+-", icon="minus"),
            add("Zoom in", partial(canvas.zoom, ZOOM_STEP), "+", "=", "Ctrl++", icon="plus"),
            add("Fit", canvas.fit, "F", "Ctrl+F", "0", icon="fit-to-screen-outline"),
            add("Zoom to the points", canvas.zoom_to_marks, "Z", icon="image-filter-center-focus"),
            add("Actual size", canvas.zoom_to_actual_size, "1", icon="numeric-1-box-outline"),
        ]
        commands.separate("View")
        turns = [
            add("Turn the view", partial(canvas.turn, QUARTER_TURN), "Shift+R", icon="rotate-right"),
            add("Mirror the view", partial(canvas.turn, MIRROR), "Shift+M", icon="flip-horizontal"),
        ]
        add("Set the view upright", partial(canvas.turn, None))
        commands.separate("View")
        self._switches = self._add_switches(commands)
        self._apply_switches()
        commands.separate("View")
        previous, following, unlabelled, sides = (
            parts.action_button(commands[text])
            for text in (Command.PREVIOUS, Command.NEXT, Command.NEXT_UNLABELLED, Command.SIDE_BY_SIDE)
        )
        switch_buttons = list(map(parts.action_button, self._switches))
        row = parts.row(previous, self.position, following, unlabelled, spacing=2)
        row.addSpacing(10)
        row.addWidget(self.state, 1)
        self.sides, self.link = sides, switch_buttons[0]
        for group in (
            [sides],
            map(parts.action_button, zooms),
            map(parts.action_button, turns),
            switch_buttons,
        ):
            row.addSpacing(12)
            for button in group:
                row.addWidget(button)
        row.addWidget(self._tone_button(commands))
        row.setContentsMargins(8, 3, 8, 4)
        self.setLayout(row)
        self._row = row

    def add_button(self, action: QAction) -> QToolButton:
        self._row.addWidget(button := parts.action_button(action))
        return button

    def _add_switches(self, commands: Commands) -> list[QAction]:
        def add(text: str, key: str, icon: str, is_on: bool, setting: str | None = None) -> QAction:
            """With a `setting`, it is remembered between launches."""
            action = commands.add("View", text, self._apply_switches, key, icon=icon, checkable=True)
            action.setChecked(bool(self._settings.value(setting, is_on, bool)) if setting else is_on)
            if setting:
                action.toggled.connect(partial(self._settings.setValue, setting))
            return action

        canvas, guide_icon = self._canvas, "picture-in-picture-bottom-right-outline"
        return [
            add(Command.LINK_VIEWS, "Ctrl+L", "link-variant", canvas.views_linked, "views_linked"),
            add("Show the loupe", "L", "magnify-scan", canvas.loupe_shown, "loupe_shown"),
            add("Show the guide picture", "J", guide_icon, canvas.guide_shown, "guide_shown"),
            add("Show names", "K", "label-outline", canvas.captions_shown, "captions_shown"),
            add(Command.SHOW_MARKS, "H", "eye-outline", canvas.marks_shown),
        ]

    def _apply_switches(self) -> None:
        canvas, states = self._canvas, (action.isChecked() for action in self._switches)
        (
            canvas.views_linked,
            canvas.loupe_shown,
            canvas.guide_shown,
            canvas.captions_shown,
            canvas.marks_shown,
        ) = states
        canvas.update()

    def _tone_button(self, commands: Commands) -> QToolButton:
        self.brightness, self.contrast = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        steps = QSlider.SliderAction
        for slider, more, less in (
            (self.brightness, ("Brighter", "]"), ("Darker", "[")),
            (self.contrast, ("More contrast", "}"), ("Less contrast", "{")),
        ):
            slider.setRange(-100, 100)
            slider.setSingleStep(TONE_STEP)
            slider.setMinimumWidth(180)
            slider.valueChanged.connect(self._apply_tone)
            for (text, key), step in ((more, steps.SliderSingleStepAdd), (less, steps.SliderSingleStepSub)):
                commands.add("View", text, partial(slider.triggerAction, step), key)
        commands.add("View", "Reset brightness and contrast", self.reset_tone, "\\")
        sheet = QWidget()
        items = (parts.label("Brightness"), self.brightness, parts.label("Contrast"), self.contrast)
        sheet.setLayout(parts.column(*items, parts.button("Reset", self.reset_tone), margin=8))
        button = parts.tool_button("contrast-circle", "Brightness and contrast")
        menu, holder = QMenu(button), QWidgetAction(button)
        holder.setDefaultWidget(sheet)
        menu.addAction(holder)
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def reset_tone(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)

    def _apply_tone(self) -> None:
        self._canvas.tone = Tone(self.brightness.value() / 100, self.contrast.value() / 100)
        self._canvas.tone_changed.emit()
        self._canvas.update()
