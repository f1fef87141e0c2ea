"""Keeps the overlay's moving image and the pair's in step, so that a swap is saved and can be undone."""

from PySide6.QtCore import QObject

from homolog.project import edits
from homolog_gui.overlay import Overlay
from homolog_gui.state.document import Document


class MovingImage(QObject):
    def __init__(self, document: Document, overlay: Overlay) -> None:
        super().__init__(overlay)
        self._document, self._overlay = document, overlay
        self._show()
        overlay.changed.connect(self._record)
        document.view_changed.connect(self._show)
        document.project_changed.connect(self._on_project_changed)

    def _show(self) -> None:
        pair = self._document.pair
        self._history, self._fixed_side = self._document.history, int(pair is None or pair.moving == "a")
        if self._overlay.fixed_side != self._fixed_side:
            self._overlay.swap()

    def _on_project_changed(self) -> None:
        if self._document.pair_index is not None:
            self._show()

    def _record(self) -> None:
        """The overlay also resets itself for another project, which has another history."""
        document, fixed_side = self._document, self._overlay.fixed_side
        is_swapped = fixed_side != self._fixed_side and document.history is self._history
        if is_swapped and (index := document.pair_index) is not None:
            self._fixed_side = fixed_side
            swapped = edits.set_moving(document.project, index, "a" if fixed_side else "b")
            document.apply("Swap the moving and the fixed image", swapped)
