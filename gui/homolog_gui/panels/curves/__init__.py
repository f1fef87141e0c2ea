"""Drawing curves, and the model's suggestions for them."""

from homolog_gui.panels.curves.layer import CurveLayer
from homolog_gui.panels.curves.panel import CurvesPanel
from homolog_gui.panels.curves.suggester import CurveSuggester

__all__ = ["CurveLayer", "CurveSuggester", "CurvesPanel"]
