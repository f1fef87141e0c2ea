"""The Pairs step."""

from homolog_gui.panels.pairs.panel import PairsPanel

__all__ = ["PairsPanel"]
