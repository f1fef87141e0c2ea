"""The lines between the two panes, and their legend."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from homolog.arrays import Floats
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.markers import WHITE, draw_lines, draw_marker, pen
from homolog_gui.widgets.canvas.pane import Pane, vector
from homolog_gui.widgets.canvas.scene import DrawnLink, LinkKind, Mark, MarkKind

FEW = 80  # past this many, lines become hairlines, which Qt draws many times faster
HOVER_DISTANCE = 4
KINDS: tuple[LinkKind, ...] = ("right", "predicted", "wrong", "unmatched")
WORDS: dict[MarkKind, str] = {
    "label": "clicked",
    "accepted": "accepted",
    "occluded": "occluded",
    "suggestion": "suggested",
    "doubtful": "doubtful",
}


class LinkLayer:
    """The links whose ends are both in view, in screen coordinates."""

    def __init__(self, links: Sequence[DrawnLink], first: Pane, second: Pane, threshold: float) -> None:
        known = [
            link
            for link in links
            if link.a in first.index
            and (link.b is None or (link.b in second.index and link.confidence >= threshold))
        ]
        starts = first.to_screen(first.points[[first.index[link.a] for link in known]])
        linked = np.array([link.b is not None for link in known], dtype=bool)
        ends = starts.copy()
        ends[linked] = second.to_screen(second.points[[second.index[k.b] for k in known if k.b is not None]])
        visible = np.flatnonzero(first.in_view(starts) & (second.in_view(ends) | ~linked))
        self.links = [known[position] for position in visible.tolist()]
        self._segments: Floats = np.hstack([starts, ends])[visible]

    def link_at(self, point: QPointF) -> DrawnLink | None:
        if not self.links:
            return None
        offsets, spans = vector(point) - self._segments[:, :2], self._segments[:, 2:] - self._segments[:, :2]
        along = np.clip((offsets * spans).sum(1) / np.maximum((spans**2).sum(1), 1e-9), 0, 1)
        distances = np.linalg.norm(offsets - along[:, None] * spans, axis=1)
        nearest = int(distances.argmin())
        return self.links[nearest] if distances[nearest] <= HOVER_DISTANCE else None

    def draw(self, painter: QPainter, emphasised: set[str], *, others: bool = True) -> None:
        groups: dict[LinkKind, list[QLineF]] = {}
        strong = []
        for link, segment in zip(self.links, self._segments.tolist(), strict=True):
            groups.setdefault(link.kind, []).append(QLineF(*segment))
            if link.a in emphasised:
                strong.append((link.kind, QLineF(*segment)))
        faded = bool(strong) and "label" not in groups
        painter.setOpacity(0.45 if faded else 1)
        for kind in ("label", *KINDS):
            if others and kind in groups:
                _draw_group(painter, kind, groups[kind], 1.5 if len(self.links) <= FEW else 0)
        painter.setOpacity(1)
        for kind, line in strong:
            _draw_group(painter, kind, [line], 2.6)


def _draw_group(painter: QPainter, kind: LinkKind, lines: list[QLineF], width: float) -> None:
    """A width of 0 is a hairline."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if kind == "unmatched":
        half = 8 if width else 5
        boxes = [QRectF(line.x1() - half, line.y1() - half, 2 * half, 2 * half) for line in lines]
        for each in (
            pen(QColor(0, 0, 0, 165), width and width + 1.6),
            pen(theme.VERDICT_COLOURS[kind], width),
        ):
            painter.setPen(each)
            painter.drawRects(boxes)
        return
    if kind == "label" and width < 2:
        stroke = pen(QColor(70, 150, 245, 135), width and 1)
    elif kind == "label":
        stroke = pen(theme.VERDICT_COLOURS["right"], 1.6)
    else:
        style = Qt.PenStyle.DashLine if kind == "wrong" else Qt.PenStyle.SolidLine
        stroke = pen(theme.VERDICT_COLOURS[kind], width, style)
    if stroke.widthF() > 1:
        draw_lines(painter, lines, stroke, QColor(0, 0, 0, 70))
    else:
        painter.setPen(stroke)
        painter.drawLines(lines)
    if kind == "wrong" and width:
        arms = (QPointF(7, 7), QPointF(7, -7))
        crosses = [QLineF(line.p2() - arm, line.p2() + arm) for line in lines for arm in arms]
        draw_lines(painter, crosses, pen(stroke.color(), 2))


def draw_legend(
    painter: QPainter, middle: QPointF, links: Sequence[DrawnLink], marks: Sequence[Mark]
) -> None:
    """Name and count the kinds of link on show or, if there are none, the unusual kinds of mark."""
    link_counts, mark_counts = Counter(link.kind for link in links), Counter(mark.kind for mark in marks)
    entries: list[tuple[str, str]] = [
        (kind, f"{link_counts[kind]} {kind}") for kind in KINDS if link_counts[kind]
    ]
    if not entries and not mark_counts.keys() <= {"label", "ghost"}:
        entries = [(kind, f"{mark_counts[kind]} {word}") for kind, word in WORDS.items() if mark_counts[kind]]
    if not entries:
        return
    widths = [painter.fontMetrics().horizontalAdvance(text) + 52 for _, text in entries]
    box = QRectF(middle.x() - sum(widths) / 2 - 4, middle.y() - 11, sum(widths) + 8, 22)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(28, 32, 40, 225))
    painter.drawRoundedRect(box, 11, 11)
    x, y = box.left() + 12, box.center().y()
    for (kind, text), width in zip(entries, widths, strict=True):
        _draw_sample(painter, kind, x, y)
        painter.setPen(WHITE)
        painter.drawText(QRectF(x + 34, box.top(), width, box.height()), Qt.AlignmentFlag.AlignVCenter, text)
        x += width


def _draw_sample(painter: QPainter, kind: str, x: float, y: float) -> None:
    match kind:
        case "label" | "accepted" | "occluded" | "suggestion" | "doubtful":
            draw_marker(painter, QPointF(x + 20, y), kind, "#ffffff", 3.6)
        case "unmatched":
            _draw_group(painter, kind, [QLineF(x + 18, y, x + 18, y)], 1.5)
        case "right" | "wrong" | "predicted":
            _draw_group(painter, kind, [QLineF(x, y, x + (21 if kind == "wrong" else 28), y)], 1.8)
