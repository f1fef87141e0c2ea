"""Small building blocks that give every panel the same look. Text is always shown as plain text."""

import html
import re
import sys
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from homolog_gui.widgets import theme

Role = Literal["body", "muted", "heading", "title", "display", "good", "warning"]
Item = QWidget | QLayout | None
PANEL_MARGIN = 14
ICON_SIZE = QSize(18, 18)
BREAK = "\N{ZERO WIDTH SPACE}"
MAC_KEYS = {"Ctrl": "⌘", "Shift": "⇧", "Alt": "⌥"}
FEWEST_LETTERS = 5  # an elided text shorter than this says nothing


class WrappedLabel(QLabel):
    """Wraps inside a long name or path too, which would otherwise widen its panel or be cut off."""

    def __init__(self, text: str = "", parent: QWidget | None = None) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(re.sub(r"\S{21,}", _breakable, text))

    def text(self) -> str:
        return super().text().replace(BREAK, "")


def _breakable(word: re.Match[str]) -> str:
    return re.sub(r"[^_/\\-]{1,20}[_/\\-]?", rf"\g<0>{BREAK}", word[0])


def label(text: str = "", role: Role = "body", *, wrap: bool = True) -> QLabel:
    widget = WrappedLabel(text) if wrap else QLabel(text, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    return widget


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    """`text` in the form in which a tooltip shows it letter for letter."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def native_keys(text: str) -> str:
    """A hint with its keys as this system writes them: "Ctrl+S" is "⌘S" on macOS."""
    if sys.platform != "darwin":
        return text
    return re.sub(r"(Ctrl|Shift|Alt)\+", lambda key: MAC_KEYS[key[1]], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def button(
    text: str,
    slot: Callable[[], object] | None = None,
    *,
    icon: str | None = None,
    primary: bool = False,
    tip: str = "",
) -> QPushButton:
    widget = QPushButton(f" {text}" if icon and text else text)
    widget.setProperty("role", "primary" if primary else "plain")
    widget.setProperty("tip", tip)
    widget.setToolTip(tooltip(tip))
    if icon:
        widget.setIcon(theme.icon(icon, "on_accent" if primary else "text"))
    if slot:
        widget.clicked.connect(lambda: slot())
    return widget


def set_primary(widget: QPushButton, primary: bool, icon: str) -> None:
    set_role(widget, "primary" if primary else "plain")
    widget.setIcon(theme.icon(icon, "on_accent" if primary else "text"))


def tool_button(icon: str, tip: str, slot: Callable[[], object] | None = None) -> QToolButton:
    widget = QToolButton()
    widget.setIcon(theme.icon(icon))
    widget.setIconSize(ICON_SIZE)
    widget.setAccessibleName(tip)
    widget.setProperty("tip", tip)
    widget.setToolTip(tooltip(tip))
    if slot:
        widget.clicked.connect(lambda: slot())
    return widget


def action_button(action: QAction) -> QToolButton:
    widget = QToolButton()
    widget.setIconSize(ICON_SIZE)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setDefaultAction(action)
    return widget


def disable_because(widget: QWidget, reason: str | None) -> None:
    """Disable a control and say why in its tooltip; with no reason, enable it."""
    widget.setEnabled(not reason)
    widget.setToolTip(tooltip(reason or widget.property("tip") or ""))


def _fill(layout: QBoxLayout, items: tuple[Item, ...], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Items from left to right. None is a stretch."""
    layout = QHBoxLayout()
    _fill(layout, items, margin, spacing)
    return layout


def column(*items: Item, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    """Items from top to bottom. None is a stretch."""
    layout = QVBoxLayout()
    _fill(layout, items, margin, spacing)
    return layout


def holder(layout: QLayout, name: str = "") -> QWidget:
    """A plain widget around a layout. The style sheet knows it by `name`."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setIconPixmap(theme.icon("alert-circle-outline", "warning").pixmap(36, 36))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class ElidedLabel(QLabel):
    """One line that gives way in the middle, so that a long file name never widens the window."""

    def __init__(self, text: str = "", role: Role = "body") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, area.width())
        if text == self.text() or len(text) >= FEWEST_LETTERS:
            with QPainter(self) as painter:
                painter.drawText(area, self.alignment(), text)


class Section(QWidget):
    """A heading that folds its items away. More can be added to `body`."""

    def __init__(self, title: str, *items: Item, expanded: bool = False) -> None:
        super().__init__()
        self.header = QToolButton()
        self.header.setText(title)
        self.header.setCheckable(True)
        self.header.setChecked(expanded)
        self.header.setProperty("role", "section")
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.body = column(*items)
        self._content = holder(self.body)
        self.setLayout(column(self.header, self._content, spacing=4))
        self.header.toggled.connect(self._unfold)
        self._unfold(expanded)

    def _unfold(self, expanded: bool) -> None:
        self.header.setIcon(theme.icon("chevron-down" if expanded else "chevron-right", "muted"))
        self._content.setVisible(expanded)
