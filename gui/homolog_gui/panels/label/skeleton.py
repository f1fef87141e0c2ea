"""Drawing the skeleton's edges on the image."""

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter

from homolog.project import edits
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import Pane, Spot, Tool, markers


class SkeletonTool(Tool):
    """Each click on a landmark joins it to the one before, or parts them. A click elsewhere starts afresh."""

    def __init__(self, workspace: Workspace) -> None:
        self._document, self._canvas = workspace.document, workspace.canvas
        self._last: str | None = None
        self._cursor: Spot | None = None

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        if (start := pane.position(self._last)) is not None and self._cursor and self._cursor.side == side:
            at = QPointF(*pane.to_screen(start))
            markers.draw_ring(painter, at, 10, markers.pen(markers.WHITE, 2))
            line = QLineF(at, self._cursor.screen)
            markers.draw_lines(painter, [line], markers.pen(markers.WHITE, 1.2, Qt.PenStyle.DashLine))

    def hover(self, spot: Spot) -> None:
        self._cursor, name = spot, self._landmark_at(spot)
        if self._last is None:
            self.prompt = f"Start at {name}" if name else "Click a landmark. Enter when done"
        elif name and name != self._last:
            joined = {name, self._last} in map(set, self._document.project.skeleton)
            self.prompt = f"{'Part' if joined else 'Join'} {self._last} and {name}"
        else:
            self.prompt = "Click the next landmark"

    def click(self, spot: Spot) -> None:
        last, name = self._last, self._landmark_at(spot)
        self._last = None if name == last else name
        if name and last and name != last and last in self._document.project.names:
            self._document.apply("Edit the skeleton", edits.toggle_edge(self._document.project, last, name))

    def confirm(self) -> None:
        self._canvas.set_tool(None)

    def _landmark_at(self, spot: Spot) -> str | None:
        mark = spot.pane.mark_at(spot.screen)
        return mark.name if mark and mark.name in self._document.project.names else None
