"""The landmark protocol: writing the definitions, taking the examples, and exporting both."""

from homolog_gui.panels.protocol.panel import ProtocolPanel

__all__ = ["ProtocolPanel"]
