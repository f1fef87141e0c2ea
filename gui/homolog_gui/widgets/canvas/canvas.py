"""The canvas widget. It draws what it is given and reports what the user does; it changes no data."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats, Pixels
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas import painting
from homolog_gui.widgets.canvas.gestures import Gestures
from homolog_gui.widgets.canvas.links import LinkLayer
from homolog_gui.widgets.canvas.pane import Pane, vector
from homolog_gui.widgets.canvas.picture import Picture, Tone, heat_image
from homolog_gui.widgets.canvas.scene import Ghost, Link, Mark, Region

GAP = 4
GUIDE_PIXELS = 4_000_000


class PairCanvas(QWidget):
    """Side 0 is the left image (A) and side 1 the right (B). A link is known by its name in A."""

    image_clicked = Signal(int, float, float, bool)  # side, x, y, as occluded
    mark_clicked = Signal(int, str)
    mark_grabbed = Signal(int, str)
    mark_dropped = Signal(int, str, float, float)
    mark_nudged = Signal(int, str, float, float)
    suggestion_dragged = Signal(int, str, float, float)  # on every move, before it is dropped
    drag_abandoned = Signal()  # the dragged mark went back to where it was
    menu_requested = Signal(int, str, QPoint)
    editing_requested = Signal(int, str)  # a double click while not editable; "" beside any mark
    accepted = Signal()  # Enter
    dismissed = Signal()  # Esc, or a click on nothing
    link_hovered = Signal(str)  # "" for none
    pointed = Signal(str)  # the cursor's position in the image, as text
    region_chosen = Signal(int, object)
    images_changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Images")
        self.setMinimumSize(240, 160)
        self.panes = (Pane(), Pane())
        self.sides = 0
        self.overlay: Pane | None = None
        self.guide: Pane | None = None  # the last image seen that had the most labels
        self.links: Sequence[Link] = ()
        self.threshold = 0.0
        self.ghost: Ghost | None = None
        self.candidates: Mapping[str, str] = {}
        self.selection: tuple[int, str] | None = None
        self.hovered_link: str | None = None
        self.active_side = 0
        self.prompts = ["", ""]  # beside the cursor on each side: what a click would place
        self.empty_text = ""
        self.tone = Tone()
        self.editable = self.views_linked = False
        self.marks_shown = self.captions_shown = self.loupe_shown = self.guide_shown = True
        self.gestures = Gestures(self)
        self._marks: list[Sequence[Mark]] = [(), ()]
        theme.changed.connect(self.update)

    # What is shown

    def set_sides(self, titles: Sequence[str]) -> None:
        """Start on other images, one for each title. Whatever belonged to the last ones goes."""
        self.gestures.cancel()
        self._keep_as_guide(self.panes[0])
        self.sides, self.overlay, self.ghost, self.links = len(titles), None, None, ()
        self.candidates, self.hovered_link, self.gestures.hovered = {}, None, None
        for side, pane in enumerate(self.panes):
            pane.title = titles[side] if side < len(titles) else ""
            pane.heat = pane.region = None
            pane.set_picture(None)
            self.set_marks(side, ())
        self._arrange()

    def reset(self) -> None:
        """Forget the zoom and the guide, which belonged to another project."""
        self.set_sides(())
        self.guide = None
        for pane in self.panes:
            pane.fit()

    def set_picture(self, side: int, picture: Picture | None, notice: str = "") -> None:
        self.panes[side].set_picture(picture)
        self.panes[side].notice = notice
        self.update()
        self.images_changed.emit()

    def pixels(self, side: int) -> Pixels | None:
        """The image on that side, once it has loaded."""
        picture = self.panes[side].picture
        return None if picture is None else picture.pixels

    def set_marks(self, side: int, marks: Sequence[Mark]) -> None:
        self._marks[side] = marks
        self._compose(side)

    def set_ghost(self, ghost: Ghost | None) -> None:
        self.ghost = ghost
        self.refresh_marks()

    def set_links(self, links: Sequence[Link]) -> None:
        self.links = links
        self.update()

    def set_threshold(self, threshold: float) -> None:
        """Hide the links whose confidence is lower."""
        self.threshold = threshold
        self.update()

    def set_selection(self, side: int, name: str | None) -> None:
        self.active_side, self.selection = side, None if name is None else (side, name)
        self.update()

    def set_hovered_link(self, name: str | None) -> None:
        self.hovered_link = name or None
        self.update()

    def set_candidates(self, candidates: Mapping[str, str]) -> None:
        """Ring the named marks of B, each with a short text: the runners-up of a link."""
        self.candidates = candidates
        self.update()

    def set_heat(self, side: int, values: Floats | None, transform: Floats | None = None) -> None:
        """Lay a map over the image; high values glow. `transform` (2, 3) takes its (x, y) to the image's."""
        matrix = np.eye(2, 3) if transform is None else np.asarray(transform, dtype=float)
        self.panes[side].heat = (
            None if values is None else (heat_image(values), QTransform(*matrix.T.ravel()))
        )
        self.update()

    def set_region(self, side: int, region: Region | None) -> None:
        self.panes[side].region = region
        self.update()

    def choose_region(self) -> None:
        """Let the next drag draw a rectangle and emit `region_chosen`. Esc gives up."""
        self.gestures.choosing_region = True
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocus()

    def set_overlay(self, pixels: Pixels | None, title: str = "") -> None:
        """Show one picture in place of the pair. Another of the same size keeps the zoom."""
        if (pixels is None) != (self.overlay is None):
            self.gestures.cancel()
            self.overlay = None if pixels is None else Pane()
        if self.overlay is not None and pixels is not None:
            self.overlay.title = title
            self.overlay.set_picture(Picture(pixels))
        self._arrange()

    def export_view(self, path: str | os.PathLike[str]) -> None:
        """Write what is on screen as .png or .svg."""
        from homolog_gui.widgets.canvas.export import export_view

        export_view(self, path)

    # Moving about

    def fit(self) -> None:
        for pane in self.shown_panes():
            pane.fit()
        self.update()

    def zoom_to_actual_size(self) -> None:
        for side, pane in enumerate(self.shown_panes()):
            pane.zoom_by(1 / pane.zoom, np.zeros(2))
            self._look_at_selection(side)
        self.update()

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
        self.update()

    def pan(self, side: int, shift: Floats) -> None:
        for each, pane in enumerate(self.shown_panes()):
            if each == side or self.views_linked or self.overlay:
                pane.pan(shift)
        self.update()

    def centre_on_selection(self) -> None:
        """Move each zoomed pane to its end of the selected link. A fitted pane already shows it."""
        for side, pane in enumerate(self.shown_panes()):
            if not pane.fitted:
                self._look_at_selection(side)
        self.update()

    def _look_at_selection(self, side: int) -> None:
        if self.selection is None or self.overlay:
            return
        link = self.link_of(*self.selection)
        position = self.panes[side].position((link.a, link.b)[side] if link else self.selection[1])
        if position is not None:
            self.panes[side].look_at(position)

    # For the gestures and the painting

    def shown_panes(self) -> Sequence[Pane]:
        return (self.overlay,) if self.overlay else self.panes[: self.sides]

    def active_pane(self) -> Pane:
        return self.overlay or self.panes[self.active_side]

    def side_at(self, point: QPointF) -> int | None:
        return next((side for side, pane in enumerate(self.shown_panes()) if pane.rect.contains(point)), None)

    def link_of(self, side: int, name: str) -> Link | None:
        return next((link for link in self.links if link[side] == name), None)

    def link_layer(self) -> LinkLayer | None:
        ready = len(self.shown_panes()) == 2 and all(pane.picture for pane in self.panes)
        return LinkLayer(self.links, *self.panes, self.threshold) if ready and self.marks_shown else None

    def emphasised_links(self) -> set[str]:
        selected = self.link_of(*self.selection) if self.selection else None
        return {name for name in (self.hovered_link, selected.a if selected else None) if name is not None}

    def emphasised_marks(self, side: int) -> set[str]:
        links = [self.link_of(0, name) for name in self.emphasised_links()]
        ends = [(link.a, link.b)[side] for link in links if link]
        own = [spot[1] for spot in (self.selection, self.gestures.hovered) if spot and spot[0] == side]
        return {name for name in (*ends, *own) if name is not None}

    def hover_link(self, name: str | None) -> None:
        if name != self.hovered_link:
            self.hovered_link = name
            self.link_hovered.emit(name or "")
        self.update()

    def refresh_marks(self) -> None:
        for side in range(2):
            self._compose(side)

    def refresh_held(self) -> None:
        press = self.gestures.press
        if press and press.mark and press.held and press.mark.name in self.panes[press.side].index:
            pane = self.panes[press.side]
            pane.points[pane.index[press.mark.name]] = press.held

    def _keep_as_guide(self, pane: Pane) -> None:
        labels = [mark for mark in self._marks[0] if mark.kind == "label"]
        if self.sides == 1 and pane.picture and len(labels) >= (len(self.guide.marks) if self.guide else 1):
            self.guide = Pane()
            self.guide.set_picture(pane.picture.coarse(GUIDE_PIXELS))
            self.guide.set_marks(labels)

    def _compose(self, side: int) -> None:
        marks, ghost = self._marks[side], self.ghost
        if ghost and ghost.side == side:
            others = [mark for mark in marks if mark.name != ghost.name]
            twins = (mark.colour for mark in self._marks[1 - side] if mark.name == ghost.name)
            marks = [*others, Mark(ghost.name, ghost.x, ghost.y, next(twins, "#ffffff"), "ghost")]
        self.panes[side].set_marks(marks)
        self.refresh_held()
        self.update()

    def _arrange(self) -> None:
        panes = self.shown_panes()
        for side, pane in enumerate(panes):
            width = (self.width() - GAP * (len(panes) - 1)) // len(panes)
            top = painting.TITLE_HEIGHT
            pane.place(QRectF(side * (width + GAP), top, width, self.height() - top))
        self.update()

    # Qt

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.paint(painter, self, self.devicePixelRatioF())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.gestures.on_double_click(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.gestures.on_wheel(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.gestures.on_leave()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.gestures.on_key(event))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom(1 + event.value(), event.position())
            return True
        return super().event(event)
