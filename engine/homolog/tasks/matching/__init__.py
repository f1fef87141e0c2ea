"""Matching: which point of B is each point of A. docs/matching.md explains the method."""

from homolog.tasks.matching.matches import Matches

__all__ = ["Matches"]
