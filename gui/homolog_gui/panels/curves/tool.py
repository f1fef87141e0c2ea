"""The mouse and the keys on curves: clicks draw the chosen one, and drags reshape any."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter

from homolog.arrays import Floats
from homolog.geometry.curves import project_onto
from homolog.images.pyramid import Pyramid
from homolog.project import CurveDefinition, InstanceKey
from homolog.project.curves import drawn_curves
from homolog.project.records import Snap
from homolog.tasks.curves.drawing import Join, Sketch
from homolog.tasks.curves.snapping import snapped_path, snapped_point
from homolog.tasks.shapes import Layout
from homolog_gui.panels.curves.editor import CurveEditor
from homolog_gui.panels.curves.layer import CurveLayer, draw_direction, draw_line
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets.canvas import Pane, Spot, Tool
from homolog_gui.widgets.canvas.markers import SHADOW, WHITE, pen
from homolog_gui.widgets.naming import landmark_colours

GRAB, SNAP_REACH = 8, 6  # screen pixels
PREVIEW_MILLISECONDS = 25
SHIFT = Qt.KeyboardModifier.ShiftModifier


@dataclass
class CurveDraft:
    """A curve from its first click until it is finished."""

    key: InstanceKey
    name: str
    definition: CurveDefinition
    image: Pyramid
    start: Floats
    end: Floats | None  # where it must finish: an outline's start, or the anchor
    stretches: list[Floats] = field(default_factory=list)

    @property
    def last(self) -> Floats:
        return self.stretches[-1][-1] if self.stretches else self.start


class CurveTool(Tool):
    def __init__(self, workspace: Workspace, editor: CurveEditor, layer: CurveLayer) -> None:
        self._document, self._canvas, self._editor = workspace.document, workspace.canvas, editor
        self._layer = layer
        self.draft: CurveDraft | None = None
        self._pointed: Spot | None = None
        self._preview: Floats | None = None  # the stretch that a click would add
        self._grabbed: tuple[Sketch, int] | None = None
        self._dragged: Sketch | None = None
        self._timer = QTimer(editor, singleShot=True, interval=PREVIEW_MILLISECONDS)
        self._timer.timeout.connect(self._show_preview)
        editor.changed.connect(self._on_changed)
        self._document.project_changed.connect(self._on_changed)

    def _on_changed(self) -> None:
        editor, draft = self._editor, self.draft
        if draft and (draft.name != editor.name or (editor.curve and not editor.is_suggested)):
            self.cancel()
        self._preview, self.prompt = None, "" if editor.curve and not self.draft else editor.name or ""
        self._canvas.update()

    # Drawing

    def _anchor(self, name: str | None) -> Floats | None:
        instance = self._document.instance
        point = name and instance and (instance.labels.get(name) or instance.suggestions.get(name))
        return np.array(point[:2]) if point else None

    def _snap(self, spot: Spot) -> Snap:
        definition = self._editor.definition
        return definition.snap if definition and not spot.modifiers & SHIFT else "none"

    def _join(self, spot: Spot) -> Join:
        assert spot.pane.picture is not None
        return partial(snapped_path, spot.pane.picture.pyramid, snap=self._snap(spot))

    def _aim(self, spot: Spot, *, at_landmarks: bool = True) -> Floats:
        """Where a click lands: on a landmark under it, or else on the line beside it."""
        assert spot.pane.picture is not None
        if at_landmarks and not spot.modifiers & SHIFT and (mark := spot.pane.mark_at(spot.screen)):
            return np.array([mark.x, mark.y])
        return snapped_point(
            spot.pane.picture.pyramid, spot.point, SNAP_REACH / spot.pane.zoom, self._snap(spot)
        )

    def _begin(self, spot: Spot) -> CurveDraft | None:
        """The draft under way, or the one that a click here would begin."""
        instance, name, definition = self._document.instance, self._editor.name, self._editor.definition
        if self.draft or self._editor.curve or not (instance and name and definition and spot.pane.picture):
            return self.draft
        start = self._anchor(definition.start)
        start = self._aim(spot) if start is None else start
        end = start if definition.closed else self._anchor(definition.end)
        return CurveDraft(instance.key, name, definition, spot.pane.picture.pyramid, start, end)

    def _next_stretch(self, draft: CurveDraft, spot: Spot) -> Floats | None:
        if _is_at(spot, draft.last):
            return None
        ending = draft.end is not None and _is_at(spot, draft.end)
        return self._join(spot)(
            draft.last, draft.end if ending and draft.end is not None else self._aim(spot)
        )

    def hover(self, spot: Spot) -> None:
        self._pointed = spot
        if not self._timer.isActive():
            self._timer.start()

    def _show_preview(self) -> None:
        spot = self._pointed
        draft = self._begin(spot) if spot and spot.side == self._document.side and spot.pane.picture else None
        self._preview = self._next_stretch(draft, spot) if draft and spot else None
        self._canvas.update()

    def click(self, spot: Spot) -> None:
        if spot.side != self._document.side:
            self.cancel()
            self._document.select(None, spot.side)
        if self._editor.name is None:
            self._editor.add(closed=False)
        if (draft := self._begin(spot)) is None:
            self._editor.choose(self._curve_at(spot) or self._editor.name)
            return
        self.draft, stretch = draft, self._next_stretch(draft, spot)
        if stretch is not None:
            draft.stretches.append(stretch)
        if stretch is not None and draft.end is not None and _is_at(spot, draft.end):
            self.confirm()
        self._editor.changed.emit()

    def double_click(self, spot: Spot) -> None:
        if self.draft and _is_at(spot, self.draft.last, 2 * GRAB):
            self.confirm()

    def confirm(self) -> None:
        if self.draft is None:
            self._editor.accept()
        elif sketch := _finished(draft := self.draft):
            self.draft = None
            self._editor.finish(draft.key, draft.name, sketch)
        else:
            self._document.notify(f"“{draft.name}” has no length yet. Click further along it.")

    def cancel(self) -> None:
        """Clicks are not lost to a change of image or step; only Esc gives them up."""
        draft, self.draft, self._pointed, self._preview = self.draft, None, None, None
        if draft and draft.stretches and (sketch := _finished(draft)):
            # The window may be in the middle of changing its images.
            QTimer.singleShot(0, self._editor, partial(self._editor.finish, draft.key, draft.name, sketch))

    def key(self, key: int) -> bool:
        erasing = key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
        erasing |= key == Qt.Key.Key_Z and self.draft is not None  # Undo, too, takes back a click
        if self.draft and erasing and self.draft.stretches:
            self.draft.stretches.pop()
        elif self.draft and (erasing or key == Qt.Key.Key_Escape):
            self.draft = None
        elif erasing:
            self._editor.clear()
        else:
            return False
        self._editor.changed.emit()
        return True

    # Reshaping

    def _curve_at(self, spot: Spot) -> str | None:
        project, instance = self._document.project, self._document.instance
        if instance is None or spot.side != self._document.side:
            return None
        gaps = {
            name: project_onto(points, spot.point[None], project.curves[name].closed)[1][0] * spot.pane.zoom
            for name, points in drawn_curves(project, instance, suggested=True).items()
        }
        near = [name for name, gap in gaps.items() if gap <= GRAB]
        return (
            self._editor.name if self._editor.name in near else min(near, key=gaps.__getitem__, default=None)
        )

    def holds(self, spot: Spot) -> bool:
        return self.draft is None and self._curve_at(spot) is not None

    def _grab(self, spot: Spot) -> tuple[Sketch, int] | None:
        self._editor.choose(self._curve_at(spot) or self._editor.name)
        sketch, definition = self._editor.sketch(), self._editor.definition
        if sketch is None or definition is None:
            return None
        if (handle := _handle_at(sketch, spot)) is None:
            return sketch.with_handle(spot.point)
        anchor = {0: definition.start, len(sketch.stretches): definition.end}.get(handle)
        if self._anchor(anchor) is not None:
            self._document.notify(
                f"This end is anchored at “{anchor}”. Move that in Landmarks, and it follows."
            )
            return None
        return sketch, handle

    def drag(self, start: Spot, spot: Spot) -> None:
        if self._pointed is not start:
            self._pointed, self._grabbed = start, self._grab(start)
        if self._grabbed and (instance := self._document.instance) and (name := self._editor.name):
            sketch, handle = self._grabbed
            join = None if self._snap(spot) == "none" else self._join(spot)
            self._dragged = sketch.moved(handle, self._aim(spot, at_landmarks=False), join)
            self._layer.in_hand = instance.key, name

    def drop(self, start: Spot, spot: Spot) -> None:
        if self._dragged:
            self._editor.store("Reshape", self._dragged.curve())
        self.abandon()

    def abandon(self) -> None:
        self._grabbed = self._dragged = self._layer.in_hand = None

    def right_click(self, spot: Spot) -> None:
        sketch = self._editor.sketch()
        if self.draft:
            self.key(Qt.Key.Key_Backspace)
        elif sketch and (shorter := sketch.without(_handle_at(sketch, spot) or 0, self._join(spot))):
            self._editor.store("Reshape", shorter.curve())

    # Painting

    def paint(self, painter: QPainter, pane: Pane, side: int) -> None:
        project, instance, name = self._document.project, self._document.instance, self._editor.name
        if side != self._document.side or not (instance and name and self._canvas.marks_shown):
            return
        colour, draft = landmark_colours(project)[name], self.draft
        if self._preview is not None and self._canvas.pointer.cursor is not None:
            draw_line(painter, pane, self._preview, "white", 1.4)
        drawn = Sketch(tuple(draft.stretches)) if draft and draft.stretches else None
        if sketch := drawn or self._dragged or self._editor.sketch():
            waiting = self._editor.is_suggested and not (drawn or self._dragged)
            draw_line(painter, pane, sketch.line, colour, 2.2, dashed=waiting)
            if name in instance.curves and not self._dragged:
                _draw_dots(painter, pane, Layout(project.names, project.curves).semilandmarks(instance, name))
            draw_direction(painter, pane, sketch.line, colour)
            _draw_handles(painter, pane, sketch.handles)
        elif draft:
            _draw_handles(painter, pane, draft.start[None])


def _finished(draft: CurveDraft) -> Sketch | None:
    stretches = list(draft.stretches)
    if draft.end is not None and not np.allclose(draft.last, draft.end):
        stretches.append(snapped_path(draft.image, draft.last, draft.end, draft.definition.snap))
    return Sketch(tuple(stretches), draft.definition.closed) if stretches else None


def _is_at(spot: Spot, point: Floats, reach: float = GRAB) -> bool:
    return bool(np.linalg.norm(point - spot.point) * spot.pane.zoom <= reach)


def _handle_at(sketch: Sketch, spot: Spot) -> int | None:
    nearest = int(np.linalg.norm(sketch.handles - spot.point, axis=1).argmin())
    return nearest if _is_at(spot, sketch.handles[nearest]) else None


def _draw_handles(painter: QPainter, pane: Pane, points: Floats) -> None:
    painter.setPen(pen(SHADOW, 1.2))
    painter.setBrush(WHITE)
    for x, y in pane.to_screen(points).tolist():
        painter.drawRect(QRectF(x - 3.5, y - 3.5, 7, 7))


def _draw_dots(painter: QPainter, pane: Pane, points: Floats) -> None:
    painter.setPen(pen(WHITE, 0.8))
    painter.setBrush(QColor("black"))
    for x, y in pane.to_screen(points).tolist():
        painter.drawEllipse(QPointF(x, y), 2, 2)
