"""Probable mistakes among the labels, found from their geometry and from a model's second opinion."""

from homolog.tasks.label_check.findings import Finding, check_steps

__all__ = ["Finding", "check_steps"]
