"""What the canvas shows, and the signals by which it reports what the user does."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QWidget

from homolog.arrays import Floats, Pixels
from homolog_gui.widgets.canvas.layers import CanvasLayer, Tool
from homolog_gui.widgets.canvas.links import LinkLayer
from homolog_gui.widgets.canvas.pane import Pane
from homolog_gui.widgets.canvas.picture import CanvasPicture, Tone, heat_image
from homolog_gui.widgets.canvas.pointer import Pointer
from homolog_gui.widgets.canvas.scene import DrawnLink, Ghost, Mark, Region
from homolog_gui.widgets.canvas.viewport import Viewport

GUIDE_PIXELS = 4_000_000


class Stage(Viewport):
    """A link is known by its name in A."""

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
    tone_changed = Signal()
    tool_changed = Signal()
    images_changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.guide: Pane | None = None  # the last image seen that had the most labels
        self.links: Sequence[DrawnLink] = ()
        self.threshold = 0.0
        self.ghost: Ghost | None = None
        self.candidates: Mapping[str, str] = {}
        self.selection: tuple[int, str] | None = None
        self.hovered_link: str | None = None
        self.prompts = ["", ""]  # beside the cursor on each side: what a click would place
        self.empty_text = ""
        self.tone = Tone()
        self.editable = False
        self.marks_shown = self.captions_shown = self.loupe_shown = self.guide_shown = True
        self.lines_shown = True  # otherwise only what is selected or hovered has a line and a caption
        self.layers: list[CanvasLayer] = []
        self.tool: Tool | None = None
        self.pointer = Pointer()
        self._marks: list[Sequence[Mark]] = [(), ()]

    # What is shown

    def set_sides(self, titles: Sequence[str]) -> None:
        """Start on other images, one for each title. Whatever belonged to the last ones goes."""
        self.cancel_gesture()
        self.cancel_tool()
        self._keep_as_guide(self.panes[0])
        self.sides, self.overlay, self.ghost, self.links = len(titles), None, None, ()
        self.candidates, self.hovered_link, self.pointer.hovered = {}, None, None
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
            pane.orient(np.eye(2))
            pane.fit()

    def set_picture(self, side: int, picture: CanvasPicture | None, notice: str = "") -> None:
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

    def set_links(self, links: Sequence[DrawnLink]) -> None:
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

    def set_overlay(self, picture: CanvasPicture | Pixels | None, title: str = "") -> None:
        """Show one picture in place of the pair. Another of the same size keeps the zoom."""
        if (picture is None) != (self.overlay is None):
            self.cancel_gesture()
            self.overlay = None if picture is None else Pane()
        if self.overlay is not None and picture is not None:
            self.overlay.title = title
            self.overlay.set_picture(CanvasPicture(picture) if isinstance(picture, np.ndarray) else picture)
        self._arrange()

    # What panels add

    def add_layer(self, layer: CanvasLayer) -> None:
        """It stays through every image and step. Call `update` when it has something new to draw."""
        if layer not in self.layers:
            self.layers.append(layer)
        self.update()

    def set_tool(self, tool: Tool | None) -> None:
        """Give the mouse to a tool, cancelling any other. With None, a tool that is done puts itself down."""
        if tool is not None:
            self.cancel_tool()
            self.setCursor(Qt.CursorShape.CrossCursor)
            self.setFocus()
        self.tool = tool
        self.update()
        self.tool_changed.emit()

    def cancel_tool(self) -> bool:
        if (tool := self.tool) is None:
            return False
        self.cancel_gesture()
        self.set_tool(None)
        tool.cancel()
        return True

    def cancel_gesture(self) -> bool:
        """Give up the press or drag in progress, if there is one."""
        press, self.pointer.press = self.pointer.press, None
        self.refresh_marks()
        if press and press.held:
            self.drag_abandoned.emit()
        elif press and press.layer and press.moved:
            press.layer.abandon()
        return press is not None

    # For the gestures and the painting

    def selected_position(self, side: int) -> Floats | None:
        if self.selection is None:
            return None
        link = self.link_of(*self.selection)
        return self.panes[side].position((link.a, link.b)[side] if link else self.selection[1])

    def link_of(self, side: int, name: str) -> DrawnLink | None:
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
        own = [spot[1] for spot in (self.selection, self.pointer.hovered) if spot and spot[0] == side]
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
        press = self.pointer.press
        if press and press.mark and press.held and press.mark.name in self.panes[press.side].index:
            pane = self.panes[press.side]
            pane.points[pane.index[press.mark.name]] = press.held

    def _keep_as_guide(self, pane: Pane) -> None:
        labels = [mark for mark in self._marks[0] if mark.kind in ("label", "accepted")]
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
