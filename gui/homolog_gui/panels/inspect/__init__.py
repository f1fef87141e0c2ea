"""The Inspect step."""

from homolog_gui.panels.inspect.panel import InspectPanel

__all__ = ["InspectPanel"]
