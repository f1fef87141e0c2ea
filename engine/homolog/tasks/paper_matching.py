from homolog.tasks.matching.paper import PaperMatcher

__all__ = ["PaperMatcher"]
