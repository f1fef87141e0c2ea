"""Finding matches between the two images of a pair, and checking the alignment."""

from homolog_gui.panels.align.finder import Finder
from homolog_gui.panels.align.panel import AlignPanel

__all__ = ["AlignPanel", "Finder"]
