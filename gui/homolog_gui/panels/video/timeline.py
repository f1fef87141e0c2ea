"""The timeline: labelled and doubtful frames along the top, and a lane of confidence for each track."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from homolog.reports.axes import round_ticks
from homolog.reports.video import track_colours
from homolog_gui.panels.video.cursor import FrameCursor
from homolog_gui.panels.video.player import Player
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas.picture import to_qimage

NUMBERS, MARKS, LANE, LANES_AT_MOST = 15, 15, 14, 72  # heights in pixels
GUTTER, MARGIN = 22, 10  # left and right of the frames
SNAP = 5  # pixels within which a click goes to a marked frame
FEWEST_FRAMES = 40
TIP = (
    "Drag to move through the video; the wheel zooms.\n"
    "◆ labelled    ◇ to label    ▼ doubtful\n"
    "Each lane is a track, and its height is the confidence."
)


class Timeline(QWidget):
    def __init__(self, cursor: FrameCursor, player: Player) -> None:
        super().__init__(accessibleName="Timeline", toolTip=parts.tooltip(TIP))
        self._cursor, self._player = cursor, player
        self._span = (0.0, 1.0)  # the frames in view
        self._count = 0
        self._ground: QPixmap | None = None  # all but the playhead
        self._drawn: tuple[object, ...] = ()
        self._pressed: QPointF | None = None
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._cursor.changed.connect(self._redraw_if_changed)
        self._cursor.moved.connect(self._follow)
        theme.changed.connect(self._redraw)
        self._redraw()

    def x_of(self, frame: float) -> float:
        first, last = self._span
        return self._left + (frame + 0.5 - first) / (last - first) * self._width

    def frame_at(self, x: float) -> int:
        first, last = self._span
        return self._cursor.clamped(int(first + (x - self._left) / self._width * (last - first)))

    @property
    def _left(self) -> int:
        widest = max(map(self.fontMetrics().horizontalAdvance, self._cursor.overview.names), default=0)
        return min(max(GUTTER, widest + 14), 90)

    @property
    def _width(self) -> int:
        return max(1, self.width() - self._left - MARGIN)

    @property
    def _lane(self) -> float:
        return min(LANE, LANES_AT_MOST / max(1, len(self._cursor.overview.names)))

    def _redraw_if_changed(self) -> None:
        overview = self._cursor.overview
        if (facts := (self._cursor.info, overview.tracks, overview.labelled, overview.chosen)) != self._drawn:
            self._drawn = facts
            self._redraw()

    def _redraw(self) -> None:
        count = self._cursor.info.frames if self._cursor.info else 0
        if count != self._count:
            self._count, self._span = count, (0.0, float(max(count, 1)))
        self.setFixedHeight(NUMBERS + MARKS + round(self._lane * len(self._cursor.overview.names)) + 6)
        self._ground = None
        self.update()

    def _follow(self) -> None:
        (first, last), frame = self._span, self._cursor.frame
        if not first <= frame < last:
            self._look(frame - (last - first) / 5, last - first)
        self.update()

    def _look(self, first: float, length: float) -> None:
        length = min(max(length, FEWEST_FRAMES), max(self._count, 1))
        first = max(0.0, min(first, self._count - length))
        self._span = first, first + length
        self._redraw()

    # The mouse

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._count:
            self._pressed = event.position()
            self._player.scrub(self._aimed_at(event.position())[0])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            self._player.scrub(self.frame_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and event.button() == Qt.MouseButton.LeftButton:
            is_click = (event.position() - self._pressed).manhattanLength() < 3
            self._player.stop(*(self._aimed_at(self._pressed) if is_click else ()))
            self._pressed = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        (first, last), turned = self._span, event.angleDelta()
        share = (event.position().x() - self._left) / self._width
        length = max((last - first) * 0.7 ** (turned.y() / 120), FEWEST_FRAMES)
        self._look(first + share * (last - first - length) - turned.x() / 1200 * length, length)

    def _aimed_at(self, at: QPointF) -> tuple[int, str | None]:
        overview, lane = self._cursor.overview, int((at.y() - NUMBERS - MARKS) // self._lane)
        if lane < 0:
            marks = [*((frame, None) for frame in overview.labelled + overview.chosen), *overview.doubts]
            nearest = min(marks, key=lambda mark: abs(self.x_of(mark[0]) - at.x()), default=None)
            if nearest and abs(self.x_of(nearest[0]) - at.x()) <= SNAP:
                return nearest
        return self.frame_at(at.x()), overview.names[lane] if 0 <= lane < len(overview.names) else None

    # Painting

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._ground = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ground is None:
            self._ground = QPixmap(self.size() * self.devicePixelRatioF())
            self._ground.setDevicePixelRatio(self.devicePixelRatioF())
            self._ground.fill(Qt.GlobalColor.transparent)
            with QPainter(self._ground) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                font = self.font()
                font.setPixelSize(11)
                painter.setFont(font)
                self._paint_ruler(painter)
                self._paint_lanes(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._ground)
            if self._count and self._span[0] <= self._cursor.frame < self._span[1]:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                x = round(self.x_of(self._cursor.frame))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.colours().text))
                painter.drawRect(QRectF(x - 1, NUMBERS - 2, 2, self.height() - NUMBERS - 1))
                painter.drawRoundedRect(QRectF(x - 4, NUMBERS - 6, 8, 6), 2, 2)

    def _paint_ruler(self, painter: QPainter) -> None:
        colours, overview, (first, last) = theme.colours(), self._cursor.overview, self._span
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.hover))
        painter.drawRoundedRect(QRectF(self._left, NUMBERS, self._width, MARKS - 2), 3, 3)
        if self._count < 2:
            return
        for frame, _ in round_ticks(first, last - 1, least_step=1):
            x = self.x_of(frame)
            painter.setPen(QColor(colours.border))
            painter.drawLine(QPointF(x, 3), QPointF(x, NUMBERS))
            painter.setPen(QColor(colours.muted))
            if x + painter.fontMetrics().horizontalAdvance(text := f"{frame:,.0f}") + 4 < self.width():
                painter.drawText(QPointF(x + 4, NUMBERS - 4), text)
        diamond, arrow = ((0, -5), (5, 0), (0, 5), (-5, 0)), ((-4, -3.5), (4, -3.5), (0, 4))
        for marked, corners, edge, fill in (
            ([frame for frame, _ in overview.doubts], arrow, colours.hover, colours.warning),
            (overview.chosen, diamond, colours.muted, colours.surface),
            (overview.labelled, diamond, colours.surface, colours.accent),
        ):
            painter.setPen(QColor(edge))
            painter.setBrush(QColor(fill))
            numbers = np.array(marked, float)
            places = self.x_of(0) + numbers[(first <= numbers) & (numbers < last)] * self._width / (
                last - first
            )
            for x in places[np.unique(places // SNAP, return_index=True)[1]].round().tolist():
                painter.drawPolygon(
                    QPolygonF([QPointF(x + a, NUMBERS + MARKS / 2 - 1 + b) for a, b in corners])
                )

    def _paint_lanes(self, painter: QPainter) -> None:
        overview, lane = self._cursor.overview, self._lane
        if not overview.names:
            return
        # A column of pixels shows the worst of its frames, so that no dip is lost in a long video.
        starts = np.linspace(*self._span, self._width + 1).astype(int)
        padded = np.full((len(overview.names), starts[-1] - starts[0] + 1), np.nan, np.float32)
        seen = overview.confidence[:, starts[0] : starts[-1]]
        padded[:, : seen.shape[1]] = seen
        columns = np.fmin.reduceat(padded, starts[:-1] - starts[0], axis=1)
        heights = np.linspace(1, 0, 2 * LANE, endpoint=False, dtype=np.float32)[:, None]
        for row, (track, colour) in enumerate(track_colours(overview.names).items()):
            top = NUMBERS + MARKS + row * lane
            area = QRectF(self._left, top, self._width, max(lane - 2, lane * 0.7))
            painter.fillRect(area, QColor(theme.colours().hover))
            inks = np.array([[*bytes.fromhex(colour[1:]), alpha] for alpha in (0, 60, 255)], np.uint8)
            pixels = inks.take(np.isfinite(columns[row]).astype(np.uint8) + (heights <= columns[row]), axis=0)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(area, to_qimage(pixels))
            if lane >= 9:
                painter.setPen(QColor(theme.colours().muted))
                text = painter.fontMetrics().elidedText(track, Qt.TextElideMode.ElideRight, self._left - 8)
                align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRect(0, round(top) - 1, self._left - 6, round(lane)), align, text)
