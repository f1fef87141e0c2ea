"""The images in a row under the canvas, each with its state, and how far the work has come."""

import math

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from homolog.project import InstanceKey
from homolog.project.standing import state_of
from homolog_gui.state.pictures import Thumbnails
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts, theme
from homolog_gui.widgets.canvas.markers import pen
from homolog_gui.widgets.chip import DismissChip
from homolog_gui.widgets.meter import STATE_COLOURS, STATE_ICONS, Meter, draw_badge

WIDTH, HEIGHT, GAP = 58, 44, 6
VEIL, EXCLUDED_COLOUR = QColor(128, 128, 128, 170), "#5d6675"


class Reel(QWidget):
    """It follows the route that A and D take, and keeps the image on screen in view."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._navigator = workspace.document, workspace.navigator
        self._first = 0
        self._thumbnails = Thumbnails(workspace.jobs, self)
        self.setFixedHeight(HEIGHT + 2 * GAP)
        self.setAccessibleName("Filmstrip")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._document.opened.connect(self._thumbnails.clear)
        for signal in (self._thumbnails.loaded, workspace.progress.changed):
            signal.connect(self.update)
        for signal in (self._document.view_changed, self._navigator.route_changed):
            signal.connect(self._follow)

    def box(self, position: int) -> QRect:
        return QRect(GAP + (position - self._first) * (WIDTH + GAP), GAP, WIDTH, HEIGHT)

    def _room(self) -> int:
        return max(self.width() // (WIDTH + GAP), 1)

    def _key_at(self, x: float) -> InstanceKey | None:
        route, position = self._navigator.place()[0], self._first + int((x - GAP / 2) // (WIDTH + GAP))
        return route[position][0] if 0 <= position < len(route) else None

    def _follow(self) -> None:
        position = self._navigator.place()[1] if self.isVisible() else None
        inside = position is None or self._first < position < self._first + self._room() - 1
        self._scroll(self._first if inside or position is None else position - self._room() // 2)

    def _scroll(self, first: int) -> None:
        if self.isVisible():
            self._first = max(min(first, len(self._navigator.place()[0]) - self._room()), 0)
            self.update()

    def showEvent(self, event: QEvent) -> None:
        self._follow()

    def paintEvent(self, event: QPaintEvent) -> None:
        (route, current), colours = self._navigator.place(), theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for position in range(self._first, min(self._first + self._room() + 1, len(route))):
                key, box = route[position][0], QRectF(self.box(position))
                painter.fillRect(box, QColor(colours.hover))
                if (image := self._thumbnails.get(key.image)) is not None and not image.isNull():
                    part = QRectF(0, 0, 1, 1)
                    part.setSize(
                        box.size().scaled(image.size().toSizeF(), Qt.AspectRatioMode.KeepAspectRatio)
                    )
                    part.moveCenter(QRectF(image.rect()).center())
                    painter.drawImage(box, image, part)
                instance = self._document.project.instances[key]
                if instance.specimen.excluded is not None:
                    painter.fillRect(box, VEIL)
                    draw_badge(painter, box, "close", EXCLUDED_COLOUR)
                elif (state := state_of(instance)) in STATE_COLOURS:
                    draw_badge(painter, box, STATE_ICONS[state], STATE_COLOURS[state])
                if position == current:
                    painter.setPen(pen(colours.accent, 2.5))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(box.adjusted(-2, -2, 2, 2), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if key := self._key_at(event.position().x()):
            self._document.go_to(key)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if turned := event.angleDelta().y() or event.angleDelta().x():
            self._scroll(self._first - int(math.copysign(max(abs(turned) // 40, 1), turned)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (key := self._key_at(event.x())):
            instance = self._document.project.instances[key]
            facts = instance.specimen
            state = state_of(instance) if facts.excluded is None else f"excluded {facts.excluded}"
            lines = (f"{title}: {text}" for title, text in {"ID": facts.id, **facts.columns}.items() if text)
            tip = "\n".join([f"{key.title}: {state}", *lines])
            QToolTip.showText(event.globalPos(), parts.tooltip(tip), self)
            return True
        return super().event(event)


class Filmstrip(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._progress, self._navigator = workspace.progress, workspace.navigator
        self.chip = DismissChip(self._navigator.clear_filter, 150)
        self.reel, self.meter, self.summary = Reel(workspace), Meter(), parts.label("", "muted")
        self.summary.setFixedWidth(self.fontMetrics().horizontalAdvance("500 labelled, 500 checked, "))
        row = parts.row(
            self.reel, self.chip, parts.column(None, self.meter, self.summary, None, spacing=3), spacing=12
        )
        row.setContentsMargins(4, 1, 10, 0)
        row.setStretch(0, 1)
        self.setLayout(row)
        self.setFixedHeight(self.reel.height() + 1)
        for signal in (self._progress.changed, self._navigator.filter_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.chip.say(self._navigator.filter.text)
        self.meter.set_counts(self._progress.states)
        self.summary.setText(self._progress.sentence())
