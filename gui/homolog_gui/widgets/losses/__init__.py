"""Choosing a loss, and comparing losses."""

from homolog_gui.widgets.losses.picker import LossPicker

__all__ = ["LossPicker"]
