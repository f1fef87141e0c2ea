"""Every chart of the window. pyqtgraph is slow to import, so launch must not need this package."""

import PySide6  # noqa: F401  # pyqtgraph takes the binding that is imported already, and else prefers PyQt6

from homolog_gui.widgets.charts.key import KeyEntry
from homolog_gui.widgets.charts.layer import ChartLayer, joined
from homolog_gui.widgets.charts.plot import Line, Plot
from homolog_gui.widgets.charts.view import ChartRows, ChartView, Readout

__all__ = ["ChartLayer", "ChartRows", "ChartView", "KeyEntry", "Line", "Plot", "Readout", "joined"]
