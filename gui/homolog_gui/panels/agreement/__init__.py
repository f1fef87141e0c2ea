"""Placing blind, and the blind check. The Agreement view is in `panel`, whose charts are slow to import."""

from homolog_gui.panels.agreement.check import BlindCheck
from homolog_gui.panels.agreement.methods import MethodsSection
from homolog_gui.panels.agreement.placing import BlindPlacing

__all__ = ["BlindCheck", "BlindPlacing", "MethodsSection"]
