"""The menus. Whatever is added here also appears on the shortcut sheet."""

from collections.abc import Callable
from enum import StrEnum
from typing import Literal

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from homolog_gui.widgets import theme

MenuName = Literal["File", "Edit", "View", "Go", "Model", "Help"]
MENUS: tuple[MenuName, ...] = ("File", "Edit", "View", "Go", "Model", "Help")


class Command(StrEnum):
    """The texts of the commands that one module adds and another uses."""

    ADD_IMAGES = "Add images or a video…"
    ADD_FOLDER = "Add a folder…"
    IMPORT_LABELS = "Import labels…"
    IMPORT_REPLICATES = "Import a colleague's labels…"
    EXPORT_LABELS = "Export labels…"
    UNDO = "Undo"
    REDO = "Redo"
    PREVIOUS = "Previous"
    NEXT = "Next"
    NEXT_UNLABELLED = "Next unlabelled"
    SIDE_BY_SIDE = "Two images side by side"
    SHOW_MARKS = "Show points and links"
    LINK_VIEWS = "Link pan and zoom"
    FIND_MATCHES = "Find matches"
    LOSS_MAP = "Show the loss map"
    CHECK_LABELS = "Check my labels"
    SUGGEST_ALL = "Suggest keypoints on all unlabelled images"
    RELEARN = "Learn from my corrections"
    PLACE_A_FEW_BLIND = "Place a few with the suggestions hidden…"
    PLACE_AGAIN = "Place this specimen again, blind…"
    TOLERANCE = "What counts as right…"
    TRAIN = "Train"
    TRACK = "Track the video"
    NEXT_DOUBTFUL = "Next doubtful frame"
    SHORTCUTS = "Keyboard shortcuts"


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._actions: dict[str, QAction] = {}
        self.menus: dict[MenuName, QMenu] = {name: window.menuBar().addMenu(f"&{name}") for name in MENUS}

    def add(
        self,
        menu: MenuName,
        text: str,
        slot: Callable[[], object],
        *keys: str | QKeySequence.StandardKey,
        icon: str | None = None,
        checkable: bool = False,
    ) -> QAction:
        action = QAction(text, self._window, checkable=checkable)
        action.setShortcuts([QKeySequence(key) for key in keys])
        if keys:
            action.setToolTip(
                f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if icon:
            action.setIcon(theme.icon(icon))
        action.triggered.connect(lambda: slot())
        self.menus[menu].addAction(action)
        self._actions[text] = action
        return action

    def separate(self, menu: MenuName) -> None:
        self.menus[menu].addSeparator()

    def __getitem__(self, text: str) -> QAction:
        """The action that was added with this text."""
        return self._actions[text]
