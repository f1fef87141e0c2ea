"""The other instances of an image on screen: fainter than the one in hand, and one click away."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from homolog.project import InstanceKey
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import CanvasLayer, Mark, Pane, Spot, markers

OPACITY = 0.75
RADIUS = 3.2


class Neighbours(CanvasLayer):
    def __init__(self, workspace: Workspace) -> None:
        self._document, self._canvas = workspace.document, workspace.canvas
        self.marks: list[dict[InstanceKey, list[Mark]]] = []  # by side
        self.tags: dict[int, dict[InstanceKey, QRectF]] = {}  # where their names were last drawn

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        tags = self.tags[side] = {}
        if side >= len(self.marks) or (self._canvas.tool and not pane.marks):  # such as a video that plays
            return
        for key, marks in self.marks[side].items():
            if not marks:
                continue
            line = pane.polyline([(mark.x, mark.y) for mark in marks])
            spots = {mark.name: line.at(index) for index, mark in enumerate(marks)}
            painter.setOpacity(OPACITY)
            markers.draw_edges(painter, spots, pane.edges)
            for mark in marks:
                markers.draw_marker(painter, spots[mark.name], mark.kind, mark.colour, RADIUS)
            painter.setOpacity(1)
            box, text = line.boundingRect().adjusted(-9, -9, 9, 9), _name(key)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for stroke in (
                markers.pen(QColor(0, 0, 0, 70), 2.4),
                markers.pen(QColor(255, 255, 255, 190), 1, Qt.PenStyle.DashLine),
            ):
                painter.setPen(stroke)
                painter.drawRoundedRect(box, 6, 6)
            if tag := markers.caption_box(painter.fontMetrics(), box.topLeft(), text, pane.rect, [], 2):
                markers.draw_caption(painter, tags.setdefault(key, tag), text)

    def holds(self, spot: Spot) -> bool:
        return self._key_at(spot) is not None

    def click(self, spot: Spot) -> None:
        if key := self._key_at(spot):
            view = list(self._document.view)
            view[spot.side] = key
            self._document.show(list(dict.fromkeys(view)))
            self._document.select(None, spot.side)

    def _key_at(self, spot: Spot) -> InstanceKey | None:
        """Only the name is a button, so that a point can be placed right beside another animal's."""
        tags = self.tags.get(spot.side, {})
        return next((key for key, tag in tags.items() if tag.contains(spot.screen)), None)


def _name(key: InstanceKey) -> str:
    return key.name if key.name and not key.name.isdecimal() else f"Instance {key.name or 1}"
