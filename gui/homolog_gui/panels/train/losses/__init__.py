"""Choosing a loss, and comparing losses."""

from homolog_gui.panels.train.losses.picker import LossPicker

__all__ = ["LossPicker"]
