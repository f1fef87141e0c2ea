"""The Train step."""

from homolog_gui.panels.train.panel import TrainPanel

__all__ = ["TrainPanel"]
