"""The working area: a side panel for the step, the canvas, and the step's plots or tables below it."""

from collections.abc import Callable

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QScrollArea, QSplitter, QStackedWidget, QWidget

from homolog_gui.state.document import StepName
from homolog_gui.widgets import parts

SIDE_WIDTH = 330
BOTTOM_HEIGHT = 240


class StepArea(QSplitter):
    """Panels are built when first needed, so that their imports are not paid for at launch."""

    def __init__(self, build: Callable[[StepName], QWidget], centre: QWidget, settings: QSettings) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._build, self._settings = build, settings
        self._panels: dict[StepName, tuple[QWidget, QScrollArea]] = {}
        self._step: StepName = "Pairs"
        self._folded = False
        self._sides = QStackedWidget()
        self._sides.setObjectName("side")
        self._sides.setMinimumWidth(SIDE_WIDTH)
        self._bottoms: dict[StepName, QWidget] = {}
        self._bottom = QWidget()
        self._bottom.setObjectName("bottom")
        self._bottom_layout = parts.column()
        self._bottom.setLayout(self._bottom_layout)
        self._rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._rows.addWidget(centre)
        self._rows.addWidget(self._bottom)
        self._rows.setStretchFactor(0, 1)
        self._bottom.hide()
        self.addWidget(self._sides)
        self.addWidget(self._rows)
        self.setStretchFactor(1, 1)
        self.setSizes([self._number("side_width", SIDE_WIDTH), 900])
        self.splitterMoved.connect(self._remember)
        self._rows.splitterMoved.connect(self._remember)

    def panel(self, step: StepName) -> QWidget:
        if step not in self._panels:
            panel, scroll = self._build(step), QScrollArea(widgetResizable=True)
            scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroll.setWidget(panel)
            panel.setAutoFillBackground(False)
            scroll.viewport().setAutoFillBackground(False)
            self._sides.addWidget(scroll)
            # A wide or large system font needs more room than the usual.
            needed = panel.minimumSizeHint().width() + scroll.verticalScrollBar().sizeHint().width()
            self._sides.setMinimumWidth(max(self._sides.minimumWidth(), needed))
            self._panels[step] = (panel, scroll)
            if (bottom := getattr(panel, "bottom", None)) is not None:
                self._bottoms[step] = bottom
                self._bottom_layout.addWidget(bottom)
                bottom.hide()
        return self._panels[step][0]

    @property
    def has_bottom(self) -> bool:
        return self._step in self._bottoms

    def toggle_bottom(self) -> None:
        """Give the images the room of the plots and tables, or give it back."""
        self._folded = not self._folded
        self.show_step(self._step)

    def show_step(self, step: StepName) -> None:
        self.panel(step)
        self._step = step
        self._sides.setCurrentWidget(self._panels[step][1])
        for other, bottom in sorted(self._bottoms.items(), key=lambda item: item[0] == step):
            bottom.setVisible(other == step)
        self._bottom.setVisible(self.has_bottom and not self._folded)
        height = self._number(f"bottom_height/{step}", max(BOTTOM_HEIGHT, round(self.height() * 0.38)))
        self._rows.setSizes([max(self._rows.height() - height, 1), height])

    def _number(self, key: str, default: int) -> int:
        text = str(self._settings.value(key, default))
        return int(text) if text.isdecimal() else default

    def _remember(self) -> None:
        self._settings.setValue("side_width", self.sizes()[0])
        if self._bottom.isVisible():
            self._settings.setValue(f"bottom_height/{self._step}", self._rows.sizes()[1])
