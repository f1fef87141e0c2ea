"""Choosing the overlay, the kind of warp, and which image moves."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from homolog.geometry.warp_matrix import KINDS
from homolog.reports.overlay import FEWEST_LINKS
from homolog_gui.overlay.view import MODES, SOURCES, Overlay
from homolog_gui.widgets.choice import Choice
from homolog_gui.widgets.header import Segments
from homolog_gui.widgets.parts import button, column, disable_because, holder, label, row

TIPS = {
    "pair": "The two images side by side",
    "blend": "The moving image over the fixed one, half transparent",
    "checkerboard": "The two in alternate squares: edges run straight through where they agree",
    "flicker": "The two in turn: whatever moves is not aligned",
}
KIND_TITLES = {
    "similarity": ("Similarity", "Turns, scales, shifts and mirrors"),
    "affine": ("Affine", "Also stretches and shears"),
    "homography": ("Homography", "Also tilts, as for a flat scene from another viewpoint"),
    "smooth": ("Smooth warp", "Also bends, as tissue does"),
}
FOLDED = "The warp folds over itself where it is hatched. Look for a wrong link there."


class OverlayControls(QWidget):
    """`compact` hides the warp's controls until an overlay shows."""

    def __init__(self, overlay: Overlay, *, compact: bool = False) -> None:
        super().__init__()
        self._overlay, self._compact = overlay, compact
        self.modes, self.sources = Segments(list(MODES.values())), Choice("Align by", SOURCES)
        self.kinds = Choice("Kind of warp", {kind: KIND_TITLES[kind][0] for kind in KINDS})
        for index, kind in enumerate(KINDS):
            self.kinds.setItemData(index, KIND_TITLES[kind][1], Qt.ItemDataRole.ToolTipRole)
        self.swap = button(
            "", overlay.swap, icon="swap-horizontal", tip="Swap the moving and the fixed image"
        )
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.setAccessibleName("How much of the moving image shows")
        self.warning = label("", "warning")
        self._opacity_row = holder(row(label("Fixed", "muted"), self.opacity, label("Moving", "muted")))
        self._warp_row = holder(warp := row(self.kinds, self.swap))
        warp.setStretch(0, 1)
        self.setLayout(
            column(self.modes, self._opacity_row, self._warp_row, self.sources, self.warning, spacing=6)
        )
        for mode, each in zip(MODES, self.modes.buttons, strict=True):
            each.setProperty("tip", TIPS[mode])
        self.modes.chosen.connect(self._on_mode_chosen)
        self.kinds.activated.connect(self._on_kind_chosen)
        self.sources.activated.connect(self._on_source_chosen)
        self.opacity.valueChanged.connect(self._on_opacity_moved)
        overlay.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _on_mode_chosen(self, index: int) -> None:
        self._overlay.set_mode(list(MODES)[index])

    def _on_kind_chosen(self, index: int) -> None:
        self._overlay.set_kind(KINDS[index])

    def _on_source_chosen(self) -> None:
        self._overlay.set_source(self.sources.value())

    def _on_opacity_moved(self, percent: int) -> None:
        self._overlay.set_opacity(percent / 100)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        overlay, obstacle = self._overlay, self._overlay.obstacle()
        mode = "pair" if obstacle else overlay.mode
        self.modes.set_current(list(MODES).index(mode))
        for each, control in zip(MODES, self.modes.buttons, strict=True):
            disable_because(control, None if each == "pair" else obstacle)
        for widget in (self.kinds, self.swap):
            disable_because(widget, obstacle)
        self.kinds.set_value(overlay.kind)
        self.swap.setText(" Left moves" if overlay.fixed_side else " Right moves")
        self.sources.set_value(overlay.source)
        is_open = mode != "pair" or not self._compact
        self._warp_row.setVisible(is_open)
        self.sources.setVisible(is_open and len(overlay.sources()) > 1)
        self._opacity_row.setVisible(mode == "blend")
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * overlay.opacity))
        self.warning.setText(self._warning() if is_open else "")
        self.warning.setVisible(bool(self.warning.text()))

    def _warning(self) -> str:
        pair, needed = self._overlay.pair, FEWEST_LINKS[self._overlay.kind]
        if pair and len(pair.names) < needed:
            return f"This kind needs {needed} links. Until then a simpler one is used."
        return FOLDED if len(self._overlay.folds()[0]) else ""
