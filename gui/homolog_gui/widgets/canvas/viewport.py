"""The panes of the canvas, and moving about in them."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats
from homolog_gui.widgets.canvas.pane import Pane, vector

GAP = 4
TITLE_HEIGHT = 26

ViewLink: TypeAlias = Callable[[int, Floats], Floats]
"""Takes (n, 2) positions in the image on the given side to the image on the other side."""


class Viewport(QWidget):
    """Side 0 is the left image (A) and side 1 the right (B)."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.panes = (Pane(), Pane())
        self.sides = self.active_side = 0
        self.overlay: Pane | None = None
        self.views_linked = False
        self.view_link: ViewLink | None = None  # without one, linked panes move by the same screen pixels

    def shown_panes(self) -> Sequence[Pane]:
        return (self.overlay,) if self.overlay else self.panes[: self.sides]

    def active_pane(self) -> Pane:
        return self.overlay or self.panes[self.active_side]

    def side_at(self, point: QPointF) -> int | None:
        return next((side for side, pane in enumerate(self.shown_panes()) if pane.rect.contains(point)), None)

    def selected_position(self, side: int) -> Floats | None:
        """What the keys zoom about on that side."""
        return None

    def fit(self) -> None:
        for pane in self.shown_panes():
            pane.fit()
        self._moved()

    def zoom_to_actual_size(self) -> None:
        for side, pane in enumerate(self.shown_panes()):
            pane.zoom_by(1 / pane.zoom, np.zeros(2))
            self._look_at_selection(side)
        self._moved(self.active_side)

    def zoom_to_marks(self) -> None:
        for pane in self.shown_panes():
            if pane.marks:
                pane.zoom_to(pane.points)
        self._moved()

    def zoom(self, factor: float, at: QPointF | None = None) -> None:
        """Zoom about a point of the widget, or else about the selection."""
        panes = self.shown_panes()
        side = None if at is None else self.side_at(at)
        offset = np.zeros(2) if at is None or side is None else vector(at - panes[side].rect.center())
        for each, pane in enumerate(panes):
            if side in (None, each) or self.views_linked:
                pane.zoom_by(factor, offset)
                if at is None:
                    self._look_at_selection(each)
        self._moved(self.active_side if side is None else side)

    def pan(self, side: int, shift: Floats) -> None:
        for each, pane in enumerate(self.shown_panes()):
            if each == side or self.views_linked or self.overlay:
                pane.pan(shift)
        self._moved(side)

    def turn(self, matrix: Floats | None) -> None:
        """Rotate or mirror the active pane's view by an orthogonal (2, 2) matrix; None sets it upright."""
        pane = self.active_pane()
        pane.orient(np.eye(2) if matrix is None else matrix @ pane.orientation)
        self._moved()

    def centre_on_selection(self) -> None:
        """Move each zoomed pane to its end of the selected link. A fitted pane already shows it."""
        for side, pane in enumerate(self.shown_panes()):
            if not pane.fitted:
                self._look_at_selection(side)
        self._moved()

    def _look_at_selection(self, side: int) -> None:
        if not self.overlay and (position := self.selected_position(side)) is not None:
            self.panes[side].look_at(position)

    def _moved(self, leader: int | None = None) -> None:
        if leader is not None and self.views_linked and self.view_link and len(self.shown_panes()) == 2:
            self._follow(leader, self.view_link)
        self.update()

    def _follow(self, side: int, link: ViewLink) -> None:
        """Show the same place in the other pane, at the same size on screen."""
        leader, follower = self.panes[side], self.panes[1 - side]
        reach = 100 / leader.zoom
        mapped = link(side, leader.centre + reach * np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]))
        if np.isfinite(mapped).all() and (area := abs(np.linalg.det(mapped[1:] - mapped[0]))) > 0:
            follower.zoom_by(100 / area**0.5 / follower.zoom, np.zeros(2))
            follower.look_at(mapped[0])

    def _arrange(self) -> None:
        panes = self.shown_panes()
        for side, pane in enumerate(panes):
            width = (self.width() - GAP * (len(panes) - 1)) // len(panes)
            pane.place(QRectF(side * (width + GAP), TITLE_HEIGHT, width, self.height() - TITLE_HEIGHT))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
