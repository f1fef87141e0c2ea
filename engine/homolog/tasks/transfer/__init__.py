"""Finding points of one image on another with what a model has learned. docs/transfer.md has the method."""

from homolog.tasks.transfer.correspondence import Correspondence, Learned, correspondence_steps
from homolog.tasks.transfer.looks import learned_weights

__all__ = ["Correspondence", "Learned", "correspondence_steps", "learned_weights"]
