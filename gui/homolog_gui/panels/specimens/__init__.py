"""The specimen table: a row for each specimen, to fill, edit and filter by."""

from homolog_gui.panels.specimens.panel import SpecimensPanel

__all__ = ["SpecimensPanel"]
