"""What a run produces, and its file."""

from homolog.model.file import load_model
from homolog.model.model import Model, untrained_model
from homolog.tasks.matching import Matches

__all__ = ["Matches", "Model", "load_model", "untrained_model"]
