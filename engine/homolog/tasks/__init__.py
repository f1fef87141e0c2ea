"""Matching, placing and transfer as structured problems."""
