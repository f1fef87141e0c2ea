"""The widgets that lie over a chart: its two buttons, its menu, and the values under the pointer."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPointF, QSize, Qt
from PySide6.QtWidgets import QLabel, QMenu, QToolButton

from homolog_gui.widgets import parts, theme

if TYPE_CHECKING:
    from homolog_gui.widgets.charts.view import ChartView

BUTTON_SIDE, POINTER_GAP, ZOOM_STEP = 20, 12, 2
FILES = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV table"}


class ChartControls(QObject):
    def __init__(self, chart: "ChartView") -> None:
        super().__init__(chart)
        self._chart = chart
        self.menu = QMenu(chart)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.more = self._button("dots-horizontal", "muted", "Zoom or save this chart")
        self.more.setMenu(self.menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.reset = self._button("fit-to-screen-outline", "accent", "Show the whole chart")
        self.reset.clicked.connect(chart.reset_zoom)
        self.values = QLabel(chart, textFormat=Qt.TextFormat.PlainText)
        self.values.setProperty("role", "readout")
        self.values.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.values.hide()

    def width(self) -> int:
        return BUTTON_SIDE * (1 + (self._chart.zoom is not None))

    def arrange(self) -> None:
        chart = self._chart
        for place, button, is_shown in ((1, self.more, chart.whole), (2, self.reset, chart.zoom)):
            button.move(chart.width() - place * BUTTON_SIDE, 0)
            button.setVisible(is_shown is not None)

    def show_readout(self, text: str, pointer: QPointF) -> None:
        """Beside the pointer, on the side that has room."""
        label, room = self.values, self._chart.size()
        label.setVisible(bool(text))
        if not text:
            return
        elide, middle = label.fontMetrics().elidedText, Qt.TextElideMode.ElideMiddle
        label.setText("\n".join(elide(line, middle, room.width() - 14) for line in text.split("\n")))
        label.adjustSize()
        x, y = round(pointer.x()) + POINTER_GAP, round(pointer.y()) - POINTER_GAP - label.height()
        if x + label.width() > room.width():
            x -= label.width() + 2 * POINTER_GAP
        if y < 0:
            y = min(round(pointer.y()) + 2 * POINTER_GAP, room.height() - label.height())
        label.move(max(x, 0), max(y, 0))

    def _button(self, icon: str, ink: str, tip: str) -> QToolButton:
        button = parts.tool_button(icon, tip)
        button.setParent(self._chart)
        button.setIcon(theme.icon(icon, ink))
        button.setProperty("role", "chart")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setIconSize(QSize(16, 16))
        button.setFixedSize(BUTTON_SIDE, BUTTON_SIDE)
        button.hide()
        return button

    def _fill_menu(self) -> None:
        chart, menu = self._chart, self.menu
        wheel = parts.native_keys("Ctrl+wheel") if chart.is_in_scrolling_panel() else "Wheel"
        menu.clear()
        menu.addAction(f"Zoom in\t{wheel}", self._zoom_in)
        for text, slot in (
            (f"Zoom out\t{wheel}", self._zoom_out),
            ("Show all\tDouble-click", chart.reset_zoom),
        ):
            menu.addAction(text, slot).setEnabled(chart.zoom is not None)
        if chart.is_log is not None:
            log = menu.addAction("Logarithmic axis")
            log.setCheckable(True)
            log.setChecked(chart.is_log)
            log.toggled.connect(chart.set_log)
        menu.addSeparator()
        for suffix, kind in FILES.items():
            action = menu.addAction(f"Save as {kind}…")
            action.setData(suffix)
            action.triggered.connect(self._save)

    def _zoom_in(self) -> None:
        self._chart.zoom_by(ZOOM_STEP)

    def _zoom_out(self) -> None:
        self._chart.zoom_by(1 / ZOOM_STEP)

    def _save(self) -> None:
        self._chart.save_requested.emit(self._chart, self.sender().data())  # type: ignore[attr-defined]
