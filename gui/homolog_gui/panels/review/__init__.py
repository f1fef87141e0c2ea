"""The Review step: one landmark on all specimens at a glance."""

from homolog_gui.panels.review.panel import ReviewPanel

__all__ = ["ReviewPanel"]
