"""The Export step."""

from homolog_gui.panels.export.panel import ExportPanel

__all__ = ["ExportPanel"]
