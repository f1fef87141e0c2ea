"""A colour for each specimen, and the key to them."""

from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np
from natsort import natsorted
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from homolog.arrays import Floats
from homolog.reports.groups import Column
from homolog_gui.widgets import theme

UNKNOWN = "#9aa1ad"
KEY_STEPS = 5
_WIDEST_NAME = 150


@dataclass(frozen=True)
class Colouring:
    colours: list[str]
    key: list[tuple[str, str]]  # text and colour
    title: str = ""

    @classmethod
    def plain(cls, count: int) -> "Colouring":
        return cls([theme.SERIES[0]] * count, [])

    @classmethod
    def by(cls, column: Column) -> "Colouring":
        if isinstance(column, np.ndarray):
            return cls._by_quantity(column)
        counts = Counter(filter(None, column))
        groups = natsorted(name for name, _ in counts.most_common(len(theme.SERIES)))
        colours = dict(zip(groups, theme.SERIES, strict=False))
        key = [(f"{name} ({counts[name]:,})", colour) for name, colour in colours.items()]
        if rest := sum(name not in colours for name in column):
            key.append((f"{'others' if len(counts) > len(groups) else 'not listed'} ({rest:,})", UNKNOWN))
        return cls([colours.get(name, UNKNOWN) for name in column], key)

    @classmethod
    def _by_quantity(cls, values: Floats) -> "Colouring":
        low, high, known = np.nanmin(values), np.nanmax(values), np.isfinite(values)
        steps = np.linspace(low, high, KEY_STEPS)
        shares = (np.nan_to_num(np.r_[steps, values], nan=float(low)) - low) / (high - low or 1)
        ramp = cv2.applyColorMap((25 + 215 * shares).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
        names = [QColor(*each).name() for each in ramp.reshape(-1, 3)[:, ::-1].tolist()]
        key = [(f"{step:.4g}", name) for step, name in zip(steps, names, strict=False)]
        colours = [name if given else UNKNOWN for name, given in zip(names[KEY_STEPS:], known, strict=True)]
        return cls(colours, key + [("unknown", UNKNOWN)] * (not known.all()))

    def draw_key(self, painter: QPainter, area: QRectF, ink: str) -> float:
        """In as many rows as it takes, from the top of the area. Returns their height."""
        metrics, x, y = painter.fontMetrics(), area.left(), area.top()
        if self.key and self.title:
            title = metrics.elidedText(self.title, Qt.TextElideMode.ElideRight, _WIDEST_NAME) + ":"
            painter.setPen(QColor(ink))
            painter.drawText(QPointF(x, y + metrics.ascent()), title)
            x += metrics.horizontalAdvance(title) + 10
        for text, colour in self.key:
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST_NAME)
            width = metrics.horizontalAdvance(shown) + 26
            if x > area.left() and x + width > area.right():
                x, y = area.left(), y + metrics.height()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(QPointF(x + 4, y + metrics.height() / 2), 4, 4)
            painter.setPen(QColor(ink))
            painter.drawText(QPointF(x + 12, y + metrics.ascent()), shown)
            x += width
        return y + metrics.height() + 4 - area.top() if self.key else 0
