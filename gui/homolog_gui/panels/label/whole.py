"""Where an instance's points are copied from, and the tool that moves, turns or scales them all."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from homolog.project import Instance
from homolog.project.whole_instance import move_points
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import Mark, Pane, Spot, Tool, markers

MARGIN = 18  # between the points and their box, on screen
KNOB_OFFSET = 22
REACH = 10


def previous_instance(workspace: Workspace) -> Instance | None:
    """The nearest earlier instance that has points, on another image, by preference of the same name."""
    document = workspace.document
    if (here := document.instance) is None:
        return None
    if len(document.view) == 2:
        return document.project.instances[document.view[1 - document.side]]
    route, position = workspace.navigator.place()
    earlier = (document.project.instances[key] for (key,) in reversed(route[: position or 0]))
    marked = [each for each in earlier if each.image != here.image and (each.labels or each.suggestions)]
    twins = (each for each in marked if each.image == marked[0].image and each.key.name == here.key.name)
    return next(twins, marked[0]) if marked else None


class MoveTool(Tool):
    """A box around the points. Dragging inside moves them, a corner scales them, and the knob turns them."""

    def __init__(self, workspace: Workspace) -> None:
        self._document, self._canvas = workspace.document, workspace.canvas
        self._side = workspace.document.side
        self._drag: tuple[str, complex, Sequence[Mark]] | None = None  # the grip, the pivot, the marks before

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        if side != self._side or not pane.marks:
            return
        box, accent = self._box(pane), theme.LIGHT.accent
        knob, top = self._knob(box), QPointF(box.center().x(), box.top())
        corners = self._corners(box)
        sides = [QLineF(a, b) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]
        markers.draw_lines(painter, [*sides, QLineF(top, knob)], markers.pen(markers.WHITE, 1.2))
        painter.setPen(markers.pen(markers.WHITE, 1.5))
        painter.setBrush(QColor(accent))
        painter.drawEllipse(knob, 6, 6)
        for corner in corners:
            painter.drawRect(QRectF(corner - QPointF(4.5, 4.5), corner + QPointF(4.5, 4.5)))

    def holds(self, spot: Spot) -> bool:
        return self._grip(spot) is not None

    def hover(self, spot: Spot) -> None:
        self.prompt = self._grip(spot) or "Enter when done"

    def drag(self, start: Spot, spot: Spot) -> None:
        if self._drag is None:
            pivot = complex(*start.pane.to_image(self._box(start.pane).center()))
            self._drag = (self._grip(start) or "", pivot, start.pane.marks)
        turn, shift = self._similarity(start, spot)
        places = ((mark, turn * complex(mark.x, mark.y) + shift) for mark in self._drag[2])
        self._canvas.set_marks(self._side, [mark._replace(x=z.real, y=z.imag) for mark, z in places])

    def drop(self, start: Spot, spot: Spot) -> None:
        if self._drag:
            text, similarity = f"{self._drag[0]} the instance", self._similarity(start, spot)
            self.abandon()
            self._document.apply(
                text, move_points(self._document.project, self._document.view[self._side], *similarity)
            )

    def abandon(self) -> None:
        if self._drag:
            self._canvas.set_marks(self._side, self._drag[2])
        self._drag = None

    def confirm(self) -> None:
        self._canvas.set_tool(None)

    def click(self, spot: Spot) -> None:
        if not self.holds(spot):
            self.confirm()

    def _similarity(self, start: Spot, spot: Spot) -> tuple[complex, complex]:
        assert self._drag
        grip, pivot, _ = self._drag
        first, last = (complex(*each.pane.to_image(each.screen)) for each in (start, spot))
        if grip == "Move" or last == pivot:
            return 1, last - first
        ratio = (last - pivot) / (first - pivot)
        turn = abs(ratio) if grip == "Scale" else ratio / abs(ratio)
        return turn, pivot * (1 - turn)

    def _grip(self, spot: Spot) -> str | None:
        if spot.side != self._side or not spot.pane.marks:
            return None
        box = self._box(spot.pane)
        if QLineF(spot.screen, self._knob(box)).length() <= REACH:
            return "Turn"
        if any(QLineF(spot.screen, corner).length() <= REACH for corner in self._corners(box)):
            return "Scale"
        return "Move" if box.contains(spot.screen) else None

    def _box(self, pane: Pane) -> QRectF:
        box = pane.polyline(pane.points).boundingRect().adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)
        # The handles stay within reach when the points fill the pane.
        inside = box.intersected(pane.rect.adjusted(REACH, KNOB_OFFSET + REACH, -REACH, -REACH))
        return box if inside.isEmpty() else inside

    @staticmethod
    def _knob(box: QRectF) -> QPointF:
        return QPointF(box.center().x(), box.top() - KNOB_OFFSET)

    @staticmethod
    def _corners(box: QRectF) -> list[QPointF]:
        return [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]
