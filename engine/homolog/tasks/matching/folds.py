from homolog.learning.folds import evenly

__all__ = ["evenly"]
