"""Homolog proposes points and checks the labels."""

from homolog_gui.panels.assist.assistant import Assistant
from homolog_gui.panels.assist.panel import AssistPanel

__all__ = ["AssistPanel", "Assistant"]
