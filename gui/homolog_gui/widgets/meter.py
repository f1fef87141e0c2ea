"""How the state of the work is shown: a badge on an image, and a bar for all of them."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from homolog_gui.widgets import theme
from homolog_gui.widgets.icons import glyph

STATE_COLOURS = {"labelled": "#1f74e0", "checked": "#12916b", "to check": "#d98200"}
STATE_ICONS = {"labelled": "cursor-default", "checked": "check-bold", "to check": "help"}


@cache
def _icon(name: str) -> QIcon:
    return QIcon(glyph(name, QColor("white"), QColor("white")).pixmap(48, 48))


def draw_badge(painter: QPainter, box: QRectF, icon: str, colour: str) -> None:
    """In the top right corner of `box`."""
    badge = QRectF(box.right() - 19, box.top() + 3, 16, 16)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawEllipse(badge)
    _icon(icon).paint(painter, badge.adjusted(2, 2, -2, -2).toRect())


class Meter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Mapping[Any, int] = {}
        self.setFixedHeight(6)

    def set_counts(self, counts: Mapping[Any, int]) -> None:
        """By state. Those without a colour are the part still to do."""
        self._counts = counts
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        track, left = QPainterPath(), 0.0
        track.addRoundedRect(QRectF(self.rect()), 3, 3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(track, QColor(theme.colours().border))
            painter.setClipPath(track)
            for state, colour in STATE_COLOURS.items():
                width = self.width() * self._counts.get(state, 0) / max(sum(self._counts.values()), 1)
                painter.fillRect(QRectF(left, 0, width, self.height()), QColor(colour))
                left += width
