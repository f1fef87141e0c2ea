"""Paints the tiles of a sheet, and asks for the crops that they need."""

from collections.abc import Sequence
from itertools import compress

from cachetools import LRUCache
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent

from homolog.project import Instance, InstanceKey
from homolog.tasks.review.framing import Framing, TileFrame
from homolog.tasks.review.oddness import odd_ones
from homolog.tasks.review.subjects import SPECIMENS, Subject, points_of
from homolog_gui.panels.review import tiles
from homolog_gui.panels.review.crops import Crop, Crops, Order
from homolog_gui.panels.review.grid import TileGrid
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import theme
from homolog_gui.widgets.canvas.markers import WHITE, pen
from homolog_gui.widgets.naming import landmark_colours

CROP_WIDTHS, SPECIMEN_WIDTHS = (84, 100, 190), (170, 210, 320)
LANDMARKS_AHEAD = 20
WIDENING = 3  # of a crop while its point is dragged
EMPTY = "Nothing to review yet.\n\nLabel one image, and let Homolog suggest the rest."


class TileBoard(TileGrid):
    page_changed = Signal()  # other tiles can be seen

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._canvas = workspace.document, workspace.canvas
        self._progress = workspace.progress
        self.subject, self.zoom = SPECIMENS, 1.0
        self.keys: Sequence[InstanceKey] = ()
        self.framing = Framing(self._document.project)
        self.crops = Crops(workspace.jobs, self)
        self.selected: int | None = None
        self.hovered: int | None = None
        self.held: QPointF | None = None  # where the selected tile's point is being dragged
        self.seen: list[InstanceKey] = []  # the tiles on the page whose pictures have been painted
        self.odd: set[int] = set()  # the tiles that look unlike the others on screen
        self.extra: list[Order] = []  # the crops of other widgets, which are loaded with the page's
        self._frames: dict[InstanceKey, tuple[Instance, tuple[int, int], TileFrame]] = {}
        self._last: LRUCache[InstanceKey, tuple[Crop, QImage]] = LRUCache(1)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        for signal in (self.crops.loaded, self._canvas.tone_changed, theme.changed):
            signal.connect(self.viewport().update)

    def show_tiles(self, subject: Subject, keys: Sequence[InstanceKey]) -> None:
        if subject != self.subject:
            self._last = LRUCache(1)
        self.subject, self.keys, self.seen, self._frames = subject, keys, [], {}
        self.selected = self.hovered = self.held = None
        if subject.kind == "landmark":
            self.set_shape(len(keys), CROP_WIDTHS, 1.0)
        else:
            self.set_shape(len(keys), SPECIMEN_WIDTHS, self.framing.aspect)

    def append(self, keys: Sequence[InstanceKey]) -> None:
        """Add tiles at the end, leaving the others where they are."""
        known = set(self.keys)
        self.keys = [*self.keys, *(key for key in keys if key not in known)]
        self.set_count(len(self.keys))

    def is_loading(self) -> bool:
        return any(self.keys[index] not in self._last for index in self.page())

    def set_zoom(self, zoom: float) -> None:
        self.zoom, self._frames = zoom, {}
        self.viewport().update()

    def instance(self, index: int) -> Instance:
        return self._document.project.instances[self.keys[index]]

    def frames(self, indices: Sequence[int]) -> list[TileFrame]:
        instances, known = [self.instance(index) for index in indices], self._frames
        stale = [
            each
            for each in instances
            if not (old := known.get(each.key)) or old[0] is not each or old[1] != self.tile
        ]
        for each, frame in zip(
            stale, self.framing.frames(stale, self.subject, self.tile, self.zoom), strict=True
        ):
            known[each.key] = (each, self.tile, frame)
        return [known[each.key][2] for each in instances]

    def crop(self, frame: TileFrame, size: tuple[int, int], subject: Subject | None = None) -> Crop:
        return Crop(
            frame,
            size,
            self.devicePixelRatioF(),
            self._canvas.tone,
            (subject or self.subject).kind == "landmark",
        )

    def widened(self, index: int) -> QRectF:
        box, (width, height) = self.box(index), self.tile
        grow = (WIDENING - 1) / 2
        return box.adjusted(-grow * width, -grow * height, grow * width, grow * height)

    def paintEvent(self, event: QPaintEvent) -> None:
        project, colours = self._document.project, theme.colours()
        style, showing = tiles.Style(project, self.subject, landmark_colours(project)), self.page(0)
        if self._last.maxsize < 2 * len(showing):
            self._last = LRUCache(3 * len(showing))
        seen, page = [], self.page()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours.canvas))
            if not self.keys and self._progress.states["to do"] == self._progress.states.total():
                painter.setPen(QColor(colours.muted))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, EMPTY)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            font = QFont(self.font())
            font.setPointSizeF(font.pointSizeF() * 0.82)
            painter.setFont(font)
            self._find_odd(showing)
            for index, frame in zip(showing, self.frames(showing), strict=True):
                if self._draw_tile(painter, index, frame, style) and index in page:
                    seen.append(self.keys[index])
            if self.selected is not None:
                self._draw_selection(painter, self.selected, style)
        self._order(showing)
        if seen != self.seen:
            self.seen = seen
            self.page_changed.emit()

    def _find_odd(self, showing: range) -> None:
        frames = self.frames(showing) if self.subject.kind == "landmark" else []
        found = (
            (index, self.crops.sketch(self.crop(frame, self.tile)))
            for index, frame in zip(showing, frames, strict=False)
            if frame.widening == 1  # a wider one looks unlike the rest wherever its point is
        )
        sketches = {index: sketch for index, sketch in found if sketch is not None}
        self.odd = set(compress(sketches, odd_ones(list(sketches.values()))))

    def _draw_tile(self, painter: QPainter, index: int, frame: TileFrame, style: tiles.Style) -> bool:
        """Whether it had a picture."""
        box, instance, crop = self.box(index), self.instance(index), self.crop(frame, self.tile)
        if (image := self.crops.get(crop)) is not None:
            self._last[instance.key] = (crop, image)
        cut = self._last.get(instance.key)
        painter.setClipRect(box)
        tiles.draw_crop(painter, box, frame, cut)
        pictured = cut is not None and not cut[1].isNull()
        if pictured and self.subject.kind == "landmark":
            tiles.draw_point(painter, box.center(), instance, style)
        elif pictured:
            tiles.draw_specimen(painter, box, frame, instance, style)
        tiles.round_corners(painter, box, theme.colours().canvas)
        if cut is not None:
            titled = self.subject.kind != "landmark" or index in (self.hovered, self.selected)
            tiles.draw_notes(
                painter,
                box,
                instance,
                style,
                titled=titled,
                numbered=index < self.columns or frame.widening > 1,
                odd=index in self.odd,
            )
        return pictured

    def _draw_selection(self, painter: QPainter, index: int, style: tiles.Style) -> None:
        box, (frame,) = self.box(index), self.frames([index])
        painter.setClipping(False)
        if self.held is None:
            painter.strokePath(tiles.outline(box.adjusted(-1, -1, 1, 1)), pen(theme.colours().accent, 3))
            return
        painter.fillRect(self.viewport().rect(), QColor(0, 0, 0, 90))
        crop = self._wide_crop(frame)
        if (image := self.crops.get(crop)) is not None:
            box = self.widened(index)
        painter.setClipPath(tiles.outline(box))
        tiles.draw_crop(
            painter, box, frame, self._last.get(self.keys[index]) if image is None else (crop, image)
        )
        painter.setClipping(False)
        painter.strokePath(tiles.outline(box), pen(WHITE, 2))
        painter.setPen(pen(WHITE, 1, Qt.PenStyle.DotLine))
        painter.drawLine(box.center(), self.held)
        tiles.draw_point(painter, self.held, self.instance(index), style)

    def _wide_crop(self, frame: TileFrame) -> Crop:
        return self.crop(frame, (WIDENING * self.tile[0], WIDENING * self.tile[1]))

    def _order(self, showing: range) -> None:
        """What shows comes first, and then the page below."""
        orders = list(self.extra)
        if self.subject.kind == "landmark" and self.selected is not None:
            orders.append(Order(self._wide_crop(*self.frames([self.selected]))))
        orders += self._orders(showing)
        if all(self.crops.get(order.crop) is not None for order in orders):
            orders = self._orders(range(showing.stop, min(showing.stop + len(showing), self.count)))
        self.crops.want(orders)

    def _orders(self, indices: range) -> list[Order]:
        names = self._document.project.names
        is_landmark = self.subject.kind == "landmark" and self.subject.name in names
        start = names.index(self.subject.name) if is_landmark else len(names)
        ahead, orders = names[start + 1 : start + 1 + LANDMARKS_AHEAD], []
        for index, frame in zip(indices, self.frames(indices), strict=True):
            if self.crops.get(crop := self.crop(frame, self.tile)) is None:
                points = points_of(self.instance(index))
                later = (points[name] for name in ahead if name in points)
                orders.append(
                    Order(crop, [self.framing.moved(frame, p, self.tile, self.zoom) for p in later])
                )
        return orders
