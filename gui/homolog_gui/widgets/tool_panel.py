"""A side panel whose tool has the canvas for as long as the panel shows."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from homolog_gui.widgets.canvas import PairCanvas, Tool
from homolog_gui.widgets.step_panel import StepPanel


class ToolPanel(StepPanel):
    """Esc and other images cancel a tool; this takes it up again, so that no click places a landmark."""

    def __init__(self, canvas: PairCanvas, tool: Tool) -> None:
        super().__init__()
        self._canvas, self._tool = canvas, tool
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._take_canvas)
        canvas.tool_changed.connect(self._soon.start)

    def refresh(self) -> None:
        """Show the present state. Called whenever the panel appears."""

    def _take_canvas(self) -> None:
        if self.isVisible() and self._canvas.tool is None:
            self._canvas.set_tool(self._tool)

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._canvas.tool is self._tool and not event.spontaneous():
            self._canvas.cancel_tool()
