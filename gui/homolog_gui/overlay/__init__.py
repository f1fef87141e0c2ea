"""The moving image laid over the fixed one. The Label, Inspect and Export steps share it."""

from homolog_gui.overlay.controls import OverlayControls
from homolog_gui.overlay.view import Overlay

__all__ = ["Overlay", "OverlayControls"]
