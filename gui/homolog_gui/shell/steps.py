"""The working area: a side panel for the step, the canvas, and the step's plots or tables below it."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from homolog_gui.shell.assembly import Assembly
from homolog_gui.shell.wiring import PANELS, SECTIONS, SERVICES, STRIPS, PanelSlot, Slot
from homolog_gui.state.workflow import StepName, Tab
from homolog_gui.state.workspace import Workspace
from homolog_gui.widgets import parts
from homolog_gui.widgets.step_panel import StepPanel

SIDE_WIDTH = 330
BOTTOM_HEIGHT = 240


class _WheelGuard(QObject):
    """The wheel scrolls a side panel, and never changes a setting that passes under the pointer."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if is_wheel := event.type() == QEvent.Type.Wheel:
            event.ignore()
        return is_wheel


class StepArea(QSplitter):
    shown = Signal()
    bottom_offered = Signal(bool)

    def __init__(self, workspace: Workspace, assembly: Assembly, toolbar: QWidget) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._workspace, self._document, self._settings = workspace, workspace.document, workspace.settings
        self._assembly = assembly
        self._panel: StepPanel | None = None  # on screen
        self._scrolls: dict[StepPanel, QScrollArea] = {}
        self._chosen: dict[StepName, PanelSlot] = {}
        self._folded, self._wheel_guard = False, _WheelGuard(self)
        self.tabs = QTabBar(expanding=True, drawBase=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBarClicked.connect(self._choose_index)
        self._document.tab_requested.connect(self._choose_tab)
        self._document.opened.connect(self._chosen.clear)
        self._document.workflow_changed.connect(self._chosen.clear)
        self._sides = QStackedWidget()
        self._sides.setMinimumWidth(SIDE_WIDTH)
        self._strips, self._bottoms = parts.column(spacing=0), parts.column()
        self._held: dict[QBoxLayout, list[QWidget]] = {}  # PySide's wrappers of layout items can go stale
        self._images = parts.holder(parts.column(toolbar, workspace.canvas, self._strips, spacing=0))
        workspace.canvas.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._centres = QStackedWidget()
        self._centres.addWidget(self._images)
        self._bottom = parts.holder(self._bottoms, "bottom")
        self._rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._rows.addWidget(self._centres)
        self._rows.addWidget(self._bottom)
        self._rows.setStretchFactor(0, 1)
        self._bottom.hide()
        self.addWidget(parts.holder(parts.column(self.tabs, self._sides, spacing=0), "side"))
        self.addWidget(self._rows)
        self.setStretchFactor(1, 1)
        self.setSizes([self._number("side_width", SIDE_WIDTH), 900])
        self.splitterMoved.connect(self._remember)
        self._rows.splitterMoved.connect(self._remember)

    def panel(self, step: StepName) -> StepPanel:
        """The side panel of a step, with the sections that suit the workflow."""
        panel = self._slot(step).part(self._assembly)
        if panel not in self._scrolls:
            self._install(panel)
        if panel.sections is not None:
            self._fill(panel.sections, SECTIONS, step)
        # A wide or large system font needs more room than the usual.
        bar = self._scrolls[panel].verticalScrollBar()
        needed = panel.minimumSizeHint().width() + bar.sizeHint().width()
        self._sides.setMinimumWidth(max(self._sides.minimumWidth(), needed))
        return panel

    def preparations(self) -> list[Callable[[], object]]:
        """Calls that between them build every part that the workflow has."""
        workflow, steps = self._document.workflow, self._document.steps
        slots = [slot for slot in (*SERVICES, *PANELS, *STRIPS) if workflow in slot.workflows]
        return [
            *(partial(slot.part, self._assembly) for slot in slots),
            *(partial(self.panel, step) for step in steps),
        ]

    @property
    def centre(self) -> QWidget:
        """The canvas, or what stands in its place."""
        current = self._centres.currentWidget()
        return self._workspace.canvas if current in (None, self._images) else cast(QWidget, current)

    def toggle_bottom(self) -> None:
        """Give the images the room of the plots and tables, or give it back."""
        self._folded = not self._folded
        self._arrange()

    def show_step(self) -> None:
        step = self._document.step
        if step != "Label":  # whatever leads back there is about a landmark
            self._chosen.pop("Label", None)
        for service in SERVICES:
            if service.suits(self._document.workflow, step):
                service.part(self._assembly)
        self._chosen[step] = self._slot(step)
        self._panel = self.panel(step)
        self._show_tabs(step)
        self._sides.setCurrentWidget(self._scrolls[self._panel])
        self._fill(self._strips, STRIPS, step)
        self._arrange()
        self.shown.emit()

    def _arrange(self) -> None:
        """Show the centre and the bottom that the step's panel has now."""
        if self._panel is None:
            return
        step, centre, bottom = self._document.step, self._panel.centre or self._images, self._panel.bottom
        if self._centres.indexOf(centre) < 0:
            self._centres.addWidget(centre)
        self._centres.setCurrentWidget(centre)
        if bottom is not None and self._bottoms.indexOf(bottom) < 0:
            self._bottoms.addWidget(bottom)
        self._show_only(self._bottoms, [] if bottom is None else [bottom])
        self._bottom.setVisible(bottom is not None and not self._folded)
        height = self._number(f"bottom_height/{step}", max(BOTTOM_HEIGHT, round(self.height() * 0.38)))
        self._rows.setSizes([max(self._rows.height() - height, 1), height])
        self.bottom_offered.emit(bottom is not None)

    def _suited(self, step: StepName) -> list[PanelSlot]:
        return [slot for slot in PANELS if slot.suits(self._document.workflow, step)]

    def _slot(self, step: StepName) -> PanelSlot:
        slots = self._suited(step) or [slot for slot in PANELS if step in slot.steps]
        if self._chosen.get(step) in slots:
            return self._chosen[step]
        return next((slot for slot in slots if slot.leads and slot.leads(self._document.project)), slots[0])

    def _install(self, panel: StepPanel) -> None:
        scroll = self._scrolls[panel] = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(panel)
        panel.setAutoFillBackground(False)
        scroll.viewport().setAutoFillBackground(False)
        for control in panel.findChildren(QWidget):
            if isinstance(control, QComboBox | QAbstractSpinBox | QSlider):
                control.installEventFilter(self._wheel_guard)
        self._sides.addWidget(scroll)
        panel.layout_changed.connect(self._arrange)

    def _fill(self, layout: QBoxLayout, table: tuple[Slot[QWidget], ...], step: StepName) -> None:
        wanted = [slot.part(self._assembly) for slot in table if slot.suits(self._document.workflow, step)]
        for position, widget in enumerate(wanted):
            if layout.indexOf(widget) != position:
                layout.removeWidget(widget)
                layout.insertWidget(position, widget)
        self._show_only(layout, wanted)

    def _show_only(self, layout: QBoxLayout, wanted: list[QWidget]) -> None:
        widgets = self._held.setdefault(layout, [])
        widgets += [widget for widget in wanted if widget not in widgets]
        for widget in sorted(widgets, key=wanted.__contains__):  # hiding first spares a layout of both
            widget.setVisible(widget in wanted)

    def _show_tabs(self, step: StepName) -> None:
        slots = self._suited(step)
        titles = [slot.tab or "" for slot in slots]
        if titles != list(map(self.tabs.tabText, range(self.tabs.count()))):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for title in titles:
                self.tabs.addTab(title)
        self.tabs.setCurrentIndex(slots.index(self._slot(step)) if slots else -1)
        self.tabs.setVisible(len(slots) > 1)

    def _choose_index(self, index: int) -> None:
        if index >= 0:
            self._chosen[self._document.step] = self._suited(self._document.step)[index]
            self.show_step()

    def _choose_tab(self, tab: Tab | None) -> None:
        tabs = [slot.tab for slot in self._suited(self._document.step)]
        self._choose_index(tabs.index(tab) if tab in tabs else 0)

    def _number(self, key: str, default: int) -> int:
        text = str(self._settings.value(key, default))
        return int(text) if text.isdecimal() else default

    def _remember(self) -> None:
        self._settings.setValue("side_width", self.sizes()[0])
        if self._bottom.isVisible():
            self._settings.setValue(f"bottom_height/{self._document.step}", self._rows.sizes()[1])
