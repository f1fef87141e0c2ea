"""A reminder of something that is switched on. A click switches it off."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from homolog_gui.widgets import parts, theme


class DismissChip(QPushButton):
    def __init__(self, dismiss: Callable[[], object], widest: int) -> None:
        super().__init__()
        self._widest = widest
        self.setProperty("role", "link")
        self.setIcon(theme.icon("filter-remove-outline", "accent"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: dismiss())
        self.hide()

    def say(self, text: str) -> None:
        """With no text it is hidden."""
        short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self._widest)
        self.setText(" " + short.replace("&", "&&"))
        self.setToolTip(parts.tooltip(f"Only {text}\nClick to show all specimens."))
        self.setVisible(bool(text))
