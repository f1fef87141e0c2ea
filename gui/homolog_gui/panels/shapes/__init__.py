"""The Shapes view of the Inspect step."""

from homolog_gui.panels.shapes.panel import ShapesPanel

__all__ = ["ShapesPanel"]
