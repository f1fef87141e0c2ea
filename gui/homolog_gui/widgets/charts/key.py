"""What a chart's colours stand for, in rows above it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics

from homolog_gui.widgets.charts.layer import ChartLayer

SWATCH_WIDTH, GAP, WIDEST_NAME = 17, 11, 190


class KeyEntry(NamedTuple):
    name: str
    colour: str = ""  # a heading has none
    style: Qt.PenStyle | None = None  # of a line; None stands for dots


def draw_key(
    page: ChartLayer, key: Sequence[KeyEntry], room: QRectF, metrics: QFontMetrics, ink: str
) -> float:
    """From the top of `room`, in as many rows as it takes. Returns their height."""
    x, y = room.left(), room.top() + metrics.height() // 2
    for name, colour, style in key:
        swatch = SWATCH_WIDTH * bool(colour)
        text = metrics.elidedText(
            name, Qt.TextElideMode.ElideMiddle, int(min(WIDEST_NAME, room.width() - swatch))
        )
        width = swatch + metrics.horizontalAdvance(text)
        if x > room.left() and x + width > room.right():
            x, y = room.left(), y + metrics.height()
        if style is not None:
            page.curve([(x, y), (x + swatch - 4, y)], colour, 2, style)
        elif colour:
            page.dots([(x + 7, y)], colour, 8)
        page.text(text, (x + swatch, y), ink)
        x += width + GAP
    return y + metrics.height() / 2 + 1 - room.top() if key else 0
