"""Choosing between the pair and its overlays."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from homolog_gui.overlay.view import ALIGNMENTS, MODES, Overlay
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.parts import column, disable_because, label, row

TIPS = {
    "pair": "The two images side by side",
    "blend": "A laid over B, half transparent",
    "checkerboard": "A and B in alternate squares: edges run straight through where they agree",
    "flicker": "A and B in turn: whatever moves is not aligned",
}


class OverlayControls(QWidget):
    def __init__(self, overlay: Overlay) -> None:
        super().__init__()
        self._overlay = overlay
        self.modes, self.alignments = Segments(list(MODES.values())), Choice("Align by", {})
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.setAccessibleName("How much of A shows")
        self._alignment_row, self._opacity_row = QWidget(), QWidget()
        self._alignment_row.setLayout(line := row(label("Align by", wrap=False), self.alignments))
        line.setStretchFactor(self.alignments, 1)
        self._opacity_row.setLayout(row(label("B", "muted"), self.opacity, label("A", "muted")))
        self.setLayout(column(self.modes, self._alignment_row, self._opacity_row, spacing=6))
        for mode, button in zip(MODES, self.modes.buttons, strict=True):
            button.setProperty("tip", TIPS[mode])
        self.modes.chosen.connect(self._on_mode_chosen)
        self.alignments.activated.connect(self._on_alignment_chosen)
        self.opacity.valueChanged.connect(self._on_opacity_moved)
        overlay.changed.connect(self._refresh)
        self._refresh()

    def _on_mode_chosen(self, index: int) -> None:
        self._overlay.set_mode(list(MODES)[index])

    def _on_alignment_chosen(self) -> None:
        self._overlay.align_by(self.alignments.value())

    def _on_opacity_moved(self, percent: int) -> None:
        self._overlay.set_opacity(percent / 100)

    def _refresh(self) -> None:
        overlay, obstacle = self._overlay, self._overlay.obstacle()
        mode = "pair" if obstacle else overlay.mode
        self.modes.set_current(list(MODES).index(mode))
        for each, button in zip(MODES, self.modes.buttons, strict=True):
            disable_because(button, None if each == "pair" else obstacle)
        self.alignments.set_titles({key: ALIGNMENTS[key] for key in overlay.possible()})
        self.alignments.set_value(overlay.aligned_by or "")
        self._alignment_row.setVisible(mode != "pair")
        self._opacity_row.setVisible(mode == "blend")
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * overlay.opacity))
