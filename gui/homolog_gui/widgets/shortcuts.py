"""The sheet that lists every key."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget

from homolog_gui.widgets import parts
from homolog_gui.widgets.commands import Commands

ON_THE_IMAGE = (
    ("Place the next point", "Click", "Space"),
    ("Place it as occluded", "Shift+Click"),
    ("Place it close to another", "Ctrl+Click"),
    ("Move a point, or pan", "Drag"),
    ("Zoom", "Wheel"),
    ("Swap, unlink and more", "Right click"),
    ("Nudge by 1 px, or pan", "Arrows"),
    ("Nudge by 10 px", "Shift+Arrows"),
    ("Nudge by 0.1 px", "Ctrl+Arrows"),
    ("Accept a suggestion", "Enter"),
    ("Deselect, or cancel a drag", "Esc"),
)
ON_THE_SHEET = (
    ("Accept the page", "Enter"),
    ("Correct a point", "Drag"),
    ("Open the image", "Double click"),
    ("Previous, next landmark", "A", "D"),
    ("Magnification", "-", "+"),
)
COLUMNS = (("On the image", "Model"), ("Edit", "Go"), ("View", "Help"), ("On the review sheet", "File"))


class ShortcutSheet(QDialog):
    def __init__(self, commands: Commands, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyboard shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups: dict[str, list[tuple[str, ...]]] = {
            "On the image": list(ON_THE_IMAGE),
            "On the review sheet": list(ON_THE_SHEET),
        }
        for name, menu in commands.menus.items():
            groups[name] = [
                (
                    action.data() or action.iconText(),
                    action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
                )
                for action in menu.actions()
                if action.shortcuts() and action.isVisible()
            ]
        columns = [
            parts.column(*(_group(n, groups[n]) for n in names), None, spacing=16) for names in COLUMNS
        ]
        sheet = parts.holder(parts.row(*columns, margin=20, spacing=28), "sheet")
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(sheet)
        self.setLayout(parts.column(scroll))
        self.resize(sheet.sizeHint().boundedTo(self.screen().availableSize() * 0.94))


def _group(title: str, entries: list[tuple[str, ...]]) -> QLayout:
    layout = parts.column(parts.label(title, "heading"), spacing=4)
    for text, *keys in entries:
        caps = [parts.label(parts.native_keys(key), wrap=False) for key in keys]
        for cap in caps:
            cap.setProperty("role", "key")
        layout.addLayout(parts.row(parts.label(text, wrap=False), None, *caps, spacing=4))
    return layout
