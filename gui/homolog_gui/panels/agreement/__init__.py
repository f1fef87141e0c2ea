"""Placing blind, and the Agreement view of the Inspect step."""

from homolog_gui.panels.agreement.placing import BlindPlacing

__all__ = ["BlindPlacing"]
