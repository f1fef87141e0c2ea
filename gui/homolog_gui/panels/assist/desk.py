"""The earlier name of the question queue."""

from homolog_gui.panels.assist.questions import QuestionQueue as Desk

__all__ = ["Desk"]
