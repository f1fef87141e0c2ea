"""The start screen."""

from homolog_gui.panels.start.screen import StartScreen

__all__ = ["StartScreen"]
