"""The part of the Label step in which Homolog proposes points and checks the labels."""

from homolog_gui.panels.assist.panel import AssistPanel

__all__ = ["AssistPanel"]
