"""Probable mistakes among the labels, found from their geometry alone."""

from homolog.tasks.label_check.findings import Finding, check_steps

__all__ = ["Finding", "check_steps"]
