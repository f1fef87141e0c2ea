"""A series of sections or staining rounds, in the frame of one of them."""

from homolog_gui.panels.series.exports import SeriesExports
from homolog_gui.panels.series.keeper import SeriesKeeper
from homolog_gui.panels.series.panel import SeriesPanel

__all__ = ["SeriesExports", "SeriesKeeper", "SeriesPanel"]
